"""Reading the rules of derived predicates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from caseplan_host.pddl import limits
from caseplan_host.pddl.formulas import Formula, Test, Variable, negate, parts_of, tests_in
from caseplan_host.pddl.scope import Scope
from caseplan_host.pddl.syntax import Node, counted


@dataclass(frozen=True)
class Rule:
    """One sufficient condition for a derived predicate."""

    node: Node
    parameters: tuple[Variable, ...]
    body: Formula
    negation: Formula


@dataclass(frozen=True)
class Definition:
    rules: tuple[Rule, ...]
    uses: frozenset[str]
    """The derived predicates that it depends on, directly or not."""
    cycle: frozenset[str]
    """Those of them that depend on it in turn. Empty unless it is recursive."""


def read_definitions(sections: Sequence[Node], scope: Scope) -> dict[str, Definition]:
    rules: dict[str, list[Rule]] = defaultdict(list)
    for section in sections:
        head, body = section.operands(2)
        inner, parameters = scope.declare(
            Node(head.file, head.line, items=head.items[1:]), parameters=True
        )
        arity = len(scope.vocabulary.predicates[head.head])
        if len(parameters) != arity:
            raise head.error(f"{head.head} is declared with {counted(arity, 'argument')}")
        formula = inner.condition(body)
        rules[head.head].append(Rule(section, tuple(parameters), formula, negate(formula)))
        if len(rules) > limits.DERIVED:
            raise head.error(
                f"there are more derived predicates than the limit of {limits.DERIVED}"
            )

    uses = {name: _mentioned((rule.body for rule in rules[name]), rules) for name in rules}
    for middle in rules:
        for used in uses.values():
            used |= uses[middle] if middle in used else set()
    definitions = {}
    depths: dict[str, int] = {}
    for name in sorted(rules, key=lambda name: (len(uses[name] | {name}), name)):
        cycle = frozenset(other for other in uses[name] if name in uses[other])
        definitions[name] = Definition(tuple(rules[name]), frozenset(uses[name]), cycle)
        outside = {other: depth for other, depth in depths.items() if other not in cycle}
        depths[name] = max(_depth(r.body, outside) for n in cycle | {name} for r in rules[n])
        _check(name, definitions[name], depths[name])
    return definitions


def needed(formulas: Iterable[Formula], definitions: Mapping[str, Definition]) -> list[Rule]:
    """The rules on which these formulas depend."""
    names = _mentioned(formulas, definitions)
    names = names.union(*(definitions[name].uses for name in names))
    return [rule for name in sorted(names) for rule in definitions[name].rules]


def _mentioned(formulas: Iterable[Formula], derived: Mapping[str, object]) -> set[str]:
    return {test.atom[0] for formula in formulas for test in tests_in(formula)} & derived.keys()


def _depth(formula: Formula, depths: Mapping[str, int]) -> int:
    if isinstance(formula, Test):
        return 1 + depths.get(formula.atom[0], 0)
    return 1 + max((_depth(part, depths) for part in parts_of(formula)), default=0)


def _check(name: str, definition: Definition, depth: int) -> None:
    for rule in definition.rules:
        if any(not test.value and test.atom[0] in definition.cycle for test in tests_in(rule.body)):
            raise rule.node.error(f"the derived predicate {name} depends on its own negation")
    if depth > limits.NESTING:
        raise definition.rules[0].node.error(
            f"{name}, with the derived predicates that it uses, is nested deeper than the limit "
            f"of {limits.NESTING}"
        )
