"""Numbers out: a plan's exact cost and durations, and what the lack of a plan proves.

Planning compares plans by rounded costs. The user's own are worked out here, once, as ratios of
whole numbers. An *amount* is a line of the section AMNT: a divisor, a constant, and then each
fluent with its weight.
"""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.actions import run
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
    # See schedule/.
    prepare: "Callable[[], None] | None"  # for `cut`
    cut: "Callable[[int], Any] | None"  # what to add to that step's cost and duration, if anything
    begun: "Callable[[int, Any], None] | None"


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
    """Move `w.initial` on by the plan's first `count` steps."""
    w = a.solution.w
    durations = a.begun and account(a, a.solution.length)[1]
    if a.take:
        account(a, count)
        a.given = a.values
    if a.begun:
        a.begun(count, durations)
    if a.take:
        copy(w.initial, a.state, w.size)
    else:
        run(w, w.initial, a.solution.steps, 0, count)


def account(a: Amounts, count: int) -> "tuple[tuple[int, int], list[Any]]":
    """What the plan's first steps cost, and how long each lasts."""
    if a.take:
        copy(a.state, a.solution.w.initial, a.solution.w.size)
        a.values = a.given.copy()
    if a.prepare:
        a.prepare()
    known: dict[int, Any] = {INSTANT: None}

    def amount(at: int) -> "Any":
        if at not in known or (a.take and at != INSTANT):
            known[at] = worth(a, at)
        return known[at]

    total, under = 0, 1
    durations = []
    for step in range(count):
        action = a.solution.steps[step]
        if a.costs and (price := amount(a.costs[action]))[0]:
            total, under = add(total, under, *price)
        if a.durations:
            durations.append(amount(a.durations[action]))
        if a.take:
            a.take(step)
        if cut := a.cut and a.cut(step):
            total, under = add(total, under, *cut[0])
            durations[-1] = add(durations[-1][0], durations[-1][1], *cut[1])
    return (total, under), durations


def _amend(a: Amounts, result: Result) -> None:
    doubt = a.doubt or (a.spoiler() if a.spoiler else "")
    result.optimal = result.optimal and not (doubt and result.steps)
    if result.status == "unsolvable" and doubt:
        result.status, result.reason = "no_plan_found", doubt
    if not (a.costs or a.durations):
        return
    cost, durations = account(a, len(result.steps))
    if a.costs:
        result.cost = plain(*cost)
    result.durations = [plain(*each) if each else 0 for each in durations]
    result.exact = (cost if a.costs else (result.cost, 1), durations)
    if not a.begun:
        result.starts, time = [], (0, 1)
        for each in durations:
            result.starts.append(plain(*time))
            time = add(time[0], time[1], *each) if each else time


def plain(total: int, under: int) -> float:
    """A ratio as an integer if it is whole, or else as a float."""
    whole, rest = divmod(total, under)
    if under >> 100:  # too large for a board's float
        return whole + (rest << 60) // under / (1 << 60) if rest else whole
    return total / under if rest else whole
