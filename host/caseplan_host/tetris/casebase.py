"""The paper's case base as arrays, and its pack."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from caseplan import pack, saving
from caseplan.tetris.nearest import NearestPlayer
from caseplan_host.tetris.compiled import Array

CASE_BYTES = 4
_RECORD = np.dtype([("word", "<u2"), ("value", "u1"), ("usage", "u1")])
# The count that each usage byte stands for: exact at first, then 6% apart, up to 16 million.
_USAGES = np.maximum(
    np.arange(256), np.rint(16 * 1.0595 ** (np.arange(256) - 16)) * (np.arange(256) > 16)
)


@dataclass(frozen=True)
class CaseBase:
    """Cases in the order of their names, which `retrieval` describes."""

    ROWS: ClassVar = 20
    """Of the board that this player is trained and scored on."""

    names: Array
    values: Array
    """V, in halves of a point of reward."""
    usages: Array
    """U: how often training chose each case."""
    neighbours: int
    penalty: int
    """What a candidate's value is docked for each row above the floor that its piece lands."""
    distrust: int
    """And what for each unit of distance between its pattern and the window."""

    def settings(self) -> Array:
        """What the kernels choose a move by."""
        return np.array([self.neighbours, self.penalty, self.distrust])

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def of(cls, player: NearestPlayer) -> "CaseBase":
        """The cases that the core has loaded and checked."""
        records = np.frombuffer(player.cases, _RECORD)
        pieces = np.repeat(np.arange(7), np.diff(player.starts) // CASE_BYTES)
        names, values = pieces << 16 | records["word"], records["value"].astype(np.float32) - 128
        order = np.lexsort((values, names))
        usages = _USAGES[records["usage"]]
        settings = (player.neighbours, player.penalty, player.distrust)
        return cls(names[order], values[order], usages[order], *settings)

    def only(self, kept: Array) -> "CaseBase":
        """The cases with these indices."""
        kept = np.sort(kept)
        return replace(
            self, names=self.names[kept], values=self.values[kept], usages=self.usages[kept]
        )

    def rounded(self) -> Array:
        """The values as a pack holds them."""
        return np.clip(np.rint(self.values), -128, 127)

    def save(self, path: Path) -> None:
        """Write the pack, with each piece's most used cases first."""
        records = np.empty(len(self), _RECORD)
        records["word"] = self.names & 0xFFFF
        records["value"] = self.rounded() + 128
        records["usage"] = np.searchsorted(_USAGES, self.usages, side="right") - 1
        pieces = self.names >> 16
        counts = np.bincount(pieces, minlength=7)
        sections = {
            b"NEAR": struct.pack("<3B7H", *self.settings(), *counts),
            b"CASE": records[np.lexsort((-self.usages, pieces))].tobytes(),
        }
        saving.write(str(path), pack.TETRIS, sections)
