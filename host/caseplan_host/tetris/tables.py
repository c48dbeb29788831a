"""The summed player's cases as arrays: growing them, forgetting them and writing their pack."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from caseplan import pack, saving
from caseplan.tetris import layout
from caseplan.tetris.shortlist import LEVELS, PLACEMENT_CASES
from caseplan.tetris.summed import WINDOWS_AT, SummedPlayer
from caseplan_host.tetris.compiled import Array

Window = tuple[int, int]
Layout = tuple[tuple[Window, ...], ...]
"""For each table, the lowest and the highest value that each feature tells apart."""

LEAST_BYTES = PLACEMENT_CASES + len(layout.TABLES)
_BIAS = 12 * 128  # the core adds up twelve cases, each stored plus 128
_SETTINGS = struct.Struct(f"<B{2 * LEVELS}B7H")


def offsets(windows: Layout) -> Array:
    """What the kernels find cases with."""
    return np.array(layout.index(_flat(windows))[0], np.int32)


def size(windows: Layout) -> int:
    """The number of cases, which is also their bytes."""
    return PLACEMENT_CASES + sum(math.prod(_shape(table)) for table in windows)


def _flat(windows: Layout) -> bytes:
    return bytes(end for table in windows for window in table for end in window)


def _shape(table: tuple[Window, ...]) -> tuple[int, ...]:
    return tuple(high - low + 1 for low, high in table)


def _split(windows: Layout, flat: Array) -> list[Array]:
    """Each outcome table, with an axis for each feature. The first varies fastest."""
    ends = np.cumsum([PLACEMENT_CASES, *(math.prod(_shape(table)) for table in windows)])
    parts = np.split(flat, ends[:-1])[1:]
    return [p.reshape(_shape(t), order="F") for p, t in zip(parts, windows, strict=True)]


def _join(flat: Array, tables: list[Array]) -> Array:
    parts = [flat[:PLACEMENT_CASES], *(table.ravel(order="F") for table in tables)]
    return np.concatenate(parts).astype(np.float32)


def _merge(values: Array, stakes: Array, axis: int, starts: list[int]) -> tuple[Array, Array]:
    """Replace the slices from each start to the next by their mean, weighted by stake."""
    merged = np.add.reduceat(stakes, starts, axis)
    return np.add.reduceat(values * stakes, starts, axis) / merged, merged


@dataclass
class Tables:
    """The cases of a summed player."""

    ROWS: ClassVar = 10
    """Of the board that this player is trained and scored on: on a taller one it hardly loses."""

    windows: Layout
    values: Array
    stakes: Array
    """How much has hung on each case: the sum of its squared gradients, from 1."""
    most: int
    """The longest that the shortlist may be."""
    margins: Array
    """For each level of danger, how close to the best a placement must be to get on the list."""
    doubts: Array
    """For each level of danger, what is added to `enough`."""
    enough: Array
    """For each piece, the score of a flush placement that rules out those with a gap."""

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def of(cls, player: SummedPlayer) -> "Tables":
        """The cases that the core has loaded and checked."""
        most, *numbers = _SETTINGS.unpack_from(player.settings)
        margins, doubts, enough = np.split(np.array(numbers), [LEVELS, 2 * LEVELS])
        ends = player.settings[WINDOWS_AT:]
        pairs = zip(ends[::2], ends[1::2], strict=True)
        windows = tuple(tuple(next(pairs) for _ in table) for table in layout.TABLES)
        values = np.array(player.cases, np.float32) - 128
        return cls(windows, values, np.ones_like(values), most, margins, doubts, enough - _BIAS)

    def settings(self) -> Array:
        """What the kernels make a shortlist by."""
        return np.array([self.most, *self.margins, *self.doubts, *self.enough], np.int64)

    def rounded(self) -> Array:
        """The values as a pack holds them."""
        return np.clip(np.rint(self.values), -128, 127)

    def save(self, path: Path) -> None:
        """Write the pack."""
        settings = _SETTINGS.pack(self.most, *self.margins, *self.doubts, *self.enough + _BIAS)
        sections = {
            b"SUMS": settings + _flat(self.windows),
            b"CASE": (self.rounded() + 128).astype(np.uint8).tobytes(),
        }
        saving.write(str(path), pack.TETRIS, sections)

    def widen(self, windows: Layout) -> None:
        """Tell more patterns apart. Each new case starts as the coarser one that stood for it."""
        tables = []
        for table, old, new in zip(
            _split(self.windows, self.values), self.windows, windows, strict=True
        ):
            picks = [
                np.clip(np.arange(low, high + 1), *was) - was[0]
                for was, (low, high) in zip(old, new, strict=True)
            ]
            tables.append(table[np.ix_(*picks)])
        self.windows, self.values = windows, _join(self.values, tables)
        self.stakes = np.ones_like(self.values)

    def forget(self, budget: int) -> None:
        """Narrow windows until the cases fit, always where it costs least for each byte freed.

        The cost of moving a case to a coarser pattern's value is its stake times the squared
        change. Bytes freed beyond the budget earn nothing.
        """
        values = _split(self.windows, self.values.astype(float))
        stakes = _split(self.windows, self.stakes.astype(float))
        windows = [list(table) for table in self.windows]
        while (excess := size(self.windows) - budget) > 0:
            _, table, axis, first, last = min(
                (cost / min(freed, excess), table, *cut)
                for table in range(len(values))
                for cost, freed, cut in _cuts(values[table], stakes[table])
            )
            starts = [0, *range(first + 1, last + 1)]
            values[table], stakes[table] = _merge(values[table], stakes[table], axis, starts)
            low = windows[table][axis][0]
            windows[table][axis] = (low + first, low + last)
            self.windows = tuple(map(tuple, windows))
        self.values, self.stakes = _join(self.values, values), _join(self.stakes, stakes)


def _cuts(values: Array, stakes: Array) -> Iterator[tuple[float, int, tuple[int, int, int]]]:
    """Each way to narrow one window: its cost, the bytes freed, and (axis, first, last) kept."""
    for axis, length in enumerate(values.shape):
        if length == 1:
            continue
        for first, last in {(1, length - 1), (0, length - 2), (0, 0)}:
            merged, _ = _merge(values, stakes, axis, [0, *range(first + 1, last + 1)])
            fallback = merged.take(np.clip(np.arange(length), first, last) - first, axis)
            cost = float((stakes * (values - fallback) ** 2).sum())
            yield cost, values.size - merged.size, (axis, first, last)
