"""A task as variables: which changes can be undone, and which states have run out of fuel."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from caseplan_host.training.problems.world import World, mask, members, union

_NONE = -1
"""The value of a variable none of whose facts is true."""
_RANGE_STEPS = 200_000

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

        self.final = mask(fact for fact, actions in enumerate(world.deleters) if not actions)
        """The facts that stay true once they are."""
        self.held = self.final & self.loose & ~world.tested
        """The gauges and the records."""
        gauges = []
        for group, transitions in zip(task.mutexes, self.transitions, strict=False):
            # The levels of one predicate, which other work uses up and nothing simply gives back.
            spent = [
                actions & ~lone != 0 and (target, source) not in transitions
                for (source, target), actions in transitions.items()
            ]
            one_predicate = task.facts[group[0]][0] == task.facts[group[-1]][0]
            alone = all(len(self._owners[fact]) == 1 for fact in group)
            if one_predicate and alone and 5 * sum(spent) > 2 * len(spent):
                self.held |= mask(group)
                gauges.append(mask(group))
        self._ranges = list(self._find_ranges(world, gauges))
        self._refillable = [each for each in gauges if any(each & both for both, _ in self._ranges)]

    def stranded(self, state: int) -> bool:
        """Whether a gauge that can be refilled is too low to reach anywhere to refill it."""
        return any(state & both not in pairs for both, pairs in self._ranges)

    def regauge(self, state: int, random: Random) -> int:
        """Set the gauges that can be refilled to other levels that do not leave it stranded."""
        for gauge in self._refillable:
            varied = state & ~gauge | 1 << random.choice(members(gauge))
            if not self.stranded(varied):
                state = varied
        return state

    def _find_ranges(self, world: World, gauges: list[int]) -> Iterator[tuple[int, set[int]]]:
        """Pair each gauge with the groups, such as a position, that never change without it."""
        steps = 0
        changers = [union(world.deleters, group) for group in world.groups] if gauges else []
        for gauge in gauges:
            actions = union(world.deleters, gauge)
            for position, movers in zip(world.groups, changers, strict=True):
                if position != gauge and movers and not movers & ~actions:
                    steps += actions.bit_count() * position.bit_count()
                    if steps > _RANGE_STEPS:
                        return
                    if pairs := _in_range(world, gauge, position, actions):
                        yield gauge | position, pairs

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

    def reversible(self, world: World, state: int, shunned: int) -> int:
        """The actions that add nothing shunned, and leave each variable a way back to `state`."""
        allowed = self.sensible & ~union(world.need_true, self.held & ~state)
        allowed &= ~union(world.adders, shunned & ~self.held)
        while True:
            before = allowed
            for bits, transitions in zip(self.masks, self.transitions, strict=True):
                if not bits & self.held:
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


def _in_range(world: World, gauge: int, position: int, actions: int) -> set[int]:
    """The pairs of a level and a position from which `actions` can go on for ever."""
    both = gauge | position
    moves = {
        (mask(action.true) & both, mask(action.add) & both, mask(action.delete) & both)
        for action in map(world.task.actions.__getitem__, members(actions))
    }
    sources: dict[int, list[int]] = defaultdict(list)
    exits: dict[int, int] = defaultdict(int)
    for true, add, delete in moves:
        for level in members(true & gauge or gauge):
            for place in members(true & position or position):
                pair = 1 << level | 1 << place
                if pair & ~delete | add != pair:
                    sources[pair & ~delete | add].append(pair)
                    exits[pair] += 1
    stranded = [pair for pair in sources if pair not in exits]
    while stranded:
        for pair in sources[stranded.pop()]:
            exits[pair] -= 1
            if not exits[pair]:
                stranded.append(pair)
    return {pair for pair, count in exits.items() if count}
