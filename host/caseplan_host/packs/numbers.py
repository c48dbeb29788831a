"""A task's comparisons and assignments as the core's tests and sums (docs/pack-format.md)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from caseplan.numbers.state import BIAS, FLUENT_BITS, WEIGHT_BIAS
from caseplan_host.packs.scaling import Scales, Sum, effects, normalized
from caseplan_host.pddl.writer import write_number
from caseplan_host.task import Assignment, Atom, Bound, Comparison, Task

AT_MOST = "<="
"""Begins the name of a gauge's second test. The first has the gauge's own."""
ENOUGH, ROOM = ":enough-", ":room-in-"
"""Begin the names of the other tests, which tell only their kind."""


class Numbers:
    """The tests, of which each gauge has two, and then the sums that are assigned."""

    def __init__(self, task: Task) -> None:
        self.task = task
        scales = self.scales = Scales(task)
        self.gauges = [scales.gauge(terms) for terms in scales.gauges]
        parts = list(effects(task.actions))
        compared = {c: scales.tests(c) for c in {c for part in parts for c in part.comparisons}}
        fixed = sorted({test for tests in compared.values() for test in tests})
        self.tests = [test for more, less, _ in self.gauges for test in (more, less)]
        number = {test: len(self.tests) + i for i, test in enumerate(fixed)}
        self.tests += fixed
        self._compared = {each: {number[t] for t in tests} for each, tests in compared.items()}
        assignments = self.assignments = sorted({a for part in parts for a in part.assignments})
        self.results = [(each[0], scales.result(each)) for each in assignments]
        self._rows = {each: len(self.tests) + i for i, each in enumerate(assignments)}
        self.watchers: list[list[int]] = [[] for _ in task.fluents]
        for i, test in enumerate(self.tests):
            for fluent, _ in test.terms:
                self.watchers[fluent].append(i)
        self._helped: dict[object, set[int]] = {}

    def needed(self, comparisons: Iterable[Comparison]) -> set[int]:
        """The tests that the comparisons come to."""
        return {test for each in comparisons for test in self._compared[each]}

    def rows(self, assignments: Iterable[Assignment]) -> tuple[int, ...]:
        """The sums that the assignments store."""
        return tuple(self._rows[each] for each in assignments)

    def helped(self, rows: tuple[int, ...], given: set[int], alone: bool) -> set[int]:
        """The tests that storing `rows` may make true, from a state that passes the tests `given`.

        They are `alone` if the action stores no others.
        """
        key = (rows, frozenset(given), alone)
        if key not in self._helped:
            results = dict(self.results[row - len(self.tests)] for row in rows)
            groups = [results] if alone else [{f: each} for f, each in results.items()]
            known = [self.tests[test] for test in given]
            self._helped[key] = {
                test
                for group in groups
                for test in {test for fluent in group for test in self.watchers[fluent]}
                if self._may_raise(test, group, known, alone)
            }
        return self._helped[key]

    def atoms(self) -> list[Atom]:
        """A name for each test."""
        sums = [(f":sum-{i + 1}",) for i in range(len(self.gauges) - len(self.task.fluents))]
        pairs = [(name, (AT_MOST + name[0], *name[1:])) for name in (*self.task.fluents, *sums)]
        others = [(self._kind(test),) for test in self.tests[2 * len(pairs) :]]
        return [atom for pair in pairs for atom in pair] + others

    def likely_goals(self) -> set[int]:
        """The tests like those that the samples' goals ask for."""
        bounds = [normalized(b) for s in self.task.samples for each in s.bounds for b in each]
        names = {
            prefix + bound.terms[0][0][0]
            for bound in bounds
            for prefix, barred in (("", "<"), (AT_MOST, ">"))
            if barred not in bound.relation
        }
        return {i for i, atom in enumerate(self.atoms()) if atom[0] in names or ":sum-" in atom[0]}

    def sums(self) -> list[Sum]:
        """The tests, and then the sums that are assigned."""
        return [*self.tests, *(each for _, each in self.results)]

    def sum_rows(self) -> list[list[int]]:
        """The rows of the section SUMS."""
        return [
            [*as_stored(each.constant), *(word for term in each.terms for word in _term(*term))]
            for each in self.sums()
        ]

    def gauge_words(self) -> list[int]:
        """The section GAGE."""
        spare = [0] * (len(self.gauges) - len(self.task.fluents))
        columns = (self.gauges, self.scales.limits + spare, self.scales.sides + spare)
        return [
            word
            for (_, _, scale), limit, side in zip(*columns, strict=True)
            for word in (*as_stored(scale), *as_stored(limit), side)
        ]

    def functions(self) -> bytes:
        """The section FUNC."""
        task = self.task
        constant = set(task.vocabulary.functions) - task.ignored - task.changed - task.sensed
        sums = [
            spell_sum([(task.fluents[fluent], weight) for fluent, weight in terms])
            for terms in self.scales.gauges[len(task.fluents) :]
        ]
        lines = [" ".join(sorted(task.ignored)), " ".join(sorted(constant)), *sums]
        return "\n".join(lines).encode()

    def _kind(self, test: Sum) -> str:
        fluent, weight = max(test.terms, key=lambda term: term[1])
        return (ENOUGH if weight > 0 else ROOM) + self.task.fluents[fluent][0]

    def _may_raise(
        self, number: int, results: dict[int, Sum], given: list[Sum], alone: bool
    ) -> bool:
        test = self.tests[number]
        after: dict[int, Fraction] = defaultdict(Fraction)
        gain = Fraction(0)
        for fluent, weight in test.terms:
            result = results.get(fluent, Sum(((fluent, 1),), 0))
            if any(weight * factor > 0 for _, factor in result.edits):
                return True
            gain += Fraction(
                weight * (result.base if result.edits else result.constant), result.divisor
            )
            for other, factor in result.terms:
                after[other] += Fraction(weight * factor, result.divisor)
        terms = {fluent: weight for fluent, weight in after.items() if weight}
        for fluent, weight in test.terms:
            after[fluent] -= weight
        change = {fluent: weight for fluent, weight in after.items() if weight}
        if not change:
            return gain > 0
        for each in given:  # such as that what is taken away is above zero
            times = -change.get(each.terms[0][0], Fraction(0)) / (each.terms[0][1] or 1)
            bounded = times > 0 and change == {f: -times * weight for f, weight in each.terms}
            if bounded and gain + times * each.constant <= 0:
                return False
        known = not terms and number >= 2 * len(self.gauges) and (alone or len(test.terms) == 1)
        return not known or bool(test.edits) or gain + test.constant >= 0


def spell_sum(terms: Sequence[tuple[Atom, Fraction]]) -> str:
    """Such as "level a - 2 * level b"."""
    parts = [
        f"{'+' if weight > 0 else '-'} {f'{abs(weight)} * ' * (abs(weight) != 1)}{' '.join(atom)}"
        for atom, weight in terms
    ]
    return " ".join(parts).removeprefix("+ ")


def spell_number(value: Fraction | int) -> str:
    """Exactly: as a decimal, or else as a fraction."""
    text = write_number(value)
    return text if Fraction(text) == value else str(value)


def spell_bound(bound: Bound) -> str:
    """A bound as `Planner.plan` takes it."""
    bound = normalized(bound)
    return f"{spell_sum(bound.terms)} {bound.relation} {spell_number(bound.value)}"


def as_stored(number: int) -> tuple[int, int]:
    """The two words in which the core keeps a number."""
    return number + BIAS & 0xFFFF, number + BIAS >> 16


def _term(fluent: int, weight: int) -> tuple[int, int]:
    weight += WEIGHT_BIAS
    return weight >> 16 << FLUENT_BITS | fluent, weight & 0xFFFF
