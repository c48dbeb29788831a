"""A task in a form that is quick to walk through. Sets of facts and of actions are bit masks."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, reduce
from itertools import compress
from operator import getitem, or_

from caseplan_host.grounding.relaxation import Explorer
from caseplan_host.task import Atom, Literal, Task

Goal = tuple[Literal, ...]

_STRETCH = 16
"""Bytes of a state."""
_RECENT_STRETCHES = 1024


def mask(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def members(bits: int) -> list[int]:
    """The numbers in a mask, highest first."""
    if 12 * bits.bit_count() > bits.bit_length():
        # Clearing the bits one by one would take time in the square of their number.
        flags = f"{bits:b}".encode().replace(b"0", b"\0")
        return list(compress(range(bits.bit_length() - 1, -1, -1), flags))
    numbers = []
    while bits:
        number = bits.bit_length() - 1
        numbers.append(number)
        bits ^= 1 << number
    return numbers


class _Blocked(dict[int, int]):
    """For each value of eight facts, the actions that it rules out. Filled on demand."""

    def __init__(self, need_true: list[int], need_false: list[int]) -> None:
        self._needs = list(zip(need_true, need_false, strict=True))

    def __missing__(self, byte: int) -> int:
        blocked = 0
        for bit, (need_true, need_false) in enumerate(self._needs):
            blocked |= need_false if byte >> bit & 1 else need_true
        self[byte] = blocked
        return blocked


class World:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.looks = 0
        """Calls of `applicable`, as a measure of work."""
        self.numbers = {fact: number for number, fact in enumerate(task.facts)}
        self.all_actions = (1 << len(task.actions)) - 1
        self.groups = [mask(group) for group in task.mutexes]
        self.of_predicate = dict.fromkeys(task.predicates, 0)
        for number, fact in enumerate(task.facts):
            self.of_predicate[fact[0]] |= 1 << number

        self._effects = [
            [
                (mask(each.true + each.false), mask(each.true), mask(each.add), mask(each.delete))
                for each in action.conditional
            ]
            for action in task.actions
        ]
        self._add = [mask(action.add) for action in task.actions]
        self._delete = [mask(action.delete) for action in task.actions]

        # For each fact, the actions that need it, forbid it, may add it and may delete it.
        self.need_true, self.need_false, self.adders, self.deleters = (
            [0] * len(task.facts) for _ in range(4)
        )
        self.may_add = self._add.copy()
        self.tested = 0
        for number, action in enumerate(task.actions):
            bit = 1 << number
            for fact in action.true:
                self.need_true[fact] |= bit
            for fact in action.false:
                self.need_false[fact] |= bit
            for effect in (action, *action.conditional):
                self.tested |= mask(effect.true + effect.false)
                self.may_add[number] |= mask(effect.add)
                for fact in effect.add:
                    self.adders[fact] |= bit
                for fact in effect.delete:
                    self.deleters[fact] |= bit
        self._tables = [
            _Blocked(self.need_true[start : start + 8], self.need_false[start : start + 8])
            for start in range(0, len(task.facts), 8)
        ]
        # A step changes few facts, so most stretches of a state were seen a moment ago.
        self._blocked = lru_cache(_RECENT_STRETCHES)(self._blocked_by)

        self.labels = {name: set(types) for name, types in task.objects.items()}
        """Each object's types, and the unary constant facts that stand in for types."""
        for fact in task.constant_facts:
            if len(fact) == 2:
                self.labels[fact[1]].add(f"({fact[0]})")

    def state(self, atoms: Iterable[Atom]) -> int:
        return mask(self.numbers[atom] for atom in atoms)

    def atoms(self, state: int) -> tuple[Atom, ...]:
        return tuple(self.task.facts[number] for number in reversed(members(state)))

    def applicable(self, state: int) -> int:
        self.looks += 1
        values = state.to_bytes(len(self._tables), "little")
        blocked = 0
        for start in range(0, len(values), _STRETCH):
            blocked |= self._blocked(start, values[start : start + _STRETCH])
        return self.all_actions ^ blocked

    def _blocked_by(self, start: int, values: bytes) -> int:
        return reduce(or_, map(getitem, self._tables[start : start + _STRETCH], values))

    def apply(self, action: int, state: int) -> int:
        add, delete = self._add[action], self._delete[action]
        for tested, true, more, fewer in self._effects[action]:
            if state & tested == true:
                add |= more
                delete |= fewer
        return state & ~delete | add

    def meets(self, state: int, goal: Goal) -> bool:
        true = set(self.atoms(state))
        return all((atom in true) == value for atom, value in goal)

    def relaxed_length(self, state: int, goal: Goal) -> int:
        """The length of a plan that ignores deletes, negation and the conditions of effects."""
        wanted = self.state(atom for atom, value in goal if value) & ~state
        achievers = self._explorer.explore(members(state)).literals
        plan = set()
        pending = members(wanted)
        while pending:
            action = achievers.pop(pending.pop(), None)
            if action is not None:
                plan.add(action)
                pending += self.task.actions[action].true
        return len(plan)

    @cached_property
    def _explorer(self) -> Explorer[int]:
        needs = [set(action.true) for action in self.task.actions]
        return Explorer(needs, [members(added) for added in self.may_add])

    def consistent(self, state: int) -> bool:
        return all((state & group).bit_count() <= 1 for group in self.groups)

    def like(self, predicate: str, examples: Iterable[Atom]) -> int:
        """The facts of a predicate that have, in each place, the type of some example there."""
        places = zip(*(example[1:] for example in examples), strict=True)
        admitted = []
        for names in places:
            kinds = {frozenset(self.labels[name]) for name in names}
            admitted.append(
                {name for name, labels in self.labels.items() if any(map(labels.issuperset, kinds))}
            )
        return mask(
            number
            for number in members(self.of_predicate[predicate])
            if all(map(set.__contains__, admitted, self.task.facts[number][1:]))
        )


def union(masks: list[int], chosen: int) -> int:
    """The union of those masks whose positions are in `chosen`."""
    bits = 0
    for number in members(chosen):
        bits |= masks[number]
    return bits
