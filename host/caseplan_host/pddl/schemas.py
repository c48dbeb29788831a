"""Reading actions, instantaneous and durative."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from caseplan_host.pddl.arithmetic import (
    DURATION,
    TOTAL_COST,
    TOTAL_TIME,
    Expression,
    Operation,
    terms_in,
)
from caseplan_host.pddl.formulas import TRUE, Formula, Variable, join, numbers_in, quantify
from caseplan_host.pddl.scope import Scope, root_type
from caseplan_host.pddl.syntax import Node, misspelt
from caseplan_host.task import Atom

_KEYS = {
    ":action": (":parameters", ":precondition", ":effect"),
    ":durative-action": (":parameters", ":duration", ":condition", ":effect"),
}
_UPDATES = ("assign", "increase", "decrease", "scale-up", "scale-down")
_START, _THROUGHOUT, _END = _TIMES = ("at start", "over all", "at end")


@dataclass(frozen=True)
class Update:
    """Add `amount` to a function if `additive`, or else set the function to it."""

    target: Atom
    amount: Expression
    additive: bool
    node: Node


@dataclass(frozen=True)
class Change:
    """For all `variables`, when `condition` holds, add and delete atoms and update numbers."""

    variables: tuple[Variable, ...] = ()
    condition: Formula = TRUE
    earlier: Formula = TRUE
    """For a change at the end of a durative action, what must also have held at its start."""
    add: list[Atom] = field(default_factory=list)
    delete: list[Atom] = field(default_factory=list)
    updates: list[Update] = field(default_factory=list)


@dataclass(frozen=True)
class Ending:
    """What a durative action has besides its start."""

    duration: tuple[tuple[str, Expression], ...]
    """Each relation in which the duration stands to an expression."""
    invariant: Formula
    condition: Formula
    changes: list[Change]
    flows: list[Change]
    """Those that go on all the while. Each amount is that of the whole duration."""


@dataclass(frozen=True)
class Schema:
    """An action with parameters. If it is durative, `precondition` and `changes` are its start."""

    name: str
    node: Node
    parameters: tuple[Variable, ...]
    precondition: Formula
    changes: list[Change]
    ending: Ending | None = None

    @property
    def all_changes(self) -> list[Change]:
        return self.changes + (self.ending.flows + self.ending.changes if self.ending else [])

    @property
    def updates(self) -> list[Update]:
        return [update for change in self.all_changes for update in change.updates]

    @property
    def formulas(self) -> list[Formula]:
        later = [self.ending.invariant, self.ending.condition] if self.ending else []
        premises = [part for each in self.all_changes for part in (each.condition, each.earlier)]
        return [self.precondition, *later, *premises]

    def chooses_duration(self, ignored: Collection[str]) -> bool:
        """Whether the duration is left open, and matters to more than the `ignored` functions."""
        if not self.ending or any(relation == "=" for relation, _ in self.ending.duration):
            return False
        amounts = [terms_in(each.amount) for each in self.updates if each.target[0] not in ignored]
        return any(DURATION in terms for terms in (*amounts, *map(numbers_in, self.formulas)))


def read_action(node: Node, outer: Scope) -> Schema:
    if len(node.items) < 2:
        raise node.error("the action has no name")
    name = node.items[1].name("the action")
    parts = _read_parts(node, name)
    scope, parameters = outer.declare(parts[":parameters"], parameters=True)
    if node.head == ":action":
        precondition = scope.condition(parts[":precondition"])
        changes = list(_read_changes(parts[":effect"], scope, Change()))
        return Schema(name, node, tuple(parameters), precondition, changes)

    duration = tuple(_read_duration(parts[":duration"], scope))
    scope = replace(scope, durative=True)
    precondition, invariant, condition = _read_timed(parts[":condition"], scope)
    timed = list(_read_timed_changes(parts[":effect"], scope, Change()))
    first, flows, last = ([change for at, change in timed if at == time] for time in _TIMES)
    ending = Ending(duration, invariant, condition, last, flows)
    return Schema(name, node, tuple(parameters), precondition, first, ending)


def _read_parts(node: Node, name: str) -> dict[str, Node]:
    keys = _KEYS[node.head]
    parts: dict[str, Node] = {}
    remaining = iter(node.items[2:])
    for key in remaining:
        if key.word in (":observe", ":sense"):
            raise key.error(f"sensing actions ({key}) are not supported; see --sensed")
        if key.word not in keys:
            raise key.error(f"expected one of {', '.join(keys)} in {name}, found {key}")
        value = next(remaining, None)
        if value is None or value.word:
            raise key.error(f"expected a bracketed list after {key}")
        if parts.setdefault(key.word, value) is not value:
            raise key.error(f"the action {name} has {key} twice")
    return {key: parts.get(key, Node(node.file, node.line)) for key in keys}


def flattened(node: Node) -> Iterator[Node]:
    """The parts of an (and ...), however they are nested."""
    if node.head == "and":
        for item in node.items[1:]:
            yield from flattened(item)
    elif node.word or node.items:
        yield node


def _read_changes(effect: Node, scope: Scope, context: Change) -> Iterator[Change]:
    change = replace(context, add=[], delete=[], updates=[])
    for node in flattened(effect):
        if node.head == "forall":
            yield from _read_changes(*_enter_forall(node, scope, context))
        elif node.head == "when":
            premise, body = node.operands(2)
            narrower = join(True, [context.condition, scope.condition(premise)])
            yield from _read_changes(body, scope, replace(context, condition=narrower))
        elif node.head == "not":
            change.delete.append(_changeable(node.operands(1)[0], scope))
        elif _is_update(node, scope):
            change.updates.append(_read_update(node, scope))
        else:
            change.add.append(_changeable(node, scope))
    if change.add or change.delete or change.updates:
        yield change


def _enter_forall(node: Node, scope: Scope, context: Change) -> tuple[Node, Scope, Change]:
    declaration, body = node.operands(2)
    inner, more = scope.declare(declaration)
    return body, inner, replace(context, variables=(*context.variables, *more))


def _changeable(node: Node, scope: Scope) -> Atom:
    if _time_of(node):
        raise node.error(f"{node} belongs at the top of a :durative-action's effect")
    return scope.atom(node)


def _is_update(node: Node, scope: Scope) -> bool:
    """A domain may have a predicate named `assign`, whose arguments are then plain words."""
    lists = any(item.items for item in node.items)
    return node.head in _UPDATES and (lists or node.head not in scope.vocabulary.predicates)


def _read_update(node: Node, scope: Scope) -> Update:
    left, right = node.operands(2)
    functions = scope.vocabulary.functions
    if (left.word or left.head,) == TOTAL_COST:
        functions.setdefault(TOTAL_COST[0], ())
        named = right.head not in ("", "+", "-", "*", "/", *TOTAL_TIME)
        if named and not misspelt(right.head, scope.functions_listed):
            # A function that is used as a cost without being declared takes any objects.
            anything = (root_type(scope.vocabulary.types),)
            functions.setdefault(right.head, (anything,) * (len(right.items) - 1))
    target, amount = scope.function(left), scope.expression(right)
    if node.head == "decrease":
        amount = Operation("-", (Fraction(0), amount))
    elif node.head.startswith("scale"):
        amount = Operation("*" if node.head == "scale-up" else "/", (target, amount))
    return Update(target, amount, node.head.endswith("crease"), node)


def _time_of(node: Node) -> str | None:
    if len(node.items) == 3 and not node.items[2].word:
        time = f"{node.head} {node.items[1].word}"
        return time if time in _TIMES else None
    return None


def _read_duration(constraint: Node, scope: Scope) -> Iterator[tuple[str, Expression]]:
    for node in flattened(constraint):
        if _time_of(node) == _START:
            yield from _read_duration(node.items[2], scope)
        elif _time_of(node):
            raise node.unsupported("bounds on a duration that are taken after its start")
        elif node.head in ("=", "<=", ">=") and (node.operands(2)[0].word,) == DURATION:
            yield node.head, scope.expression(node.items[2])
        else:
            raise node.error(f"expected (= ?duration ...), or the same with <= or >=, found {node}")


def _read_timed(condition: Node, scope: Scope) -> Sequence[Formula]:
    """What must hold at the start, throughout, and at the end."""
    parts: dict[str, list[Formula]] = {time: [] for time in _TIMES}
    for node in flattened(condition):
        if time := _time_of(node):
            parts[time].append(scope.condition(node.items[2]))
        elif node.head == "forall":
            declaration, body = node.operands(2)
            inner, variables = scope.declare(declaration)
            for time, formula in zip(_TIMES, _read_timed(body, inner), strict=True):
                for variable in reversed(variables) if formula != TRUE else ():
                    formula = quantify(True, variable, formula)
                parts[time].append(formula)
        elif node.head == "preference":
            scope.atom(node)
        else:
            raise node.error(f"expected at start, over all or at end around {node}")
    return [join(True, parts[time]) for time in _TIMES]


def _read_timed_changes(
    effect: Node, scope: Scope, context: Change
) -> Iterator[tuple[str, Change]]:
    for node in flattened(effect):
        time = _time_of(node)
        if time == _END:
            yield from ((time, each) for each in _read_changes(node.items[2], scope, context))
        elif time == _START:
            if context.condition != TRUE:
                raise node.error(f"{node} cannot depend on a condition that is tested later")
            now = Change(context.variables, context.earlier)
            yield from ((time, each) for each in _read_changes(node.items[2], scope, now))
        elif node.head == "forall":
            yield from _read_timed_changes(*_enter_forall(node, scope, context))
        elif node.head == "when":
            premise, body = node.operands(2)
            first, *later = _read_timed(premise, scope)
            condition = join(True, [context.condition, *later])
            narrower = Change(context.variables, condition, join(True, [context.earlier, first]))
            yield from _read_timed_changes(body, scope, narrower)
        elif node.head in ("increase", "decrease") and (rate := _rate_of(node.operands(2)[1])):
            if not context.condition == context.earlier == TRUE:
                raise node.unsupported("continuous effects under a condition")
            update = _read_update(replace(node, items=(*node.items[:2], rate)), scope)
            update = replace(update, amount=Operation("*", (update.amount, DURATION)), node=node)
            yield _THROUGHOUT, Change(context.variables, updates=[update])
        else:
            # This names uncertainty, where it is the cause.
            list(_read_changes(node.items[2] if time else node, scope, context))
            raise node.error(f"expected at start or at end around {node}")


def _rate_of(amount: Node) -> Node | None:
    """If `amount` is #t, or #t times something: the same with 1 in its place."""
    if amount.word == "#t":
        return replace(amount, word="1")
    if amount.head == "*" and [item.word for item in amount.items].count("#t") == 1:
        return replace(amount, items=tuple(_rate_of(item) or item for item in amount.items))
    return None
