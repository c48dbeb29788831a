"""Finding a task's movers: the things that go from place to place, and do nothing else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from caseplan_host.packs.scaling import effects
from caseplan_host.task import Action, Linear, Task

_MOST_MOVERS = 32
_MOST_CHORES = 16


@dataclass(frozen=True)
class Mover:
    """Its places are facts, and its moves are actions."""

    places: frozenset[int]
    moves: tuple[int, ...]
    tank: int | None
    """The fluent that its moves drain, or some of them do."""


def find_movers(task: Task, numbers: bool = True) -> list[Mover]:
    """Those that other actions need in some place, and that move whatever other movers do.

    Without `numbers`, a move may do anything to those.
    """
    actions = task.actions
    if not numbers:
        actions = [replace(each, assignments=(), extra_cost=None) for each in actions]
    varying = {fluent for part in effects(actions) for fluent, _ in part.assignments}

    def is_move(action: Action) -> bool:
        priced = action.extra_cost.terms if action.extra_cost else ()
        return _is_move(action) and varying.isdisjoint(fluent for fluent, _ in priced)

    group: dict[int, frozenset[int]] = {}
    for action in filter(is_move, actions):
        ends = (*action.delete, *action.add)
        if ends[0] not in group.get(ends[1], ()):
            joined = frozenset(ends).union(*(group.get(end, ()) for end in ends))
            group |= dict.fromkeys(joined, joined)

    changers: dict[frozenset[int], list[int]] = defaultdict(list)
    needed = set()
    for number, action in enumerate(actions):
        if _is_idle(action):
            continue
        changed = {group[fact] for fact in _changed(action) if fact in group}
        for places in changed:
            changers[places].append(number)
        needed |= {group[fact] for fact in action.true if fact in group} - changed
    watched = {f for a in actions for e in a.conditional for f in (*e.true, *e.false)}
    watched |= {fact for action in actions if not is_move(action) for fact in action.false}

    movers = []
    for places, changing in changers.items():
        moves = [actions[number] for number in changing]
        if places in needed and not places & watched and all(map(is_move, moves)):
            tanks = {move.assignments[0][0] for move in moves if move.assignments} or {None}
            if len(tanks) == 1:
                movers.append(Mover(places, tuple(changing), *tanks))

    # A load goes in and out of a truck only where the truck is, and a door opens only from nearby.
    # So the ones that never move unaided go first, and then any that still leans on another.
    for leaning in (all, any):
        every = {place for mover in movers for place in mover.places}
        movers = [
            mover
            for mover in movers
            if (others := every - mover.places) is not None
            and not leaning(
                not others.isdisjoint((*actions[move].true, *actions[move].false))
                for move in mover.moves
            )
        ]
    return sorted(movers, key=lambda mover: min(mover.places))[:_MOST_MOVERS]


def trades(task: Task, mover: Mover) -> bool:
    """Whether a dearer route may drain less. It cannot if drains are in proportion to costs."""
    ratios = set()
    for move in (task.actions[number] for number in mover.moves):
        if move.extra_cost and mover.tank is not None:
            return True
        cost = Linear((), Fraction(move.cost), move.cost_edits)
        drain = move.assignments[0][1] if move.assignments else Linear((), Fraction(0))
        costs, drains = (
            {-1: each.base} | {index: weight for index, weight, _ in each.edits}
            for each in (cost, drain)
        )
        for part in costs.keys() | drains.keys():
            if costs.get(part) or drains.get(part):
                ratios.add(drains.get(part, 0) / costs[part] if costs.get(part) else None)
    return len(ratios) > 1 or None in ratios


def find_chores(task: Task, movers: Sequence[Mover]) -> tuple[list[int], list[int]]:
    """The actions that serve only moves: those that open the way, and those that fill a tank.

    Each list also has the actions that its members need, unless there are many.
    """
    actions = task.actions
    moves = {move for mover in movers for move in mover.moves}
    places = {place for mover in movers for place in mover.places}
    tanks = {mover.tank for mover in movers}
    wanted = goal_facts(task)
    others = [n for n, action in enumerate(actions) if n not in moves and not _is_idle(action)]

    def helpers(users: set[int]) -> set[int]:
        found: set[int] = set()
        while True:
            true = {fact for n in users | found for fact in actions[n].true} - places
            false = {fact for n in users | found for fact in actions[n].false} - places
            more = {n for n in others if true & {*actions[n].add} or false & {*actions[n].delete}}
            if len(more) > _MOST_CHORES or any(wanted & {*actions[n].add} for n in more):
                return set()
            if more == found:
                return found
            found = more

    openers = helpers(moves)
    fillers = {
        number
        for number in others
        for fluent, value in actions[number].assignments
        if fluent in tanks and value.may_add
    }
    return sorted(openers), sorted((fillers | helpers(fillers)) - openers)


def find_variants(task: Task, movers: Sequence[Mover]) -> list[list[int]]:
    """Groups of actions of one name, or of one schema that do the same for a goal in one place."""
    places = {place for mover in movers for place in mover.places}
    wanted = goal_facts(task)
    bounds = (bound for sample in task.samples for each in sample.bounds for bound in each)
    gauged = {atom[0] for bound in bounds for atom, _ in bound.terms}
    groups = defaultdict(list)
    for number, action in enumerate(task.actions):
        job = (
            frozenset(wanted.intersection(action.add)),
            frozenset(wanted.intersection(action.delete)),
            frozenset(f for f, _ in action.assignments if task.fluents[f][0] in gauged),
        )
        where = frozenset(places.intersection(action.true))
        if places.isdisjoint(_changed(action)):
            groups[(action.name[0], job, where) if any(job) else action.name].append(number)
    return [group for group in groups.values() if len(group) > 1]


def goal_facts(task: Task) -> set[int]:
    """The facts like those that the samples' goals ask for."""
    names = {atom[0] for sample in task.samples for goal in sample.goals for atom, _ in goal}
    return {fact for fact, atom in enumerate(task.facts) if atom[0] in names}


def _changed(action: Action) -> set[int]:
    return {fact for part in (action, *action.conditional) for fact in (*part.add, *part.delete)}


def _is_idle(action: Action) -> bool:
    # Such as a move from a place to itself.
    wasted = (value.terms == ((f, 1),) and not value.may_add for f, value in action.assignments)
    stays = bool(action.add) and set(action.delete) <= set(action.add) <= set(action.true)
    return stays and not action.conditional and all(wasted)


def _is_move(action: Action) -> bool:
    drains = [
        value.terms == ((fluent, 1),)
        and not value.may_add
        and all(
            each.relation != "=" and each.expression.terms == ((fluent, weight),) and weight > 0
            for each in action.comparisons
            for read, weight in each.expression.terms
            if read == fluent
        )
        for fluent, value in action.assignments
    ]
    return (
        len(action.add) == len(action.delete) == 1
        and action.delete[0] in action.true
        and action.add[0] not in action.true
        and not action.conditional
        and drains in ([], [True])
    )
