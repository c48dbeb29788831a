"""Finding what can run out: numbers and levels that a state may leave nothing to replenish."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from caseplan.numbers.state import BIAS
from caseplan_host.packs.numbers import Numbers, as_stored
from caseplan_host.packs.operators import Operators, invert
from caseplan_host.packs.scaling import Sum
from caseplan_host.task import Task

_MOST_RESOURCES = 12
_MOST_HEIGHT = 0x3FFF


@dataclass
class _Resource:
    """See field/shortage.py in the core."""

    guarded: bool = True
    bound: int = 0
    floor: int = 0
    levels: dict[int, int] = field(default_factory=dict)
    refills: set[int] = field(default_factory=set)
    uses: dict[int, int] = field(default_factory=dict)

    def rows(self) -> list[list[int]]:
        pairs = ([x for pair in sorted(d.items()) for x in pair] for d in (self.levels, self.uses))
        head = [self.guarded, self.bound, *as_stored(self.floor)]
        return [head, next(pairs), sorted(self.refills), next(pairs)]


def resource_rows(task: Task, operators: Operators, numbers: Numbers | None) -> list[list[int]]:
    """The section SHRT, or no rows if nothing can run out."""
    finder = _Finder(task, operators)
    found = [*finder.levels(), *(finder.numbers(numbers) if numbers else ())]
    found = sorted(filter(finder.may_run_out, found), key=lambda each: -len(each.uses))
    if not found:
        return []
    # Once the code is there, it can also tell when one goal undoes another for good.
    found += filter(finder.may_run_out, finder.single_goals())
    rows = [row for each in found[:_MOST_RESOURCES] for row in each.rows()]
    return [*rows, list(finder.gains(numbers)) if numbers else []]


class _Finder:
    def __init__(self, task: Task, operators: Operators) -> None:
        self.task, self.operators, self.all = task, operators, operators.all
        self.adders = invert([each.add for each in self.all], operators.facts)
        self.optional = self._optional(())

    def may_run_out(self, resource: _Resource) -> bool:
        """Whether something uses it, and a state or an edit can rule out all that refills it."""
        return bool(resource.uses) and resource.refills <= self.optional

    def levels(self) -> Iterator[_Resource]:
        """Groups of facts of one predicate, which steps for different ends walk down."""
        for group in map(set, self.task.mutexes):
            if len(group) < 3 or len({self.task.facts[fact][0] for fact in group}) > 1:
                continue
            steps: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
            adding = {number for fact in group for number in self.adders[fact]}
            for number in sorted(adding):
                each = self.all[number]
                left = group.intersection(each.pre, each.delete)
                reached = group.intersection(each.add)
                if len(left) == len(reached) == 1:
                    steps[self.task.actions[each.action].name[0]][number] = min(left), min(reached)
            heights, down = self._descend(group, steps)
            ends = defaultdict(set)
            for number, (source, _) in down.items():
                ends[source].add(frozenset(self.all[number].add) - group)
            if any(len(each) > 1 for each in ends.values()) and len(ends) > 1:
                uses = {number: heights[a] - heights[b] for number, (a, b) in down.items()}
                yield _Resource(levels=heights, refills=adding - down.keys(), uses=uses)

    def numbers(self, numbers: Numbers) -> Iterator[_Resource]:
        """Each fluent as something that is used by falling, and by rising."""
        writers: dict[int, dict[int, int]] = defaultdict(dict)
        for number, each in enumerate(self.all):
            for row in each.sets:
                writers[numbers.results[row - len(numbers.tests)][0]][number] = row
        for fluent, rows in sorted(writers.items()):
            sums = {n: numbers.results[row - len(numbers.tests)][1] for n, row in rows.items()}
            overridden = {self.all[n].action for n in rows if n >= len(self.task.actions)}
            for sign in (1, -1):
                spent = {n for n, each in sums.items() if _spends(each, fluent, sign)}
                # The board sees whether these spend, by the values that a problem gives.
                likely = {n for n, each in sums.items() if _may_spend(each, fluent, sign, writers)}
                sure = {n for n in spent | likely if n < len(self.task.actions)} - overridden
                floors = {n: self._floor(numbers, n, sums[n], sign) for n in sure}
                floors = {n: floor for n, floor in floors.items() if floor is not None}
                test = 2 * fluent + (sign < 0)
                if floors or test in numbers.likely_goals():
                    yield _Resource(
                        guarded=bool(floors),
                        bound=1 + test,
                        floor=min(floors.values(), default=0),
                        refills=rows.keys() - spent - set(floors or sure),
                        uses={number: rows[number] for number in floors or sure},
                    )

    def single_goals(self) -> Iterator[_Resource]:
        """Facts like the samples' goals, which the steps that delete them use up."""
        task = self.task
        twins = {fact: len(task.facts) + i for i, fact in enumerate(self.operators.negated)}
        literals = {(a[0], true) for s in task.samples for g in s.goals + s.wishes for a, true in g}
        deleters = invert([each.delete for each in self.all], self.operators.facts)
        for number, atom in enumerate(task.facts):
            for fact, true in ((number, True), (twins.get(number), False)):
                if fact is not None and (atom[0], true) in literals:
                    uses = dict.fromkeys(deleters[fact], 1)
                    yield _Resource(False, 0, 0, {fact: 1}, set(self.adders[fact]), uses)

    def gains(self, numbers: Numbers) -> Iterator[int]:
        """For the tests like the samples' goals: the most that a step gains, if that is fixed."""
        first = self.operators.facts - len(numbers.tests)
        for test in sorted(numbers.likely_goals()):
            fluent, sign = test >> 1, -1 if test & 1 else 1
            results = [
                result
                for number in self.adders[first + test]
                for target, result in (
                    numbers.results[row - len(numbers.tests)] for row in self.all[number].sets
                )
                if target == fluent
            ]
            fixed = all(_spends(each, fluent, -sign) and not each.edits for each in results)
            most = max((abs(each.constant) for each in results), default=0)
            if fluent < len(self.task.fluents) and fixed and most:
                yield from (test, *as_stored(most))

    def _optional(self, spared: Collection[int]) -> set[int]:
        # The operators that depend on an edit, or on a fact that no operator adds.
        users = invert([each.pre for each in self.all], self.operators.facts)
        stated = len(self.task.facts) + len(self.operators.negated)
        optional = {n for n, each in enumerate(self.all) if self.task.actions[each.action].gates}
        doubtful = set(spared)
        waiting = [fact for fact in range(stated) if optional.issuperset(self.adders[fact])]
        while waiting:
            if (fact := waiting.pop()) not in doubtful:
                doubtful.add(fact)
                new = set(users[fact]) - optional
                optional |= new
                added = {f for number in new for f in self.all[number].add if f < stated}
                waiting += [f for f in added if optional.issuperset(self.adders[f])]
        return optional

    def _descend(
        self, group: set[int], steps: dict[str, dict[int, tuple[int, int]]]
    ) -> tuple[dict[int, int], dict[int, tuple[int, int]]]:
        # Each level's height, and the steps that lead down. A schema that would close a circle
        # refills. Those that every state allows go first, and then those that do something else.
        optional = self._optional(group)

        def order(name: str) -> tuple[bool, bool, str]:
            idle = all(group.issuperset(self.all[number].add) for number in steps[name])
            return optional.issuperset(steps[name]), idle, name

        down: dict[int, tuple[int, int]] = {}
        heights: dict[int, int] = {}
        for name in sorted(steps, key=order):
            below: dict[int, set[int]] = {fact: set() for fact in group}
            for source, target in (down | steps[name]).values():
                below[source].add(target)
            try:
                rising = list(TopologicalSorter(below).static_order())
            except CycleError:
                continue
            down |= steps[name]
            for fact in rising:
                heights[fact] = max((heights[lower] + 1 for lower in below[fact]), default=0)
        return heights, down

    def _floor(self, numbers: Numbers, operator: int, result: Sum, sign: int) -> int | None:
        # The least that the operator's conditions make it leave, whatever is edited.
        first = self.operators.facts - len(numbers.tests)
        change = tuple((index, sign * weight) for index, weight in result.edits)
        terms = tuple((other, sign * weight) for other, weight in result.terms)
        floors = [
            sign * result.constant - test.constant
            for test in (numbers.tests[f - first] for f in self.all[operator].pre if f >= first)
            if test.terms == terms and test.edits == change
        ]
        return max(-BIAS, min(max(floors), BIAS - 1)) if floors else None


def _may_spend(result: Sum, fluent: int, sign: int, changed: Collection[int]) -> bool:
    # Whether it does so by numbers that a state gives and no action changes, if they are positive.
    others = [(other, weight) for other, weight in result.terms if other != fluent]
    return _spends(replace(result, terms=((fluent, 1),)), fluent, sign) and (
        (fluent, 1) in result.terms
        and all(other not in changed and sign * weight < 0 for other, weight in others)
    )


def _spends(result: Sum, fluent: int, sign: int) -> bool:
    # Whether it moves the fluent against `sign`, or not at all, by an amount that no state affects.
    least = result.base if result.edits else result.constant
    return (
        (result.terms, result.divisor) == (((fluent, 1),), 1)
        and sign * least <= 0
        and all(sign * weight <= 0 for _, weight in result.edits)
    )
