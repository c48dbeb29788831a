"""From a ground task to the core's operators, in which every condition is positive."""

from collections import defaultdict
from dataclasses import dataclass

from caseplan_host.packs.numbers import Numbers
from caseplan_host.task import Action, Effect, Task


@dataclass(frozen=True)
class Operator:
    """An action, or one of its rules: a conditional effect that only deletes, or does all else."""

    action: int
    pre: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    sets: tuple[int, ...] = ()
    """The sums that it assigns."""


@dataclass(frozen=True)
class Operators:
    """The actions in the task's order, then their rules."""

    all: list[Operator]
    negated: list[int]
    """The facts that have a negation. The negations are numbered after the task's facts."""
    facts: int
    """With the negations, and after those the tests of numbers."""
    mutexes: list[tuple[int, ...]]


def compile_operators(task: Task, numbers: Numbers | None = None) -> Operators:
    """Give a fact of its own to each negation that a condition or a sample's goal needs."""
    negated = _negated(task)
    twin = {fact: len(task.facts) + i for i, fact in enumerate(negated)}
    first_test = len(task.facts) + len(negated)

    def twins(facts: set[int]) -> set[int]:
        return {twin[fact] for fact in facts if fact in twin}

    def needs(part: Action | Effect) -> set[int]:
        tests = numbers.needed(part.comparisons) if numbers else ()
        return {*part.true, *twins(set(part.false)), *(first_test + test for test in tests)}

    def operator(
        number: int, pre: set[int], add: set[int], delete: set[int], part: Action | Effect | None
    ) -> Operator:
        action = task.actions[number]
        added = add | twins(delete)
        sets = numbers.rows(part.assignments) if numbers and part else ()
        if numbers and sets:
            alone = not any(effect.assignments for effect in action.conditional)
            given = {fact - first_test for fact in pre if fact >= first_test}
            added |= {first_test + test for test in numbers.helped(sets, given, alone)}
        added -= pre if not action.conditional else set()
        parts = (tuple(sorted(facts)) for facts in (pre, added, delete | twins(add)))
        return Operator(number, *parts, sets=sets)

    actions: list[Operator] = []
    rules: list[Operator] = []
    for number, action in enumerate(task.actions):
        pre = needs(action)
        add = set(action.add)
        actions.append(operator(number, pre, add, set(action.delete) - add, action))
        deleting, adding = [], []
        for effect in action.conditional:
            condition = pre | needs(effect)
            if delete := set(effect.delete) - add - set(effect.add):
                deleting.append(operator(number, condition, set(), delete, None))
            if effect.add or effect.assignments:
                adding.append(operator(number, condition, set(effect.add), set(), effect))
        rules += deleting + adding
    mutexes = [*task.mutexes, *twin.items()]
    facts = first_test + (len(numbers.tests) if numbers else 0)
    return Operators(actions + rules, negated, facts, mutexes)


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
        for goal in sample.goals + sample.wishes
        for atom, true in goal
        if not true
    }
    negated.update(i for i, atom in enumerate(task.facts) if atom[0] in predicates)
    return sorted(negated)
