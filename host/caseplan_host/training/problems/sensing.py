"""What changes between problems though no action changes it: sensor readings, and who is who."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from caseplan_host.task import Atom
from caseplan_host.training.problems.world import Goal, World, members

_TRIES = 4


class Twins:
    """Objects that the task cannot tell apart, and that may therefore swap roles."""

    def __init__(self, world: World, fixed: Collection[str]) -> None:
        task = world.task
        traits: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        rows = [(fact, None) for fact in sorted(task.constant_facts)]
        for atom, value in rows + [(term, price.value) for term, price in task.prices.items()]:
            for name in atom[1:]:
                traits[name].append((value, *("" if term == name else term for term in atom)))
        for fact in task.facts:
            for place, name in enumerate(fact[1:]):
                traits[name].append((fact[0], place))
        classes: dict[object, list[str]] = defaultdict(list)
        for name, types in task.objects.items():
            if name not in fixed and name not in task.vocabulary.constants:
                classes[types, frozenset(traits[name]), len(traits[name])].append(name)
        self._world = world
        self._classes = [names for names in classes.values() if len(names) > 1]

    def shuffle(self, state: int, goal: Goal, random: Random) -> tuple[int, Goal]:
        """The same problem under other names, which is just as solvable."""
        renaming = _shuffled(self._classes, random)
        atoms = [_renamed(atom, renaming) for atom in self._world.atoms(state)]
        if not all(atom in self._world.numbers for atom in atoms):
            return state, goal
        literals = sorted((_renamed(atom, renaming), value) for atom, value in goal)
        return self._world.state(atoms), tuple(literals)


@dataclass(frozen=True)
class _Reading:
    """What the samples show of one sensed predicate."""

    facts: int
    """All of its facts."""
    units: list[int]
    """Its plausible facts. In a symmetric relation, a fact and its converse make one unit."""
    key: int | None
    """The place of the argument that determines the others, if there is one."""
    layout: bool
    """Whether it relates things of one kind, as a map does, and so changes little at a time."""


class Sensors:
    """Draws the sensed facts that no action adds. Those that one does add vary by walking."""

    def __init__(self, world: World) -> None:
        self._world = world
        samples = [world.state(sample.state) for sample in world.task.samples]
        self.predicates = [
            name
            for name in sorted(world.task.sensed & world.task.predicates.keys())
            if not any(world.adders[fact] for fact in members(world.of_predicate[name]))
        ]
        self._readings = [self._study(name, samples) for name in self.predicates]
        self._facts = sum(reading.facts for reading in self._readings)
        self._choices: dict[tuple[int, str], list[int]] = defaultdict(list)
        for index, reading in enumerate(self._readings):
            if reading.key is not None:
                for unit in reading.units:
                    self._choices[index, world.atoms(unit)[0][reading.key]].append(unit)
        # No sample sends a passenger to the floor where they start, say.
        self._distinct = all(self._has_distinct_arguments(sample) for sample in samples)

    def vary(self, state: int, random: Random) -> int:
        """The state with other readings, at about the same density."""
        if not self._readings:
            return state
        for _ in range(_TRIES):
            varied = state & ~self._facts
            owners = self._reassign(state, random)
            for index, reading in enumerate(self._readings):
                if reading.key is None:
                    varied |= _flicker(reading, state, random)
                    continue
                for fact in self._world.atoms(state & reading.facts):
                    name = fact[reading.key]
                    varied = self._assign(varied, (index, owners.get(name, name)), random)
            if self._world.consistent(varied):
                return varied
        return state

    def _reassign(self, state: int, random: Random) -> dict[str, str]:
        """Pass orders on to other objects, all of one object's together."""
        busy = {name for fact in self._world.atoms(state & ~self._facts) for name in fact[1:]}
        peers: dict[frozenset[str], list[str]] = defaultdict(list)
        for name in dict.fromkeys(name for _, name in self._choices):
            if name not in busy:
                peers[frozenset(self._world.labels[name])].append(name)
        return _shuffled(list(peers.values()), random)

    def _assign(self, state: int, key: tuple[int, str], random: Random) -> int:
        choices = self._choices.get(key, [])
        result = state
        for unit in random.sample(choices, min(len(choices), _TRIES)):
            result = state | unit
            if not self._distinct or self._has_distinct_arguments(result):
                break
        return result

    def _has_distinct_arguments(self, state: int) -> bool:
        pairs = [fact[1:] for fact in self._world.atoms(state & self._facts) if len(fact) > 2]
        return len(set(pairs)) == len(pairs)

    def _study(self, predicate: str, samples: Sequence[int]) -> _Reading:
        world = self._world
        facts = world.of_predicate[predicate]
        tables = [world.atoms(sample & facts) for sample in samples]
        seen = {fact for table in tables for fact in table}
        # A fact that no action tests, such as a blockage where there is no corridor, is noise.
        plausible = world.like(predicate, seen) & (world.tested if facts & world.tested else facts)
        candidates = seen.union(world.atoms(plausible))
        if all(len(set(fact[1:])) == len(fact) - 1 for fact in seen):
            candidates = {fact for fact in candidates if len(set(fact[1:])) == len(fact) - 1}
        arity = len(world.task.predicates[predicate])
        layout = arity == 2 and any(_converse(fact) in candidates for fact in candidates)
        if layout and all(set(map(_converse, table)) == set(table) for table in tables):
            pairs = [{fact, _converse(fact)} & world.numbers.keys() for fact in candidates]
            return _Reading(facts, sorted(set(map(world.state, pairs))), None, True)
        units = sorted(world.state([fact]) for fact in candidates)
        return _Reading(facts, units, self._key(predicate, tables, samples), layout)

    def _key(
        self, predicate: str, tables: Sequence[Sequence[Atom]], samples: Sequence[int]
    ) -> int | None:
        world = self._world
        places = world.task.predicates[predicate]
        if not any(tables):
            return None
        if len(places) == 1:
            # A flag goes with another predicate's key if it marks the same objects: an order's
            # `pending`, say, with its `destination`.
            def owners(name: str) -> list[set[str]]:
                bits = world.of_predicate[name]
                return [{fact[1] for fact in world.atoms(sample & bits)} for sample in samples]

            wider = [name for name in self.predicates if len(world.task.predicates[name]) > 1]
            return 1 if owners(predicate) in map(owners, wider) else None
        keys = [
            place
            for place in range(1, len(places) + 1)
            if all(len({fact[place] for fact in table}) == len(table) for table in tables)
        ]
        total = [place for place in keys if len(tables[0]) == len(places[place - 1])]
        return next(iter(total + keys), None)


def _flicker(reading: _Reading, state: int, random: Random) -> int:
    """Turn some of the true units off and about as many others on."""
    on = [unit for unit in reading.units if unit & state]
    off = [unit for unit in reading.units if not unit & state]
    count = len(on)
    spread = max(1, min(count, len(off)) // 4)
    count += random.randint(-spread, spread)
    count = max(0, min(count, len(reading.units)))
    if not reading.layout:
        return sum(random.sample(reading.units, count))
    kept = min(count, len(on) - random.randint(0, min(len(on), len(off), spread)))
    kept = max(kept, count - len(off))
    return sum(random.sample(on, kept) + random.sample(off, count - kept))


def _converse(fact: Atom) -> Atom:
    return (fact[0], *fact[:0:-1])


def _shuffled(classes: Sequence[Sequence[str]], random: Random) -> dict[str, str]:
    return {
        name: other
        for names in classes
        for name, other in zip(names, random.sample(names, len(names)), strict=True)
    }


def _renamed(atom: Atom, renaming: dict[str, str]) -> Atom:
    return (atom[0], *(renaming.get(name, name) for name in atom[1:]))
