"""Choosing a unit and a range for each fluent, so that a board's small integers are exact.

Where no unit can do that, numbers are rounded down and marked, and the board works with intervals.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor, gcd, lcm

from caseplan.field.edits import ABOVE, RESULT, TEST, split_constant
from caseplan.numbers.state import BIAS, LESS, MORE, ROUGH_TERM, WEIGHT_BIAS
from caseplan_host.errors import InputError
from caseplan_host.task import Action, Assignment, Bound, Comparison, Effect, Linear, Task

Terms = tuple[tuple[int, Fraction], ...]

_FINEST = 1000  # times finer than the samples need
_ROOM = 64  # times their largest value
_LEAST_ROOM = 16  # the same, where digits are short
_COARSE = 1 << 14  # units in that value, if the fluent shares its digits with a rounded weight
_MOST_DIVISOR = 65535
_ROUNDS = 4  # of refining a unit for the fractions of other fluents that it is given


@dataclass(frozen=True, order=True)
class Sum:
    """A constant and weighted fluents, in the fluents' own units, and over `divisor`."""

    terms: tuple[tuple[int, int], ...]
    constant: int
    divisor: int = 1
    rest: int = 0
    """What has been rounded: its word in the section REST."""
    edits: tuple[tuple[int, Fraction], ...] = ()
    """If there are any, the constant is these weights of editables plus `base`, made whole."""
    base: Fraction = Fraction(0)
    kind: int = TEST
    """Of the formula for that."""


class Scales:
    """Each fluent's units in one of the user's, its greatest size, and its safe side."""

    def __init__(self, task: Task) -> None:
        self.task = task
        parts = list(effects(task.actions))
        self._comparisons = {each for part in parts for each in part.comparisons}
        self._assignments = {each for part in parts for each in part.assignments}
        self.gauges = gauges(task)
        self.sides = self._safe_sides()
        self._survey()
        self._rounding = False
        for finest in (_FINEST, 100, 10, 1):
            rooms = self._try(finest, ())
            if min(rooms) >= (_LEAST_ROOM if finest > 1 else 1):
                return
        self._rounding = True
        names = {task.fluents[fluent][0] for fluent, room in enumerate(rooms) if room < 1}
        rooms = self._try(_FINEST, names)
        if min(rooms) < 1:
            raise InputError(
                f"a pack cannot hold {task.fluents[rooms.index(min(rooms))][0]}: its values, or the"
                " sums that it is part of, have more than 8 digits before the point. Measure it in"
                " a larger unit"
            )

    def tests(self, comparison: Comparison) -> list[Sum]:
        """Sums that are all at least zero when the comparison holds."""
        factor = self._factor(comparison.expression.terms)
        kind = TEST + ABOVE * (comparison.relation == ">")
        signs = (1, -1) if comparison.relation == "=" else (1,)
        return [self._sum(comparison.expression, sign * factor, kind) for sign in signs]

    def result(self, assignment: Assignment) -> Sum:
        """The sum that an assignment stores."""
        fluent, value = assignment
        weights = self._weights(value.terms, self.scales[fluent])
        divisor = lcm(*(weight.denominator for _, weight in weights))
        if self._rounding and weights:
            constant = abs(value.constant) * self.scales[fluent]
            most = min(self._headroom(weights), _MOST_DIVISOR, (BIAS - 1) / (constant or 1))
            divisor = min(divisor, max(1, floor(most)))
        return replace(self._sum(value, self.scales[fluent] * divisor, RESULT), divisor=divisor)

    def gauge(self, terms: Terms) -> tuple[Sum, Sum, int]:
        """A goal's tests of a sum, for "at least" and "at most", and its units in 1."""
        factor = self._factor(terms)
        scale = max(1, floor(factor)) if self._rounding else factor.numerator
        more, less = (self._sum(Linear(terms, Fraction(0)), s, TEST) for s in (scale, -scale))
        return replace(more, constant=-BIAS), replace(less, constant=-BIAS), scale

    def _weights(self, terms: Terms, factor: Fraction | int) -> Terms:
        return tuple((fluent, weight * factor / self.scales[fluent]) for fluent, weight in terms)

    def _sum(self, source: Linear, factor: Fraction | int, kind: int) -> Sum:
        weights = self._weights(source.terms, factor)
        constant, rest = split_constant(kind, *(source.constant * factor).as_integer_ratio())
        rest += sum(ROUGH_TERM << i for i, (_, w) in enumerate(weights) if w.denominator > 1)
        plain = Sum(tuple((fluent, floor(weight)) for fluent, weight in weights), constant, 1, rest)
        edits = tuple((index, weight * factor) for index, weight, _ in source.edits)
        return replace(plain, edits=edits, base=source.base * factor, kind=kind) if edits else plain

    def _factor(self, terms: Terms) -> Fraction:
        # The least that makes the weights whole; or if that is too much, the widest fluent's.
        weights = self._weights(terms, 1)
        under = lcm(*(weight.denominator for _, weight in weights))
        exact = Fraction(under, gcd(*(int(weight * under) for _, weight in weights)) or 1)
        if not (self._rounding and weights):
            return exact
        _, pivot = max(weights, key=lambda term: self._widths[term[0]])
        return min(exact, max(1, floor(self._headroom(weights) * abs(pivot))) / abs(pivot))

    def _headroom(self, weights: Terms) -> Fraction:
        # How many times as large the weights could be.
        reach = sum(abs(weight) * self._widths[fluent] for fluent, weight in weights)
        heaviest = max(abs(weight) for _, weight in weights)
        return min(Fraction(BIAS, _LEAST_ROOM) / reach, (WEIGHT_BIAS - 1) / heaviest)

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

    def _survey(self) -> None:
        # For each function: the largest size that it is seen to have, and the denominators of its
        # values, of what actions add to it, and of what it is compared with.
        fluents = self.task.fluents
        sizes: dict[str, Fraction] = defaultdict(lambda: Fraction(1))
        self._sizes = sizes
        self._values, self._steps, self._marks = (defaultdict(set[int]) for _ in range(3))
        values = [(a[0], value) for sample in self.task.samples for a, value in sample.values]
        steps = [(fluents[fluent][0], value.constant) for fluent, value in self._assignments]
        for seen, denominators in ((values, self._values), (steps, self._steps)):
            for name, value in seen:
                sizes[name] = max(sizes[name], abs(value))
                denominators[name].add(value.denominator)
        marks = [(each.expression.terms, each.expression.constant) for each in self._comparisons]
        marks += [normal(self.task, bound) for bound in _bounds(self.task)]
        needs = {
            a[0]: _refined(1, self._steps[a[0]] | self._values[a[0]], _COARSE) for a in fluents
        }
        for terms, constant in marks:
            for fluent, weight in terms:
                name, size = fluents[fluent][0], abs(constant / weight)
                if size * needs[name] * _ROOM < BIAS:  # or else it stands for "no limit"
                    sizes[name] = max(sizes[name], size)
                if len(terms) == 1:
                    self._marks[name].add(size.denominator)

    def _scale(self, name: str, finest: int, coarse: bool) -> int:
        size, steps = self._sizes[name], self._steps[name]
        most = (_COARSE if coarse else BIAS // _LEAST_ROOM) / size
        scale = lcm(*steps)
        if scale > (most if coarse else BIAS / size / 2):
            scale = 1
        if (exact := lcm(*steps, *self._values[name])) <= most:
            scale, most = exact, min(most, Fraction(BIAS, _ROOM) / size, Fraction(exact * finest))
        else:
            most *= Fraction(finest, _FINEST)
            scale = _refined(scale, steps | self._values[name], most / _FINEST)
        while 10 * scale <= most:
            scale *= 10
        return scale if coarse else _refined(scale, self._marks[name], 4 * most)

    def _try(self, finest: int, coarse: Collection[str]) -> list[Fraction]:
        # Set the scales and the limits. Returns how many times each fluent's size fits.
        fluents, sizes = self.task.fluents, self._sizes
        scales = {name: self._scale(name, finest, name in coarse) for name, *_ in fluents}
        for _ in range(_ROUNDS):
            for fluent, value in sorted(self._assignments):
                name = fluents[fluent][0]
                parts = ((weight / scales[fluents[f][0]]).denominator for f, weight in value.terms)
                scale = lcm(scales[name], *parts)
                fits = scale * sizes[name] * _ROOM * _FINEST <= BIAS * max(finest, _FINEST // 8)
                if fits and name not in coarse:
                    scales[name] = scale
        self.scales = [scales[atom[0]] for atom in fluents]
        self._widths = [sizes[atom[0]] * scales[atom[0]] for atom in fluents]
        rooms = self._rooms()
        self.limits = [floor(size * room) for size, room in zip(self._widths, rooms, strict=True)]
        return rooms

    def _rooms(self) -> list[Fraction]:
        sizes = self._widths
        tests = {
            Comparison(Linear(c.expression.terms, Fraction(0)), "=") for c in self._comparisons
        }
        sums = [each for test in tests for each in self.tests(test)]
        sums += [each for terms in self.gauges for each in self.gauge(terms)[:2]]
        rooms = [(BIAS - 1) / size for size in sizes]
        for target, value in self._assignments:
            sums.append(each := self.result((target, value)))
            if abs(value.constant * self.scales[target] * each.divisor) >= BIAS:
                rooms[target] = Fraction(0)
        for each in sums:
            weights = [
                abs(w) + bool(each.rest & ROUGH_TERM << i) for i, (_, w) in enumerate(each.terms)
            ]
            reach = sum(
                weight * sizes[f] for weight, (f, _) in zip(weights, each.terms, strict=True)
            )
            fits = (
                max(each.divisor, each.rest) <= _MOST_DIVISOR
                and max(weights, default=0) < WEIGHT_BIAS
            )
            for fluent, _ in each.terms:
                rooms[fluent] = min(rooms[fluent], Fraction(BIAS - 1) / reach * fits)
        return rooms


def _refined(scale: int, denominators: Iterable[int], most: Fraction | int) -> int:
    # A multiple of `scale`, and of as many of the denominators as leave it no more than `most`.
    for denominator in sorted(denominators):
        if lcm(scale, denominator) <= most:
            scale = lcm(scale, denominator)
    return scale


def effects(actions: Iterable[Action]) -> Iterator[Action | Effect]:
    """Each action, and each of its conditional effects."""
    for action in actions:
        yield action
        yield from action.conditional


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
