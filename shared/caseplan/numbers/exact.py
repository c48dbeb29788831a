"""The exact values of numbers that a state holds as intervals, for a result's costs and durations.

Only a pack whose amounts depend on numbers loads this.
"""

from caseplan.model.actions import run
from caseplan.model.states import holds
from caseplan.model.workspace import PROTECTED
from caseplan.numbers.amounts import INSTANT, Amounts, gcd, worth
from caseplan.numbers.state import Numbers, target_of, value_of


def heed_exact_values(n: Numbers, a: Amounts) -> None:
    """Have amounts worked out from the readings as they were given."""
    a.state = n.scratch
    a.value = lambda fluent: a.values.get(fluent) or (value_of(n, a.state, fluent), 1)
    a.take = lambda step: _take(n, a, step)


def _take(n: Numbers, a: Amounts, step: int) -> None:
    w, steps = n.w, a.solution.steps
    action = steps[step]
    results = {}
    rules = range(w.rules[action], w.rules[action + 1]) if w.rules else ()
    for operator in [action] + list(rules) if n.inexact else ():
        if all(holds(a.state, w.pre[i]) for i in range(w.pre[operator], w.pre[operator + 1])):
            for i in range(n.sets[operator], n.sets[operator + 1]):
                row = n.sets[i]
                at = a.results[row - n.tests] if a.results else INSTANT
                results[target_of(n, row)] = at != INSTANT and _lowest_terms(*worth(a, at))
    a.values.update(results)
    needs = w.needs[action]
    if needs == PROTECTED:  # by a search for a cheaper plan, which has been left waiting
        w.needs[action] = 1
    run(w, a.state, steps, step, step + 1)
    w.needs[action] = needs


def _lowest_terms(value: int, under: int) -> "tuple[int, int]":
    common = gcd(under, value)
    return value // common, under // common
