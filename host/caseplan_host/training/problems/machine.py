"""A task with its numbers, in which an action may be taken from afar: the way there is found."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from heapq import heappop, heappush
from math import lcm
from typing import NamedTuple

from caseplan_host.packs.movers import find_movers
from caseplan_host.pddl.arithmetic import RELATIONS, plain
from caseplan_host.task import Action, Effect, Linear
from caseplan_host.training.problems.world import World, mask, members

Number = Fraction | int
Weighted = tuple[tuple[tuple[int, Number], ...], Number]
"""A `Linear` over scaled values."""

_RECENT_TREES = 4096


class State(NamedTuple):
    facts: int
    values: tuple[Number, ...]
    """Each times the machine's scale, which makes nearly all of them ints, and so quick."""


class _Part(NamedTuple):
    """An action's own conditions and effects, or one of its conditional effects."""

    tested: int
    true: int
    comparisons: list[tuple[Weighted, str]]
    add: int
    delete: int
    assignments: list[tuple[int, Weighted]]


def total(expression: Weighted, values: Sequence[Number]) -> Number:
    terms, result = expression
    for fluent, weight in terms:
        result += weight * values[fluent]
    return result


class Machine:
    """Places and moves are those of the task's movers."""

    def __init__(self, world: World) -> None:
        task = world.task
        self.world = world
        self.steps = 0
        """That have been tried."""
        effects = [each for action in task.actions for each in (action, *action.conditional)]
        numbers = [value for sample in task.samples for _, value in sample.values]
        numbers += [value.constant for each in effects for _, value in each.assignments]
        self.scale = lcm(*(number.denominator for number in numbers))
        self._parts = [list(map(self._part, (each, *each.conditional))) for each in task.actions]
        self.writers = [0] * len(task.fluents)
        """For each fluent, the actions that may change it."""
        for number, parts in enumerate(self._parts):
            for fluent, _ in (each for part in parts for each in part.assignments):
                self.writers[fluent] |= 1 << number

        self.places = self.moves = 0
        self._groups: list[int] = []
        self._exits: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
        self._gates = 0
        """The other facts that moves test."""
        for mover in find_movers(task, numbers=False):
            group = mask(mover.places)
            self._groups.append(group)
            self.places |= group
            self.moves |= mask(mover.moves)
            for number in mover.moves:
                move = task.actions[number]
                self._exits[move.delete[0]].append((float(move.cost) or 1.0, number, move.add[0]))
                self._gates |= self._parts[number][0].tested & ~group
        self._tree = lru_cache(_RECENT_TREES)(self._shortest_ways)
        # What no move can change is worth checking before setting out.
        self._beforehand = [
            [
                (expression, relation)
                for expression, relation in parts[0].comparisons
                if not any(self.writers[fluent] & self.moves for fluent, _ in expression[0])
            ]
            for parts in self._parts
        ]

    def state(self, facts: int, values: Iterable[Fraction]) -> State:
        return State(facts, tuple(plain(value * self.scale) for value in values))

    def weighted(self, expression: Linear) -> Weighted:
        terms = tuple((fluent, plain(weight)) for fluent, weight in expression.terms)
        return terms, plain(expression.constant * self.scale)

    def within_reach(self, state: State) -> int:
        """The actions whose facts hold here, or would at other places."""
        applicable = self.world.applicable
        return applicable(state.facts) | applicable(state.facts | self.places)

    def perform(self, action: int, state: State) -> State | None:
        """Go to the places that the action needs, and take it. None if any of that fails."""
        self.steps += 1
        if not _hold(self._beforehand[action], state.values):
            return None
        there = self.travel(self._parts[action][0].true & self.places, state)
        return there and self._step(action, there)

    def travel(self, places: int, state: State) -> State | None:
        for place in members(places & ~state.facts):
            here = state.facts & next(group for group in self._groups if group >> place & 1)
            tree = self._tree(here.bit_length() - 1, state.facts & self._gates) if here else {}
            if place not in tree:
                return None
            for move in tree[place]:
                after = self._step(move, state)
                if after is None:
                    return None
                state = after
        return state

    def _step(self, action: int, state: State) -> State | None:
        self.steps += 1
        facts, old = state
        add = delete = 0
        values = list(old)
        for index, part in enumerate(self._parts[action]):
            if facts & part.tested == part.true and _hold(part.comparisons, old):
                add |= part.add
                delete |= part.delete
                for fluent, expression in part.assignments:
                    values[fluent] = total(expression, old)
            elif not index:
                return None
        return State(facts & ~delete | add, tuple(values))

    def _part(self, each: Action | Effect) -> _Part:
        return _Part(
            mask(each.true + each.false),
            mask(each.true),
            [(self.weighted(test.expression), test.relation) for test in each.comparisons],
            mask(each.add),
            mask(each.delete),
            [(fluent, self.weighted(value)) for fluent, value in each.assignments],
        )

    def _shortest_ways(self, start: int, gates: int) -> dict[int, tuple[int, ...]]:
        """The cheapest moves from a place to each other, with the gates as they stand."""
        ways: dict[int, tuple[int, ...]] = {}
        frontier: list[tuple[float, int, tuple[int, ...]]] = [(0, start, ())]
        while frontier:
            distance, place, way = heappop(frontier)
            if ways.setdefault(place, way) is way:
                facts = gates | 1 << place
                for cost, move, target in self._exits[place]:
                    part = self._parts[move][0]
                    if target not in ways and facts & part.tested == part.true:
                        heappush(frontier, (distance + cost, target, (*way, move)))
        return ways


def _hold(comparisons: Iterable[tuple[Weighted, str]], values: Sequence[Number]) -> bool:
    for expression, relation in comparisons:
        if not RELATIONS[relation](total(expression, values), 0):
            return False
    return True
