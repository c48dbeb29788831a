"""The bytes that a loaded planner or Tetris player holds in its buffers."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from caseplan import Planner

_NOT_LOADED = (b"HOST", b"PLAN", b"MEMO", b"CASE", b"PROB")


def buffers(loaded: object) -> dict[str, int]:
    """The bytes of every buffer that a planner or a Tetris player holds, by its owner and name."""
    found: dict[int, tuple[str, int]] = {}
    seen: set[int] = set()
    owners = [loaded.task, loaded.store, loaded] if isinstance(loaded, Planner) else [loaded]
    for owner in owners:
        for name, value in _members(owner):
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


def _members(owner: object) -> Iterator[tuple[str, Any]]:
    # Its attributes, and then what it holds only in the bundles that its kernels unpack.
    yield from vars(owner).items()
    for name, bundle in vars(owner).items():
        if isinstance(bundle, tuple | list):
            yield from ((f"{name}[{i}]", value) for i, value in enumerate(bundle))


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
