"""Spelling a test on numbers, such as "battery >= 3", for a pack that has any."""

from caseplan.model.names import Names
from caseplan.model.numbers import FLUENT_MASK, GAUGE, SCALE, Numbers, stored, weight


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
