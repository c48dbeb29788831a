"""From a ground task to the core's operators, in which every condition is positive."""

from collections import defaultdict
from dataclasses import dataclass

from caseplan_host.task import Task


@dataclass(frozen=True)
class Operator:
    """An action, or one of its rules: a conditional effect that only deletes or only adds."""

    action: int
    pre: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]


@dataclass(frozen=True)
class Operators:
    """The actions in the task's order, then their rules."""

    all: list[Operator]
    negated: list[int]
    """The facts that have a negation. The negations are numbered after the task's facts."""
    facts: int
    mutexes: list[tuple[int, ...]]


def compile_operators(task: Task) -> Operators:
    """Give a fact of its own to each negation that a condition or a sample's goal needs."""
    negated = _negated(task)
    twin = {fact: len(task.facts) + i for i, fact in enumerate(negated)}

    def twins(facts: set[int]) -> set[int]:
        return {twin[fact] for fact in facts if fact in twin}

    def operator(action: int, pre: set[int], add: set[int], delete: set[int]) -> Operator:
        added = (add | twins(delete)) - (pre if not task.actions[action].conditional else set())
        return Operator(action, *(tuple(sorted(s)) for s in (pre, added, delete | twins(add))))

    actions: list[Operator] = []
    rules: list[Operator] = []
    for number, action in enumerate(task.actions):
        pre = set(action.true) | twins(set(action.false))
        add = set(action.add)
        actions.append(operator(number, pre, add, set(action.delete) - add))
        deleting, adding = [], []
        for effect in action.conditional:
            condition = pre | set(effect.true) | twins(set(effect.false))
            if delete := set(effect.delete) - add - set(effect.add):
                deleting.append(operator(number, condition, set(), delete))
            if effect.add:
                adding.append(operator(number, condition, set(effect.add), set()))
        rules += deleting + adding
    mutexes = [*task.mutexes, *twin.items()]
    return Operators(actions + rules, negated, len(task.facts) + len(negated), mutexes)


def invert(rows: list[tuple[int, ...]], count: int) -> list[list[int]]:
    """For each number below `count`, the rows that hold it."""
    holders = defaultdict(list)
    for number, row in enumerate(rows):
        for value in row:
            holders[value].append(number)
    return [holders[value] for value in range(count)]


def _negated(task: Task) -> list[int]:
    # A case's Wi must be able to say that a conditional effect did not fire.
    negated: set[int] = set()
    for action in task.actions:
        negated.update(action.false)
        for effect in action.conditional:
            negated.update(effect.true, effect.false)
    predicates = {
        atom[0]
        for sample in task.samples
        for goal in sample.goals
        for atom, true in goal
        if not true
    }
    negated.update(i for i, atom in enumerate(task.facts) if atom[0] in predicates)
    return sorted(negated)
