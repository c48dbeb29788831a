"""Saying what is wrong with a name. It is imported only when a name is not found."""

from caseplan.model.workspace import Workspace, arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CAUSES = {
    "id": " is not the id of a fact in this pack",
    "name": " is not a name: write one such as 'at robot dock'",
    "string": ": the state and the goal are each a list of facts, not one string",
    "value": " is a fact, so its value must be True or False",
}


def explain(
    w: Workspace,
    names: "list[str]",
    types: bytearray,
    parameters: bytearray,
    split: "Callable[[Any], list[str]]",
    item: "Any",
    what: str,
) -> "Any":
    """Raise ValueError, unless `item` is a well-formed "fact" or "step" that the pack lacks."""
    if what in _CAUSES:
        raise ValueError(repr(item) + _CAUSES[what])
    if what.startswith("--"):
        raise ValueError("this pack was trained without " + what)
    if what == "state":
        raise ValueError("a state lists only the facts that are true, or is a dict")
    s = w.sizes
    parts = split(item)
    step = what in ("step", "pattern")
    parts = parts[not step and parts[0] == "not" and len(parts) > 1 :]
    head = parts[0]
    if what == "absent":
        raise ValueError(
            "%r cannot arise in the samples that this pack was trained on: train with"
            " --sensed %s, or with a sample that has it" % (item, head)
        )
    if what == "fact" and head in names[s.first_constant : s.first_object]:
        raise ValueError(
            "%r: this pack takes %s as constant; if it can change, train with --sensed %s"
            % (item, head, head)
        )
    first, end = (0, s.first_predicate) if step else (s.first_predicate, s.first_negation)
    if head not in names[first:end]:
        kind = "action" if step else "predicate"
        raise ValueError("%r: there is no %s named %r" % (item, kind, head))
    symbol = names.index(head, first)
    count = arity(w.symbols, symbol)
    if len(parts) != count + 1:
        raise ValueError("%r: %s takes %d arguments, not %d" % (item, head, count, len(parts) - 1))
    row = sum(arity(w.symbols, earlier) for earlier in range(first, symbol))
    admitted = parameters if step else types
    for position in range(1, len(parts)):
        name = parts[position]
        if name == "*" and what == "pattern":
            continue
        if name not in names[s.first_object :]:
            raise ValueError("%r: there is no object named %r" % (item, name))
        bit = (row + position - 1) * s.objects + names.index(name, s.first_object) - s.first_object
        if bit >> 3 < len(admitted) and not admitted[bit >> 3] >> (bit & 7) & 1:
            raise ValueError(
                "%r: %s has the wrong type for argument %d of %s" % (item, name, position, head)
            )
    return range(0) if step else None
