"""Conditions in negation normal form, and the reading of them with every name checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count

from caseplan_host.pddl import limits
from caseplan_host.pddl.syntax import Node, unknown
from caseplan_host.task import Atom, Vocabulary

Type = tuple[str, ...]
"""One type, or the choices of an `either`."""

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_CONNECTIVES = ("and", "or", "not", "imply", "forall", "exists", "when")
_UNSUPPORTED = {
    **dict.fromkeys(("<", ">", "<=", ">=", "+", "-", "*", "/"), "numeric fluents"),
    **dict.fromkeys(("assign", "decrease", "scale-up", "scale-down"), "numeric fluents"),
    **dict.fromkeys(("oneof", "probabilistic", "unknown"), "uncertain effects and facts"),
    **dict.fromkeys(("always", "sometime", "within", "at-most-once"), "trajectory constraints"),
    "preference": "preferences",
}


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class Test:
    """An atom whose terms may be variables, and the value that it must have."""

    atom: Atom
    value: bool


@dataclass(frozen=True, slots=True)
class Junction:
    """`and` if `every` part must hold, else `or`."""

    every: bool
    parts: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Quantifier:
    """`forall` if the body must hold for `every` object, else `exists`."""

    every: bool
    variable: Variable
    body: "Formula"


Formula = Test | Junction | Quantifier
TRUE = Junction(True, ())


def join(every: bool, parts: Sequence[Formula]) -> Formula:
    """A junction with no junction of its own kind directly inside."""
    flat: list[Formula] = []
    for part in parts:
        flat += part.parts if isinstance(part, Junction) and part.every == every else [part]
    return flat[0] if len(flat) == 1 else Junction(every, tuple(flat))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Junction) and formula.every else (formula,)


def tests_in(formula: Formula) -> Iterator[Test]:
    if isinstance(formula, Test):
        yield formula
    else:
        for part in formula.parts if isinstance(formula, Junction) else [formula.body]:
            yield from tests_in(part)


def read_typed_list(nodes: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Pair each name in `a b - t c` with its type, which is `object` where none is given."""
    pairs: list[tuple[Node, Node]] = []
    names: list[Node] = []
    remaining = iter(nodes)
    for node in remaining:
        if not node.word.startswith("-"):
            names.append(node)
            continue
        kind = next(remaining, None) if node.word == "-" else replace(node, word=node.word[1:])
        if kind is None:
            raise node.error("expected a type after -")
        pairs += [(name, kind) for name in names]
        names = []
    return pairs + [(name, Node(name.file, name.line, "object")) for name in names]


def read_type(node: Node, types: Mapping[str, Type]) -> Type:
    choices = node.items[1:] if node.head == "either" and len(node.items) > 1 else [node]
    for choice in choices:
        if choice.name("a type") not in types:
            raise choice.error(unknown("type", choice.word, types))
    return tuple(sorted({choice.word for choice in choices}))


def read_variables(owner: Node, nodes: Sequence[Node], types: Mapping[str, Type]) -> list[Variable]:
    variables = []
    for name, kind in read_typed_list(nodes):
        if not name.word.startswith("?") or name.word == "?":
            raise name.error(f"expected a variable such as ?x, found {name}")
        variables.append(Variable(name.word, read_type(kind, types)))
    if len(variables) > limits.ARGUMENTS:
        raise owner.error(f"{owner} has more than the limit of {limits.ARGUMENTS} arguments")
    return variables


def read_objects(
    nodes: Sequence[Node], types: Mapping[str, Type], known: Mapping[str, str]
) -> dict[str, str]:
    """The known objects and those declared here, each with its type. Repeats must agree."""
    objects = dict(known)
    for name, kind in read_typed_list(nodes):
        first, *others = read_type(kind, types)
        if others:
            raise kind.error(f"the object {name} must have one type, not {kind}")
        if objects.setdefault(name.name("an object"), first) != first:
            raise name.error(f"{name} is declared both as {objects[name.word]} and as {kind}")
        if len(objects) > limits.OBJECTS:
            raise name.error(f"there are more objects than the limit of {limits.OBJECTS:,}")
    return objects


def read_cost(node: Node) -> int:
    if not NUMBER.fullmatch(node.word):
        raise node.error(f"expected a number, found {node}")
    value = Fraction(node.word)
    if value < 0:
        raise node.unsupported("negative costs")
    if value.denominator != 1:
        raise node.error(f"fractional costs are not supported: {node}; scale them to whole numbers")
    if value > limits.COST:
        raise node.error(f"the cost {node} is above the limit of {limits.COST:,}")
    return int(value)


@dataclass(frozen=True)
class Scope:
    """The names that a formula may use."""

    vocabulary: Vocabulary
    objects: Mapping[str, str]
    variables: Mapping[str, Variable] = field(default_factory=dict)
    quantified: int = 0
    serial: Iterator[int] = field(default_factory=count)

    def declare(self, node: Node, *, parameters: bool = False) -> tuple["Scope", list[Variable]]:
        """The scope inside an action or a quantifier, and the variables that `node` lists."""
        if node.word:
            raise node.error(f"expected a bracketed list of variables, found {node}")
        inner: dict[str, Variable] = {}
        for variable in read_variables(node, node.items, self.vocabulary.types):
            if variable.name in inner:
                raise node.error(f"the variable {variable.name} is declared twice")
            # No word has a space, so the new name cannot capture an outer variable.
            name = variable.name if parameters else f"{variable.name} {next(self.serial)}"
            inner[variable.name] = Variable(name, variable.type)
        quantified = 0 if parameters else self.quantified + len(inner)
        if quantified > limits.ARGUMENTS:
            raise node.error(f"more variables are quantified than the limit of {limits.ARGUMENTS}")
        scope = replace(self, variables={**self.variables, **inner}, quantified=quantified)
        return scope, list(inner.values())

    def condition(self, node: Node, value: bool = True) -> Formula:
        """The formula that holds when `node` has this value."""
        head = node.head
        if not node.word and not node.items:
            return Junction(value, ())
        if head in ("and", "or"):
            parts = [self.condition(part, value) for part in node.items[1:]]
            return join((head == "and") == value, parts)
        if head == "not":
            return self.condition(node.operands(1)[0], not value)
        if head == "imply":
            premise, conclusion = node.operands(2)
            parts = [self.condition(premise, not value), self.condition(conclusion, value)]
            return join(not value, parts)
        if head in ("forall", "exists"):
            declaration, body = node.operands(2)
            scope, variables = self.declare(declaration)
            formula = scope.condition(body, value)
            for variable in reversed(variables):
                formula = Quantifier((head == "forall") == value, variable, formula)
            return formula
        if head == "=":
            if any(item.items for item in node.items):
                raise node.unsupported("numeric fluents")
            return Test(self.application(node, (("object",), ("object",))), value)
        return Test(self.atom(node), value)

    def atom(self, node: Node) -> Atom:
        predicates = self.vocabulary.predicates
        if node.head in predicates:
            return self.application(node, predicates[node.head])
        if node.head in _UNSUPPORTED:
            raise node.unsupported(_UNSUPPORTED[node.head])
        if node.items and node.items[0].items:
            raise node.error("expected a predicate after (; several facts need an (and ...)")
        if not node.head or node.head in (*_CONNECTIVES, "="):
            raise node.error(f"expected a fact such as (at robot dock), found {node}")
        raise node.error(unknown("predicate", node.head, predicates))

    def application(self, node: Node, types: Sequence[Type]) -> Atom:
        """A predicate or a function with arguments of these types."""
        terms = [node.head]
        for position, argument in enumerate(node.operands(len(types))):
            term, actual = self._term(argument)
            if not self._fits(actual, types[position], variable=term[0] == "?"):
                raise argument.error(
                    f"wrong type in {node}: argument {position + 1} must be of type "
                    f"{' or '.join(types[position])}, but {argument} is of type "
                    f"{' or '.join(actual)}"
                )
            terms.append(term)
        return tuple(terms)

    def _term(self, node: Node) -> tuple[str, Type]:
        if node.word in self.variables:
            variable = self.variables[node.word]
            return variable.name, variable.type
        if node.word in self.objects:
            return node.word, (self.objects[node.word],)
        if node.word.startswith("?"):
            raise node.error(unknown("variable", node.word, self.variables))
        raise node.error(unknown("object", node.name("an object"), self.objects))

    def _fits(self, actual: Type, wanted: Type, *, variable: bool) -> bool:
        """An object must be of the type. A variable need only be able to hold such an object."""
        types = self.vocabulary.types
        if any(kind in types[mine] for mine in actual for kind in wanted):
            return True
        return variable and any(
            not set(actual).isdisjoint(ancestors) and not set(wanted).isdisjoint(ancestors)
            for ancestors in types.values()
        )
