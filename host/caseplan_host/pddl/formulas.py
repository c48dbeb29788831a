"""Conditions in negation normal form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from caseplan_host.pddl.arithmetic import OPPOSITE, Expression, terms_in
from caseplan_host.task import Atom

Type = tuple[str, ...]
"""One type, or the choices of an `either`."""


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
class Compare:
    """`difference RELATION 0`. It fails if the difference has no value."""

    difference: Expression
    relation: str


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


Formula = Test | Compare | Junction | Quantifier
TRUE = Junction(True, ())


def join(every: bool, parts: Sequence[Formula]) -> Formula:
    """A junction with no junction of its own kind directly inside."""
    flat: list[Formula] = []
    for part in parts:
        flat += part.parts if isinstance(part, Junction) and part.every == every else [part]
    return flat[0] if len(flat) == 1 else Junction(every, tuple(flat))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, Junction) and formula.every else (formula,)


def quantify(every: bool, variable: Variable, body: Formula) -> Formula:
    """A quantifier, with the parts that do not mention its variable moved out ahead of it."""
    if not isinstance(body, Junction) or body.every == every:
        return Quantifier(every, variable, body)
    inside: list[Formula] = []
    outside: list[Formula] = []
    for part in body.parts:
        mentioned = any(variable.name in atom for atom in atoms_in(part))
        (inside if mentioned else outside).append(part)
    return join(body.every, [*outside, Quantifier(every, variable, join(body.every, inside))])


def negate(formula: Formula) -> Formula:
    if isinstance(formula, Test):
        return Test(formula.atom, not formula.value)
    if isinstance(formula, Junction):
        return join(not formula.every, [negate(part) for part in formula.parts])
    if isinstance(formula, Quantifier):
        return Quantifier(not formula.every, formula.variable, negate(formula.body))
    relations = "<>" if formula.relation == "=" else [OPPOSITE[formula.relation]]
    return join(False, [Compare(formula.difference, relation) for relation in relations])


def parts_of(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Junction):
        return formula.parts
    return (formula.body,) if isinstance(formula, Quantifier) else ()


def leaves(formula: Formula) -> Iterator[Test | Compare]:
    pending = [formula]
    while pending:
        part = pending.pop()
        if isinstance(part, Test | Compare):
            yield part
        pending += parts_of(part)


def tests_in(formula: Formula) -> Iterator[Test]:
    return (leaf for leaf in leaves(formula) if isinstance(leaf, Test))


def numbers_in(formula: Formula) -> Iterator[Atom]:
    for leaf in leaves(formula):
        if isinstance(leaf, Compare):
            yield from terms_in(leaf.difference)


def atoms_in(formula: Formula) -> Iterator[Atom]:
    yield from (test.atom for test in tests_in(formula))
    yield from numbers_in(formula)
