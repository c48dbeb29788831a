"""The one door to Fast Downward's translator, whose API is internal to it.

It is asked two things: which actions and facts a relaxed exploration reaches, and which sets of
predicates look like invariants. Both answers may err on the large side, since each is checked on
the ground actions afterwards. Its own instantiation is not used: that folds away whatever the
initial state settles, and here the initial state is not known yet.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, product
from types import SimpleNamespace
from typing import Any

from fast_downward.translate import build_model, invariant_finder, pddl, split_rules
from fast_downward.translate.pddl_to_prolog import Rule

from caseplan_host.pddl import limits
from caseplan_host.pddl.derived import Rule as Derivation
from caseplan_host.pddl.derived import needed
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.formulas import (
    TRUE,
    Compare,
    Formula,
    Junction,
    Test,
    Type,
    Variable,
    conjuncts,
    join,
)
from caseplan_host.pddl.schemas import Schema
from caseplan_host.pddl.universe import Universe
from caseplan_host.task import Atom

Invariant = dict[str, tuple[int, ...]]
"""For each predicate, the positions of the arguments that pick a fact's group."""

# The translator's join ordering is cubic in a rule's length, and its invariant synthesis is
# exponential in an action's size, so it is shown no more than this.
_RULE_ATOMS = 32
_ACTION_LITERALS = 32
_EFFECT_CONDITIONS = 4
_REPEATS_OF_A_TERM = 3
_BALANCE_CHECKS = 30_000

_MATCH_COST = 0.25
"""What filing a row under a rule counts for, in bindings."""

# Auxiliary predicates have a space in their names, which no PDDL word has.
_START = ("the start",)


def explore(
    domain: Domain, universe: Universe, facts: Iterable[Atom]
) -> tuple[set[Atom], dict[str, list[Atom]]]:
    """The facts, and the arguments of each action, that ignoring deletes and negation reaches."""
    program = _Program()
    for schema in domain.schemas:
        program.add_action(at_once(schema, domain))
        for rule in needed(schema.formulas, domain.definitions):
            program.add_derivation(rule)
    unifier = build_model.Unifier(list(program.owners))

    rows = {_START, *facts, *(("=", name, name) for name in universe.types)}
    work: dict[str, float] = defaultdict(float)
    total = 0.0

    def spend(owner: str, bindings: float) -> None:
        nonlocal total
        total += bindings
        work[owner] += bindings
        if total > limits.JOIN_ROWS:
            schema = max(domain.schemas, key=lambda each: work[each.name])
            raise schema.node.error(
                f"grounding passes the limit of {limits.JOIN_ROWS:,} bindings tried, chiefly for "
                f"the action {schema.name}; use fewer objects or parameters, or narrower types"
            )

    def derive(predicate: str, arguments: Sequence[str]) -> None:
        spend(owner, 1)
        row = (predicate, *arguments)
        if row not in rows:
            rows.add(row)
            queue.append(row)

    for kind, owner in program.types.items():
        spend(owner, len(universe[kind]))
        rows.update(product([_type_name(kind)], universe[kind]))
    queue = deque(sorted(rows))
    while queue:
        atom = _atom(queue.popleft())
        for rule, position in unifier.unify(atom):
            owner = program.owners[rule]
            spend(owner, _MATCH_COST)
            rule.update_index(atom, position)
            rule.fire(atom, position, derive)

    bindings: dict[str, list[Atom]] = {schema.name: [] for schema in domain.schemas}
    for row in sorted(row for row in rows if row[0].startswith("action ")):
        bindings[row[0].removeprefix("action ")].append(row[1:])
    return {row for row in rows if row[0] in domain.vocabulary.predicates}, bindings


def propose_invariants(domain: Domain, bindings: Mapping[str, Collection[Atom]]) -> list[Invariant]:
    """Sets of predicates of which the actions seem never to make more facts true."""
    actions = {
        _outline(at_once(schema, domain)): bindings[schema.name] for schema in domain.schemas
    }
    predicates = [
        pddl.Predicate(name, [pddl.TypedObject("?x", "object")] * len(arguments))
        for name, arguments in domain.vocabulary.predicates.items()
    ]
    task = SimpleNamespace(actions=list(actions), predicates=predicates)
    checker = invariant_finder.BalanceChecker(task, actions)
    queue = deque(invariant_finder.get_initial_invariants(task))
    seen = set(queue)

    def enqueue(candidate: Any) -> None:  # noqa: ANN401
        if candidate not in seen and len(seen) < _BALANCE_CHECKS:
            seen.add(candidate)
            queue.append(candidate)

    found = []
    checks = 0
    while queue and checks < _BALANCE_CHECKS:
        candidate = queue.popleft()
        checks += sum(1 + len(checker.get_threats(name)) for name in candidate.predicates)
        if candidate.check_balance(checker, enqueue):
            found.append(
                {
                    part.predicate: tuple(map(part.args.index, range(part.arity())))
                    for part in candidate.parts
                }
            )
    return found


def at_once(schema: Schema, domain: Domain) -> Schema:
    """An action with all the effects of this one, which applies at least where this one does."""
    if not schema.ending:
        return schema
    started = {atom[0] for change in schema.changes for atom in change.add}
    later = [
        part
        for formula in (schema.ending.invariant, schema.ending.condition)
        for part in conjuncts(formula)
        if isinstance(part, Test)
        and (part.value or part.atom[0] == "=")
        and part.atom[0] not in started
        and part.atom[0] not in domain.definitions
    ]
    return replace(schema, precondition=join(True, [schema.precondition, *later]))


class _Program:
    """Datalog rules that derive at least what the actions can."""

    def __init__(self) -> None:
        self.owners: dict[Any, str] = {}
        """The translator's rules, each with the name of the action that it serves."""
        self.types: dict[Type, str] = {}
        self._names = (f"part {number}" for number in count())
        self._owner = ""
        self._derivations: set[int] = set()

    def add_action(self, schema: Schema) -> None:
        self._owner = schema.name
        action = (f"action {schema.name}", *(variable.name for variable in schema.parameters))
        self._add_rule(action, schema.parameters, self._relax(schema.precondition))
        for change in schema.all_changes:
            body = [action, *self._relax(change.condition), *self._relax(change.earlier)]
            variables = change.variables
            if len(change.add) > 1 and (variables or len(body) > 1):
                fires = (next(self._names), *sorted(set(_variables(change.add))))
                self._add_rule(fires, variables, body)
                variables, body = (), [fires]
            for atom in change.add:
                self._add_rule(atom, variables, body)

    def add_derivation(self, rule: Derivation) -> None:
        if id(rule) not in self._derivations:
            self._derivations.add(id(rule))
            head = (rule.node.items[1].head, *(variable.name for variable in rule.parameters))
            self._add_rule(head, rule.parameters, self._relax(rule.body))

    def _relax(self, formula: Formula) -> list[Atom]:
        """Atoms that can all be matched whenever the formula holds."""
        if isinstance(formula, Test):
            return [formula.atom] if formula.value else []
        if isinstance(formula, Compare):
            return []
        if not isinstance(formula, Junction):
            return [] if formula.every else self._relax(formula.body)
        bodies = [self._relax(part)[:_RULE_ATOMS] for part in formula.parts]
        if formula.every:
            return [atom for body in bodies for atom in body]
        if not bodies or not all(bodies):
            return []
        shared = set.intersection(*(set(_variables(body)) for body in bodies))
        choice = (next(self._names), *sorted(shared))
        for body in bodies:
            self._add_rule(choice, (), body)
        return [choice]

    def _add_rule(self, head: Atom, variables: Sequence[Variable], body: list[Atom]) -> None:
        self.types.update((variable.type, self._owner) for variable in variables)
        typing = [(_type_name(variable.type), variable.name) for variable in variables]
        atoms = [*list(dict.fromkeys(body))[:_RULE_ATOMS], *typing] or [_START]
        rule = Rule([_atom(atom) for atom in atoms], _atom(head))
        rule.rename_duplicate_variables()
        parts = split_rules.split_rule(rule, self._names)
        binary = SimpleNamespace(rules=[each for part in parts for each in self._keyed(part)])
        self.owners.update(dict.fromkeys(build_model.convert_rules(binary), self._owner))

    def _keyed(self, rule: Any) -> list[Any]:  # noqa: ANN401
        """The translator joins only on variables of a rule's head, so keep the rest a while."""
        if rule.type != "join":
            return [rule]
        left, right = (set(_variables([("", *each.args)])) for each in rule.conditions)
        dropped = sorted((left & right) - set(rule.effect.args))
        if not dropped:
            return [rule]
        wider = _atom((next(self._names), *rule.effect.args, *dropped))
        return [
            SimpleNamespace(type="join", conditions=rule.conditions, effect=wider),
            SimpleNamespace(type="project", conditions=[wider], effect=rule.effect),
        ]


def _atom(atom: Atom) -> pddl.Atom:
    return pddl.Atom(atom[0], list(atom[1:]))


def _type_name(kind: Type) -> str:
    return " ".join(("type", *kind))


def _variables(atoms: Iterable[Atom]) -> Iterator[str]:
    return (term for atom in atoms for term in atom[1:] if term.startswith("?"))


def _outline(schema: Schema) -> pddl.Action:
    """The action as the translator has it, less the disjunctions and quantified conditions."""

    def literal(atom: Atom, value: bool) -> Any:  # noqa: ANN401
        return _atom(atom) if value else _atom(atom).negate()

    def conjunction(formula: Formula, most: int) -> Any:  # noqa: ANN401
        tests = [part for part in conjuncts(formula) if isinstance(part, Test)][:most]
        return pddl.Conjunction([literal(test.atom, test.value) for test in tests]).simplified()

    def typed(variables: Sequence[Variable]) -> list[pddl.TypedObject]:
        return [pddl.TypedObject(variable.name, "object") for variable in variables]

    # What the start adds and the end takes back is never seen between actions.
    last = schema.ending.changes if schema.ending else []
    undone = {atom for change in last if change.condition == TRUE for atom in change.delete}
    first = [replace(c, add=[a for a in c.add if a not in undone]) for c in schema.changes]
    effects = [
        pddl.Effect(
            typed(change.variables),
            conjunction(join(True, [change.condition, change.earlier]), _EFFECT_CONDITIONS),
            literal(atom, value),
        )
        for change in first + last
        for value, atoms in ((True, change.add), (False, change.delete))
        for atom in atoms
        if max(Counter(atom).values()) <= _REPEATS_OF_A_TERM
    ]
    return pddl.Action(
        schema.name,
        typed(schema.parameters),
        len(schema.parameters),
        conjunction(schema.precondition, _ACTION_LITERALS),
        effects[:_ACTION_LITERALS],
        None,
    )
