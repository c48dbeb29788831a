"""The shape of a sample's goal: how many literals it has of which predicates and types."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from random import Random

from caseplan_host.pddl import flags
from caseplan_host.pddl.arithmetic import satisfied
from caseplan_host.task import Atom, Bound, Literal, Problem
from caseplan_host.training.problems.world import Goal, World, mask, members

_DEFAULT_SIZE = 3


@dataclass(frozen=True)
class Quota:
    """A goal has `size` of these facts with this value, `unmet` of them still to be achieved."""

    facts: int
    value: bool
    size: int
    unmet: int
    pinned: bool = False
    """Whether this is one literal that every goal has, such as being back at the dock."""
    orders: tuple[tuple[str, int], ...] = ()
    """Sensed predicates that name the goals, each with the number of arguments that they share."""

    def holding(self, state: int) -> int:
        return self.facts & (state if self.value else ~state)


def study_goal(
    world: World, sample: Problem, goal: Goal, bounds: Sequence[Bound], sensed: Sequence[str]
) -> list[Quota]:
    """The shape of one alternative of a sample's goal. `sensed` predicates may hold orders."""
    goal = tuple(literal for literal in goal if not flags.is_undefined(literal[0]))
    numeric = not all(satisfied(bound, dict(sample.values)) for bound in bounds)
    kinds: dict[tuple[str, bool], list[Atom]] = defaultdict(list)
    for atom, value in goal:
        kinds[atom[0], value].append(atom)
    state = set(sample.state)
    solved = not numeric and all((atom in state) == value for atom, value in goal)
    quotas = []
    for (predicate, value), atoms in kinds.items():
        unmet = len(atoms) if solved else sum((atom in state) != value for atom in atoms)
        if (
            len(atoms) == 1
            and len(goal) + numeric > 1
            and _is_fixture(world, (atoms[0], value), unmet)
        ):
            quotas.append(Quota(world.state(atoms), value, 1, 0, pinned=True))
            continue
        examples = [atom for each in world.task.samples for atom in _atoms(each, predicate, value)]
        facts = world.like(predicate, examples)
        orders = [(name, _shared_arguments(world, predicate, value, name)) for name in sensed]
        if facts:
            size = min(len(atoms), facts.bit_count())
            followed = tuple(order for order in orders if order[1])
            quotas.append(Quota(facts, value, size, min(unmet, size), orders=followed))
    movers = [
        actions
        for quota in quotas
        for fact in members(quota.facts)
        if (actions := (world.adders if quota.value else world.deleters)[fact])
    ]
    if not numeric and all(quota.pinned for quota in quotas):
        quotas = [replace(quota, pinned=False, unmet=1) for quota in quotas]
    return quotas if movers else []


def default_shape(world: World) -> list[Quota]:
    """For samples whose goals say nothing: a few of the facts that actions change."""
    for value, actions in ((True, world.adders), (False, world.deleters)):
        changed = [fact for fact, bits in enumerate(actions) if bits]
        facts = mask(fact for fact in changed if not flags.is_flag(world.task.facts[fact]))
        if facts:
            size = min(_DEFAULT_SIZE, facts.bit_count())
            return [Quota(facts, value, size, size)]
    return []


def fit(world: World, quota: Quota, state: int, share: float) -> Quota:
    """The quota for one initial state, with `share` times as many literals to achieve."""
    if quota.pinned:
        return quota
    facts = quota.facts
    for predicate, count in quota.orders:
        orders = world.atoms(state & world.of_predicate[predicate])
        named = {order[1 : 1 + count] for order in orders}
        facts = world.state(fact for fact in world.atoms(facts) if fact[1 : 1 + count] in named)
    size = min(quota.size, facts.bit_count())
    return replace(quota, facts=facts, size=size, unmet=min(size, ceil(share * quota.unmet)))


def loosen(quota: Quota, random: Random) -> Quota:
    """Leave out up to a fifth of a quota that can be filled in only one way."""
    if quota.size < quota.facts.bit_count():
        return quota
    return replace(quota, size=quota.size - random.randint(0, quota.size // 5))


def pick_goal(world: World, quotas: Sequence[Quota], start: int, end: int, random: Random) -> Goal:
    """Literals that hold in `end` and fill the quotas as far as they can."""
    literals = []
    for quota in quotas:
        new = members(quota.holding(end) & ~quota.holding(start))
        old = members(quota.holding(end) & quota.holding(start))
        random.shuffle(new)
        random.shuffle(old)
        chosen = (new[: quota.unmet] + old + new[quota.unmet :])[: quota.size]
        literals += [(world.task.facts[fact], quota.value) for fact in chosen]
    return tuple(sorted(literals))


def _atoms(sample: Problem, predicate: str, value: bool) -> set[Atom]:
    return {
        atom
        for goal in sample.goals
        for atom, wanted in goal
        if atom[0] == predicate and wanted == value
    }


def _is_fixture(world: World, literal: Literal, unmet: int) -> bool:
    """Whether the only literal of its predicate in a goal is meant to be in every goal."""
    (predicate, *names), value = literal
    task = world.task
    if literal[0] not in world.numbers:
        return False
    if any(_atoms(sample, predicate, value) != {literal[0]} for sample in task.samples):
        return False
    return len(task.samples) > 1 or not unmet or task.vocabulary.constants.keys() >= set(names)


def _shared_arguments(world: World, predicate: str, value: bool, sensed: str) -> int:
    """How many leading arguments every such goal literal shares with a fact of `sensed`."""
    task = world.task
    for count in range(min(len(task.predicates[predicate]), len(task.predicates[sensed])), 0, -1):
        if all(
            {atom[1 : 1 + count] for atom in _atoms(sample, predicate, value)}
            <= {fact[1 : 1 + count] for fact in sample.state if fact[0] == sensed}
            for sample in task.samples
        ):
            return count
    return 0
