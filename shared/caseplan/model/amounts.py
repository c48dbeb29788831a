"""Numbers out: a plan's exact cost and durations, and what the lack of a plan proves.

Planning compares plans by small whole costs. The user's own are worked out here, once, in whole
numbers of any size. An *amount* is a line of the section AMNT: a divisor, a constant, and then each
fluent with its weight.
"""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.actions import run
from caseplan.model.solution import Solution
from caseplan.model.states import copy
from caseplan.model.workspace import PROTECTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from caseplan.pack import Pack

INSTANT = const(0xFFFF)  # in place of a duration


class Amounts(Frame):
    text: "bytes"
    costs: "array[int]"  # where each action's amount begins; empty if the planner's cost is exact
    durations: "array[int]"  # likewise; empty if no action has one
    doubt: "str"  # why no search of this pack is a proof, if none is
    state: "array[int]"
    value: "Callable[[int], int] | None"  # of a fluent in `state`
    spoiler: "Callable[[], str] | None"  # the same, for this problem


def with_amounts(pack: "Pack", best: Solution, amendments: "list[Any]") -> Amounts:
    """Put results into the user's units. With fluents, the caller sets the last three fields."""
    a = Amounts()
    a.text = bytes(pack.read(b"AMNT"))
    a.costs = pack.read_words(b"PAYS")
    a.durations = pack.read_words(b"TIME")
    a.doubt = str(pack.read(b"DOUB"), "utf-8")
    amendments.append(lambda result: _amend(a, best, result))
    return a


def amount_at(a: Amounts, at: int) -> "list[int]":
    return [int(part) for part in a.text[at : a.text.find(b"\n", at)].split()]


def _amend(a: Amounts, best: Solution, result: "Any") -> None:
    if result.status == "unsolvable":
        result.reason = a.doubt or (a.spoiler() if a.spoiler else "")
        if result.reason:
            result.status = "no_plan_found"
    if not (a.costs or a.durations):
        return
    w = best.w
    if a.value:
        copy(a.state, w.initial, w.size)
    total, under = 0, 1
    durations = []
    for step in range(len(result.steps)):
        action = best.steps[step]
        if a.costs:
            more, divisor = _worth(a, a.costs[action])
            if under % divisor:
                total, under = total * divisor, under * divisor
            total += more * (under // divisor)
        if a.durations:
            at = a.durations[action]
            durations.append(None if at == INSTANT else _worth(a, at))
        if a.value:
            needs = w.needs[action]
            if needs == PROTECTED:  # by a search for a cheaper plan, which has been left waiting
                w.needs[action] = 1
            run(w, a.state, best.steps, step, step + 1)
            w.needs[action] = needs
    if a.costs:
        result.cost = _plain(total, under)
    result.durations = [_plain(*each) if each else 0 for each in durations]
    result.exact = ((total, under) if a.costs else (result.cost, 1), durations)


def _worth(a: Amounts, at: int) -> "tuple[int, int]":
    parts = amount_at(a, at)
    total = parts[1]
    for i in range(2, len(parts), 2):
        total += parts[i + 1] * a.value(parts[i])  # pyright: ignore[reportOptionalCall]
    return total, parts[0]


def _plain(total: int, under: int) -> float:
    whole, rest = divmod(total, under)
    if under >> 100:  # too large for a board's float
        return whole + (rest << 60) // under / (1 << 60) if rest else whole
    return total / under if rest else whole
