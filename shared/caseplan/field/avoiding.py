"""Barring the steps that a caller wants no plan to take. A `*` stands for any object."""

from caseplan.field.steps import find_actions
from caseplan.model.names import check_clock, refuse, split
from caseplan.model.spelling import Names
from caseplan.model.workspace import AVOIDED, Workspace, arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def avoid_steps(names: Names, steps: "Any") -> None:
    """Bar them until the next problem."""
    w = names.w
    for step in (steps,) if isinstance(steps, str) else steps:
        check_clock(names)
        w.barred |= 2
        parts = split(names, step)
        for action in _matches(names, parts) if "*" in parts else find_actions(names, step):
            w.needs[action] = AVOIDED
            for rule in range(w.rules[action], w.rules[action + 1]) if w.rules else ():
                w.needs[rule] = AVOIDED


def _matches(names: Names, pattern: "list[str]") -> "Iterable[int]":
    w, words = names.w, names.words
    first_object = w.sizes.first_object
    found = []
    if pattern[0] in words[: w.sizes.first_predicate]:
        schema = words.index(pattern[0])
        count = arity(w.symbols, schema)
        if pattern[-1] == "*":  # at the end, it stands for all the objects that are left
            pattern = pattern[:-1] + ["*"] * (2 + count - len(pattern))
        fixed = [i for i in range(1, len(pattern)) if pattern[i] != "*"]
        try:
            objects = [words.index(pattern[i], first_object) - first_object for i in fixed]
            if len(pattern) == 1 + count:
                found = _having(w, schema, fixed, objects)
        except ValueError:
            pass
    return found or refuse(names, " ".join(pattern), "pattern")


def _having(w: Workspace, schema: int, places: "list[int]", objects: "list[int]") -> "Any":
    # The actions with these objects, whose places count from 1.
    first, start, last, end = w.schemas[2 * schema : 2 * schema + 4]
    if not places:
        return range(first, last)
    size = 1 + (w.sizes.objects > 256)
    row = size * arity(w.symbols, schema)
    wanted = [each.to_bytes(size, "little") for each in objects]
    find = w.arguments.find
    found = []
    at = start - 1
    while (at := find(wanted[0], at + 1, end)) >= 0:
        action, offset = divmod(at - start, row)
        if offset == size * (places[0] - 1):
            for i in range(1, len(places)):
                other = at + size * (places[i] - places[0])
                if find(wanted[i], other, other + size) < 0:
                    break
            else:
                found.append(first + action)
    return found
