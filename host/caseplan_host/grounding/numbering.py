"""Ground actions that are exact in every state made of the reachable facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from caseplan_host.grounding.alternatives import NO_CONDITION, Conjunction, bounds_of, opposed
from caseplan_host.grounding.relaxation import Explorer
from caseplan_host.grounding.sequencing import FIXED_COST, VARYING_COST, Draft
from caseplan_host.pddl import limits
from caseplan_host.pddl.arithmetic import DURATION, RefusalError, Sum, plain
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.task import Action, Atom, Bound, Comparison, Effect, Linear


def reachable(start: Iterable[Atom], drafts: Sequence[Draft]) -> set[Atom]:
    """The least set of facts that contains `start`, and that no subset of itself leads out of."""
    rules = [(set(_required(draft.precondition)), draft.add) for draft in drafts]
    rules += [
        (set(_required(draft.precondition, condition)), frozenset(outcome.add))
        for draft in drafts
        for outcome in draft.conditional
        if outcome.add
        for condition in outcome.conditions
    ]
    explorer = Explorer([needs for needs, _ in rules], [gives for _, gives in rules])
    return set(explorer.explore(start).literals)


def _required(*conjunctions: Conjunction) -> Iterator[Atom]:
    return (
        atom
        for conjunction in conjunctions
        for atom, value in conjunction
        if value and not isinstance(atom, Bound)
    )


class Numbering:
    """Turns drafts into actions over numbered facts and fluents."""

    def __init__(self, facts: Sequence[Atom], fluents: Sequence[Atom]) -> None:
        self.facts = {fact: number for number, fact in enumerate(facts)}
        self.fluents = {fluent: number for number, fluent in enumerate(fluents)}

    def finish(self, draft: Draft) -> Action | None:
        """None if the action can never change a state made of the facts."""
        precondition = self._narrow(draft.precondition)
        if precondition is None:
            return None
        adds: dict[Conjunction, set[Atom]] = defaultdict(set)
        deletes: dict[Conjunction, set[Atom]] = defaultdict(set)
        values: dict[Conjunction, dict[Atom, Sum]] = defaultdict(dict)

        def note(
            condition: Conjunction,
            add: Iterable[Atom],
            delete: Iterable[Atom],
            new: Iterable[tuple[Atom, Sum]],
        ) -> None:
            adds[condition].update(add)
            deletes[condition].update(atom for atom in delete if atom in self.facts)
            values[condition].update((f, v) for f, v in new if f in self.fluents and v != Sum.of(f))

        note(NO_CONDITION, draft.add, draft.delete, draft.values.items())
        for outcome in draft.conditional:
            for condition in map(self._narrow, outcome.conditions):
                if condition is not None and not opposed(condition, precondition):
                    new = ((write.fluent, write.value) for write in outcome.writes)
                    note(condition - precondition, outcome.add, outcome.delete, new)
        _drop_idle_changes(precondition, adds, deletes)

        def effect(key: Conjunction) -> Effect:
            condition = key or precondition
            if len(condition) > limits.CONDITIONS:
                raise RefusalError(
                    f"has {len(condition):,} conditions in {bracketed(draft.name)}; "
                    f"the limit is {limits.CONDITIONS}"
                )
            return self._effect(condition, adds[key], deletes[key], values[key])

        keys = [key for key in adds if adds[key] or deletes[key] or values[key]]
        if not keys:
            return None
        main = effect(NO_CONDITION)
        conditional = sorted(map(effect, filter(None, keys)), key=conditions_of)
        cost, extra = self._cost(draft)
        duration = draft.values.get(DURATION)
        return Action(
            draft.name,
            main.true,
            main.false,
            main.add,
            main.delete,
            tuple(conditional),
            cost,
            main.comparisons,
            main.assignments,
            extra,
            duration and self._linear(duration),
        )

    def _narrow(self, conjunction: Conjunction) -> Conjunction | None:
        """It less the facts that are never true, or None if it needs one."""
        if not all(atom in self.facts for atom in _required(conjunction)):
            return None
        return frozenset(c for c in conjunction if c[0] in self.facts or isinstance(c[0], Bound))

    def _effect(
        self, condition: Conjunction, add: set[Atom], delete: set[Atom], values: Mapping[Atom, Sum]
    ) -> Effect:
        def numbered(atoms: Iterable[Atom | Bound]) -> tuple[int, ...]:
            return tuple(sorted(self.facts[a] for a in atoms if not isinstance(a, Bound)))

        return Effect(
            numbered(atom for atom, value in condition if value),
            numbered(atom for atom, value in condition if not value),
            numbered(add),
            numbered(delete),
            tuple(sorted(map(self._comparison, bounds_of(condition)))),
            tuple(sorted((self.fluents[f], self._linear(value)) for f, value in values.items())),
        )

    def _linear(self, value: Sum) -> Linear:
        return Linear(tuple((self.fluents[f], weight) for f, weight in value.terms), value.constant)

    def _comparison(self, bound: Bound) -> Comparison:
        difference = Sum(bound.terms, -bound.value) * (-1 if bound.relation[0] == "<" else 1)
        return Comparison(self._linear(difference), bound.relation.replace("<", ">"))

    def _cost(self, draft: Draft) -> tuple[Fraction | int, Linear | None]:
        fixed, varying = (
            draft.values.get(key, Sum()).after({key: Sum()}) for key in (FIXED_COST, VARYING_COST)
        )
        if varying.terms:
            cost = max(fixed.constant, 0)
            return plain(cost), self._linear(varying + Sum((), fixed.constant - cost))
        cost = fixed.constant + varying.constant
        if cost < 0:
            where = bracketed(draft.name)
            raise RefusalError(f"gains in {where}: negative costs are not supported")
        return plain(cost), None


def conditions_of(each: Action | Effect) -> tuple[object, ...]:
    """A key to sort by."""
    return each.true, each.false, each.comparisons


def _drop_idle_changes(
    precondition: Conjunction,
    adds: dict[Conjunction, set[Atom]],
    deletes: dict[Conjunction, set[Atom]],
) -> None:
    """Drop each add and delete that makes no difference, given that an add beats a delete."""
    always_added, always_deleted = set(adds[NO_CONDITION]), set(deletes[NO_CONDITION])
    for condition, atoms in deletes.items():
        atoms -= {
            atom
            for atom in atoms
            if atom in always_added
            or atom in adds[condition]
            or (condition and atom in always_deleted)
            or (atom, False) in precondition
            or (atom, False) in condition
        }
    # Adding a true fact matters only where it overrides a delete.
    deleted = set().union(*deletes.values())
    for condition, atoms in adds.items():
        atoms -= {
            atom
            for atom in atoms
            if (condition and atom in always_added)
            or (atom not in deleted and ((atom, True) in precondition or (atom, True) in condition))
        }
