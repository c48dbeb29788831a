"""A problem's metric: what a plan costs, and how much each preference weighs."""

from collections.abc import Collection, Sequence
from fractions import Fraction

from caseplan_host.pddl.arithmetic import TOTAL_COST, TOTAL_TIME, RefusalError, Sum, evaluate
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.scope import VIOLATED
from caseplan_host.task import Atom

Weights = tuple[tuple[Atom, Fraction], ...]


def weigh(instance: Instance, changed: Collection[str]) -> dict[Atom, Fraction]:
    """The weight of total-time, of each changing number and of each (is-violated NAME)."""
    if instance.metric is None:
        return {}
    expression, node = instance.metric

    def value_of(term: Atom) -> Sum | None:
        if term[0] in changed or term[0] == VIOLATED or term == TOTAL_TIME:
            return Sum.of(term)
        if term in instance.values:
            return Sum((), instance.values[term][0])
        return Sum() if term == TOTAL_COST else None

    try:
        value = evaluate(expression, value_of)
    except RefusalError as error:
        raise node.error(f"the metric {error}") from error
    if value is None:
        raise node.error("the metric divides by zero, or uses a number that has no value")
    return dict(value.terms)


def cost_weights(instance: Instance, changed: Collection[str], durative: bool) -> Weights | None:
    """The part of the metric that actions pay: () if it counts steps, None if there is none."""
    weights = tuple(each for each in weigh(instance, changed).items() if each[0][0] != VIOLATED)
    if not durative and TOTAL_TIME[0] not in changed and weights == ((TOTAL_TIME, 1),):
        return ()
    return weights or None


def common_metric(samples: Sequence[Instance], changed: Collection[str], durative: bool) -> Weights:
    """The first that a sample states, or else total-cost, or total-time, or steps."""
    for sample in samples:
        if (weights := cost_weights(sample, changed, durative)) is not None:
            return weights
    if TOTAL_COST[0] in changed:
        return ((TOTAL_COST, Fraction(1)),)
    return ((TOTAL_TIME, Fraction(1)),) if durative or TOTAL_TIME[0] in changed else ()
