"""Tetris: the rules, and two case-based players that choose a move without allocating."""

import sys

from caseplan.compat import collect, forget


def _import(*names: str) -> None:
    # One at a time, or the importer's garbage leaves a small heap in pieces.
    for name in names:
        collect()
        __import__("caseplan.tetris." + name)
    collect()


_import("pieces", "board")
from caseplan.tetris.board import Board, cells  # noqa: E402
from caseplan.tetris.pieces import NAMES, Pieces  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.tetris.nearest import NearestPlayer
    from caseplan.tetris.summed import SummedPlayer

__all__ = ("NAMES", "Board", "Pieces", "cells", "load")


def load(path: str) -> "SummedPlayer | NearestPlayer":
    """The player in a Tetris pack. Only that player's code is imported."""
    found = _passing(_read, path)
    if not isinstance(found, tuple):
        return found
    try:
        tables = _passing(_prepare, found)
    except ValueError:
        from caseplan.pack import Pack

        raise Pack(path).damaged("its layout does not fit its cases")
    _import("shortlist", "outcome", "summed")  # the largest first
    from caseplan.tetris.summed import SummedPlayer

    return SummedPlayer(*(found + tables))


def _passing(step: "Any", argument: "Any") -> "Any":
    # Runs a step of loading. On a board, the modules that it imports then make way for the next.
    before = tuple(sys.modules)
    collect()
    result = step(argument)
    if sys.implementation.name == "micropython":
        for name in ("caseplan.pack", "caseplan.tetris.layout", "caseplan.tetris.preparing"):
            if name not in before and sys.modules.pop(name, None):
                parent, own = name.rsplit(".", 1)
                forget(sys.modules[parent], own)
    collect()
    return result


def _read(path: str) -> "NearestPlayer | tuple[bytearray, bytearray]":
    from caseplan.pack import TETRIS, Pack

    collect()
    pack = Pack(path, TETRIS)
    collect()
    if b"NEAR" in pack.sections:
        from caseplan.tetris.nearest import NearestPlayer

        return NearestPlayer(pack)
    if pack.size(b"SUMS") + pack.size(b"CASE") > 0x10100:
        raise pack.damaged("it is larger than any player")
    settings = pack.read(b"SUMS")
    collect()
    return settings, pack.read(b"CASE")


def _prepare(sections: "tuple[bytearray, bytearray]") -> "tuple[Any, ...]":
    from caseplan.tetris.preparing import prepare

    collect()
    return prepare(*sections)
