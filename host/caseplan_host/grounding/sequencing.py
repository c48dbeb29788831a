"""Joining what happens first and what happens next into one ground action.

A durative action is its start and then its end. Where the two do not commute, or two conditional
effects meet on one number, the action is split into alternatives in which each such effect surely
takes place or surely does not.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from caseplan_host.grounding.alternatives import (
    ALWAYS,
    NO_CONDITION,
    Algebra,
    Alternatives,
    Conjunction,
    bounds_of,
    compare,
    literals_of,
    only,
    opposed,
)
from caseplan_host.pddl import limits
from caseplan_host.pddl.arithmetic import RefusalError, Sum
from caseplan_host.task import Atom, Bound

# Costs are summed like fluents. Their names have a space, which no PDDL word has.
FIXED_COST: Atom = ("fixed cost",)
VARYING_COST: Atom = ("varying cost",)


@dataclass(frozen=True, slots=True)
class Write:
    """Add `amount` to a fluent if `additive`, or else set the fluent to it."""

    fluent: Atom
    amount: Sum
    additive: bool

    @property
    def value(self) -> Sum:
        return self.amount + Sum.of(self.fluent) if self.additive else self.amount


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an action does when `conditions` hold."""

    conditions: Alternatives
    add: tuple[Atom, ...] = ()
    delete: tuple[Atom, ...] = ()
    writes: tuple[Write, ...] = ()
    defined: Alternatives = field(default_factory=lambda: ALWAYS)
    """Where this fails, a number that it reads has no value, and the action cannot be used."""
    earlier: Alternatives = field(default_factory=lambda: ALWAYS)
    """More conditions, on the state before the whole action."""


@dataclass(frozen=True, slots=True)
class Draft:
    """A ground action before facts have numbers. All is in terms of the state before it.

    No fluent is written twice: by `values` and an outcome, or by two outcomes that can coincide.
    """

    name: Atom
    precondition: Conjunction = NO_CONDITION
    add: frozenset[Atom] = frozenset()
    delete: frozenset[Atom] = frozenset()
    values: Mapping[Atom, Sum] = field(default_factory=dict)
    conditional: Sequence[Outcome] = ()


def follow(
    draft: Draft, condition: Alternatives, outcomes: Sequence[Outcome], algebra: Algebra
) -> Iterator[Draft]:
    """The alternatives of: the draft, then `outcomes`, with `condition` holding in between."""
    for first in _settled(draft, condition, outcomes, algebra):
        later = outcomes
        if first.add or first.delete or first.values or any(o.earlier != ALWAYS for o in outcomes):
            later = [_regress_outcome(outcome, first, algebra) for outcome in outcomes]
            later = [outcome for outcome in later if outcome.conditions]
        entangled = _entangled(first, later, algebra)
        size = sum(sum(map(len, o.conditions)) + len(o.add + o.delete + o.writes) for o in later)
        for start in algebra.conjoin([[first.precondition], _regress(condition, first, algebra)]):
            for precondition, sure, others in _split(start, later, entangled, algebra):
                algebra.spend(8 + size)
                values, agreed = _combine(sure, first.values)
                add, delete = _changes(sure)
                add, delete = first.add - delete | add, first.delete | delete
                conditional = [*first.conditional, *others]
                for way in algebra.conjoin([[precondition], *agreed]) if agreed else [precondition]:
                    yield Draft(draft.name, way, add, delete, values, conditional)


def _settled(
    draft: Draft, condition: Alternatives, later: Sequence[Outcome], algebra: Algebra
) -> Iterator[Draft]:
    """The draft, split on those of its conditional effects that bear on what follows."""
    if not draft.conditional:
        yield draft
        return
    tests = [condition, *(part for each in later for part in (each.conditions, each.defined))]
    conditions = [each for part in tests for conjunction in part for each in conjunction]
    read = {atom for atom, _ in literals_of(conditions)}
    deleted = {atom for outcome in later for atom in outcome.delete}
    writes = [write for outcome in later for write in outcome.writes]
    sums = [*bounds_of(conditions), *(write.amount for write in writes)]
    fluents = {term for each in sums for term, _ in each.terms} | {w.fluent for w in writes}

    def bears(outcome: Outcome) -> bool:
        return not (
            read.isdisjoint(outcome.add + outcome.delete)
            and deleted.isdisjoint(outcome.add)
            and fluents.isdisjoint(write.fluent for write in outcome.writes)
        )

    for precondition, sure, others in _split(draft.precondition, draft.conditional, bears, algebra):
        add, delete = _changes(sure)
        values, _ = _combine(sure, draft.values)
        yield Draft(
            draft.name, precondition, draft.add | add, draft.delete | delete, values, others
        )


def _entangled(
    first: Draft, later: Sequence[Outcome], algebra: Algebra
) -> Callable[[Outcome], bool]:
    """Which of the later outcomes cannot stay conditional."""
    contested = {FIXED_COST, VARYING_COST, *first.values}
    writers: dict[Atom, list[Outcome]] = {}
    for outcome in later:
        for write in outcome.writes:
            writers.setdefault(write.fluent, []).append(outcome)
    for fluent, outcomes in writers.items():
        for one, other in combinations(outcomes, 2):
            algebra.spend(len(one.conditions) * len(other.conditions))
            if not all(opposed(a, b) for a in one.conditions for b in other.conditions):
                contested.add(fluent)
                break
    return lambda outcome: (
        outcome.defined != ALWAYS
        or not first.add.isdisjoint(outcome.delete)
        or any(write.fluent in contested for write in outcome.writes)
    )


def _split(
    start: Conjunction,
    outcomes: Sequence[Outcome],
    chosen: Callable[[Outcome], bool],
    algebra: Algebra,
) -> Iterator[tuple[Conjunction, list[Outcome], list[Outcome]]]:
    """Each case's precondition, the outcomes that are sure in it, and those left conditional."""
    sure, deciding, others = [], [], []
    for outcome in outcomes:
        if outcome.conditions == outcome.defined == ALWAYS:
            sure.append(outcome)
        else:
            (deciding if chosen(outcome) else others).append(outcome)
    cases: list[tuple[Conjunction, list[Outcome]]] = [(start, [])]
    for outcome in deciding:
        branches = (
            (algebra.conjoin([outcome.conditions, outcome.defined]), [outcome]),
            (algebra.negate(outcome.conditions), []),
        )
        algebra.spend(sum(4 + len(before) + len(taken) for before, taken in cases))
        cases = [
            (after, taken + more)
            for before, taken in cases
            for condition, more in branches
            for after in algebra.conjoin([[before], condition])
        ]
        if len(cases) > limits.ALTERNATIVES:
            raise RefusalError(
                "has conditional effects that add to one number or cost, or that its end depends "
                f"on, in more combinations than the limit of {limits.ALTERNATIVES:,}"
            )
    for precondition, taken in cases:
        yield precondition, sure + taken, others


def _changes(outcomes: Sequence[Outcome]) -> tuple[frozenset[Atom], frozenset[Atom]]:
    add = frozenset(atom for outcome in outcomes for atom in outcome.add)
    return add, frozenset(atom for outcome in outcomes for atom in outcome.delete)


def _combine(
    outcomes: Iterable[Outcome], before: Mapping[Atom, Sum]
) -> tuple[dict[Atom, Sum], list[Alternatives]]:
    """The values after simultaneous writes, and the conditions that they do not conflict."""
    values = dict(before)
    first: dict[Atom, Write] = {}
    agreed: list[Alternatives] = []
    for write in (write for outcome in outcomes for write in outcome.writes):
        other = first.setdefault(write.fluent, write)
        if other.additive != write.additive:
            agreed.append([])
        elif other is not write and not write.additive:
            agreed.append(compare(write.amount - other.amount, "="))
        old = values.get(write.fluent, Sum.of(write.fluent)) if write.additive else Sum()
        values[write.fluent] = old + write.amount
    return values, agreed


def _regress(alternatives: Alternatives, first: Draft, algebra: Algebra) -> Alternatives:
    """What must hold before the draft for these to hold after it."""

    def before(atom: Atom | Bound, value: bool) -> Alternatives:
        if isinstance(atom, Bound):
            (bound,) = bounds_of([(atom, value)])
            return compare(Sum(bound.terms, -bound.value).after(first.values), bound.relation)
        if atom in first.add or atom in first.delete:
            return ALWAYS if (atom in first.add) == value else []
        return only(atom, value)

    if not (first.add or first.delete or first.values) or alternatives == ALWAYS:
        return alternatives
    algebra.spend(sum(map(len, alternatives)))
    return algebra.disjoin(
        algebra.conjoin(before(*condition) for condition in each) for each in alternatives
    )


def _regress_outcome(outcome: Outcome, first: Draft, algebra: Algebra) -> Outcome:
    return Outcome(
        algebra.conjoin([_regress(outcome.conditions, first, algebra), outcome.earlier]),
        outcome.add,
        outcome.delete,
        tuple(replace(write, amount=write.amount.after(first.values)) for write in outcome.writes),
        _regress(outcome.defined, first, algebra),
    )
