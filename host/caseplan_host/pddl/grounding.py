"""Ground actions that are exact in every state made of the reachable facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from caseplan_host.pddl import limits
from caseplan_host.pddl.domain import Schema
from caseplan_host.pddl.expansion import (
    Binding,
    Conjunction,
    Expander,
    TooLargeError,
    needs,
    substitute,
)
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.task import Action, Atom, Effect

_UNCONDITIONAL: Conjunction = frozenset()


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an action adds and deletes when `condition` holds."""

    condition: Conjunction
    add: tuple[Atom, ...]
    delete: tuple[Atom, ...]


@dataclass(frozen=True, slots=True)
class Draft:
    """A ground action with one conjunction for a precondition, before facts have numbers."""

    name: Atom
    precondition: Conjunction
    outcomes: Sequence[Outcome]
    cost: int | None
    """None if a term of the cost has no value: the action cannot be used."""
    terms: tuple[Atom, ...]


def instantiate(
    schema: Schema, arguments: Atom, expander: Expander, values: Mapping[Atom, int]
) -> Iterator[Draft]:
    """One draft for each way to meet the precondition."""
    binding = {
        variable.name: name for variable, name in zip(schema.parameters, arguments, strict=True)
    }
    preconditions = expander.expand(schema.precondition, binding)
    if not preconditions:
        return
    outcomes = list(_outcomes(schema, binding, expander))
    terms = tuple(substitute(part, binding) for part in schema.cost if not isinstance(part, int))
    cost = None
    if all(term in values for term in terms):
        cost = sum(part for part in schema.cost if isinstance(part, int))
        cost += sum(values[term] for term in terms)
    size = sum(len(each.condition) + len(each.add) + len(each.delete) for each in outcomes)
    for precondition in preconditions:
        expander.spend(8 + size)
        yield Draft((schema.name, *arguments), precondition, outcomes, cost, terms)


def _outcomes(schema: Schema, outer: Binding, expander: Expander) -> Iterator[Outcome]:
    for change in schema.changes:
        names = [variable.name for variable in change.variables]
        for objects in product(*(expander.universe[v.type] for v in change.variables)):
            binding = {**outer, **dict(zip(names, objects, strict=True))}
            expander.spend(4 + len(names) + len(change.add) + len(change.delete))
            conditions = expander.expand(change.condition, binding)
            if not conditions:
                continue
            add = tuple(substitute(atom, binding) for atom in change.add)
            delete = tuple(substitute(atom, binding) for atom in change.delete)
            for name in objects:
                harmless = not add and all(name in atom[1:] for atom in delete)
                if not harmless and not all(needs(each, name) for each in conditions):
                    expander.essential.add(name)
            for condition in conditions:
                yield Outcome(condition, add, delete)


def reachable(start: Iterable[Atom], drafts: Sequence[Draft]) -> set[Atom]:
    """The least set of facts that contains `start`, and that no subset of itself leads out of."""
    # A rule waits on one missing fact at a time.
    waiting: dict[Atom, list[tuple[Iterator[Atom], Outcome]]] = defaultdict(list)
    facts = set(start)
    pending = [
        (_required(draft.precondition, outcome.condition), outcome)
        for draft in drafts
        if draft.cost is not None
        for outcome in draft.outcomes
        if outcome.add
    ]
    while pending:
        required, outcome = rule = pending.pop()
        missing = next((atom for atom in required if atom not in facts), None)
        if missing is not None:
            waiting[missing].append(rule)
            continue
        facts.update(outcome.add)
        for atom in outcome.add:
            pending += waiting.pop(atom, ())
    return facts


def _required(*conjunctions: Conjunction) -> Iterator[Atom]:
    return (atom for literals in conjunctions for atom, value in literals if value)


def finish(draft: Draft, numbers: Mapping[Atom, int]) -> Action | None:
    """The action over the numbered facts, or None if it can never change a state made of them."""
    if not all(atom in numbers for atom in _required(draft.precondition)):
        return None
    precondition = frozenset(literal for literal in draft.precondition if literal[0] in numbers)

    adds: dict[Conjunction, set[Atom]] = defaultdict(set)
    deletes: dict[Conjunction, set[Atom]] = defaultdict(set)
    for outcome in draft.outcomes:
        if all(atom in numbers for atom in _required(outcome.condition)) and not any(
            (atom, not value) in precondition for atom, value in outcome.condition
        ):
            condition = frozenset(
                literal for literal in outcome.condition - precondition if literal[0] in numbers
            )
            adds[condition].update(outcome.add)
            deletes[condition].update(atom for atom in outcome.delete if atom in numbers)
    _drop_idle_changes(precondition, adds, deletes)

    def effect(condition: Conjunction, add: set[Atom], delete: set[Atom]) -> Effect:
        if len(condition) > limits.CONDITIONS:
            raise TooLargeError(
                f"has {len(condition):,} conditions in {bracketed(draft.name)}; "
                f"the limit is {limits.CONDITIONS}"
            )
        true = [atom for atom, value in condition if value]
        false = [atom for atom, value in condition if not value]
        parts = (true, false, add, delete)
        return Effect(*(tuple(sorted(numbers[atom] for atom in atoms)) for atoms in parts))

    conditions = [condition for condition in adds if adds[condition] or deletes[condition]]
    if not conditions:
        return None
    assert draft.cost is not None
    if draft.cost > limits.COST:
        raise TooLargeError(
            f"costs {draft.cost:,} in {bracketed(draft.name)}; the limit is {limits.COST:,}"
        )
    main = effect(precondition, adds[_UNCONDITIONAL], deletes[_UNCONDITIONAL])
    conditional = [effect(each, adds[each], deletes[each]) for each in conditions if each]
    conditional.sort(key=lambda each: (each.true, each.false))
    return Action(
        draft.name, main.true, main.false, main.add, main.delete, tuple(conditional), draft.cost
    )


def _drop_idle_changes(
    precondition: Conjunction,
    adds: dict[Conjunction, set[Atom]],
    deletes: dict[Conjunction, set[Atom]],
) -> None:
    """Drop each add and delete that makes no difference, given that an add beats a delete."""
    always_added, always_deleted = set(adds[_UNCONDITIONAL]), set(deletes[_UNCONDITIONAL])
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
