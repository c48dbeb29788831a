"""A grounded planning task: what the PDDL compiler makes and the pack builder takes."""

from dataclasses import dataclass

Atom = tuple[str, ...]
"""A predicate and its objects, in lower case."""

Literal = tuple[Atom, bool]
"""An atom, and whether it must be true."""


@dataclass(frozen=True)
class Effect:
    """What an action also does when `true` and `false` hold before it. Numbers index the facts."""

    true: tuple[int, ...]
    false: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]


@dataclass(frozen=True)
class Action:
    """A ground action. Where an add and a delete of one fact both take place, the add wins.

    A disjunctive precondition gives several actions of one name.
    """

    name: Atom
    true: tuple[int, ...]
    false: tuple[int, ...]
    add: tuple[int, ...]
    delete: tuple[int, ...]
    conditional: tuple[Effect, ...]
    cost: int


@dataclass(frozen=True)
class Problem:
    """A state and a goal, over facts that can change.

    The goal is met when all the literals of any one alternative hold. An alternative that the
    constant facts rule out is left out. If none remains, `impossible` has the literals to blame.
    """

    name: str
    state: tuple[Atom, ...]
    goals: tuple[tuple[Literal, ...], ...]
    impossible: tuple[Literal, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    """What a domain declares. An argument's type is a tuple: more than one name means `either`."""

    domain: str
    types: dict[str, tuple[str, ...]]
    """Each type's ancestors, itself and `object` included."""
    constants: dict[str, str]
    predicates: dict[str, tuple[tuple[str, ...], ...]]
    functions: dict[str, tuple[tuple[str, ...], ...]]


@dataclass(frozen=True)
class Price:
    """The value of a term such as (road-length a b), on which some action's cost depends."""

    value: int | None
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
    """The objects that each argument of each predicate admits."""
    constant: frozenset[str]
    """The predicates that no action changes and no sensor reports."""
    sensed: frozenset[str]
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
