"""Numbers out: a plan's exact cost and durations, and what the lack of a plan proves.

Planning compares plans by rounded costs. The user's own are worked out here, once, as ratios of
whole numbers. An *amount* is a line of the section AMNT: a divisor, a constant, and then each
fluent with its weight.
"""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.result import Result
from caseplan.model.solution import Solution
from caseplan.model.states import copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any


INSTANT = const(0xFFFF)  # in place of a duration


class Amounts(Frame):
    text: "bytes"
    costs: "array[int]"  # where each action's amount begins; empty if the planner's cost is exact
    durations: "array[int]"  # likewise; empty if no action has one
    doubt: "str"  # why no search of this pack is a proof, if none is
    spoiler: "Callable[[], str] | None"  # the same, for this problem
    solution: "Solution"
    given: "dict[int, Any]"  # the fluents that `w.initial` has only an interval for
    # See exact.py.
    results: (
        "array[int]"  # where the amount of each assigned sum begins, if a cost may depend on it
    )
    state: "array[int]"
    values: "dict[int, Any]"  # like `given`, for `state`
    value: "Callable[[int], tuple[int, int]] | None"  # of a fluent there, or of an editable
    take: "Callable[[int], None] | None"  # moves `state` on by that step of the plan


def heed_amounts(a: Amounts, amendments: "list[Any]") -> Amounts:
    """Put results into the user's units."""
    amendments.append(lambda result: _amend(a, result))
    return a


def amount_at(a: Amounts, at: int) -> "list[int]":
    return [int(part) for part in a.text[at : a.text.find(b"\n", at)].split()]


def worth(a: Amounts, at: int) -> "tuple[int, int]":
    """The amount that begins at `at`, as a numerator and a denominator."""
    parts = amount_at(a, at)
    total, under = parts[1], parts[0]
    for i in range(2, len(parts), 2):
        value, divisor = a.value(parts[i])  # pyright: ignore[reportOptionalCall]
        total, under = add(total, under, parts[i + 1] * value, parts[0] * divisor)
    return total, under


def add(total: int, under: int, more: int, divisor: int) -> "tuple[int, int]":
    """The sum of two ratios, over their least common denominator."""
    common = gcd(under, divisor)
    return total * (divisor // common) + more * (under // common), under * (divisor // common)


def gcd(a: int, b: int) -> int:
    """The greatest common divisor, which MicroPython's `math` lacks. `a` is positive."""
    b = abs(b)
    while b:
        a, b = b, a % b
    return a


def skip(a: Amounts, count: int) -> None:
    """Call this before `w.initial` is moved on by the plan's first `count` steps."""
    if a.take:
        _rewind(a)
        for step in range(count):
            a.take(step)
        a.given = a.values


def _rewind(a: Amounts) -> None:
    w = a.solution.w
    copy(a.state, w.initial, w.size)
    a.values = a.given.copy()


def _amend(a: Amounts, result: Result) -> None:
    if result.status == "unsolvable":
        result.reason = a.doubt or (a.spoiler() if a.spoiler else "")
        if result.reason:
            result.status = "no_plan_found"
    if not (a.costs or a.durations):
        return
    if a.take:
        _rewind(a)
    total, under = 0, 1
    durations = []
    for step in range(len(result.steps)):
        action = a.solution.steps[step]
        if a.costs:
            total, under = add(total, under, *worth(a, a.costs[action]))
        if a.durations:
            at = a.durations[action]
            durations.append(None if at == INSTANT else worth(a, at))
        if a.take:
            a.take(step)
    if a.costs:
        result.cost = _plain(total, under)
    result.durations = [_plain(*each) if each else 0 for each in durations]
    result.exact = ((total, under) if a.costs else (result.cost, 1), durations)


def _plain(total: int, under: int) -> float:
    whole, rest = divmod(total, under)
    if under >> 100:  # too large for a board's float
        return whole + (rest << 60) // under / (1 << 60) if rest else whole
    return total / under if rest else whole
