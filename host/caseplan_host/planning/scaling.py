"""Choosing a unit and a range for each fluent, so that a board's small integers are exact."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, gcd, lcm

from caseplan.model.numbers import BIAS, LESS, MORE, ROUNDED, WEIGHT_BIAS
from caseplan_host.errors import InputError
from caseplan_host.task import Action, Assignment, Bound, Comparison, Effect, Linear, Task

Terms = tuple[tuple[int, Fraction], ...]

_FINEST = 1000  # times finer than the samples need
_ROOM = 64  # times their largest value
_MOST_DIVISOR = 65535
_ROUNDS = 4  # of refining a unit for the fractions of other fluents that it is given


@dataclass(frozen=True, order=True)
class Sum:
    """A constant and weighted fluents, in the fluents' own units, and over `divisor`."""

    terms: tuple[tuple[int, int], ...]
    constant: int
    divisor: int = 1
    edits: tuple[tuple[int, Fraction], ...] = ()
    """If there are any, the constant is these weights of editables plus `base`, made whole."""
    base: Fraction = Fraction(0)
    strict: bool = False
    """Whether it is made less than that, and not only rounded down."""

    def edited(self, source: Linear, factor: Fraction | int, strict: bool = False) -> "Sum":
        """The sum, whose constant is `factor` times that of `source` whatever the edits."""
        edits = tuple((index, weight * factor) for index, weight, _ in source.edits)
        return (
            replace(self, edits=edits, base=source.base * factor, strict=strict) if edits else self
        )


class Scales:
    """Each fluent's units in one of the user's, its greatest size, and its safe side."""

    def __init__(self, task: Task) -> None:
        self.task = task
        parts = list(effects(task.actions))
        self._comparisons = {each for part in parts for each in part.comparisons}
        self._assignments = {each for part in parts for each in part.assignments}
        self.gauges = gauges(task)
        self.sides = self._safe_sides()
        self._sizes, self._needs = self._survey()
        tries = {}
        for finest in (_FINEST, 100, 10, 1, *(Fraction(1, 10**n) for n in range(1, 7))):
            self.scales = self._choose(finest)
            self.limits, room, culprit = self._ranges()
            tries[finest] = (room, culprit)
            if room >= (_ROOM // 4 if finest > 1 else 1):
                break
        else:
            raise self._too_wide(tries[1][1])
        for fluent, value in self._assignments:
            if (
                value.constant * self.scales[fluent] * self._divisor(fluent, value)
            ).denominator > 1:
                if not self.sides[fluent]:
                    raise self._too_wide(fluent)
                self.sides[fluent] |= ROUNDED

    def tests(self, comparison: Comparison) -> list[Sum]:
        """Sums that are all at least zero exactly when the comparison holds."""
        terms, factor = self.whole(comparison.expression.terms)
        constant = comparison.expression.constant * factor
        least = ceil(constant) - 1 if comparison.relation == ">" else floor(constant)
        sums = [
            Sum(terms, _clamp(least)).edited(
                comparison.expression, factor, comparison.relation == ">"
            )
        ]
        if comparison.relation == "=":
            sums.append(
                Sum(opposite(terms), _clamp(floor(-constant))).edited(
                    comparison.expression, -factor
                )
            )
        return sums

    def result(self, assignment: Assignment) -> Sum:
        """The sum that an assignment stores."""
        fluent, value = assignment
        divisor = self._divisor(fluent, value)
        factor = self.scales[fluent] * divisor
        terms = tuple((f, int(weight * factor / self.scales[f])) for f, weight in value.terms)
        safely = ceil if self.sides[fluent] & LESS else floor
        return Sum(terms, safely(value.constant * factor), divisor).edited(value, factor)

    def whole(self, terms: Terms) -> tuple[tuple[tuple[int, int], ...], Fraction]:
        """The least whole weights for `terms`, and how many times as large that makes the sum."""
        weights = [weight / self.scales[fluent] for fluent, weight in terms]
        under = lcm(*(weight.denominator for weight in weights))
        factor = Fraction(under, gcd(*(int(weight * under) for weight in weights)) or 1)
        return tuple((f, int(w * factor)) for (f, _), w in zip(terms, weights, strict=True)), factor

    def gauge(self, terms: Terms) -> tuple[tuple[tuple[int, int], ...], int]:
        """The same, where the factor is whole too."""
        weights, factor = self.whole(terms)
        return tuple((f, w * factor.denominator) for f, w in weights), factor.numerator

    def _divisor(self, fluent: int, value: Linear) -> int:
        scale = self.scales[fluent]
        return lcm(*((weight * scale / self.scales[f]).denominator for f, weight in value.terms))

    def _safe_sides(self) -> list[int]:
        # More of a fluent is never worse if it only helps preconditions, and affects only itself.
        sides = [MORE | LESS] * len(self.task.fluents)
        exact: list[Terms] = [terms for terms in self.gauges if len(terms) > 1]
        for action in self.task.actions:
            for each in action.comparisons:
                for fluent, weight in each.expression.terms:
                    sides[fluent] &= 0 if each.relation == "=" else MORE if weight > 0 else LESS
            exact += [each.expression.terms for e in action.conditional for each in e.comparisons]
            exact += [each.terms for each in (action.extra_cost, action.duration) if each]
        for target, value in self._assignments:
            exact.append(tuple((f, w) for f, w in value.terms if f != target or w < 0))
        for fluent, _ in (term for terms in exact for term in terms):
            sides[fluent] = 0
        return [MORE if side == MORE | LESS else side for side in sides]

    def _survey(self) -> tuple[dict[str, Fraction], dict[str, int]]:
        # For each function, the largest size that it is seen to have, and the scale that it needs.
        fluents = self.task.fluents
        seen = [(atom[0], value) for sample in self.task.samples for atom, value in sample.values]
        seen += [(fluents[fluent][0], value.constant) for fluent, value in self._assignments]
        sizes: dict[str, Fraction] = defaultdict(lambda: Fraction(1))
        needs: dict[str, int] = defaultdict(lambda: 1)
        for name, value in seen:
            sizes[name] = max(sizes[name], abs(value))
            needs[name] = lcm(needs[name], value.denominator)
        marks = [(each.expression.terms, each.expression.constant) for each in self._comparisons]
        marks += [normal(self.task, bound) for bound in _bounds(self.task)]
        for terms, constant in marks:
            for fluent, weight in terms:
                name, size = fluents[fluent][0], abs(constant / weight)
                if size * needs[name] * _ROOM < BIAS:  # or else it stands for "no limit"
                    sizes[name] = max(sizes[name], size)
        return sizes, needs

    def _choose(self, finest: Fraction | int) -> list[int]:
        fluents, sizes = self.task.fluents, self._sizes
        scales = {}
        for name in {atom[0] for atom in fluents}:
            scale = self._needs[name]
            if 2 * scale * sizes[name] > BIAS * min(finest, 1):
                scale, most = 1, BIAS * min(finest, 1) / _ROOM * 8
            else:
                most = min(Fraction(BIAS, _ROOM), scale * sizes[name] * finest)
            while 10 * scale * sizes[name] <= most:
                scale *= 10
            scales[name] = scale
        for _ in range(_ROUNDS):
            for fluent, value in sorted(self._assignments):
                name = fluents[fluent][0]
                parts = ((weight / scales[fluents[f][0]]).denominator for f, weight in value.terms)
                scale = lcm(scales[name], *parts)
                if scale * sizes[name] * _ROOM * _FINEST <= BIAS * max(finest, _FINEST // 8):
                    scales[name] = scale
        return [scales[atom[0]] for atom in fluents]

    def _ranges(self) -> tuple[list[int], Fraction, int]:
        # Each limit; how many times the sizes that were seen fit at worst; and for which fluent.
        sizes = [self._sizes[a[0]] * s for a, s in zip(self.task.fluents, self.scales, strict=True)]
        sums = {Sum(self.whole(each.expression.terms)[0], 0) for each in self._comparisons}
        sums |= {Sum(*self.gauge(terms)) for terms in self.gauges}
        rooms = [(BIAS - 1) / size for size in sizes]
        results = [(fluent, self.result((fluent, value))) for fluent, value in self._assignments]
        for target, each in [*((each.terms[0][0], each) for each in sums if each.terms), *results]:
            if abs(each.constant) >= BIAS or each.divisor > _MOST_DIVISOR:
                rooms[target] = Fraction(0)
            reach = sum(abs(weight) * sizes[fluent] for fluent, weight in each.terms)
            for fluent, weight in each.terms:
                room = Fraction(BIAS - 1) / reach if abs(weight) < WEIGHT_BIAS else Fraction(0)
                rooms[fluent] = min(rooms[fluent], room)
        limits = [floor(size * room) for size, room in zip(sizes, rooms, strict=True)]
        return limits, min(rooms), rooms.index(min(rooms))

    def _too_wide(self, fluent: int) -> InputError:
        name = self.task.fluents[fluent][0]
        return InputError(
            f"a pack cannot hold {name} exactly: its values, or the sums that it is part of, need"
            " more than 8 digits in all. Give the numbers that it meets fewer digits"
        )


def effects(actions: Iterable[Action]) -> Iterator[Action | Effect]:
    """Each action, and each of its conditional effects."""
    for action in actions:
        yield action
        yield from action.conditional


def opposite(terms: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
    return tuple((fluent, -weight) for fluent, weight in terms)


def gauges(task: Task) -> list[Terms]:
    """What a goal may bound: each fluent, and then the sums that the samples' goals do."""
    sums = {normal(task, bound)[0] for bound in _bounds(task)}
    single = [((fluent, Fraction(1)),) for fluent in range(len(task.fluents))]
    return single + sorted(terms for terms in sums if len(terms) > 1)


def normal(task: Task, bound: Bound) -> tuple[Terms, Fraction]:
    """A bound's terms over the task's fluents, with a first weight of 1, and its value."""
    bound = normalized(bound)
    terms = tuple((task.fluents.index(atom), weight) for atom, weight in bound.terms)
    return terms, bound.value


def normalized(bound: Bound) -> Bound:
    """The same bound with its terms sorted, and a first weight of 1."""
    terms = sorted(bound.terms)
    first = terms[0][1]
    relation = bound.relation.translate(str.maketrans("<>", "><")) if first < 0 else bound.relation
    return Bound(tuple((a, Fraction(w) / first) for a, w in terms), relation, bound.value / first)


def _bounds(task: Task) -> Iterator[Bound]:
    return (bound for sample in task.samples for bounds in sample.bounds for bound in bounds)


def _clamp(constant: int) -> int:
    # No sum of terms is as large, so the test means the same.
    return max(-BIAS, min(constant, BIAS - 1))
