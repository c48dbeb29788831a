"""Telling of a test on numbers, such as "battery >= 3", for a pack that has any."""

from caseplan.model.names import Names
from caseplan.model.numbers import (
    BIAS,
    FLUENT_MASK,
    GAUGE,
    ROUNDED,
    SCALE,
    Numbers,
    evaluate,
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
    sums, test = n.sums, fact - n.first_test
    at = sums[test]
    tightest = sums[at], sums[at + 1]
    names.timeout_ms = None
    try:
        sums[at], sums[at + 1] = 0xFFFF, 2 * BIAS - 1 >> 16
        take_numbers({item: goal[item]} if isinstance(goal, dict) else [item], True)
        margin = evaluate(n, n.w.initial, test)
    finally:
        sums[at], sums[at + 1] = tightest
    for term in range(at + 2, sums[test + 1], 2):
        if n.sides[sums[term] & FLUENT_MASK] & ROUNDED:
            margin += abs(weight(sums, term))  # the reading itself may be a step better
    return margin < 0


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
    bound = -stored(sums, start)
    if unit > 0:
        return "%s >= %s" % (text, _ratio(bound, unit))
    return "%s <= %s" % (text, _ratio(-bound, -unit))


def _ratio(over: int, under: int) -> str:
    # Exactly, which a board's floats would not be.
    for places in range(10):
        digits, rest = divmod(abs(over) * 10**places, under)
        if not rest:
            whole, part = divmod(digits, 10**places)
            return "-" * (over < 0) + str(whole) + ("." + str(10**places + part)[1:]) * (places > 0)
    return "%d/%d" % (over, under)
