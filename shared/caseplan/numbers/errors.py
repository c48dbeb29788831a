"""Saying what is wrong with a number. It is imported only then."""

from caseplan.model.errors import why_no_state_has
from caseplan.model.names import split
from caseplan.model.spelling import Names
from caseplan.numbers.state import GAUGE, LIMIT, SCALE, Numbers, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CAUSES = {
    "form": " is not like 'battery = 73' or 'battery >= 20.5'",
    "state": ": a state gives each number its value, as in 'battery = 73'",
    "twice": ": the state gives that number another value too",
    "ignored": ": no action reads that number, so the pack does not keep it; --sensed would",
}


def explain_number(
    n: Numbers,
    names: Names,
    sums: "list[str]",
    constant: "list[str]",
    item: "Any",
    what: str,
    gauge: int,
) -> None:
    """Raise ValueError."""
    if what in _CAUSES:
        raise ValueError(repr(item) + _CAUSES[what])
    if what == "name":
        raise ValueError("%r%s" % (item, _unknown(names, sums, constant, item)))
    terms, fact = n.w.terms, n.first_test + 2 * gauge
    name = " ".join(names.words[word] for word in terms[terms[fact] : terms[fact + 1]])
    if what == "missing":
        raise ValueError("the state gives no value for %r: add one, as in '%s = 0'" % (name, name))
    if what == "range":
        scale = stored(n.gauge, GAUGE * gauge + SCALE)
        limit = stored(n.gauge, GAUGE * gauge + LIMIT) // scale
        raise ValueError(
            "%r: this pack holds %s from -%d to %d; train with a sample that has such a value"
            % (item, name, limit, limit)
        )
    raise ValueError(
        "%r: this pack rounds %s in a way that is not safe for this goal; train it again"
        % (item, name)
    )


def _unknown(names: Names, sums: "list[str]", constant: "list[str]", item: "Any") -> str:
    if type(item) is int:
        return " is not the id of a number in this pack"
    parts = split(names, item)
    sizes = names.w.sizes
    if "+" in parts or "-" in parts or "*" in parts:
        return ": train with a sample whose goal has this sum; the pack has %s" % (
            ", ".join(map(repr, sums)) or "none"
        )
    if cause := why_no_state_has(names, parts[0]):
        return cause
    if parts[0] in constant:
        return (
            ": this pack takes that as constant; if it can change, train with --sensed " + parts[0]
        )
    if parts[0] in names.words[sizes.first_predicate : sizes.first_negation]:
        return " is a fact, so its value must be True or False"
    return ": this pack has no such number"
