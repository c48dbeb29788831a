"""How much memory a pack takes, and whether a board has it."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from caseplan import Planner
from caseplan_host.errors import InputError
from caseplan_host.task import Task

if TYPE_CHECKING:
    from caseplan_host.board import Board

CODE_BYTES = 84 * 1024
"""A bound on the heap that the code of a learning planner takes on a board."""

LEAST_ARENA = 4096

_NOT_LOADED = (b"HOST", b"PLAN", b"MEMO", b"CASE", b"PROB")


def buffers(loaded: object) -> dict[str, int]:
    """The bytes of every buffer that a planner or a Tetris player holds, by its owner and name."""
    found: dict[int, tuple[str, int]] = {}
    seen: set[int] = set()
    owners = [loaded.task, loaded.store, loaded] if isinstance(loaded, Planner) else [loaded]
    for owner in owners:
        for name, value in vars(owner).items():
            if isinstance(value, bytearray) or hasattr(value, "itemsize"):
                label = f"{type(owner).__name__.lower()}.{name}"
                found.setdefault(id(value), (label, memoryview(value).nbytes))
            elif type(value).__module__.startswith("caseplan.") and id(value) not in seen:
                seen.add(id(value))
                owners.append(value)
    sizes: Counter[str] = Counter()
    for label, size in found.values():
        sizes[label] += size
    return dict(sizes)


def parts(planner: Planner) -> dict[str, int]:
    """The bytes of a loaded planner's buffers, by what they are for."""
    sizes = buffers(planner)
    pack = planner.pack
    tables = sum(pack.size(tag) for tag in pack.sections if tag not in (*_NOT_LOADED, b"SIZE"))
    tables -= 0 if planner.learner else pack.size(b"SCHM")
    named = {
        "tables": tables,
        "cases": sizes["store.data"],
        "arena": sizes["task.arena"],
        "probes": sizes.get("probes.sample", 0),
    }
    return named | {"working": sum(sizes.values()) - sum(named.values())}


def check_pieces(board: "Board", loaded: object) -> None:
    """Refuse a planner or a Tetris player with a buffer that the board cannot hold in one piece."""
    name, size = max(buffers(loaded).items(), key=lambda item: item[1])
    if size > board.largest_buffer:
        remedy = f"--board {board.name}" if isinstance(loaded, Planner) else "a smaller --budget"
        raise InputError(
            f"this does not fit the {board.title}: {name} needs {size:,} bytes in one piece, and "
            f"its heap has pieces of {board.largest_buffer:,}. Train with {remedy}"
        )


def room_for_arena(board: "Board", task: Task, tables: Mapping[bytes, bytes], budget: int) -> int:
    """The largest arena that `board` has room for beside the rest. Refuses if that is too little."""
    sizes = {f"table {tag.decode()}": len(data) for tag, data in tables.items()}
    total = sum(sizes.values())
    working = 2 * len(task.actions) + 24 * len(task.facts) + 8192
    room = board.heap * 9 // 10 - CODE_BYTES - total - working - budget
    name, largest = max((sizes | {"the case store": budget}).items(), key=lambda item: item[1])
    limit = board.largest_buffer or board.heap
    if largest > limit:
        cause = f"{name} needs {largest:,} bytes in one piece, and its heap has pieces of {limit:,}"
    elif room < LEAST_ARENA:
        cause = (
            f"{total:,} bytes of tables and {budget:,} of cases are {LEAST_ARENA - room:,} too many"
            f" for its heap of {board.heap:,}"
        )
    else:
        return min(room, limit)
    raise InputError(f"this does not fit the {board.title}: {cause}. {_largest_action(task)}")


def _largest_action(task: Task) -> str:
    words: Counter[str] = Counter()
    counts = Counter(action.name[0] for action in task.actions)
    for action in task.actions:
        for part in (action, *action.conditional):
            needs = len(part.true) + len(part.false) + (part is not action) * len(action.true)
            words[action.name[0]] += 3 + 2 * (needs + len(part.add)) + len(part.delete)
        words[action.name[0]] += len(action.name) + 2
    if not words:
        return "Use a smaller --budget"
    name, size = words.most_common(1)[0]
    return (
        f"The action {name} takes the most room: {counts[name]:,} ground actions, about"
        f" {2 * size:,} bytes. Give it fewer parameters, or use fewer objects or a smaller --budget"
    )
