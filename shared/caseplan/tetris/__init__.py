"""Tetris: the rules, and two case-based players that choose a move without allocating."""

from caseplan.compat import collect
from caseplan.pack import TETRIS, Pack
from caseplan.tetris.board import Board, cells
from caseplan.tetris.pieces import NAMES, Pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.tetris.nearest import NearestPlayer
    from caseplan.tetris.summed import SummedPlayer

__all__ = ("NAMES", "Board", "Pieces", "cells", "load")


def load(path: str) -> "SummedPlayer | NearestPlayer":
    """The player in a Tetris pack. Only that player's code is imported."""
    collect()  # between the steps, or their garbage leaves a small heap in pieces
    pack = Pack(path, TETRIS)
    collect()
    if b"NEAR" in pack.sections:
        from caseplan.tetris.nearest import NearestPlayer

        return NearestPlayer(pack)
    for module in ("shortlist", "outcome", "layout"):  # one at a time, the largest first
        __import__("caseplan.tetris." + module)
        collect()
    from caseplan.tetris.summed import SummedPlayer

    return SummedPlayer(pack)
