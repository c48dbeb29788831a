"""Reading a problem file, as it is written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from caseplan_host.pddl import slips
from caseplan_host.pddl.arithmetic import (
    NUMBER,
    TOTAL_COST,
    TOTAL_TIME,
    Expression,
    Operation,
    RefusalError,
    evaluate,
    read_number,
)
from caseplan_host.pddl.domain import contents, group_sections
from caseplan_host.pddl.formulas import TRUE, Formula, Variable, join, quantify
from caseplan_host.pddl.schemas import flattened
from caseplan_host.pddl.scope import Scope, read_objects
from caseplan_host.pddl.syntax import Node, Source, bracketed, read_definition
from caseplan_host.task import Atom, Vocabulary

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")


@dataclass(frozen=True)
class Preference:
    """One wish for each binding of `variables`."""

    name: str
    variables: tuple[Variable, ...]
    formula: Formula
    node: Node


@dataclass(frozen=True)
class Instance:
    """A problem file. Facts and values come with the place where they are stated."""

    name: str
    objects: dict[str, str]
    """Each object's type. The domain's constants are included."""
    facts: dict[Atom, Node]
    values: dict[Atom, tuple[Fraction, Node]]
    goal: Formula
    preferences: tuple[Preference, ...]
    metric: tuple[Expression, Node] | None
    """What to minimize."""
    objects_node: Node
    init_node: Node
    goal_node: Node
    events: dict[tuple[Fraction, Atom, bool], Node]
    """Its timed initial literals."""

    def has(self, atom: Atom) -> bool:
        """Whether it declares all the objects of a fact or a term."""
        return all(name in self.objects for name in atom[1:])


def read_instance(source: Source, vocabulary: Vocabulary) -> Instance:
    name, define = read_definition(source, "problem")
    sections = group_sections(define, _SECTIONS)
    for section in sections[":domain"]:
        domain = section.operands(1)[0].name("the domain")
        if domain != vocabulary.domain:
            raise section.error(f"this problem is for the domain {domain}, not {vocabulary.domain}")
    objects = vocabulary.constants
    for section in sections[":objects"]:
        nodes, strange = slips.with_known_types(section.items[1:], vocabulary.types)
        for kind in strange:
            source.warn(kind, f"the domain has no type {kind}; its objects are taken as untyped")
        objects = read_objects(nodes, vocabulary.types, objects)
    scope = Scope(vocabulary, objects)
    stated = [part for node in contents(sections[":init"]) for part in flattened(node)]
    facts, values = _read_init(source, [node for node in stated if not _is_timed(node)], scope)

    if not sections[":goal"]:
        raise define.error("the problem has no (:goal ...); an empty one is (:goal (and))")
    goal, *others = sections[":goal"]
    if others:
        raise others[0].error("the problem has a second (:goal ...)")
    if len(goal.items) > 2:
        raise goal.error("a goal of several facts needs an (and ...) around them")
    goal = slips.part_glued_types(source, goal, vocabulary.types)
    preferences: list[Preference] = []
    formula = join(True, [_read_goal(part, scope, (), preferences) for part in goal.items[1:]])
    metrics = list(_read_metrics(sections[":metric"], scope, preferences))
    objects_node, init_node = ([*sections[key], define][0] for key in (":objects", ":init"))
    return Instance(
        name,
        objects,
        facts,
        values,
        formula,
        tuple(preferences),
        next(iter(metrics), None),
        objects_node,
        init_node,
        goal,
        _read_events(filter(_is_timed, stated), scope),
    )


def _read_goal(
    goal: Node, scope: Scope, variables: tuple[Variable, ...], preferences: list[Preference]
) -> Formula:
    """The part of a goal that must hold. The rest is appended to `preferences`."""
    parts = []
    for node in flattened(goal):
        if node.head == "forall":
            declaration, body = node.operands(2)
            inner, more = scope.declare(declaration)
            formula = _read_goal(body, inner, (*variables, *more), preferences)
            for variable in reversed(more) if formula != TRUE else ():
                formula = quantify(True, variable, formula)
            parts.append(formula)
        elif node.head == "preference" and node.head not in scope.vocabulary.predicates:
            name = node.operands(2)[0].name("a preference") if len(node.items) != 2 else ""
            preferences.append(Preference(name, variables, scope.condition(node.items[-1]), node))
        else:
            parts.append(scope.condition(node))
    return join(True, parts)


def _read_metrics(
    sections: list[Node], scope: Scope, preferences: list[Preference]
) -> Iterator[tuple[Expression, Node]]:
    functions = {TOTAL_COST[0]: (), TOTAL_TIME[0]: ()} | scope.vocabulary.functions
    scope = replace(
        scope,
        vocabulary=replace(scope.vocabulary, functions=functions),
        preferences={each.name for each in preferences},
    )
    for section in sections:
        direction, body = section.operands(2)
        if section is not sections[0] and section.written() != sections[0].written():
            raise section.error("the problem has a second (:metric ...)")
        if direction.word not in ("minimize", "maximize"):
            raise direction.error(f"expected minimize or maximize, found {direction}")
        sign = Fraction(1 if direction.word == "minimize" else -1)
        yield Operation("*", (sign, scope.expression(body))), section


def _read_init(
    source: Source, nodes: list[Node], scope: Scope
) -> tuple[dict[Atom, Node], dict[Atom, tuple[Fraction, Node]]]:
    facts: dict[Atom, Node] = {}
    denied: dict[Atom, Node] = {}
    values: dict[Atom, tuple[Fraction, Node]] = {}
    functions = scope.vocabulary.functions
    strays: dict[str, list[Node]] = {}
    for node in nodes:
        if node.head == "not":
            denied[scope.atom(node.operands(1)[0])] = node
        elif node.head == "=":
            function, number = node.operands(2)
            name = function.word or function.head
            if (name,) in (TOTAL_COST, TOTAL_TIME) and name not in functions:
                continue
            if name not in functions and name[:1].isalpha() and name not in scope.objects:
                _read_value(number, scope)
                strays.setdefault(name, []).append(function)
                continue
            term, value = scope.function(function), _read_value(number, scope)
            if values.setdefault(term, (value, node))[0] != value:
                raise node.error(f"{function} is given two values")
        else:
            facts.setdefault(scope.atom(node), node)
    for fact, node in denied.items():
        if fact in facts:
            raise node.error(f"{bracketed(fact)} is stated to be both true and false")
    if functions.get(TOTAL_COST[0]) == ():
        values.setdefault(TOTAL_COST, (Fraction(0), Node("", 0)))
    slips.pass_over_values(source, strays, scope, values)
    return facts, values


def _read_events(nodes: Iterable[Node], scope: Scope) -> dict[tuple[Fraction, Atom, bool], Node]:
    events: dict[tuple[Fraction, Atom, bool], Node] = {}
    for node in nodes:
        time = read_number(node.items[1])
        if time < 0:
            raise node.error(f"{node} comes before time 0")
        for literal in flattened(node.items[2]):
            if literal.head in ("=", "assign", "increase", "decrease"):
                raise node.unsupported("timed values of numbers")
            true = literal.head != "not"
            atom = scope.atom(literal if true else literal.operands(1)[0])
            if (time, atom, not true) in events:
                raise node.error(f"{bracketed(atom)} is made both true and false at that time")
            events[time, atom, true] = node
    return events


def _read_value(node: Node, scope: Scope) -> Fraction:
    """A number, or arithmetic on numbers: tools print (- 5) and (/ 1 3)."""
    if node.head not in ("+", "-", "*", "/"):
        return read_number(node)
    try:
        value = evaluate(scope.expression(node), lambda _: None)
    except RefusalError as error:
        raise node.error(f"{node} {error}") from error
    if value is None:
        raise node.error(f"expected a number, found {node}")
    return value.constant


def _is_timed(node: Node) -> bool:
    items = node.items
    shaped = node.head == "at" and len(items) == 3 and items[2].items
    return bool(shaped and NUMBER.fullmatch(items[1].word))
