"""Editable facts and numbers: constants that a board may change.

They are grounded as if they changed, and are then taken out of the state. A condition on them alone
becomes a *gate* of its action, and elsewhere they become part of a constant.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import TypeVar

from caseplan_host.errors import InputError
from caseplan_host.grounding.alternatives import opposed
from caseplan_host.grounding.sequencing import Draft
from caseplan_host.pddl.arithmetic import RefusalError, plain
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.syntax import bracketed, canonical, unknown
from caseplan_host.task import Action, Atom, Bound, Comparison, Effect, Linear

_MOST_SPLITS = 6
_Part = TypeVar("_Part", Action, Effect)


def editable_names(
    domain: Domain, named: Iterable[str], changed: Collection[str], sensed: Iterable[str]
) -> frozenset[str]:
    """The names given to --editable, once they have been checked."""
    vocabulary = domain.vocabulary
    known = {*vocabulary.predicates, *vocabulary.functions}
    targets = {update.target[0] for schema in domain.schemas for update in schema.updates}
    names = frozenset(map(canonical, named))
    for name in sorted(names):
        if name not in known:
            raise InputError(f"--editable: {unknown('predicate or function', name, known)}")
        if name in domain.definitions:
            raise InputError(f"--editable: {name} is derived; name what it is derived from")
        if name in changed or name in targets:
            raise InputError(f"--editable: actions change {name}, so each state gives it")
        if name in map(canonical, sensed):
            raise InputError(f"{name} cannot be both --editable and --sensed")
    return names


def editable_values(
    names: Collection[str], samples: Sequence[Instance]
) -> dict[Atom, Fraction | bool]:
    """The facts of any sample, as the first has them; then the numbers, as first given."""
    facts = sorted({fact for sample in samples for fact in sample.facts if fact[0] in names})
    given = {t: v for each in samples[::-1] for t, v in each.values.items() if t[0] in names}
    for term, (value, node) in given.items():
        if value < 0:
            raise node.error(f"{bracketed(term)} is editable, so it may not be negative")
    values = {fact: fact in samples[0].facts for fact in facts}
    return values | {term: given[term][0] for term in sorted(given)}


def split(draft: Draft, editable: Mapping[Atom, object]) -> Iterator[Draft]:
    """A draft for each setting of the editables that its conditional effects depend on."""
    read = {atom for each in draft.conditional for way in each.conditions for atom, _ in way}
    for bound in read:
        if isinstance(bound, Bound) and all(term in editable for term, _ in bound.terms):
            name = bound.terms[0][0][0]
            raise RefusalError(
                f"has an effect whose condition compares only the editable {name}; use --sensed"
            )
    watched = sorted(atom for atom in read if not isinstance(atom, Bound) and atom in editable)
    if len(watched) > _MOST_SPLITS:
        raise RefusalError(
            f"has effects that depend on {len(watched)} editable facts in {bracketed(draft.name)};"
            f" the limit is {_MOST_SPLITS}. Use --sensed {watched[0][0]} instead"
        )
    for values in product((False, True), repeat=len(watched)):
        assumed = frozenset(zip(watched, values, strict=True))
        if not opposed(assumed, draft.precondition):
            yield replace(draft, precondition=draft.precondition | assumed) if watched else draft


class Folder:
    """Takes the editables out of actions that number them after the facts, and the fluents."""

    def __init__(self, editable: Mapping[Atom, Fraction | bool], facts: int, fluents: int) -> None:
        self._values = list(editable.values())
        self._facts = facts
        self._fluents = fluents
        self._first_number = sum(isinstance(value, bool) for value in self._values)

    def fold(self, action: Action) -> Action:
        """The action, with its gates."""
        gates = [
            Comparison(self._edited(fact - self._facts, true), ">=")
            for true, facts in ((True, action.true), (False, action.false))
            for fact in facts
            if fact >= self._facts
        ]
        folded = self._part(action)
        gates += [each for each in folded.comparisons if not each.expression.terms]
        extra = action.extra_cost and self._linear(action.extra_cost)
        cost = action.cost + (extra.constant if extra and not extra.terms else 0)
        return replace(
            folded,
            true=tuple(fact for fact in action.true if fact < self._facts),
            false=tuple(fact for fact in action.false if fact < self._facts),
            comparisons=tuple(each for each in folded.comparisons if each.expression.terms),
            conditional=tuple(map(self._part, action.conditional)),
            gates=tuple(gates),
            cost=plain(Fraction(cost)),
            cost_edits=extra.edits if extra else (),
            extra_cost=Linear(extra.terms, extra.constant) if extra and extra.terms else None,
            duration=action.duration and self._linear(action.duration),
        )

    def _part(self, part: _Part) -> _Part:
        return replace(
            part,
            comparisons=tuple(
                replace(each, expression=self._linear(each.expression)) for each in part.comparisons
            ),
            assignments=tuple((fluent, self._linear(value)) for fluent, value in part.assignments),
        )

    def _edited(self, index: int, true: bool) -> Linear:
        # Not negative just when the fact is as wanted.
        weight, value = Fraction(1 if true else -1), Fraction(self._values[index])
        return Linear((), weight * value - true, ((index, weight, value),))

    def _linear(self, linear: Linear) -> Linear:
        first = self._first_number - self._fluents
        edits = tuple(
            (first + number, weight, Fraction(self._values[first + number]))
            for number, weight in linear.terms
            if number >= self._fluents
        )
        terms = tuple(term for term in linear.terms if term[0] < self._fluents)
        return Linear(terms, linear.constant + sum(w * value for _, w, value in edits), edits)
