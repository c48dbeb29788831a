"""The pass for a plan that misses a window, or waits for one: search for a plan without that step.

First it finds the earliest time of each fact, if actions deleted nothing and never had to wait for
each other. An action that is late even then is of no use. If the goal needs one, there is no plan.
"""

from caseplan.compat import const
from caseplan.frame import Ints, kernel
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.actions import action_of, cost, lift_bars
from caseplan.model.costs import cost_of
from caseplan.model.result import Result
from caseplan.model.routines import EXHAUSTED, FOUND, IMPOSSIBLE, Part, launch
from caseplan.model.solution import LATE, NO_PLAN, Solution
from caseplan.model.states import holds
from caseplan.model.workspace import PROTECTED, spent
from caseplan.schedule.times import HORIZON, Schedule, begin_schedule, in_ticks
from caseplan.schedule.windows import Windows
from caseplan.search.best_first import Search, from_the_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from caseplan.model.routines import Routine

_EXPANSIONS = const(150)
_MOST_BARS = const(6)
_UNREACHED = const(0x3FFFFFFF)


class Deadlines(Part):
    sound: int  # whether those times are sure to be no later than any plan's
    hopeless: int  # the last problem whose goal was out of reach
    tried: int  # the version of the plan that it has done what it can for
    schedule: Schedule
    solution: Solution
    search: Search
    elimination: Elimination
    times: Ints  # of each fact


def heed_deadlines(d: Deadlines, v: Windows) -> "Callable[[Result], None]":
    """Make the pass ready. Returns the function that amends a result with no plan."""
    d.hopeless = -1
    launch(d, d.schedule.w, _avoid)
    return lambda result: _explain(d, v, result)


def _explain(d: Deadlines, v: Windows, result: Result) -> None:
    s = d.schedule
    if result.status == "unsolvable" and v.doubtful:
        result.status, result.reason = "no_plan_found", "events may undo what actions do"
    elif d.solution.cost != NO_PLAN and s.culprit >= 0:
        from caseplan.schedule.lateness import missed_deadline

        result.reason = missed_deadline(v, d.solution)
        if d.hopeless == d.solution.problem and d.sound and not v.doubtful:
            result.status = "unsolvable"


def _avoid(d: Deadlines) -> "Routine":
    w, s, best, search = d.w, d.schedule, d.solution, d.search
    while True:
        status = EXHAUSTED
        if s.events and d.tried != best.version:
            d.tried = best.version
            cost(w, w.plan, 0, w.length)
            culprit = w.plan[s.culprit] if s.culprit >= 0 else -1
            if best.cost >= LATE:
                _begin(d)
                while _relax(d, False):
                    yield
                w.barred |= 1
                _relax(d, True)
                if not _reaches_goal(d):
                    status, d.hopeless = IMPOSSIBLE, best.problem
            bars = _MOST_BARS
            while culprit >= 0 and bars and status == EXHAUSTED and not spent(w):
                w.barred |= 1
                w.needs[culprit] = max(w.needs[culprit], PROTECTED)
                bars -= 1
                search.screened = True
                if (yield from_the_start(search, _EXPANSIONS)) != FOUND:
                    break
                yield eliminate(d.elimination, w.initial, w.goal, w.negatives)
                if cost(w, w.plan, 0, w.length) < best.cost:
                    status = FOUND
                culprit = w.plan[s.culprit] if s.culprit >= 0 else -1
            lift_bars(w, PROTECTED)
        yield status


@kernel
def _begin(d: Deadlines) -> None:
    w = d.w
    for fact in range(w.facts):
        numeric = fact >= w.sizes.positives + w.sizes.negations
        d.times[fact] = 0 if numeric or holds(w.initial, fact) else _UNREACHED


@kernel
def _relax(d: Deadlines, bar: int) -> int:
    # One sweep of Bellman and Ford's method. True if it made any fact earlier.
    w = d.w
    s = d.schedule
    times = d.times
    changed = False
    begin_schedule(s)
    for operator in range(w.operators):
        action = action_of(w, operator)
        start = 0 if w.needs[operator] < PROTECTED else _UNREACHED
        for i in range(w.pre[action], w.pre[action + 1]):
            if times[w.pre[i]] > start:
                start = times[w.pre[i]]
        if start == _UNREACHED:
            continue
        length = (
            0 if s.stateful | s.flexible else in_ticks(s, cost_of(w, action + s.first), s.shift)
        )
        length -= length > 0  # it has been rounded up
        s.late = 0
        start = s.in_window(s.windows, action, start, length)
        if s.late or start + length > HORIZON:
            if bar:
                w.needs[operator] = PROTECTED
            continue
        for i in range(w.add[operator], w.add[operator + 1]):
            if start + length < times[w.add[i]]:
                times[w.add[i]] = start + length
                changed = True
    w.fuel -= 25 * w.operators
    return changed


@kernel
def _reaches_goal(d: Deadlines) -> int:
    for fact in range(d.w.facts):
        if holds(d.w.goal, fact) and d.times[fact] == _UNREACHED:
            return False
    return True
