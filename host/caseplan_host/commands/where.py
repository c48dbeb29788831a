"""The options that say where the core is to run."""

from typing import TYPE_CHECKING, Annotated

import typer

from caseplan_host.errors import InputError
from caseplan_host.sizes import parse_size

if TYPE_CHECKING:
    from caseplan_host.board import Board

InHeap = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Run under MicroPython with this heap.")
]
AsBoard = Annotated[
    str | None, typer.Option(metavar="NAME", help="Run under MicroPython with a board's heap.")
]
AtPort = Annotated[
    str | None, typer.Option("--port", metavar="PORT", help="Run on the board at this port.")
]


def simulated(
    heap: str | None, board: str | None, port: str | None
) -> "tuple[int | None, Board | None]":
    """The heap to run MicroPython in, and the board that it stands for, where there are such."""
    if sum(place is not None for place in (heap, board, port)) > 1:
        raise InputError("give only one of --heap, --board and --port")
    if board is None:
        return None if heap is None else parse_size(heap), None
    from caseplan_host.board import load_board

    chosen = load_board(board)
    return chosen.virtual_heap, chosen
