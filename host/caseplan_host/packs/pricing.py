"""Costs and durations: the costs that the planner ranks plans by, and exact amounts to report."""

from collections import Counter
from fractions import Fraction
from math import gcd, lcm
from statistics import median_low

from caseplan.field.edits import encode
from caseplan.model.costs import MANTISSA, NEGATIVE, ONE
from caseplan.numbers.amounts import INSTANT
from caseplan.schedule.times import HORIZON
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
# For schedules:
_LEAST_TICKS = 100  # in a duration
_STEPS_IN_TURN = 256  # of the longest, that the horizon is to have room for
_MOST_SHIFT = 28
_NOTHING = Linear((), Fraction(0))
_OVERLAP = "there is no plan, unless one step must run inside another, which is not looked for"


class Pricing:
    """The planner's `unit` of cost, and the tables in that unit."""

    def __init__(self, task: Task, numbers: Numbers | None) -> None:
        self.task = task
        self._numbers = numbers
        self._edit_scale = edit_scale(task)
        self._costs = list(map(cost_of, task.actions))
        self._text = bytearray()
        self._places: dict[tuple[Linear | None, int], int] = {(None, 1): INSTANT}
        self.scheduled = bool(task.timelines)
        edited = any(cost.edits for cost in self._costs)
        varying = any(cost.terms for cost in self._costs)
        parts = {abs(part) for cost in set(self._costs) for part in self._parts(cost)} - {0}
        if self.scheduled:
            self._choose_ticks()
            parts |= {task.time_weight / self.ticks} - {0}
        self.unit = Fraction(lcm(*(part.denominator for part in parts)))
        dearest = max(parts, default=1)
        self.wide = self.scheduled or edited or varying or dearest * self.unit > _MOST_NARROW
        if self.wide:
            least = min(parts, default=1)
            self.unit *= Fraction(_FINER, gcd(*(int(part * self.unit) for part in parts)) or 1)
            if least * self.unit > _MOST_EXACT:
                self.unit = Fraction(_ROUNDED, least)
            while edited and (least * self.unit < _EDITED or self.unit < _DECIMALS * _FINER):
                self.unit *= 10
            self.unit = min(self.unit, Fraction(_DEAREST, dearest))
        self.durations: list[Linear] = []
        """Those that follow the costs in their tables, as amounts of which `unit` makes ticks."""
        if self.scheduled and task.time_weight and len(task.metric) == 1:
            self.unit = self.ticks * 2**self.shift / task.time_weight  # so the costs will do
        elif self.scheduled:
            factor = self.ticks * 2**self.shift / self.unit
            self.durations = [_combined(_NOTHING, each.duration, factor) for each in task.actions]
        self.prices = sorted({each for each in self._costs + self.durations if each.terms})
        """Those of them all that depend on the state."""

    def _choose_ticks(self) -> None:
        lengths = {each.duration for each in self.task.actions if each.duration}
        usual = {abs(self.usual(each)) for each in lengths} - {0} or {Fraction(1)}
        times = [time / 64 for sample in self.task.samples for time, _, _ in sample.events[:1]]
        self.ticks = Fraction(1000)
        """In a unit of time."""
        while min(usual) * self.ticks < _LEAST_TICKS:
            self.ticks *= 10
        while max(*usual, *times, 0) * self.ticks * _STEPS_IN_TURN > HORIZON:
            self.ticks /= 10
        rates = [abs(rate) * self.ticks for each in lengths for _, rate in self._in_units(each)]
        self.shift = 3
        """Durations are so many bits finer than that."""
        while any(r * 2**self.shift % 1 and r * 2**self.shift < _ROUNDED for r in rates):
            self.shift += 1
            if self.shift == _MOST_SHIFT:
                break

    @property
    def needed(self) -> bool:
        """Whether a result needs more than the planner's own cost."""
        return self._exact or self.task.durative or bool(self.task.fluents)

    @property
    def _exact(self) -> bool:
        return self.wide or self.unit != 1

    def costs(self, actions: list[int]) -> tuple[list[int], int, int]:
        """The section COST for operators of these actions, and the least and the mean for SIZE."""
        usual = {
            cost: encode(*abs(self.usual(cost) * self.unit).as_integer_ratio())
            for cost in {*self._costs, *self.durations}
        }
        costs = [usual[self._costs[action]] for action in actions]
        if self.wide:  # a penalty would make nonsense of a mean
            typical = median_low([cost for cost in costs if cost] or [_FINER])
            costs += [*map(usual.__getitem__, self.durations), typical]
            return [word for cost in costs for word in _words(cost)], 0, 1
        least = min(costs, default=1)
        mean = max(1, round(sum(costs) / max(1, len(costs))))
        return costs if max(costs, default=1) > least or self._numbers else [], least, mean

    def rates(self, operators: int) -> tuple[list[list[int]], list[int]]:
        """The rows of the section RATE, and the section PRIC."""
        rows = []
        for price in self.prices:
            rows.append(row := self._signed(price.constant))
            for fluent, rate in self._in_units(price):
                row += [fluent, *self._signed(rate)]
        number = {price: row for row, price in enumerate(self.prices, 1)}
        amounts = self._costs
        if self.durations:
            amounts = amounts + [_NOTHING] * (operators - len(amounts)) + self.durations
        return rows, [number.get(each, 0) for each in amounts] if rows else []

    def place_of(self, amount: Linear | Fraction | None, factor: int = 1) -> int:
        """Where an amount is in the section AMNT."""
        amount = Linear((), amount) if isinstance(amount, Fraction) else amount
        if amount is not None and (amount, factor) not in self._places:
            self._places[amount, factor] = len(self._text)
            self._text.extend(self._line(amount, factor))
        return self._places[amount, factor]

    def amounts(self) -> tuple[bytes, dict[bytes, list[int]]]:
        """The section AMNT, and those that point into it."""
        place, actions = self.place_of, self.task.actions
        durations = [each.duration for each in actions] * (self.task.durative or self.scheduled)
        costs = self._costs
        if self.scheduled:  # time is paid for when the plan ends
            weight = -self.task.time_weight
            costs = [_combined(*pair, weight) for pair in zip(costs, durations, strict=True)]
        tables = {
            b"PAYS": list(map(place, costs)) if self._exact else [],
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
        return bytes(self._text), tables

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

    def usual(self, amount: Linear) -> Fraction:
        """In the first sample's state. A board works it out again for each problem."""
        values = self.task.samples[0].values
        return amount.constant + sum(weight * values[f][1] for f, weight in amount.terms)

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


def cost_of(action: Action) -> Linear:
    """With the parts that depend on the state and on editables."""
    extra = action.extra_cost or Linear((), Fraction(0))
    return Linear(extra.terms, Fraction(extra.constant + action.cost), action.cost_edits)


def _combined(one: Linear, other: Linear | None, factor: Fraction) -> Linear:
    # The first, plus so many times the second.
    other = other or _NOTHING
    terms, edits = Counter(dict(one.terms)), Counter({(i, v): w for i, w, v in one.edits})
    terms.update({fluent: weight * factor for fluent, weight in other.terms})
    edits.update({(index, value): weight * factor for index, weight, value in other.edits})
    return Linear(
        tuple(sorted((fluent, Fraction(weight)) for fluent, weight in terms.items() if weight)),
        one.constant + other.constant * factor,
        tuple(sorted((i, Fraction(weight), v) for (i, v), weight in edits.items() if weight)),
    )
