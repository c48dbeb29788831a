"""Telling of a test on numbers, such as "battery >= 3", for a pack that has any."""

from caseplan.model.spelling import Names
from caseplan.numbers.state import (
    BIAS,
    FLUENT_MASK,
    GAUGE,
    SCALE,
    STRICT,
    Numbers,
    bound_of,
    extreme,
    set_bound,
    stored,
    weight,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def falls_short(names: Names, fact: int, item: "Any", goal: "Any") -> bool:
    """Whether the state surely fails the bound that `item` of `goal` puts on a test.

    The test itself has the tightest of the goal's bounds, so `item` is read again by itself.
    """
    n: Numbers = names.w.model  # pyright: ignore[reportAssignmentType]
    take_numbers: Any = names.take_numbers
    test = fact - n.first_test
    tightest = bound_of(n, test)
    names.timeout_ms = None
    try:
        set_bound(n, test, 2 * (BIAS - 1))
        take_numbers({item: goal[item]} if isinstance(goal, dict) else [item], True)
        return extreme(n, n.w.initial, test, True) < 0
    finally:
        set_bound(n, test, tightest)


def spell_test(n: Numbers, names: Names, fact: int) -> str:
    """The test that is this bit of a state, in the user's units."""
    sums, terms = n.sums, n.w.terms
    start, end = sums[fact - n.first_test], sums[fact - n.first_test + 1]
    text, unit = "", 1
    for at in range(start + 2, end, 2):
        fluent = sums[at] & FLUENT_MASK
        factor = weight(sums, at) * stored(n.gauge, GAUGE * fluent + SCALE)
        if not text:
            unit = factor or 1
        else:
            text += " + " if (factor > 0) == (unit > 0) else " - "
        if abs(factor) != abs(unit):
            text += _ratio(abs(factor), abs(unit)) + " * "
        gauge = n.first_test + 2 * fluent
        text += " ".join(names.words[word] for word in terms[terms[gauge] : terms[gauge + 1]])
    strict = bool(n.rests[fact - n.first_test] & STRICT)
    bound = -stored(sums, start) - strict
    relation = "<>"[unit > 0] + "=" * (not strict)
    return "%s %s %s" % (text, relation, _ratio(bound if unit > 0 else -bound, abs(unit)))


def _ratio(over: int, under: int) -> str:
    # Exactly, which a board's floats would not be.
    for places in range(10):
        digits, rest = divmod(abs(over) * 10**places, under)
        if not rest:
            whole, part = divmod(digits, 10**places)
            return "-" * (over < 0) + str(whole) + ("." + str(10**places + part)[1:]) * (places > 0)
    return "%d/%d" % (over, under)
