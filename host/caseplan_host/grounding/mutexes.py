"""Groups of facts of which at most one holds, each proved on the ground actions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from caseplan_host.grounding.translator import Invariant
from caseplan_host.task import Action, Atom, Effect

_PROOF_STEPS = 3_000_000
"""Groups still unproved after this much work are left out, which costs speed and never truth."""
_PROOF_EFFECTS = 64
"""So is a group on which an action has more effects than this at once."""


def find_mutexes(
    invariants: Iterable[Invariant],
    facts: Sequence[Atom],
    actions: Sequence[Action],
    states: Sequence[set[int]],
) -> tuple[tuple[int, ...], ...]:
    """The largest groups that the actions preserve and that none of `states` breaks."""
    adders: dict[int, set[int]] = defaultdict(set)
    changed: set[int] = set()
    for number, action in enumerate(actions):
        for effect in (action, *action.conditional):
            changed.update(effect.add, effect.delete)
            for fact in effect.add:
                adders[fact].add(number)

    proved: dict[int, list[frozenset[int]]] = defaultdict(list)
    groups = []
    steps = 0
    for members in sorted(_candidates(invariants, facts), key=lambda each: (-len(each), each)):
        group = frozenset(members)
        if (
            len(group) < 2
            or group.isdisjoint(changed)
            or any(len(group & state) > 1 for state in states)
            or any(group <= larger for larger in proved[members[0]])
        ):
            continue
        threats = [actions[number] for number in set().union(*(adders[f] for f in group))]
        steps += sum(1 + len(action.conditional) for action in threats)
        if steps > _PROOF_STEPS:
            break
        if all(preserves(action, group) for action in threats):
            groups.append(members)
            for fact in group:
                proved[fact].append(group)
    return tuple(sorted(groups))


def _candidates(invariants: Iterable[Invariant], facts: Sequence[Atom]) -> set[tuple[int, ...]]:
    by_predicate: dict[str, list[int]] = defaultdict(list)
    for number, fact in enumerate(facts):
        by_predicate[fact[0]].append(number)
    candidates: set[tuple[int, ...]] = set()
    for invariant in invariants:
        groups: dict[Atom, list[int]] = defaultdict(list)
        for predicate, positions in sorted(invariant.items()):
            for number in by_predicate[predicate]:
                groups[tuple(facts[number][1 + position] for position in positions)].append(number)
        candidates.update(map(tuple, groups.values()))
    return candidates


def preserves(action: Action, group: frozenset[int]) -> bool:
    """Whether the action surely leaves at most one of the group true, if at most one was."""
    required = group.intersection(action.true)
    if len(required) > 1:
        return True
    # Sort the effects by the member that must be the true one for them to take place.
    by_holder: dict[int | None, list[Effect]] = defaultdict(list)
    for effect in (Effect((), (), action.add, action.delete), *action.conditional):
        holders = group.intersection(effect.true)
        if len(holders) <= 1 and not group.isdisjoint(effect.add + effect.delete):
            by_holder[min(holders, default=None)].append(effect)
    for holder in required or [None, *group.difference(action.false)]:
        own = [] if holder is None else by_holder[holder]
        effects = [effect for effect in by_holder[None] + own if holder not in effect.false]
        if len(effects) > _PROOF_EFFECTS or not _leaves_one(effects, group, holder):
            return False
    return True


def _leaves_one(effects: Sequence[Effect], group: frozenset[int], holder: int | None) -> bool:
    """The same question, where `holder` is the group's one true fact, or None is."""
    additions = [(fact, effect) for effect in effects for fact in effect.add if fact in group]
    for (one, first), (other, second) in combinations(additions, 2):
        exclusive = set(first.true) & set(second.false) or set(first.false) & set(second.true)
        if one != other and not exclusive:
            return False
    return holder is None or all(
        fact == holder
        or any(
            holder in remover.delete
            and set(remover.true) - group <= set(adder.true)
            and set(remover.false) - group <= set(adder.false)
            and set(remover.comparisons) <= set(adder.comparisons)
            for remover in effects
        )
        for fact, adder in additions
    )
