"""A state, spelled as `plan()` takes it."""

from caseplan.model.states import holds
from caseplan.numbers.state import GAUGE, SCALE, stored, value_of
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.numbers.state import Numbers


def spell_state(a: Assembly) -> "dict[str, Any]":
    """`w.state`: its true facts, and its numbers."""
    w = a.w
    after: dict[str, Any] = {}
    for word in range(w.width):
        for fact in range(word << 4, min(word + 1 << 4, w.sizes.positives) * (w.state[word] > 0)):
            if holds(w.state, fact) and (name := spell(a, fact)):
                after[name] = True
    if n := a.numbers:
        for fluent in range(n.fluents):
            if name := spell(a, n.first_test + 2 * fluent):
                after[name] = _value(a, n, fluent)
    return after


def spell(a: Assembly, atom: int) -> str:
    """A fact or a fluent; or nothing, if it names a spare that is not bound."""
    terms, words = a.w.terms, a.names.words
    name = " ".join([words[terms[i]] for i in range(terms[atom], terms[atom + 1])])
    return "" if " ~" in name else name


def _value(a: Assembly, n: "Numbers", fluent: int) -> "float | str":
    # One that lies between two units keeps the fraction that its reading had, or else is halfway.
    from caseplan.numbers.amounts import plain

    assert a.amounts
    value, scale = value_of(n, a.w.state, fluent), stored(n.gauge, GAUGE * fluent + SCALE)
    if slack := n.inexact and a.w.state[n.slacks + fluent]:
        part, under = a.amounts.given.get(fluent) or (slack, 2)
        value = value * under + (part % under if fluent in a.amounts.given else part)
        return plain(value, scale * under)
    return "%d/%d" % (value, scale) if value * 1000000000 % scale else plain(value, scale)
