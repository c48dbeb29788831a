"""Whether a board has the memory for a pack, and how large an arena it leaves room for."""

import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from caseplan import Planner
from caseplan.pack import Pack
from caseplan_host.board.heap import LEAST_ARENA, Reckoning
from caseplan_host.board.tailoring import Mix, mixes, quickest, tailor
from caseplan_host.errors import InputError
from caseplan_host.packs.buffers import buffers
from caseplan_host.task import Task
from caseplan_host.toolchain.build import Tailoring

if TYPE_CHECKING:
    from caseplan_host.board import Board

USUAL_RESERVE = 8192
"""What training leaves for the user's own program, unless it is told how much."""
_LEAST_PSRAM = 1 << 20  # a heap this large is in external memory, in one piece
_SMALL_ARENA = 8192
_NOTICED = 1.15  # times as long
_VIRTUAL = ("x86", "x64")


def room_section(board: "Board | None", reserve: int | None) -> dict[bytes, bytes]:
    """What a pack keeps of `train --board` and `--reserve`. A board never loads it."""
    return {b"ROOM": struct.pack("<I", reserve or 0) + board.name.encode()} if board else {}


def reserve_of(pack: Pack) -> int:
    """The heap that the pack was told to leave, or 0."""
    return int.from_bytes(pack.read(b"ROOM", True)[:4], "little")


def _heap_for(pack: Pack, board: "Board") -> int:
    return board.heap - (reserve_of(pack) or USUAL_RESERVE)


def core_for(pack: Path, board: "Board", learn: bool = True) -> Tailoring:
    """The core that leaves the pack's reserve free on `board`."""
    return tailor(pack, board, _heap_for(Pack(str(pack)), board), learn)


def heap_needed(pack: Path, board: "Board", learn: bool) -> int:
    """The least heap for a planner on that core."""
    return Reckoning(Planner(str(pack), learn), board).need(core_for(pack, board).cold).least


def _board_of(pack: Pack) -> str:
    return pack.read(b"ROOM", True)[4:].decode()


def check(board: "Board", planner: Planner) -> None:
    """Refuse a planner that the board cannot hold, beside the pack's reserve.

    A run under the board's heap does not show this: the unix port keeps machine code outside it.
    """
    check_pieces(board, planner)
    _check_heap(board, planner)


def _check_heap(board: "Board", planner: Planner) -> None:
    needed, reserve = mixes(planner, board)[-1].need.least, reserve_of(planner.pack)
    if needed + reserve > board.heap:
        beside = f" beside the {reserve:,} reserved" if reserve else ""
        if planner.parts.save and mixes(Planner(planner.pack.path), board)[-1].need.least <= (
            board.heap - reserve
        ):
            remedy = "It fits without learning"
        elif _board_of(planner.pack) != board.name:
            remedy = f"Train with --board {board.name}"
        else:
            remedy = f"Train with a smaller {'--reserve or ' * bool(reserve)}--budget"
        raise InputError(
            f"this does not fit the {board.title}: it needs about {needed:,} bytes of heap{beside},"
            f" and there are {board.heap:,}, which is {needed + reserve - board.heap:,} too few."
            f" {remedy}"
        )


def attached(machine: str, arch: str, free: int) -> "Board":
    """The board on a port, with the heap that it has."""
    from caseplan_host.board.catalog import load_board, recognise

    like = recognise(machine) or replace(load_board("pico"), name="NAME", title="board", arch=arch)
    if free >= _LEAST_PSRAM:
        like = replace(like, largest_buffer=free)
    return replace(like, heap=min(free, like.heap) if arch in _VIRTUAL else free)


def check_attached(board: "Board", loaded: object) -> None:
    """Refuse a planner or a Tetris player that such a board has no room for."""
    if board.port == "esp32":
        check_pieces(board, loaded)
    if isinstance(loaded, Planner):
        _check_heap(board, loaded)


def check_pieces(board: "Board", loaded: object) -> None:
    """Refuse a planner or a Tetris player with a buffer that the board cannot hold in one piece."""
    name, size = max(buffers(loaded).items(), key=lambda item: item[1])
    if size > board.largest_buffer:
        untried = isinstance(loaded, Planner) and _board_of(loaded.pack) != board.name
        remedy = f"--board {board.name}" if untried else "a smaller --budget"
        raise InputError(f"{_in_pieces(board, name, size)}. Train with {remedy}")


def _quickest(board: "Board", pack: Path, learn: bool) -> Mix:
    planner = Planner(str(pack), learn)
    return quickest(planner, board, _heap_for(planner.pack, board))


def slowdown(board: "Board", pack: Path) -> float:
    """How many times as long a plan takes because the reserve is tight, if that would show."""
    slower = _quickest(board, pack, _learns(board, pack)).slower
    return slower if slower >= _NOTICED else 1


def _learns(board: "Board", pack: Path) -> bool:
    return _quickest(board, pack, True).need.least + reserve_of(Pack(str(pack))) <= board.heap


def summary(board: "Board", pack: Path) -> str:
    """How much of the board's heap a pack takes, and what that costs in time."""
    reserve, slower = reserve_of(Pack(str(pack))), slowdown(board, pack)
    less = f", less {reserve:,} reserved," if reserve else ""
    planning, learning = heap_needed(pack, board, False), _quickest(board, pack, True).need.least
    return (
        f"{board.title}: of {board.heap:,} bytes of heap{less} it needs about"
        f" {planning:,}, and {learning:,} to learn"
        + ", so it cannot learn there" * (not _learns(board, pack))
        + f". To fit, more of its code is bytecode, which makes it {slower:.1f} times as slow"
        * (slower > 1)
    )


def room_for_arena(board: "Board", reserve: int, planner: Planner) -> int:
    """The largest arena that `board` has room for beside the rest of `planner`. It may be 0.

    A large one must leave room for half of the kernels to be machine code.
    """
    others = (size for name, size in buffers(planner).items() if name != "workspace.arena")
    if max(others) > board.largest_buffer:
        return 0
    reckoning, heap = Reckoning(planner, board), board.heap - reserve
    most = mixes(planner, board)[-1].need.largest_arena(heap)
    quick = reckoning.need([*reckoning.kernels][::2]).largest_arena(heap)
    return min(max(quick, min(most, _SMALL_ARENA)), board.largest_buffer)


def refusal(board: "Board", reserve: int, planner: Planner, task: Task) -> InputError:
    """Why `planner` leaves no room for an arena."""
    sizes = {name: size for name, size in buffers(planner).items() if name != "workspace.arena"}
    name, largest = max(sizes.items(), key=lambda item: item[1])
    if largest > board.largest_buffer:
        what = "the case store" if name == "store.data" else f"the table {name}"
        return InputError(f"{_in_pieces(board, what, largest)}. {_largest_action(task)}")
    need = mixes(planner, board)[-1].need._replace(arena=LEAST_ARENA)
    code = need.least - need.data
    advice = _largest_action(task) + ". Or try --sequential" * bool(
        task.timelines and not task.timed
    )
    return InputError(
        f"this does not fit the {board.title}: {code:,} bytes of code, {need.data:,} of tables"
        f" and cases and {reserve:,} reserved are {need.least + reserve - board.heap:,} too many"
        f" for its heap of {board.heap:,}, and training may add to them. {advice}"
    )


def _in_pieces(board: "Board", name: str, size: int) -> str:
    return (
        f"this does not fit the {board.title}: {name} needs {size:,} bytes in one piece, "
        f"and the most to count on is {board.largest_buffer:,}"
    )


def _largest_action(task: Task) -> str:
    sizes: Counter[str] = Counter()
    counts = Counter(action.name[0] for action in task.actions)
    for action in task.actions:
        for part in (action, *action.conditional):
            needs = len(part.true) + len(part.false) + (part is not action) * len(action.true)
            sizes[action.name[0]] += 2 * (3 + 2 * (needs + len(part.add)) + len(part.delete))
        sizes[action.name[0]] += len(action.name) - 1
    if not sizes:
        return "Use a smaller --budget"
    name, size = sizes.most_common(1)[0]
    return (
        f"The action {name} takes the most room: {counts[name]:,} ground actions, about"
        f" {size:,} bytes. Give it fewer parameters, or use fewer objects or a smaller --budget"
    )
