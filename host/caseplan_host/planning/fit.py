"""Whether a board has the memory for a pack."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from caseplan import Planner
from caseplan_host.errors import InputError
from caseplan_host.planning.buffers import buffers
from caseplan_host.task import Task

if TYPE_CHECKING:
    from caseplan_host.board import Board

# The heap that a board needs beyond the buffers and the names: code, objects, and room to load.
# By whether goals are taken one at a time, then by learning. A test holds them to measurement.
_CODE_KB = {False: {False: 73, True: 98}, True: {False: 86, True: 127}}
_WORD_BYTES = 40  # a name, as a string in a list
_PROGRAM_BYTES = 8192  # what training leaves for the user's own code
_LEAST_ARENA = {False: 4096, True: 8192}  # by learning, which is not worth a starved search


def heap_needed(planner: Planner) -> int:
    """The least heap in which a board runs `planner`, erring a little high."""
    code = 1024 * _CODE_KB[True][bool(planner.parts.save)]
    return code + _WORD_BYTES * len(planner.parts.names.words) + sum(buffers(planner).values())


def check(board: "Board", planner: Planner) -> None:
    """Refuse a planner that the board cannot hold.

    A run under the board's heap does not show this: the unix port keeps machine code outside it.
    """
    check_pieces(board, planner)
    if (needed := heap_needed(planner)) > board.heap:
        other = ", or leave out --learn" if planner.parts.save else ""
        raise InputError(
            f"this does not fit the {board.title}: it needs about {needed:,} bytes of heap, and "
            f"there are {board.heap:,}. Train with --board {board.name}{other}"
        )


def check_pieces(board: "Board", loaded: object) -> None:
    """Refuse a planner or a Tetris player with a buffer that the board cannot hold in one piece."""
    name, size = max(buffers(loaded).items(), key=lambda item: item[1])
    if size > board.largest_buffer:
        remedy = f"--board {board.name}" if isinstance(loaded, Planner) else "a smaller --budget"
        raise InputError(f"{_in_pieces(board, name, size)}. Train with {remedy}")


def summary(board: "Board", pack: Path) -> str:
    """How much of the board's heap a pack takes."""
    planning, learning = (heap_needed(Planner(str(pack), learn)) for learn in (False, True))
    fits = "" if learning <= board.heap else ", so it cannot learn there"
    return (
        f"{board.title}: of {board.heap:,} bytes of heap it needs about {planning:,}, "
        f"and {learning:,} to learn{fits}"
    )


def room_for_arena(board: "Board", task: Task, tables: Mapping[bytes, bytes], budget: int) -> int:
    """The largest arena that `board` has room for beside the rest. Refuses if that is too little.

    It leaves room to learn if there is any, and always some for the user's program.
    """
    sizes = {f"the table {tag.decode()}": len(data) for tag, data in tables.items()}
    name, largest = max((sizes | {"the case store": budget}).items(), key=lambda item: item[1])
    if largest > board.largest_buffer < board.heap:
        raise InputError(f"{_in_pieces(board, name, largest)}. {_largest_action(task)}")
    total = sum(sizes.values())
    operators = sum(1 + len(action.conditional) for action in task.actions)
    taken = total + budget + _WORD_BYTES * tables[b"WORD"].count(b" ") + _PROGRAM_BYTES
    working = {False: 4608 + 2 * operators + 16 * len(task.facts)}
    working[True] = working[False] + 3072 + 16 * len(task.facts)
    room = 0
    for learn in (True, False):
        room = board.heap - 1024 * _CODE_KB[True][learn] - working[learn] - taken
        if room >= _LEAST_ARENA[learn]:
            return min(room, board.largest_buffer)
    raise InputError(
        f"this does not fit the {board.title}: {total:,} bytes of tables and {budget:,} of cases "
        f"are {_LEAST_ARENA[False] - room:,} too many for its heap of {board.heap:,}. "
        f"{_largest_action(task)}"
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
