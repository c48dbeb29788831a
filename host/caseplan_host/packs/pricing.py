"""Costs and durations: the costs that the planner ranks plans by, and exact amounts to report."""

from fractions import Fraction
from math import gcd, lcm
from statistics import median_low

from caseplan.field.edits import encode
from caseplan.model.costs import MANTISSA, NEGATIVE, ONE
from caseplan.numbers.amounts import INSTANT
from caseplan_host.packs.numbers import Numbers
from caseplan_host.task import Action, Linear, Task

_MOST_NARROW = 65535
# For costs of two words:
_FINER = 8  # units in the least step between costs, since a free action counts as one
_MOST_EXACT = 1 << 27  # in the least cost. Beyond it, a cost would be rounded anyway
_ROUNDED = 1 << 20  # in the least cost, then
_EDITED = 1 << 13  # in the least cost at least, since an edit may be far less
_DECIMALS = 1000  # that an edit may have beyond those of the samples
_DEAREST = 1 << 70
_OVERLAP = "there is no plan of one step after another; one with overlapping steps may exist"


class Pricing:
    """The planner's `unit` of cost, and the tables in that unit."""

    def __init__(self, task: Task, numbers: Numbers | None) -> None:
        self.task = task
        self._numbers = numbers
        self._edit_scale = edit_scale(task)
        self._costs = list(map(_cost, task.actions))
        self.prices = sorted({cost for cost in self._costs if cost.terms})
        """The costs that depend on the state."""
        edited = any(cost.edits for cost in self._costs)
        parts = {abs(part) for cost in set(self._costs) for part in self._parts(cost)} - {0}
        self.unit = Fraction(lcm(*(part.denominator for part in parts)))
        dearest = max(parts, default=1)
        self.wide = edited or bool(self.prices) or dearest * self.unit > _MOST_NARROW
        if self.wide:
            least = min(parts, default=1)
            self.unit *= Fraction(_FINER, gcd(*(int(part * self.unit) for part in parts)) or 1)
            if least * self.unit > _MOST_EXACT:
                self.unit = Fraction(_ROUNDED, least)
            while edited and (least * self.unit < _EDITED or self.unit < _DECIMALS * _FINER):
                self.unit *= 10
            self.unit = min(self.unit, Fraction(_DEAREST, dearest))

    @property
    def needed(self) -> bool:
        """Whether a result needs more than the planner's own cost."""
        return self._exact or self.task.durative or bool(self.task.fluents)

    @property
    def _exact(self) -> bool:
        return self.wide or self.unit != 1

    def costs(self, actions: list[int]) -> tuple[list[int], int, int]:
        """The section COST for operators of these actions, and the least and the mean for SIZE."""
        usual = {cost: self._usual(cost) for cost in set(self._costs)}
        costs = [usual[self._costs[action]] for action in actions]
        if self.wide:  # a penalty would make nonsense of a mean
            costs.append(median_low([cost for cost in costs if cost] or [_FINER]))
            return [word for cost in costs for word in _words(cost)], 0, 1
        least = min(costs, default=1)
        mean = max(1, round(sum(costs) / max(1, len(costs))))
        return costs if max(costs, default=1) > least or self._numbers else [], least, mean

    def rates(self) -> tuple[list[list[int]], list[int]]:
        """The rows of the section RATE, and the section PRIC."""
        rows = []
        for price in self.prices:
            rows.append(row := self._signed(price.constant))
            for fluent, rate in self._in_units(price):
                row += [fluent, *self._signed(rate)]
        number = {price: row for row, price in enumerate(self.prices, 1)}
        return rows, [number.get(cost, 0) for cost in self._costs] if rows else []

    def amounts(self) -> tuple[bytes, dict[bytes, list[int]]]:
        """The section AMNT, and those that point into it."""
        text = bytearray()
        places: dict[tuple[Linear | None, int], int] = {(None, 1): INSTANT}

        def place(amount: Linear | None, factor: int = 1) -> int:
            if amount is not None and (amount, factor) not in places:
                places[amount, factor] = len(text)
                text.extend(self._line(amount, factor))
            return places[amount, factor]

        durations = [each.duration for each in self.task.actions] if self.task.durative else []
        tables = {
            b"PAYS": list(map(place, self._costs)) if self._exact else [],
            b"TIME": list(map(place, durations)),
        }
        if self._numbers:
            read = _sources([*self.prices, *filter(None, durations)], self._numbers)
            scales = self._numbers.scales.scales
            results = [
                place(value, scales[fluent]) if fluent in read else INSTANT
                for fluent, value in self._numbers.assignments
            ]
            tables |= {b"EXCT": results} if set(results) - {INSTANT} else {}
        return bytes(text), tables

    def doubt(self) -> bytes:
        """The section DOUB."""
        if self.task.chosen_durations:
            names = ", ".join(sorted(self.task.chosen_durations))
            return (
                f"there is no plan of one step after another with {names} at its longest".encode()
            )
        return b"" if self.task.sequential_is_complete else _OVERLAP.encode()

    def _parts(self, cost: Linear) -> list[Fraction]:
        return [cost.constant, *(rate for _, rate in self._in_units(cost))]

    def _usual(self, cost: Linear) -> int:
        # A board works out a cost that depends on the state for each problem.
        values = self.task.samples[0].values
        amount = cost.constant + sum(weight * values[f][1] for f, weight in cost.terms)
        return encode(*abs(amount * self.unit).as_integer_ratio())

    def _signed(self, amount: Fraction) -> list[int]:
        low, high = _words(encode(*abs(amount * self.unit).as_integer_ratio()))
        return [low, high | NEGATIVE * (amount < 0)]

    def _in_units(self, amount: Linear) -> list[tuple[int, Fraction]]:
        scales = self._numbers.scales.scales if self._numbers else []
        return [(fluent, weight / scales[fluent]) for fluent, weight in amount.terms]

    def _line(self, amount: Linear, factor: int) -> bytes:
        first = len(self.task.fluents)
        terms = self._in_units(amount)
        terms += [(first + index, weight / self._edit_scale) for index, weight, _ in amount.edits]
        base = amount.base * factor
        under = lcm(base.denominator, *((weight * factor).denominator for _, weight in terms))
        parts = [under, base * under]
        parts += [part for fluent, weight in terms for part in (fluent, weight * factor * under)]
        return " ".join(map(str, parts)).encode() + b"\n"


def cost_unit(task: Task) -> Fraction:
    """The planner's units in a cost of 1."""
    return Pricing(task, Numbers(task) if task.fluents else None).unit


def decode(cost: int) -> int:
    """One of the planner's costs as a plain number of its units."""
    return cost if cost < ONE else ONE + cost % ONE << (cost >> MANTISSA) - 1


def edit_scale(task: Task) -> int:
    """What makes a decimal of every editable number: 1, unless a sample has one like a third."""
    scale = lcm(*(Fraction(value).denominator for value in task.editable.values()))
    return scale // gcd(scale, 10 ** scale.bit_length())


def _sources(amounts: list[Linear], numbers: Numbers) -> set[int]:
    # The fluents that the amounts read, and those that go into these.
    read: set[int] = set()
    while more := {fluent for amount in amounts for fluent, _ in amount.terms} - read:
        read |= more
        amounts = [value for fluent, value in numbers.assignments if fluent in more]
    return read


def _words(cost: int) -> tuple[int, int]:
    return cost & 0xFFFF, cost >> 16


def _cost(action: Action) -> Linear:
    extra = action.extra_cost or Linear((), Fraction(0))
    return Linear(extra.terms, Fraction(extra.constant + action.cost), action.cost_edits)
