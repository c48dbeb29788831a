"""What the goal agenda orders by: forced orderings, and rank in the causal graph."""

from collections import defaultdict
from collections.abc import Iterable

from caseplan_host.packs.operators import Operators

# Orderings are a help, not a need, so their table is kept small.
_FEW_ENTRIES = 400
_MOST_ENTRIES = 8000


def orderings(operators: Operators, likely_goals: set[int]) -> list[list[int]]:
    """For each fact, the facts that are false whenever it has just been added.

    That holds in every state that keeps the mutex groups. Facts that are mutex with the fact
    itself are left out. If there are too many, only those among `likely_goals` stay.
    """
    mutex = [0] * operators.facts
    for group in operators.mutexes:
        mask = _mask(group)
        for fact in group:
            mutex[fact] |= mask & ~(1 << fact)
    may_add: dict[int, int] = defaultdict(int)
    for operator in operators.all:
        may_add[operator.action] |= _mask(operator.add)

    false: dict[int, int] = {}
    for operator in operators.all:
        before = 0
        for fact in operator.pre:
            before |= mutex[fact]
        if before & _mask(operator.pre):
            continue  # it never applies in such a state
        after = (before | _mask(operator.delete)) & ~may_add[operator.action]
        for fact in operator.add:
            false[fact] = false.get(fact, -1) & after

    rows = [false.get(fact, 0) & ~mutex[fact] for fact in range(operators.facts)]
    if sum(row.bit_count() for row in set(rows)) > _FEW_ENTRIES:
        likely = _mask(likely_goals)
        rows = [row & likely if fact in likely_goals else 0 for fact, row in enumerate(rows)]
    if sum(row.bit_count() for row in set(rows)) > _MOST_ENTRIES:
        return [[] for _ in rows]
    return [_members(row) for row in rows]


def ranks(operators: Operators) -> list[int]:
    """Twice each fact's place in the causal order, plus 1 if an action needs it and leaves it true.

    A parcel's place influences nothing and a truck's place every parcel, so parcels go first.
    Where the influence is mutual, the fact that cannot be added without the help of other
    variables goes first: a truck needs a driver to move, and a driver can walk.
    """
    variable = list(range(operators.facts))
    free = set(variable)
    for group in sorted(operators.mutexes, key=len, reverse=True):
        members = [fact for fact in group if fact in free]
        free.difference_update(members)
        for fact in members:
            variable[fact] = members[0]

    shared = set()
    reach = {v: 1 << v for v in variable}
    for operator in operators.all:
        changed = _mask(variable[fact] for fact in operator.add)
        for fact in set(operator.pre) - set(operator.delete):
            shared.add(fact)
            reach[variable[fact]] |= changed
    for middle in reach:
        if reach[middle] != 1 << middle:
            for v, reached in reach.items():
                if reached >> middle & 1:
                    reach[v] = reached | reach[middle]
    alone = {
        variable[fact]
        for operator in operators.all
        for fact in operator.add
        if all(variable[need] == variable[fact] for need in operator.pre)
    }
    return [
        4 * reach[v].bit_count() + 2 * (v in alone) + (fact in shared)
        for fact, v in enumerate(variable)
    ]


def _mask(facts: Iterable[int]) -> int:
    mask = 0
    for fact in facts:
        mask |= 1 << fact
    return mask


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return members
