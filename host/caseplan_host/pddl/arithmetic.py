"""Numeric expressions, and their exact values as sums that are linear in the fluents."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from operator import eq, ge, gt, le, lt

from caseplan_host.pddl import limits
from caseplan_host.pddl.syntax import Node, bracketed
from caseplan_host.task import Atom, Bound

NUMBER = re.compile(
    r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?0*[0-9]{1,3})?|[-+]?[0-9]+/0*[1-9][0-9]*"
)
RELATIONS = {"<": lt, "<=": le, "=": eq, ">=": ge, ">": gt}
OPPOSITE = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}
_MIRRORED = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}
_TOO_LONG = 10**limits.DIGITS

DURATION: Atom = ("?duration",)
TOTAL_COST: Atom = ("total-cost",)
TOTAL_TIME: Atom = ("total-time",)


class RefusalError(Exception):
    """Something cannot be compiled. The message goes on from "the goal" or "the action NAME"."""


@dataclass(frozen=True, slots=True)
class Operation:
    operator: str
    operands: tuple["Expression", ...]


Expression = Fraction | Atom | Operation


@dataclass(frozen=True, slots=True)
class Sum:
    """A constant plus weighted fluents. The terms are sorted, and no weight is zero."""

    terms: tuple[tuple[Atom, Fraction], ...] = ()
    constant: Fraction = Fraction(0)

    @classmethod
    def of(cls, fluent: Atom) -> "Sum":
        return cls(((fluent, Fraction(1)),))

    def __add__(self, other: "Sum") -> "Sum":
        weights = dict(self.terms)
        for fluent, weight in other.terms:
            weights[fluent] = weights.get(fluent, 0) + weight
        terms = sorted(term for term in weights.items() if term[1])
        return Sum(tuple(terms), self.constant + other.constant)

    def __sub__(self, other: "Sum") -> "Sum":
        return self + other * -1

    def __mul__(self, factor: Fraction | int) -> "Sum":
        terms = tuple((fluent, weight * factor) for fluent, weight in self.terms if factor)
        return Sum(terms, self.constant * factor)

    def after(self, values: Mapping[Atom, "Sum"]) -> "Sum":
        """This sum with those fluents replaced."""
        result = Sum(tuple(term for term in self.terms if term[0] not in values), self.constant)
        for fluent, weight in self.terms:
            if fluent in values:
                result += values[fluent] * weight
        return result


def read_number(node: Node) -> Fraction:
    if not NUMBER.fullmatch(node.word):
        hint = "; write it with a decimal point and no commas" if "," in node.word else ""
        raise node.error(f"expected a number, found {node}{hint}")
    value = Fraction(node.word)
    if _too_long(value):
        raise node.error(f"{node} has more digits than the limit of {limits.DIGITS}")
    return value


def terms_in(expression: Expression) -> Iterator[Atom]:
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from terms_in(operand)
    elif not isinstance(expression, Fraction):
        yield expression


def evaluate(expression: Expression, value_of: Callable[[Atom], Sum | None]) -> Sum | None:
    """None if a term has no value, or a divisor is zero."""
    if isinstance(expression, Fraction):
        return Sum((), expression)
    if not isinstance(expression, Operation):
        return value_of(expression)
    result = evaluate(expression.operands[0], value_of)
    for each in expression.operands[1:]:
        operand = evaluate(each, value_of)
        if result is None or operand is None:
            return None
        result = _apply(expression.operator, result, operand)
        if result and any(map(_too_long, (result.constant, *dict(result.terms).values()))):
            raise RefusalError(f"makes a number with more digits than the limit of {limits.DIGITS}")
    return result


def bound_on(difference: Sum, relation: str) -> Bound:
    """`difference RELATION 0`, turned so that its first weight is positive."""
    if difference.terms[0][1] < 0:
        difference, relation = difference * -1, _MIRRORED[relation]
    return Bound(difference.terms, relation, -difference.constant)


def satisfied(bound: Bound, values: Mapping[Atom, Fraction]) -> bool:
    total = sum(weight * values[fluent] for fluent, weight in bound.terms)
    return RELATIONS[bound.relation](total, bound.value)


def plain(number: Fraction | int) -> Fraction | int:
    """A whole number as an int."""
    return number.numerator if number.denominator == 1 else number


def _too_long(number: Fraction) -> bool:
    return abs(number.numerator) >= _TOO_LONG or number.denominator >= _TOO_LONG


def _apply(operator: str, left: Sum, right: Sum) -> Sum | None:
    if operator == "+":
        return left + right
    if operator == "-":
        return left - right
    if operator == "*" and not left.terms:
        return right * left.constant
    if right.terms:
        raise _not_linear("multiplies" if operator == "*" else "divides", (left, right))
    if operator == "*":
        return left * right.constant
    return left * (1 / right.constant) if right.constant else None


def _not_linear(verb: str, operands: Iterable[Sum]) -> RefusalError:
    left, right = (bracketed(each.terms[0][0]) if each.terms else "a number" for each in operands)
    return RefusalError(
        f"{verb} {left} by {right}, which is not constant: non-linear expressions are not supported"
    )
