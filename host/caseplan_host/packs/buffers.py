"""What a loaded planner or Tetris player holds: its buffers, and the other objects."""

from collections import Counter
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from caseplan import Planner

_NOT_LOADED = (
    b"HOST",
    b"SIZE",
    b"PLAN",
    b"EFRT",
    b"MEMO",
    b"CASE",
    b"PROB",
    b"SCHM",
    b"ROOM",
    b"PROF",
    b"NEED",
    b"EVAL",
    b"seal",
)


def held(loaded: object) -> Iterator[tuple[str, Any]]:
    """Every object that `loaded` reaches, once, with the owner and the name that it has there."""
    waiting: list[tuple[str, Any]] = [("", loaded)]
    seen = {id(loaded)}
    for label, value in waiting:
        yield label, value
        if isinstance(value, tuple | list):
            members = [(label, each) for each in value]
        elif isinstance(value, FunctionType):
            members = [(label, cell.cell_contents) for cell in value.__closure__ or ()]
        elif type(value).__module__.startswith("caseplan."):
            owner = type(value).__name__.lower()
            members = [(f"{owner}.{name}", each) for name, each in vars(value).items()]
        else:
            members = []
        for member in members:
            if id(member[1]) not in seen:
                seen.add(id(member[1]))
                waiting.append(member)


def is_buffer(value: object) -> bool:
    return isinstance(value, bytearray) or hasattr(value, "typecode")


def buffers(loaded: object) -> dict[str, int]:
    """The bytes of every buffer that a planner or a Tetris player holds, by its owner and name."""
    sizes: Counter[str] = Counter()
    for label, value in held(loaded):
        if is_buffer(value):
            sizes[label] += memoryview(value).nbytes
    return dict(sizes)


def parts(planner: Planner) -> dict[str, int]:
    """The bytes of a loaded planner's buffers, by what they are for."""
    pack, w = planner.pack, planner.parts.w
    named = {
        "tables": sum(pack.size(tag) for tag in pack.sections if tag not in _NOT_LOADED),
        "cases": planner.parts.store.budget,
        "arena": 2 * w.arena_words,
    }
    return named | {"working": sum(buffers(planner).values()) - sum(named.values())}
