"""Reading a problem file, as it is written."""

from dataclasses import dataclass

from caseplan_host.pddl.domain import TOTAL_COST, contents, group_sections
from caseplan_host.pddl.formulas import NUMBER, Formula, Scope, read_cost, read_objects
from caseplan_host.pddl.syntax import Node, Source, bracketed, read_definition, unknown
from caseplan_host.task import Atom, Vocabulary

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")


@dataclass(frozen=True)
class Instance:
    """A problem file. Facts and values come with the place where they are stated."""

    name: str
    objects: dict[str, str]
    """Each object's type. The domain's constants are included."""
    facts: dict[Atom, Node]
    values: dict[Atom, tuple[int, Node]]
    goal: Formula
    objects_node: Node
    init_node: Node
    goal_node: Node


def read_instance(source: Source, vocabulary: Vocabulary) -> Instance:
    name, define = read_definition(source, "problem")
    sections = group_sections(define, _SECTIONS)
    for section in sections[":domain"]:
        domain = section.operands(1)[0].name("the domain")
        if domain != vocabulary.domain:
            raise section.error(f"this problem is for the domain {domain}, not {vocabulary.domain}")
    for section in sections[":metric"]:
        if [item.word or item.head for item in section.items[1:]] != ["minimize", TOTAL_COST]:
            raise section.unsupported("metrics other than minimize (total-cost)")
    objects = vocabulary.constants
    for section in sections[":objects"]:
        objects = read_objects(section.items[1:], vocabulary.types, objects)
    scope = Scope(vocabulary, objects)
    facts, values = _read_init(contents(sections[":init"]), scope)

    if not sections[":goal"]:
        raise define.error("the problem has no (:goal ...); an empty one is (:goal (and))")
    goal, *others = sections[":goal"]
    if others:
        raise others[0].error("the problem has a second (:goal ...)")
    if len(goal.items) > 2:
        raise goal.error("a goal of several facts needs an (and ...) around them")
    formula = scope.condition(next(iter(goal.items[1:]), Node(goal.file, goal.line)))
    objects_node, init_node = ([*sections[key], define][0] for key in (":objects", ":init"))
    return Instance(name, objects, facts, values, formula, objects_node, init_node, goal)


def _read_init(
    nodes: list[Node], scope: Scope
) -> tuple[dict[Atom, Node], dict[Atom, tuple[int, Node]]]:
    facts: dict[Atom, Node] = {}
    denied: dict[Atom, Node] = {}
    values: dict[Atom, tuple[int, Node]] = {}
    functions = scope.vocabulary.functions
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if node.head == "and":
            pending += reversed(node.items[1:])
        elif node.head == "not":
            denied[scope.atom(node.operands(1)[0])] = node
        elif node.head == "=":
            function, number = node.operands(2)
            if (function.word or function.head) == TOTAL_COST:
                continue
            if function.head not in functions:
                raise node.error(unknown("function", function.head or str(function), functions))
            term, value = scope.application(function, functions[function.head]), read_cost(number)
            if values.setdefault(term, (value, node))[0] != value:
                raise node.error(f"{function} is given two values")
        elif _is_timed(node):
            raise node.unsupported("timed initial literals")
        else:
            facts.setdefault(scope.atom(node), node)
    for fact, node in denied.items():
        if fact in facts:
            raise node.error(f"{bracketed(fact)} is stated to be both true and false")
    return facts, values


def _is_timed(node: Node) -> bool:
    items = node.items
    shaped = node.head == "at" and len(items) == 3 and items[2].items
    return bool(shaped and NUMBER.fullmatch(items[1].word))
