"""Durations in a range, on which effects depend: as short as the rest of the plan allows.

Search takes such a step at its longest. Its duration is then cut by whole *quanta*, each of which
changes some numbers by whole units.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Ints, Words, kernel
from caseplan.model.actions import run
from caseplan.model.solution import Solution
from caseplan.model.states import copy, solves
from caseplan.model.workspace import PROTECTED
from caseplan.numbers.amounts import Amounts, worth
from caseplan.numbers.state import Numbers, set_value, stored, value_of
from caseplan.schedule.times import Schedule, duration, measure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# An action's row has these, and then each fluent with what a quantum adds to it, in two words.
QUANTUM = const(0)  # in ticks
LEAST = const(1)  # of the duration; two words
SAVING = const(3)  # where the amount is that a quantum costs, apart from its time
GAINS = const(4)


class Ranges(Frame):
    schedule: Schedule
    numbers: Numbers
    rows: Words
    cuts: Ints  # of each step, in quanta
    trial: Words


def heed_ranges(r: Ranges, a: Amounts, ticks: "tuple[int, int]") -> "Callable[[Any], None]":
    """Have durations cut. A unit of time has `ticks`, as a ratio.

    Returns a function that makes `w.state` that after `w.plan[0]` with a given duration.
    """
    s = r.schedule
    s.ranges = r
    s.shorten = _shorten
    s.flexible = True
    a.prepare = lambda: _cut_best(r, a.solution)
    a.cut = lambda step: _cut(r, a, step, ticks)
    return lambda length: _last_for(r, length, ticks)


def _last_for(r: Ranges, length: "Any", ticks: "tuple[int, int]") -> None:
    w = r.schedule.w
    action = w.plan[0]
    if r.rows[action] != r.rows[action + 1]:
        cut = duration(r.schedule, w.initial, action) - length * ticks[0] / ticks[1]
        take_back(r, w.state, action, max(0, round(cut / r.rows[r.rows[action] + QUANTUM])))


def _cut_best(r: Ranges, best: Solution) -> None:
    # A search that has been left waiting notices nothing.
    w = best.w
    fuel = w.fuel
    barred = [action for action in best.steps[: best.length] if w.needs[action] == PROTECTED]
    for action in barred:
        w.needs[action] = 1
    measure(r.schedule, best.steps, 0, best.length)
    for action in barred:
        w.needs[action] = PROTECTED
    w.fuel = fuel


def _cut(r: Ranges, a: Amounts, step: int, ticks: "tuple[int, int]") -> "Any":
    action, cut, rows = a.solution.steps[step], r.cuts[step], r.rows
    if not cut:
        return None
    row = rows[action]
    take_back(r, a.state, action, cut)
    for at in range(row + GAINS, rows[action + 1], 3):
        if exact := a.values.get(rows[at]):
            a.values[rows[at]] = exact[0] - cut * stored(rows, at + 1) * exact[1], exact[1]
    saving, under = worth(a, rows[row + SAVING])
    return (-cut * saving, under), (-cut * rows[row + QUANTUM] * ticks[1], ticks[0])


@kernel
def take_back(r: Ranges, state: Words, action: int, cut: int) -> None:
    """Undo so many quanta of an action that has just been applied."""
    rows = r.rows
    at = rows[action] + GAINS
    while cut and at < rows[action + 1]:
        value = value_of(r.numbers, state, rows[at]) - cut * stored(rows, at + 1)
        set_value(r.numbers, state, rows[at], value)
        at += 3


@kernel
def _shorten(r: Ranges, steps: Words, step: int, end: int, length: int) -> int:
    # Move the schedule's state on by a step, cut as far as bisection finds. Returns its duration.
    s = r.schedule
    w = s.w
    action = steps[step]
    row = r.rows[action]
    low = 0
    r.cuts[step] = 0
    if run(w, s.state, steps, step, step + 1) == step or row == r.rows[action + 1]:
        return length
    high = (length - stored(r.rows, row + LEAST)) // r.rows[row + QUANTUM]
    while low < high:
        cut = low + high + 1 >> 1
        copy(r.trial, s.state, w.size)
        take_back(r, r.trial, action, cut)
        w.fuel -= 60 + 25 * (end - step)
        if run(w, r.trial, steps, step + 1, end) == end and solves(w, r.trial):
            low = cut
        else:
            high = cut - 1
    r.cuts[step] = low
    take_back(r, s.state, action, low)
    return length - low * r.rows[row + QUANTUM]
