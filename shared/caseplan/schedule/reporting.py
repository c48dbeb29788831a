"""A schedule in the user's units, and what becomes of it as steps are taken."""

from caseplan.compat import array
from caseplan.frame import Frame, Ints, Words, kernel
from caseplan.model.result import Result
from caseplan.numbers.amounts import Amounts, add, plain
from caseplan.schedule.times import (
    HORIZON,
    READ,
    Schedule,
    begin_schedule,
    first_start,
    occupy,
    pin,
    place,
    unpin,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Timing(Frame):
    schedule: Schedule
    amounts: Amounts
    ticks: "tuple[int, int]"  # in a unit of time
    weight: "tuple[int, int]"  # the cost of that unit
    locks: "list[int]"  # the facts that a step takes at its start, and gives back
    read_events: "Callable[[Any], int] | None"
    under_way: "Callable[[Any], None] | None"  # given actions, with the time that each has left
    explain: "Callable[[Result], None] | None"  # says why there is no plan, if events are why


def heed_timing(t: Timing, amendments: "list[Any]") -> "Callable[[Any], int]":
    """Have results told of their times.

    Returns the function to call when a problem has been read. That hashes the events.
    """
    t.amounts.begun = lambda count, durations: _begun(t, count, durations)
    t.under_way = lambda steps: _under_way(t, steps)
    amendments.append(lambda result: _amend(t, result))
    return lambda events: _begin(t, events)


def to_ticks(t: Timing, time: "tuple[int, int] | None") -> int:
    """A ratio, rounded up."""
    return min(-(-time[0] * t.ticks[0] // (time[1] * t.ticks[1])), HORIZON) if time else 0


def _begin(t: Timing, events: "Any") -> int:
    t.schedule.events = 0
    unpin(t.schedule)
    return (t.read_events(events) if t.read_events else -1) if events else 0


def _begun(t: Timing, count: int, durations: "list[Any]") -> None:
    # The clock goes on to when the plan's first steps have ended, or the next one starts.
    s, steps = t.schedule, t.amounts.solution.steps
    begin_schedule(s)
    for step in range(count):
        place(s, step, steps[step], to_ticks(t, durations[step]))
    pin(s)
    if count < len(durations):
        s.now = min(s.pinned, place(s, count, steps[count], to_ticks(t, durations[count])))
    else:
        s.now = s.pinned


def _under_way(t: Timing, steps: "list[tuple[int, float]]") -> None:
    s = t.schedule
    begin_schedule(s)
    for action, left in steps:
        occupy(s, action, -s.gap, max(1, min(int(left * t.ticks[0] / t.ticks[1]), HORIZON)))
    pin(s)


def _amend(t: Timing, result: Result) -> None:
    s = t.schedule
    if result.status == "solved":
        fuel, (over, under) = s.w.fuel, t.ticks
        spent, durations = result.exact
        lengths = array("i", [to_ticks(t, each) for each in durations])
        _settle(s, t.amounts.solution.steps, lengths, len(lengths))
        s.w.fuel = fuel
        if not s.late:
            starts = [((s.starts[step] - s.now) * under, over) for step in range(len(lengths))]
            end = max(s.pinned - s.now, 0) * under, over
            for step in range(len(lengths)):
                if s.starts[step] + lengths[step] == s.finish:
                    other = add(starts[step][0], over, *(durations[step] or (0, 1)))
                    end = other if other[0] * end[1] > end[0] * other[1] else end
            spent = add(spent[0], spent[1], end[0] * t.weight[0], end[1] * t.weight[1])
            result.cost = plain(*spent)
            result.starts = [plain(*each) for each in starts]
            result.exact = spent, durations, starts
            return
        result.__init__()
        result.durations = result.starts = ()
        result.exact = result.recalled = None
        result.optimal = False
        result.status = "no_plan_found"
        result.reason = "a plan was found, but it lasts longer than this pack can count"
    if s.events and t.explain:
        t.explain(result)


@kernel
def _settle(s: Schedule, steps: Words, lengths: Ints, count: int) -> None:
    # Place the steps so that no two change a variable at one time, which some validators forbid.
    now = s.now
    begin_schedule(s)
    step = 0
    while step < count:
        start = s.starts[step] = first_start(s, step, steps[step], lengths[step])
        s.now = start + s.gap
        if s.late or not _coincides(s, steps, lengths, step):
            s.now = now
            occupy(s, steps[step], start, start + lengths[step])
            step += 1


@kernel
def _coincides(s: Schedule, steps: Words, lengths: Ints, step: int) -> int:
    uses = s.uses
    starts = s.starts
    for i in range(uses[steps[step]], uses[steps[step] + 1]):
        time = starts[step] + lengths[step] * (uses[i] & 1)
        for other in range(step if uses[i] >> 1 & 3 != READ else 0):
            if time == starts[other] or time == starts[other] + lengths[other]:
                for k in range(uses[steps[other]], uses[steps[other] + 1]):
                    if uses[k] >> 1 == uses[i] >> 1:
                        return True
    return False
