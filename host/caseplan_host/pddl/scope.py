"""Reading typed lists, conditions and expressions, with every name checked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, pairwise

from caseplan_host.pddl import limits
from caseplan_host.pddl.arithmetic import (
    DURATION,
    NUMBER,
    RELATIONS,
    TOTAL_TIME,
    Expression,
    Operation,
    read_number,
)
from caseplan_host.pddl.formulas import (
    Compare,
    Formula,
    Junction,
    Test,
    Type,
    Variable,
    join,
    negate,
    quantify,
)
from caseplan_host.pddl.syntax import TYPOGRAPHIC_DASHES, Node, unknown
from caseplan_host.task import Atom, Vocabulary

ABOVE_OBJECT = ":anything"
"""The root type of a domain that lists `object` under a type of its own."""
VIOLATED = "is-violated"

_CONNECTIVES = ("and", "or", "not", "imply", "forall", "exists", "when")
_UNSUPPORTED = {
    **dict.fromkeys(("oneof", "probabilistic", "unknown"), "uncertain effects and facts"),
    **dict.fromkeys(("always", "sometime", "within", "at-most-once"), "trajectory constraints"),
    "preference": "preferences anywhere but among the parts of a goal",
}
_NON_LINEAR = ("^", "abs", "sqrt", "exp", "log", "sin", "cos", "tan", "min", "max", "mod")
_WITH_COMMAS = re.compile(r"[-+]?[0-9.]+(,[0-9.]+)+")


def root_type(types: Collection[str]) -> str:
    return ABOVE_OBJECT if ABOVE_OBJECT in types else "object"


def read_typed_list(
    nodes: Sequence[Node], default: str, types: Collection[str] = ()
) -> list[tuple[Node, Node]]:
    """Pair each name in `a b - t c` with its type. `b- t` will do if t is one of `types`."""
    pairs: list[tuple[Node, Node]] = []
    names: list[Node] = []
    remaining = _unglued(nodes, types)
    for node in remaining:
        if not node.word.startswith("-"):
            names.append(node)
            continue
        kind = next(remaining, None) if node.word == "-" else replace(node, word=node.word[1:])
        if kind is None:
            raise node.error("expected a type after -")
        pairs += [(name, kind) for name in names]
        names = []
    return pairs + [(name, Node(name.file, name.line, default)) for name in names]


def _unglued(nodes: Sequence[Node], types: Collection[str]) -> Iterator[Node]:
    for node, following in pairwise([*nodes, None]):
        assert node is not None
        # An object's name may end in a dash. But only a type can follow a variable and not be one.
        after_variable = following and node.word[:1] == "?" and following.word[:1] not in ("?", "-")
        if (
            following
            and node.word[1:].endswith("-")
            and (following.word in types or after_variable)
        ):
            yield replace(node, word=node.word[:-1])
            yield replace(node, word="-")
        else:
            yield node


def read_type(node: Node, types: Mapping[str, Type]) -> Type:
    choices = node.items[1:] if node.head == "either" and len(node.items) > 1 else [node]
    for choice in choices:
        if choice.word not in types:
            raise choice.error(unknown("type", choice.name("a type"), types))
    return tuple(sorted({choice.word for choice in choices}))


def read_variables(owner: Node, nodes: Sequence[Node], types: Mapping[str, Type]) -> list[Variable]:
    variables = []
    for name, kind in read_typed_list(nodes, root_type(types), types):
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
    for name, kind in read_typed_list(nodes, "object", types):
        first, *others = read_type(kind, types)
        if others:
            raise kind.error(f"the object {name} must have one type, not {kind}")
        if objects.setdefault(name.name("an object"), first) != first:
            raise name.error(f"{name} is declared both as {objects[name.word]} and as {kind}")
        if len(objects) > limits.OBJECTS:
            raise name.error(f"there are more objects than the limit of {limits.OBJECTS:,}")
    return objects


def _one_name(word: str) -> str:
    return f"{word} is one name: a type needs a plain dash before it, with a space on each side"


@dataclass(frozen=True)
class Scope:
    """The names that a formula may use."""

    vocabulary: Vocabulary
    objects: Mapping[str, str]
    variables: Mapping[str, Variable] = field(default_factory=dict)
    quantified: int = 0
    serial: Iterator[int] = field(default_factory=count)
    named: set[str] = field(default_factory=set)
    """Collects the objects that formulas name."""
    durative: bool = False
    """Whether ?duration has a meaning."""
    preferences: Collection[str] | None = None
    """In a metric, the names of the goal's preferences."""
    functions_listed: Collection[str] = ()
    """Those in (:functions ...). The vocabulary also has any other that is used as a cost."""
    glued: Mapping[str, Node] = field(default_factory=dict)
    """The predicates and functions that have an argument declared like `?x-room`, each with it."""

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
                formula = quantify((head == "forall") == value, variable, formula)
            return formula
        if head == "=" and not any(map(self._is_numeric, node.items[1:])):
            anything = (root_type(self.vocabulary.types),)
            return Test(self.application(node, (anything, anything)), value)
        if head in RELATIONS:
            sides = tuple(map(self.expression, node.operands(2)))
            formula = Compare(Operation("-", sides), head)
            return formula if value else negate(formula)
        return Test(self.atom(node), value)

    def expression(self, node: Node) -> Expression:
        if NUMBER.fullmatch(node.word) or _WITH_COMMAS.fullmatch(node.word):
            return read_number(node)
        if node.word == "#t":
            raise node.unsupported("uses of #t other than (increase NUMBER (* #t RATE))")
        if (node.word,) == DURATION and self.durative:
            return DURATION
        if node.head in ("+", "-", "*", "/"):
            if node.head == "-" and len(node.items) == 2:
                return Operation("-", (Fraction(0), self.expression(node.items[1])))
            listed = node.head in "+*" and len(node.items) > 1
            operands = node.items[1:] if listed else node.operands(2)
            return Operation(node.head, tuple(map(self.expression, operands)))
        if self.preferences is not None and node.head == VIOLATED:
            name = node.operands(1)[0].name("a preference")
            if name not in self.preferences:
                raise node.error(unknown("preference", name, self.preferences))
            return (VIOLATED, name)
        return self.function(node)

    def function(self, node: Node) -> Atom:
        """A function with its arguments. One that takes none needs no brackets."""
        name, functions = node.word or node.head, self.vocabulary.functions
        if name in functions:
            listed = replace(node, word="", items=(node,)) if node.word else node
            return self.application(listed, functions[name])
        if (name,) == TOTAL_TIME:
            raise node.unsupported("uses of total-time outside the metric")
        if node.head in _NON_LINEAR:
            raise node.unsupported("operators other than + - * /")
        if not name or name[0] == "?" or NUMBER.fullmatch(name):
            raise node.error(f"expected a function such as (battery), found {node}")
        raise node.error(unknown("function", name, functions))

    def _is_numeric(self, node: Node) -> bool:
        if node.word in self.variables or node.word in self.objects:
            return False
        named = node.word in self.vocabulary.functions or (node.word,) == DURATION
        return bool(node.items or named or NUMBER.fullmatch(node.word))

    def atom(self, node: Node) -> Atom:
        predicates = self.vocabulary.predicates
        if node.head in predicates:
            return self.application(node, predicates[node.head])
        if node.head in _UNSUPPORTED:
            raise node.unsupported(_UNSUPPORTED[node.head])
        if node.items and node.items[0].items:
            raise node.error("expected a predicate after (; several facts need an (and ...)")
        if not node.head or node.head in (*_CONNECTIVES, *RELATIONS):
            raise node.error(f"expected a fact such as (at robot dock), found {node}")
        raise node.error(unknown("predicate", node.head, predicates))

    def application(self, node: Node, types: Sequence[Type]) -> Atom:
        """A predicate or a function with arguments of these types."""
        terms = [node.head]
        for position, argument in enumerate(node.operands(len(types))):
            term, actual = self._term(argument)
            if not self._fits(actual, types[position], variable=term[0] == "?"):
                glued = self.glued.get(node.head)
                raise argument.error(
                    f"wrong type in {node}: argument {position + 1} must be of type "
                    f"{' or '.join(types[position])}, but {argument} is of type "
                    f"{' or '.join(actual)}"
                    + (f"; on line {glued.line}, {_one_name(glued.word)}" if glued else "")
                )
            terms.append(term)
        return tuple(terms)

    def _term(self, node: Node) -> tuple[str, Type]:
        if node.word in self.variables:
            variable = self.variables[node.word]
            return variable.name, variable.type
        if node.word in self.objects:
            self.named.add(node.word)
            return node.word, (self.objects[node.word],)
        stems = tuple(node.word + dash for dash in "-" + TYPOGRAPHIC_DASHES)
        if node.word.startswith("?"):
            if glued := next((name for name in self.variables if name.startswith(stems)), None):
                raise node.error(f"{node} is not declared, since {_one_name(glued)}")
            raise node.error(unknown("variable", node.word, self.variables))
        for name in self.objects:
            if name.startswith(stems) and name[len(node.word) + 1 :] in self.vocabulary.types:
                raise node.error(f"{node} is not declared, since {_one_name(name)}")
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
