"""Costs and durations: small whole numbers to plan by, and exact amounts to report."""

from fractions import Fraction
from math import lcm
from statistics import mean

from caseplan.model.amounts import INSTANT
from caseplan.model.numbers import BIAS, WEIGHT_BIAS
from caseplan_host.errors import InputError
from caseplan_host.planning.scaling import Scales, Sum
from caseplan_host.task import Action, Linear, Task

_MOST_COST = 65535
_DEAREST = 8191  # where costs must be scaled: the heuristic adds many of them up
_USUAL = 1000  # the same, where a cost may turn out higher than it is in the samples
_OVERLAP = "there is no plan of one step after another; one with overlapping steps may exist"


class Pricing:
    """`costs` has each action's in the planner's units; for one that varies, its usual cost."""

    def __init__(self, task: Task, scales: Scales | None) -> None:
        self.task = task
        self.scales = scales
        self._edit_scale = edit_scale(task)
        self.varies = any(action.extra_cost for action in task.actions)
        usual = [self._usual(_cost(action)) for action in task.actions]
        dearest = max(usual, default=0)
        self.unit = Fraction(lcm(*(cost.denominator for cost in usual)))
        self.edited = any(action.cost_edits for action in task.actions)
        while self.edited and 0 < 10 * dearest * self.unit <= _USUAL:
            self.unit *= 10  # an edit may have decimals that the samples lack
        if self.varies:
            self.unit = Fraction(_USUAL, dearest or 1)
        elif dearest * self.unit > (_MOST_COST if self.unit == 1 else _DEAREST):
            self.unit = Fraction(_DEAREST, dearest)
        self.costs = [max(cost > 0, round(cost * self.unit)) for cost in usual]

    @property
    def needed(self) -> bool:
        """Whether a result needs more than the planner's own cost."""
        return self._exact or self.task.durative or bool(self.task.fluents)

    @property
    def _exact(self) -> bool:
        return self.varies or self.edited or self.unit != 1

    def prices(self) -> list[Sum | None]:
        """For each action whose cost varies, about what that is in the planner's units."""
        sums = {cost: self._price(cost) for cost in set(map(_cost, self.task.actions))}
        return [sums[_cost(action)] for action in self.task.actions] if self.varies else []

    def amounts(self) -> tuple[bytes, list[int], list[int]]:
        """The sections AMNT, PAYS and TIME."""
        text = bytearray()
        places: dict[Linear | None, int] = {None: INSTANT}

        def place(amount: Linear | None) -> int:
            if amount is not None and amount not in places:
                places[amount] = len(text)
                text.extend(self._line(amount))
            return places[amount]

        actions = self.task.actions
        pays = [place(_cost(each)) for each in actions] if self._exact else []
        times = [place(each.duration) for each in actions] if self.task.durative else []
        return bytes(text), pays, times

    def doubt(self) -> bytes:
        """The section DOUB."""
        if self.task.chosen_durations:
            names = ", ".join(sorted(self.task.chosen_durations))
            return (
                f"there is no plan of one step after another with {names} at its longest".encode()
            )
        return b"" if self.task.sequential_is_complete else _OVERLAP.encode()

    def _usual(self, cost: Linear) -> Fraction:
        if not cost.terms:
            return cost.constant
        return mean(
            abs(cost.constant + sum(weight * sample.values[f][1] for f, weight in cost.terms))
            for sample in self.task.samples
        )

    def _in_units(self, amount: Linear) -> list[tuple[int, Fraction]]:
        scales = self.scales.scales if self.scales else []
        return [(fluent, weight / scales[fluent]) for fluent, weight in amount.terms]

    def _line(self, amount: Linear) -> bytes:
        first = len(self.task.fluents)
        terms = self._in_units(amount)
        terms += [(first + index, weight / self._edit_scale) for index, weight, _ in amount.edits]
        under = lcm(amount.base.denominator, *(weight.denominator for _, weight in terms))
        parts = [under, amount.base * under]
        parts += [part for fluent, weight in terms for part in (fluent, weight * under)]
        return " ".join(map(str, parts)).encode() + b"\n"

    def _price(self, cost: Linear) -> Sum | None:
        # The largest divisor at which the sum stays in range; None if its terms are lost then.
        if not (cost.terms and self.scales):
            return None
        for divisor in (1 << bits for bits in range(15, -1, -1)):
            factor = self.unit * divisor
            terms = tuple((f, round(weight * factor)) for f, weight in self._in_units(cost))
            reach = sum(abs(weight) * self.scales.limits[fluent] for fluent, weight in terms)
            fits = max(reach, abs(cost.constant * factor) + 1) < BIAS
            if fits and all(abs(weight) < WEIGHT_BIAS for _, weight in terms):
                price = Sum(terms, round(cost.constant * factor), divisor).edited(cost, factor)
                return price if all(weight for _, weight in terms) else None
        return None


def edit_scale(task: Task) -> int:
    """The units in 1 of an editable number: up to a thousand times as many as the samples need."""
    values = [value for value in task.editable.values() if not isinstance(value, bool)]
    scale, most = lcm(*(value.denominator for value in values)), max([1, *values])
    if scale * most >= BIAS:
        raise InputError("a pack cannot hold the editable numbers: they need more than 8 digits")
    return scale * next((n for n in (1000, 100, 10) if 64 * n * scale * most < BIAS), 1)


def _cost(action: Action) -> Linear:
    extra = action.extra_cost or Linear((), Fraction(0))
    return Linear(extra.terms, Fraction(extra.constant + action.cost), action.cost_edits)
