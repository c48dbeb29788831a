"""Saying what is wrong with a name. It is imported only when a name is not found."""

from caseplan.model.spelling import Names, words_in
from caseplan.model.workspace import arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CAUSES = {
    "id": " is not the id of a fact in this pack",
    "name": " is not a name: write one such as 'at robot dock'",
    "string": ": the state and the goal are each a list of facts, not one string",
    "value": " is a fact, so its value must be True or False",
}
# By the kinds in the section OMIT, where an action has its arity in place of one.
_KINDS = {
    "c": ": this pack takes %s as constant; if it can change, train with --sensed %s",
    "d": ": %s is derived, so give the facts that define %s in its place",
    "i": ": no action reads %s, so the pack does not keep it; --sensed %s would",
}


def explain(n: Names, item: "Any", what: str) -> "Any":
    """Raise ValueError, unless `item` is a well-formed "fact" or "step" that the pack lacks."""
    if what == "name" and type(item) is tuple and item and type(item[0]) is str:  # and a value
        _check_kind(n, item, words_in(n, item[0])[0])
    if what in _CAUSES:
        raise ValueError(repr(item) + _CAUSES[what])
    if what.startswith("--"):
        raise ValueError("this pack was trained without " + what)
    if what == "state":
        raise ValueError("a state lists only the facts that are true, or is a dict")
    s, names = n.w.sizes, n.words
    parts = words_in(n, item)
    step = what in ("step", "pattern")
    parts = parts[not step and parts[0] == "not" and len(parts) > 1 :]
    head = parts[0]
    if what == "absent":
        raise ValueError(
            "%r cannot arise in the samples that this pack was trained on: train with"
            " --sensed %s, or with a sample that has it" % (item, head)
        )
    first, end = (0, s.first_predicate) if step else (s.first_predicate, s.first_negation)
    known = [(names[symbol], arity(n.w.symbols, symbol)) for symbol in range(first, end)]
    if step:
        known += [(name, int(kind)) for name, kind in _omitted(n) if kind.isdigit()]
    row = 0
    for name, count in known:
        if name == head:
            break
        row += count
    else:
        if not step:
            _check_kind(n, item, head)
        kind = "action" if step else "predicate"
        raise ValueError("%r: there is no %s named %r in this pack" % (item, kind, head))
    if what == "pattern" and parts[-1] == "*":  # which stands for all the objects that are left
        parts = parts[:-1] + ["*"] * (2 + count - len(parts))
    if len(parts) != count + 1:
        raise ValueError("%r: %s takes %d arguments, not %d" % (item, head, count, len(parts) - 1))
    admitted = n.parameters if step else n.types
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


def why_no_state_has(n: Names, head: str) -> str:
    """The end of a message about a predicate or a function of the domain, or else ""."""
    s = n.w.sizes
    if head in (n.editable or ()):
        return ": %s is editable, so no state or goal has it; change it with update()" % head
    constants = [(name, "c") for name in n.words[s.first_constant : s.first_object]]
    for name, kind in constants + _omitted(n):
        if name == head and kind in _KINDS:
            return _KINDS[kind] % (head, head)
    return ""


def _check_kind(n: Names, item: "Any", head: str) -> None:
    for sign in "<=>":
        head = head.partition(sign)[0]
    if cause := why_no_state_has(n, head):
        raise ValueError(repr(item) + cause)


def _omitted(n: Names) -> "list[tuple[str, str]]":
    parts = str(n.omitted, "utf-8").split()
    return [(parts[i - 1], parts[i]) for i in range(1, len(parts), 2)]
