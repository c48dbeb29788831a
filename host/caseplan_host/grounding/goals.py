"""A problem's goal, as alternatives over the problem's own objects and constants.

"Every seed in some pot" has as many alternatives as pots to the power of seeds. Where a sample's
goal is like that, each of its disjunctions gets a fact of its own, which the actions keep true
exactly while the disjunction is. Such a goal is then one conjunction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from caseplan_host.grounding.alternatives import (
    ALWAYS,
    Algebra,
    Alternatives,
    Conjunction,
    bounds_of,
    literals_of,
    only,
)
from caseplan_host.grounding.expansion import Expander, Setting
from caseplan_host.grounding.sequencing import Draft, Outcome, follow
from caseplan_host.grounding.signatures import Signature
from caseplan_host.pddl import flags
from caseplan_host.pddl.arithmetic import RefusalError, Sum, satisfied
from caseplan_host.pddl.domain import definitions_of
from caseplan_host.pddl.formulas import Formula, Quantifier, conjuncts
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.metrics import weigh
from caseplan_host.pddl.scope import VIOLATED
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.universe import Binding, Universe
from caseplan_host.pddl.writer import write_alternatives
from caseplan_host.task import Atom, Bound, Literal, Problem

_FEW = 64
"""So many alternatives are planned for one by one."""


class GoalReader:
    def __init__(self, instance: Instance, signature: Signature) -> None:
        self.definitions = definitions_of(signature.vocabulary)
        self._instance = instance
        self._signature = signature
        self._fluents = frozenset(signature.fluents)
        self._blamed: list[Literal] = []
        setting = Setting(
            Universe(signature.vocabulary, instance.objects),
            self.definitions,
            signature.constant,
            instance.facts,
            self._value_of,
            lambda fluent: flags.undefined(fluent) in signature.facts,
        )
        self._expander = Expander(setting)

    def wants_shorthands(self) -> dict[str, Alternatives]:
        """The goal's disjunctions by their text, if together they have too many alternatives."""
        try:
            return _crowded(self._clauses())
        except RefusalError:
            return {}

    def complete(self, start: Problem) -> Problem:
        """The problem with its goal and its wishes."""
        try:
            clauses = self._clauses()
            start, clauses = self._abbreviate(start, clauses)
            self._expander.refuted = self._blamed
            try:
                goals, bounds = _ordered(self._expander.conjoin(clauses))
            except RefusalError as error:
                if not _crowded(clauses).keys() - self._signature.shorthands.values():
                    raise
                raise RefusalError(f"{error}; add this file to the samples") from error
            wishes = self._wishes()
        except RefusalError as error:
            raise self._instance.goal_node.error(f"the goal {error}") from error
        impossible = () if goals else tuple(sorted(set(self._blamed)))
        bounds = bounds if any(bounds) else ()
        return replace(start, goals=goals, impossible=impossible, bounds=bounds, wishes=wishes)

    def _value_of(self, term: Atom) -> Sum | None:
        if term in self._fluents:
            return Sum.of(term)
        if term[0] in self._signature.ignored:
            raise RefusalError(
                f"tests {bracketed(term)}, of which the pack keeps no count; train with "
                f"--sensed {term[0]}, or add this file to the samples"
            )
        values = self._instance.values
        return Sum((), values[term][0]) if term in values else None

    def _clauses(self) -> list[Alternatives]:
        """The parts that must all hold."""
        clauses = []
        for formula, binding in self._parts(self._instance.goal, {}):
            refuted = self._expander.refuted = []
            clauses.append(self._expander.expand(formula, binding))
            self._blamed += [] if clauses[-1] else refuted
        return clauses

    def _parts(self, goal: Formula, binding: Binding) -> Iterator[tuple[Formula, Binding]]:
        for part in conjuncts(goal):
            if isinstance(part, Quantifier) and part.every:
                for inner in self._expander.universe.bindings([part.variable]):
                    self._expander.spend(3)
                    yield from self._parts(part.body, binding | inner)
            else:
                yield part, binding

    def _abbreviate(
        self, start: Problem, clauses: list[Alternatives]
    ) -> tuple[Problem, list[Alternatives]]:
        facts = {text: fact for fact, text in self._signature.shorthands.items()}
        known = {facts[text]: each for text, each in _crowded(clauses).items() if text in facts}
        replaced = {frozenset(clause) for clause in known.values()}
        state, values = set(start.state), dict(start.values)

        def holds(way: Conjunction) -> bool:
            agree = all((atom in state) == value for atom, value in literals_of(way))
            return agree and all(satisfied(bound, values) for bound in bounds_of(way))

        state |= {fact for fact, clause in known.items() if any(map(holds, clause))}
        clauses = [clause for clause in clauses if frozenset(clause) not in replaced]
        clauses += [only(fact, True) for fact in known]
        return replace(start, state=tuple(sorted(state))), clauses

    def _wishes(self) -> tuple[tuple[Literal, ...], ...]:
        """The preferences that a plan could change, the heaviest first."""
        weights = weigh(self._instance, self._signature.changed)
        wishes = []
        for preference in self._instance.preferences:
            weight = weights.get((VIOLATED, preference.name), 0)
            if weight < 0:
                raise preference.node.unsupported("rewards for violating a preference")
            for binding in self._expander.universe.bindings(preference.variables):
                self._expander.spend(4)
                ways = self._expander.expand(preference.formula, binding)
                if len(ways) > 1 or any(map(bounds_of, ways)):
                    raise preference.node.unsupported("preferences with alternatives or numbers")
                wishes += [(weight, tuple(sorted(literals_of(way)))) for way in ways if way]
        return tuple(dict.fromkeys(wish for _, wish in sorted(wishes, key=lambda w: -w[0])))


def track(draft: Draft, shorthands: dict[Atom, Alternatives], algebra: Algebra) -> list[Draft]:
    """The draft, with the effects that keep each shorthand true while its disjunction is."""
    outcomes = [draft, *draft.conditional]
    made = {(atom, True) for each in outcomes for atom in each.add}
    made |= {(atom, False) for each in outcomes for atom in each.delete}
    written = {*draft.values, *(w.fluent for each in draft.conditional for w in each.writes)}

    def moved(way: Conjunction, towards: bool) -> bool:
        numeric = any(term in written for bound in bounds_of(way) for term, _ in bound.terms)
        return numeric or any((atom, value == towards) in made for atom, value in literals_of(way))

    later = []
    for fact, clause in shorthands.items():
        algebra.spend(1 + len(clause) // 4)
        if any(moved(way, False) for way in clause):
            later += [Outcome(ALWAYS, delete=(fact,)), Outcome(clause, add=(fact,))]
        elif ways := [way for way in clause if moved(way, True)]:
            later.append(Outcome(ways, add=(fact,)))
    return list(follow(draft, ALWAYS, later, algebra)) if later else [draft]


def _crowded(clauses: Sequence[Alternatives]) -> dict[str, Alternatives]:
    several = [clause for clause in clauses if len(clause) > 1]
    if len(several) < 2 or not all(clauses) or prod(map(len, several[:_FEW])) <= _FEW:
        return {}
    return {write_alternatives(*_ordered(clause)): clause for clause in several}


def _ordered(
    alternatives: Alternatives,
) -> tuple[tuple[tuple[Literal, ...], ...], tuple[tuple[Bound, ...], ...]]:
    pairs = sorted(
        (tuple(sorted(literals_of(each))), tuple(sorted(bounds_of(each)))) for each in alternatives
    )
    return tuple(literals for literals, _ in pairs), tuple(bounds for _, bounds in pairs)
