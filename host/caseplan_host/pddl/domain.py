"""Reading a domain file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from caseplan_host.pddl import limits
from caseplan_host.pddl.formulas import (
    TRUE,
    Formula,
    Scope,
    Type,
    Variable,
    join,
    read_cost,
    read_objects,
    read_typed_list,
    read_variables,
)
from caseplan_host.pddl.syntax import Node, Source, read_definition, unknown
from caseplan_host.task import Atom, Vocabulary

TOTAL_COST = "total-cost"
_SECTIONS = (":requirements", ":types", ":constants", ":predicates", ":functions", ":action")
_ACTION_KEYS = (":parameters", ":precondition", ":effect")
_UNSUPPORTED = {
    ":derived": "derived predicates",
    ":axiom": "axioms",
    ":durative-action": "durative actions",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    ":htn": "hierarchical tasks",
}


@dataclass(frozen=True)
class Change:
    """For all `variables`, when `condition` holds, add and delete these atoms."""

    variables: tuple[Variable, ...]
    condition: Formula
    add: list[Atom]
    delete: list[Atom]


@dataclass(frozen=True)
class Schema:
    """An action with parameters."""

    name: str
    node: Node
    parameters: tuple[Variable, ...]
    precondition: Formula
    changes: list[Change]
    cost: list[int | Atom]
    """Numbers and function terms, to be summed."""


@dataclass(frozen=True)
class Domain:
    vocabulary: Vocabulary
    schemas: tuple[Schema, ...]
    """Sorted by name."""


def read_domain(source: Source) -> Domain:
    """Read and check a domain. What it uses decides, whatever its :requirements say."""
    name, define = read_definition(source, "domain")
    sections = group_sections(define, _SECTIONS)
    types = _read_types(contents(sections[":types"]))
    constants: dict[str, str] = {}
    for section in sections[":constants"]:
        constants = read_objects(section.items[1:], types, constants)
    predicates = _read_declarations(contents(sections[":predicates"]), types, "predicate")
    functions = _read_functions(contents(sections[":functions"]), types)
    vocabulary = Vocabulary(name, types, constants, predicates, functions)

    schemas: dict[str, Schema] = {}
    for section in sections[":action"]:
        schema = _read_action(section, Scope(vocabulary, constants))
        if schemas.setdefault(schema.name, schema) is not schema:
            raise section.error(f"the action {schema.name} is defined twice")
    if any(schema.cost for schema in schemas.values()):
        functions[TOTAL_COST] = ()
    else:
        for schema in schemas.values():
            schema.cost.append(1)
    return Domain(vocabulary, tuple(schemas[name] for name in sorted(schemas)))


def group_sections(define: Node, allowed: Sequence[str]) -> dict[str, list[Node]]:
    """A definition's sections by keyword, in whatever order they were written."""
    sections: dict[str, list[Node]] = {keyword: [] for keyword in allowed}
    for section in define.items[2:]:
        if section.head in _UNSUPPORTED:
            raise section.unsupported(_UNSUPPORTED[section.head])
        if section.head not in sections:
            raise section.error(unknown("section", section.head, allowed))
        sections[section.head].append(section)
    return sections


def contents(sections: Sequence[Node]) -> list[Node]:
    return [item for section in sections for item in section.items[1:]]


def _read_types(nodes: Sequence[Node]) -> dict[str, Type]:
    parents: dict[str, set[str]] = defaultdict(set, object=set())
    places: dict[str, Node] = {}
    for child, parent in read_typed_list(nodes):
        parents[parent.name("one type")].add("object")
        parents[child.name("a type")].add(parent.word)
        places[child.word] = child
        if len(parents) - 1 > limits.TYPES:
            raise child.error(f"there are more types than the limit of {limits.TYPES}")
    types = {}
    for name in sorted(parents):
        ancestors, frontier = set(), {name}
        while frontier:
            frontier = set().union(*(parents[kind] for kind in frontier)) - ancestors
            ancestors |= frontier
        if name in ancestors and ancestors != {"object"} and name in places:
            raise places[name].error(f"the type {name} is its own ancestor")
        types[name] = tuple(sorted(ancestors | {name, "object"}))
    return types


def _read_declarations(
    nodes: Sequence[Node], types: dict[str, Type], kind: str
) -> dict[str, tuple[Type, ...]]:
    declared: dict[str, tuple[Type, ...]] = {}
    for node in nodes:
        if not node.items or node.head in ("=", "and", "or", "not"):
            raise node.error(f"expected a {kind} such as (name ?x - type), found {node}")
        name = node.items[0].name(f"a {kind}")
        arguments = tuple(variable.type for variable in read_variables(node, node.items[1:], types))
        if declared.setdefault(name, arguments) != arguments:
            raise node.error(f"the {kind} {name} is declared twice, with different arguments")
    return dict(sorted(declared.items()))


def _read_functions(nodes: Sequence[Node], types: dict[str, Type]) -> dict[str, tuple[Type, ...]]:
    pairs = read_typed_list(nodes)
    for function, kind in pairs:
        if kind.word not in ("number", "object", "int", "integer", "float"):
            raise function.unsupported("object fluents")
    return _read_declarations([function for function, _ in pairs], types, "function")


def _read_action(node: Node, outer: Scope) -> Schema:
    if len(node.items) < 2:
        raise node.error("the action has no name")
    name = node.items[1].name("the action")
    parts: dict[str, Node] = {}
    remaining = iter(node.items[2:])
    for key in remaining:
        if key.word not in _ACTION_KEYS:
            raise key.error(f"expected one of {', '.join(_ACTION_KEYS)} in {name}, found {key}")
        value = next(remaining, None)
        if value is None or value.word:
            raise key.error(f"expected a bracketed list after {key}")
        if parts.setdefault(key.word, value) is not value:
            raise key.error(f"the action {name} has {key} twice")
    empty = Node(node.file, node.line)
    scope, parameters = outer.declare(parts.get(":parameters", empty), parameters=True)
    precondition = scope.condition(parts.get(":precondition", empty))
    cost: list[int | Atom] = []
    changes = list(_read_changes(parts.get(":effect", empty), scope, (), TRUE, cost))
    return Schema(name, node, tuple(parameters), precondition, changes, cost)


def _read_changes(
    effect: Node,
    scope: Scope,
    variables: tuple[Variable, ...],
    condition: Formula,
    cost: list[int | Atom],
) -> Iterator[Change]:
    """Flatten an effect, and append what it adds to the total cost to `cost`."""
    change = Change(variables, condition, [], [])
    pending = [effect]
    while pending:
        node = pending.pop()
        if node.head == "and" or not (node.word or node.items):
            pending += reversed(node.items[1:])
        elif node.head == "forall":
            declaration, body = node.operands(2)
            inner, more = scope.declare(declaration)
            yield from _read_changes(body, inner, (*variables, *more), condition, cost)
        elif node.head == "when":
            premise, body = node.operands(2)
            narrower = join(True, [condition, scope.condition(premise)])
            yield from _read_changes(body, scope, variables, narrower, cost)
        elif node.head == "not":
            change.delete.append(scope.atom(node.operands(1)[0]))
        elif node.head == "increase" and node.head not in scope.vocabulary.predicates:
            cost.append(_read_increase(node, scope))
            if variables or condition != TRUE:
                raise node.unsupported("costs inside when or forall")
        else:
            change.add.append(scope.atom(node))
    if change.add or change.delete:
        yield change


def _read_increase(node: Node, scope: Scope) -> int | Atom:
    target, amount = node.operands(2)
    if (target.word or target.head) != TOTAL_COST:
        raise target.unsupported("numeric fluents other than (total-cost)")
    if amount.word:
        return read_cost(amount)
    if amount.head in ("", "+", "-", "*", "/", TOTAL_COST):
        raise amount.unsupported("numeric expressions in costs")
    # A function that is used as a cost without being declared takes any objects.
    untyped = (("object",),) * (len(amount.items) - 1)
    return scope.application(amount, scope.vocabulary.functions.setdefault(amount.head, untyped))
