"""Goal states for tasks with numbers, where a random walk would run flat before it got anywhere.

A round is a series of errands. Each is a short search for a state that is one step nearer to the
shape of the goal, among actions taken from afar. The search keeps only states that show something
new: a fact, or a higher or lower value. Whatever a round returns lies on a path from its start.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import inf
from random import Random

from caseplan_host.pddl.arithmetic import RELATIONS
from caseplan_host.task import Bound, Linear
from caseplan_host.training.problems.machine import Machine, Number, State, total
from caseplan_host.training.problems.shapes import Quota
from caseplan_host.training.problems.world import mask, members, union

_TRIES = 6_000
"""Actions tried in a round."""
_TRIES_PER_ERRAND = 800
_GLANCES = 4
"""Helpful actions that are tried in a new state, ahead of its turn."""
_FAILURES = 5


class Target:
    """A bound, and how far a state is from meeting it."""

    def __init__(self, machine: Machine, bound: Bound, fluents: Sequence[int]) -> None:
        terms = tuple(zip(fluents, (weight for _, weight in bound.terms), strict=True))
        self.bound = bound
        self.fluents = fluents
        self.writers = union(machine.writers, mask(fluents))
        self._scale = machine.scale
        self._difference = machine.weighted(Linear(terms, -bound.value))
        self._met = RELATIONS[bound.relation]

    def gap(self, state: State) -> Number:
        difference = total(self._difference, state.values)
        return 0 if self._met(difference, 0) else abs(difference) + 1

    def as_reached(self, start: State, end: State) -> Bound | None:
        """The bound, or an easier one that `end` meets and `start` does not, if there is one."""
        if not self.gap(end):
            return self.bound
        if self.gap(end) >= self.gap(start):
            return None
        value = self.bound.value + Fraction(total(self._difference, end.values), self._scale)
        return replace(self.bound, relation=self.bound.relation.rstrip("=") + "=", value=value)


def find_refills(machine: Machine) -> int:
    """The actions that change no fact, and only set numbers to constants or raise them."""
    return mask(
        number
        for number, action in enumerate(machine.world.task.actions)
        if not (action.add or action.delete or action.conditional)
        and all(
            not value.terms or (value.terms == ((fluent, 1),) and value.constant > 0)
            for fluent, value in action.assignments
        )
    )


class Round:
    def __init__(
        self,
        machine: Machine,
        refills: int,
        start: State,
        quotas: Sequence[Quota],
        targets: Sequence[Target],
        random: Random,
    ) -> None:
        self._machine, self._start, self._random = machine, start, random
        self._pins = [quota for quota in quotas if quota.pinned]
        self._quotas = [(q, q.facts & ~q.holding(start.facts)) for q in quotas if not q.pinned]
        # A bound that holds already, or that any move upsets, is left until the end.
        self._open = [t for t in targets if t.gap(start) and not t.writers & machine.moves]
        self._kept = [target for target in targets if target not in self._open]
        self._refills = refills & ~_writers(self._open)
        self._tries = _TRIES

    def run(self) -> tuple[State, float]:
        """The best end, and the share of the goal that it leaves undone, plus 1 if it is untidy."""
        path = [self._start]
        best = (inf, self._start)
        failures = 0
        while failures < _FAILURES and best[0]:
            # A refill may use up something else, so every other try does without.
            if self._undone(path[-1]) and (nearer := self._errand(path[-1], failures % 2 == 0)):
                path.append(nearer)
                continue
            end = self._tidy(path[-1])
            undone = self._undone(end or path[-1]) / max(self._undone(self._start), 1)
            best = min(best, (undone + (end is None), end or path[-1]))
            failures += 1
            del path[max(1, len(path) - self._random.randint(1, failures * failures)) :]
        return best[1], best[0]

    def starts_stranded(self) -> bool:
        return self._tidy(self._start) is None

    def _missing(self, state: State) -> int:
        return sum(
            max(0, quota.unmet - (quota.holding(state.facts) & new).bit_count())
            for quota, new in self._quotas
        )

    def _undone(self, state: State) -> int:
        return self._missing(state) + sum(bool(target.gap(state)) for target in self._open)

    def _gain(self, before: State, after: State) -> Number:
        """Above zero if `after` is nearer to the goal, and below if it is further in any way."""
        closed = self._missing(before) - self._missing(after)
        narrowed = 0
        if before.values != after.values:
            old, new = before.values, after.values
            changed = {fluent for fluent, value in enumerate(old) if value != new[fluent]}
            moved = [target for target in self._open if not changed.isdisjoint(target.fluents)]
            narrowed = sum(target.gap(before) - target.gap(after) for target in moved)
        return min(closed, narrowed, 0) or closed + narrowed

    def _refilled(self, state: State) -> State | None:
        return next(self._successors(state, self._refills), None) if self._refills else None

    def _errand(self, state: State, refill: bool) -> State | None:
        """A state nearer to the goal. If a refill is within reach, it still is from there."""
        refilled = self._refilled(state)
        state = refilled if refill and refilled else state

        def accept(end: State) -> bool:
            return self._gain(state, end) > 0 and not (refilled and not self._refilled(end))

        short = [
            replace(quota, facts=new)
            for quota, new in self._quotas
            if (quota.holding(state.facts) & new).bit_count() < quota.unmet
        ]
        targets = [target for target in self._open if target.gap(state)]
        return self._search(state, short, targets, accept)

    def _tidy(self, state: State) -> State | None:
        """Bring back what every goal has, and the bounds that were left until the end."""

        def untidiness(end: State) -> Number:
            loose = sum(not pin.holding(end.facts) for pin in self._pins)
            return loose + sum(target.gap(end) for target in self._kept)

        self._tries = max(self._tries, _TRIES_PER_ERRAND)
        end: State | None = state
        while end and (before := untidiness(end)):
            end = self._search(
                end,
                self._pins,
                [target for target in self._kept if target.gap(end)],
                lambda new, old=before: untidiness(new) < old and self._gain(state, new) >= 0,
            )
        return end

    def _search(
        self,
        root: State,
        quotas: Sequence[Quota],
        targets: Sequence[Target],
        accept: Callable[[State], bool],
    ) -> State | None:
        machine, world = self._machine, self._machine.world
        helpful, places = _writers(targets), 0
        for quota in quotas:
            wanted = quota.facts & ~quota.holding(root.facts)
            places |= wanted & machine.places * quota.value
            changers = world.adders if quota.value else world.deleters
            helpful |= union(changers, wanted & ~places) | union(changers, wanted) & ~machine.moves

        def glance(state: State) -> State | None:
            ends = zip(range(_GLANCES), self._successors(state, helpful), strict=False)
            trips = self._random.sample(members(places), min(places.bit_count(), _GLANCES))
            arrivals = (machine.travel(1 << place, state) for place in trips)
            found = next((end for _, end in ends if accept(end)), None)
            return found or next((end for end in arrivals if end and accept(end)), None)

        limit = max(0, self._tries - _TRIES_PER_ERRAND)
        if self._tries > limit and (found := glance(root)):
            return found
        self._tries -= 1
        novelty = _Novelty(root, machine.places)
        frontier = deque([root])
        while frontier and self._tries > limit:
            for state in self._successors(frontier.popleft(), helpful | ~machine.moves):
                if accept(state):
                    return state
                if novelty.admits(state):
                    frontier.append(state)
                    if found := glance(state):
                        return found
                if self._tries <= limit:
                    break
        return None

    def _successors(self, state: State, among: int) -> Iterator[State]:
        """In random order."""
        actions = members(self._machine.within_reach(state) & among)
        while actions:
            self._tries -= 1
            action = actions.pop(int(self._random.random() * len(actions)))
            if after := self._machine.perform(action, state):
                yield after


class _Novelty:
    def __init__(self, root: State, places: int) -> None:
        self._root = root.facts
        self._changed = places
        self._low, self._high = list(root.values), list(root.values)

    def admits(self, state: State) -> bool:
        """Whether a fact other than a place has changed for the first time, or a record falls."""
        changed = self._changed | state.facts ^ self._root
        low, high = (
            list(map(min, self._low, state.values)),
            list(map(max, self._high, state.values)),
        )
        novel = (changed, low, high) != (self._changed, self._low, self._high)
        self._changed, self._low, self._high = changed, low, high
        return novel


def _writers(targets: Sequence[Target]) -> int:
    actions = 0
    for target in targets:
        actions |= target.writers
    return actions
