"""Initial states: a sample's, scrambled by actions that can be undone.

What cannot be undone stays as in the sample, so rock samples are still to be collected and
passengers still to be served. Moving would then be impossible where it burns fuel, so a gauge
such as fuel is held at the sample's level while the rest moves.
"""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from caseplan_host.problems.world import World, mask, members, union

_NONE = -1
"""The value of a variable none of whose facts is true."""
_FIRST_STEPS = 1_500
_STEPS = 60
_SETTLING_STEPS = 150

Transitions = dict[tuple[int, int], int]
"""For each (from, to) pair of a variable's values, the actions that may make that change."""


class Variables:
    """The mutex groups, and each fact outside them, with the ways in which they change."""

    def __init__(self, world: World) -> None:
        task = world.task
        grouped = {fact for group in task.mutexes for fact in group}
        loose = [fact for fact in range(len(task.facts)) if fact not in grouped]
        self.loose = mask(loose)
        self.masks = world.groups + [1 << fact for fact in loose]
        self.transitions: list[Transitions] = [defaultdict(int) for _ in self.masks]
        self.sensible = world.all_actions
        """The actions whose preconditions can hold together."""
        self._owners: dict[int, list[int]] = defaultdict(list)
        for variable, bits in enumerate(self.masks):
            for fact in members(bits):
                self._owners[fact].append(variable)

        lone = 0
        for number, action in enumerate(task.actions):
            needed = [variable for fact in action.true for variable in self._owners[fact]]
            if len(set(needed)) < len(needed):
                self.sensible ^= 1 << number
                continue
            changed = set()
            for effect in (action, *action.conditional):
                changes = self._changes(action.true + effect.true, effect.add, effect.delete)
                for variable, source, target in changes:
                    self.transitions[variable][source, target] |= 1 << number
                    changed.add(variable)
            lone |= (len(changed) == 1) << number

        self.gauges = 0
        for group, transitions in zip(task.mutexes, self.transitions, strict=False):
            # The levels of one predicate, which other work uses up and nothing simply gives back.
            spent = [
                actions & ~lone != 0 and (target, source) not in transitions
                for (source, target), actions in transitions.items()
            ]
            one_predicate = task.facts[group[0]][0] == task.facts[group[-1]][0]
            alone = all(len(self._owners[fact]) == 1 for fact in group)
            if one_predicate and alone and 5 * sum(spent) > 2 * len(spent):
                self.gauges |= mask(group)

    def _changes(
        self, true: tuple[int, ...], add: tuple[int, ...], delete: tuple[int, ...]
    ) -> Iterator[tuple[int, int, int]]:
        required = {variable: fact for fact in true for variable in self._owners[fact]}
        targets = {variable: fact for fact in add for variable in self._owners[fact]}
        for variable, target in targets.items():
            if variable not in required:
                yield variable, _NONE, target
        for fact in delete:
            for variable in self._owners[fact]:
                if required.get(variable, fact) == fact:
                    yield variable, fact, targets.get(variable, _NONE)

    def reversible(self, world: World, state: int) -> int:
        """The actions after which every variable can still return to its value in `state`."""
        allowed = self.sensible & ~union(world.need_true, self.gauges & ~state)
        while True:
            before = allowed
            for bits, transitions in zip(self.masks, self.transitions, strict=True):
                if not bits & self.gauges:
                    allowed &= ~_one_way(transitions, (state & bits).bit_length() - 1, allowed)
            if allowed == before:
                return allowed


def _one_way(transitions: Transitions, home: int, allowed: int) -> int:
    """The actions that lead from a value with a way home to one without."""
    sources: dict[int, list[int]] = defaultdict(list)
    for (source, target), actions in transitions.items():
        if actions & allowed:
            sources[target].append(source)
    safe, pending = {home}, [home]
    while pending:
        found = set(sources[pending.pop()]) - safe
        safe |= found
        pending += found
    culprits = 0
    for (source, target), actions in transitions.items():
        if source in safe and target not in safe:
            culprits |= actions
    return culprits


class Scrambler:
    """One long walk from a sample's initial state, which each draw carries a little further."""

    def __init__(self, world: World, variables: Variables, sample: int, random: Random) -> None:
        self._world = world
        self._variables = variables
        self._sample = sample
        self._random = random
        self._allowed = variables.reversible(world, sample)
        # A predicate that the sample has no fact of, such as `holding`, marks work in progress.
        self._busy = sum(bits for bits in world.of_predicate.values() if not bits & sample)
        self._starters = union(world.adders, self._busy)
        self._state = self._wander(sample, _FIRST_STEPS)

    def draw(self) -> int:
        self._state = self._wander(self._state, _STEPS)
        state = self._settle(self._state)
        if state & self._busy & self._variables.loose:
            state = self._restore(state, self._variables.loose)
        return state

    def _wander(self, state: int, steps: int) -> int:
        used = 0
        for _ in range(steps + self._random.randrange(2)):
            actions = self._world.applicable(state) & self._allowed
            if not actions:
                return self._sample
            action = self._random.choice(members(actions & ~used or actions))
            used |= 1 << action
            state = self._step(action, state)
        return state

    def _settle(self, state: int) -> int:
        """Finish the work in progress, starting more only when nothing else can be done."""
        world = self._world
        for _ in range(_SETTLING_STEPS):
            actions = world.applicable(state) & self._allowed
            if not actions or not state & self._busy & ~self._variables.loose:
                break
            finishers = actions & union(world.deleters, state & self._busy)
            calm = ~self._starters
            choices = finishers & calm or finishers | actions & calm or actions
            state = self._step(self._random.choice(members(choices)), state)
        return state

    def _step(self, action: int, state: int) -> int:
        return self._restore(self._world.apply(action, state), self._variables.gauges)

    def _restore(self, state: int, facts: int) -> int:
        return state & ~facts | self._sample & facts
