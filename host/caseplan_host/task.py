"""A grounded planning task: what the PDDL compiler makes and the pack builder takes."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

Atom = tuple[str, ...]
"""A predicate or a function, and its objects, in lower case."""

Literal = tuple[Atom, bool]
"""An atom, and whether it must be true."""


Edit = tuple[int, Fraction, Fraction]
"""An index into `Task.editable`, a weight, and the value that the pack is trained with."""

SPARE = "~"
"""Begins the name of a spare object, as it can begin no name in PDDL."""


@dataclass(frozen=True, order=True)
class Linear:
    """A constant plus a weighted sum of fluents."""

    terms: tuple[tuple[int, Fraction], ...]
    """Indices into `Task.fluents`, sorted, each with a coefficient that is not zero."""
    constant: Fraction
    edits: tuple[Edit, ...] = ()
    """The parts of `constant` that a board may change. No editable is ever negative."""

    @property
    def base(self) -> Fraction:
        """The constant without those."""
        return self.constant - sum(weight * value for _, weight, value in self.edits)

    @property
    def may_add(self) -> bool:
        """Whether the constant is positive, or edits can make it so."""
        return self.base > 0 or any(weight > 0 for _, weight, _ in self.edits)


@dataclass(frozen=True, order=True)
class Comparison:
    """A condition on numbers: `expression` stands in `relation` to zero."""

    expression: Linear
    relation: str
    """One of >=, > and =."""


Assignment = tuple[int, Linear]
"""A fluent, and its new value in terms of the values before the action."""


@dataclass(frozen=True)
class Effect:
    """What an action also does when `true`, `false` and `comparisons` hold before it.

    Integers index the facts.
    """

    true: tuple[int, ...]
    false: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    comparisons: tuple[Comparison, ...] = ()
    assignments: tuple[Assignment, ...] = ()


@dataclass(frozen=True)
class Action:
    """A ground action. Where an add and a delete of one fact both take place, the add wins.

    Assignments are all computed from the old values, and stored in order: the action's own, then
    those of `conditional`. A disjunctive precondition gives several actions of one name.
    """

    name: Atom
    true: tuple[int, ...]
    false: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    conditional: tuple[Effect, ...]
    cost: Fraction | int
    """Never negative."""
    comparisons: tuple[Comparison, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    extra_cost: Linear | None = None
    """The part of the cost that depends on the state before the action."""
    duration: Linear | None = None
    """In terms of the state before the action. None if the action is not durative."""
    gates: tuple[Comparison, ...] = ()
    """Its conditions on editables alone. A fact counts as 1 or 0."""
    cost_edits: tuple[Edit, ...] = ()


class Use(NamedTuple):
    """How and when a step uses a fact or a number, as caseplan/schedule numbers those."""

    atom: Atom
    way: int
    when: int


@dataclass(frozen=True)
class Timeline:
    """What a step uses of all that can change."""

    uses: tuple[Use, ...]
    loans: tuple[tuple[Atom, Fraction], ...]
    """What it adds to a number at its start and takes away at its end, and only tests besides."""


@dataclass(frozen=True)
class Range:
    """How a step that is taken at its longest could be shorter."""

    least: Fraction
    rates: tuple[tuple[Atom, Fraction], ...]
    """What a unit of its duration adds to each number."""
    price: Fraction
    """And to its cost."""


@dataclass(frozen=True, order=True)
class Bound:
    """A goal's condition on numbers: the weighted sum `terms` stands in `relation` to `value`."""

    terms: tuple[tuple[Atom, Fraction], ...]
    relation: str
    """One of <, <=, =, >= and >."""
    value: Fraction


@dataclass(frozen=True)
class Problem:
    """A state and a goal, over facts and numbers that can change.

    The goal is met when all the literals and bounds of any one alternative hold. An alternative
    that the constants rule out is left out. If none remains, `impossible` has the literals to
    blame.
    """

    name: str
    state: tuple[Atom, ...]
    goals: tuple[tuple[Literal, ...], ...]
    impossible: tuple[Literal, ...] = ()
    values: tuple[tuple[Atom, Fraction], ...] = ()
    """The value of each of `Task.fluents`, in their order."""
    bounds: tuple[tuple[Bound, ...], ...] = ()
    """For each of `goals`, its conditions on numbers. Empty if no alternative has any."""
    wishes: tuple[tuple[Literal, ...], ...] = ()
    """The goal's preferences, most important first."""
    edits: tuple[tuple[Atom, Fraction | bool], ...] | None = None
    """Where its editables differ from those of the task. None if the task has none."""
    bound: tuple[tuple[str, str], ...] = ()
    """Its objects that take the place of spares, each with its type."""
    events: tuple[tuple[Fraction, Atom, bool], ...] = ()
    """Its timed initial literals, in order."""


@dataclass(frozen=True)
class Vocabulary:
    """What a domain declares. An argument's type is a tuple: more than one name means `either`."""

    domain: str
    types: dict[str, tuple[str, ...]]
    """Each type's ancestors, itself and `object` included."""
    constants: dict[str, str]
    predicates: dict[str, tuple[tuple[str, ...], ...]]
    functions: dict[str, tuple[tuple[str, ...], ...]]
    rules: tuple[str, ...] = ()
    """The (:derived ...) sections, as PDDL."""
    borrowed: tuple[str, ...] = ()
    """Those of `constants` that the domain names, and leaves to its problems to declare."""


@dataclass(frozen=True)
class Price:
    """The value of a term such as (road-length a b), which is built into some action."""

    value: Fraction | int | None
    """None if the samples give it no value, which rules those actions out."""
    guards: tuple[Atom, ...]
    """Facts that no action adds and all those actions need: without one, the value is moot."""


@dataclass(frozen=True)
class Task:
    """Every fact and action that can arise from any state made of `facts`."""

    name: str
    objects: dict[str, frozenset[str]]
    """Each object's types, inherited ones included."""
    predicates: dict[str, tuple[frozenset[str], ...]]
    """The objects that each argument of each predicate admits.

    A name that starts with a colon is the compiler's own: see `pddl.flags`.
    """
    constant: frozenset[str]
    """The predicates that no action changes and no sensor reports."""
    sensed: frozenset[str]
    """The predicates that are sensed, and the functions that were named so."""
    constant_facts: frozenset[Atom]
    facts: tuple[Atom, ...]
    """Sorted, and closed under the actions' effects."""
    actions: tuple[Action, ...]
    """Sorted by name."""
    relations: dict[str, tuple[tuple[str, tuple[int | str, ...]], ...]]
    """For each action name, the constant atoms that its precondition always needs.

    A term is the position of a parameter, or an object.
    """
    mutexes: tuple[tuple[int, ...], ...]
    """Groups of facts: no action takes a state with at most one of a group to a state with two."""
    samples: tuple[Problem, ...]
    vocabulary: Vocabulary
    declared: dict[str, str]
    """The type that each object is declared with."""
    optional: frozenset[str]
    """The objects that have no bearing on any plan while no fact of the state mentions them."""
    consulted: frozenset[str]
    """The constant predicates that some action's conditions mention."""
    prices: dict[Atom, Price]
    fluents: tuple[Atom, ...] = ()
    """The numbers that a state gives, sorted: those that change or are sensed, and are read."""
    ignored: frozenset[str] = frozenset()
    """The functions that only feed the metric or that nothing reads. A state may mention them."""
    durative: bool = False
    sequential_is_complete: bool = True
    """False if a problem might have a plan with overlapping actions, and none without."""
    chosen_durations: frozenset[str] = frozenset()
    """The actions whose effects depend on a duration that the domain leaves open.

    Each takes the longest allowed, so there may be a plan, with another, that the task lacks.
    """
    changed: frozenset[str] = frozenset()
    """The functions that some action changes."""
    factors: frozenset[str] = frozenset()
    """The functions that divide, or that multiply another, and so may have to stay constant."""
    metric: tuple[tuple[Atom, Fraction], ...] = ()
    """The weighted sum whose growth is an action's cost. Empty if each action costs 1."""
    shorthands: dict[Atom, str] = field(default_factory=dict)
    """Facts that stand for disjunctions in the samples' goals, each with its PDDL."""
    parameters: dict[str, tuple[frozenset[str], ...]] = field(default_factory=dict)
    """The objects that each parameter of each action admits."""
    editable: dict[Atom, Fraction | bool] = field(default_factory=dict)
    """The constants that a board may change: facts, all in `constant_facts`, and then numbers."""
    timed: frozenset[str] = frozenset()
    """The predicates that events may change."""
    sequential: bool = True
    """Whether steps take turns even if they could overlap."""
    timelines: dict[Atom, Timeline] = field(default_factory=dict)
    """By the action's name. Empty unless the task is scheduled."""
    ranges: dict[Atom, Range] = field(default_factory=dict)
    time_weight: Fraction = Fraction(0)
    """The cost of a unit of time. Each action's cost has its own duration's in it."""
    effects_wait: bool = False
    """See `effects_wait_for_the_end` in grounding/timelines.py."""
