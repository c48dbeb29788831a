"""Reading a domain file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from caseplan_host.pddl import limits, slips
from caseplan_host.pddl.arithmetic import terms_in
from caseplan_host.pddl.derived import Definition, Rule, needed, read_definitions
from caseplan_host.pddl.formulas import Formula, Type
from caseplan_host.pddl.schemas import Schema, read_action
from caseplan_host.pddl.scope import (
    ABOVE_OBJECT,
    Scope,
    read_objects,
    read_typed_list,
    read_variables,
)
from caseplan_host.pddl.syntax import Node, Source, read_definition, unknown
from caseplan_host.task import Vocabulary

_DECLARATIONS = (":requirements", ":types", ":constants", ":predicates", ":functions")
_ACTIONS = (":action", ":durative-action")
_SECTIONS = (*_DECLARATIONS, ":derived", *_ACTIONS)
_UNSUPPORTED = {
    ":axiom": "axioms in the form of PDDL 1.2, unlike (:derived ...),",
    ":process": "processes",
    ":event": "events",
    ":constraints": "trajectory constraints",
    ":task": "hierarchical tasks",
    ":method": "hierarchical tasks",
    ":htn": "hierarchical tasks",
    ":sensor": "sensing actions",
    ":modules": "external modules",
}


@dataclass(frozen=True)
class Domain:
    vocabulary: Vocabulary
    schemas: tuple[Schema, ...]
    """Sorted by name."""
    definitions: dict[str, Definition]
    """Of the derived predicates."""

    @property
    def durative(self) -> bool:
        return any(schema.ending for schema in self.schemas)

    @property
    def rules(self) -> list[Rule]:
        """The rules that actions depend on."""
        return needed((part for each in self.schemas for part in each.formulas), self.definitions)

    @property
    def formulas(self) -> list[Formula]:
        """Every condition that actions depend on."""
        own = [formula for schema in self.schemas for formula in schema.formulas]
        return own + [rule.body for rule in self.rules]


def read_domain(source: Source, samples: Sequence[Source]) -> Domain:
    """Read and check a domain. What it uses decides, whatever its :requirements say.

    It may name objects that only the samples declare.
    """
    name, define = read_definition(source, "domain")
    listed = [
        section.items[1:]
        for sample in samples
        for section in read_definition(sample, "problem")[1].items[2:]
        if section.head == ":objects"
    ]
    types = _all_types(source, define, listed)
    define = slips.part_glued_types(source, define, types)
    sections = group_sections(define, _SECTIONS)
    vocabulary = _read_vocabulary(name, sections, types)
    glued = slips.glued_arguments(sections[":predicates"] + sections[":functions"], types)
    objects = _sample_objects(listed, types) | vocabulary.constants
    scope = Scope(vocabulary, objects, functions_listed=[*vocabulary.functions], glued=glued)
    definitions = read_definitions(sections[":derived"], scope)

    schemas: dict[str, Schema] = {}
    for section in define.items[2:]:
        if section.head in _ACTIONS:
            schema = read_action(section, scope)
            if schemas.setdefault(schema.name, schema) is not schema:
                raise section.error(f"the action {schema.name} is defined twice")
            for atom in (atom for each in schema.all_changes for atom in each.add + each.delete):
                if atom[0] in definitions:
                    raise section.error(f"{schema.name} changes {atom[0]}, which is derived")
    _check_rates(schemas.values())
    borrowed = sorted(scope.named - vocabulary.constants.keys())
    constants = vocabulary.constants | {name: scope.objects[name] for name in borrowed}
    vocabulary = replace(vocabulary, constants=constants, borrowed=tuple(borrowed))
    return Domain(vocabulary, tuple(schemas[name] for name in sorted(schemas)), definitions)


def _check_rates(schemas: Iterable[Schema]) -> None:
    flows = [u for each in schemas if each.ending for c in each.ending.flows for u in c.updates]
    flowing = {update.target[0] for update in flows}
    for update in flows:
        if not flowing.isdisjoint(term[0] for term in terms_in(update.amount)):
            raise update.node.unsupported("rates that change continuously themselves")


def definitions_of(vocabulary: Vocabulary) -> dict[str, Definition]:
    """The derived predicates again, from the text that a vocabulary keeps of them."""
    source = Source("the pack's domain", f"(define (domain d) {' '.join(vocabulary.rules)})")
    sections = read_definition(source, "domain")[1].items[2:]
    return read_definitions(sections, Scope(vocabulary, vocabulary.constants))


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


def _all_types(source: Source, define: Node, objects: Sequence[Sequence[Node]]) -> dict[str, Type]:
    """Those that the domain declares, and those that it only uses."""
    declarations = contents(group_sections(define, _SECTIONS)[":types"])
    types = _read_types(declarations)
    given = {kind.word for each in objects for _, kind in read_typed_list(each, "object", types)}
    more = slips.undeclared_types(source, define, types, given)
    return types | {name: tuple(sorted({name, *types["object"]})) for name in more}


def _read_vocabulary(
    name: str, sections: dict[str, list[Node]], types: dict[str, Type]
) -> Vocabulary:
    constants: dict[str, str] = {}
    for section in sections[":constants"]:
        constants = read_objects(section.items[1:], types, constants)
    predicates = _read_declarations(contents(sections[":predicates"]), types, "predicate")
    # A derived predicate need not be declared: its first rule will do.
    for section in sections[":derived"]:
        predicates = _read_declarations(section.operands(2)[:1], types, "predicate") | predicates
    functions = _read_functions(contents(sections[":functions"]), types)
    rules = tuple(section.written() for section in sections[":derived"])
    return Vocabulary(name, types, constants, dict(sorted(predicates.items())), functions, rules)


def _sample_objects(listed: Sequence[Sequence[Node]], types: dict[str, Type]) -> dict[str, str]:
    objects: dict[str, str] = {}
    for nodes in listed:
        pairs = read_typed_list(slips.with_known_types(nodes, types)[0], "object")
        objects |= {name.word: kind.word for name, kind in pairs if kind.word}
    return {name: kind for name, kind in objects.items() if name[:1] not in "?:"}


def _read_types(nodes: Sequence[Node]) -> dict[str, Type]:
    parents: dict[str, set[str]] = defaultdict(set, object=set())
    places: dict[str, Node] = {}
    for child, parent in read_typed_list(
        nodes, ABOVE_OBJECT, {node.word for node in nodes} - {"-"}
    ):
        above = parents[child.name("a type")]
        if parent.word not in (ABOVE_OBJECT, child.word):
            above.add(parent.name("one type"))
            parents.setdefault(parent.word, set())
        places[child.word] = child
        if len(parents) - 1 > limits.TYPES:
            raise child.error(f"there are more types than the limit of {limits.TYPES}")
    ancestors: dict[str, set[str]] = {}
    for name in sorted(parents):
        found = ancestors[name] = set()
        frontier = {name}
        while frontier:
            frontier = set().union(*(parents[kind] for kind in frontier)) - found
            found |= frontier
    # `object` is the root, unless it is listed under a type that is not listed under it.
    root = ABOVE_OBJECT if ancestors["object"] and "object" not in ancestors["object"] else "object"
    for name, found in ancestors.items():
        if name in found and name not in ancestors["object"] | {"object"}:
            raise places[name].error(f"the type {name} is its own ancestor")
    ancestors.setdefault(root, set())
    top = {root} | ancestors[root]
    return {name: tuple(sorted(found | top | {name})) for name, found in ancestors.items()}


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
    pairs = read_typed_list(nodes, "number")
    for function, kind in pairs:
        if kind.word not in ("number", "object", "int", "integer", "float", "real", "double"):
            raise function.unsupported("object fluents")
    return _read_declarations([function for function, _ in pairs], types, "function")
