"""Facts that change at given times, and the windows in which those let a step run.

Search takes such a fact to be as an action needs it, if it ever is. The schedule then makes the
step wait, or finds it late.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Ints, Words, kernel
from caseplan.model.names import find_fact, split
from caseplan.model.spelling import Names
from caseplan.model.states import copy, holds, include
from caseplan.numbers.decimals import ratio
from caseplan.schedule.times import CLEAR, HORIZON, RAISE, Schedule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# An event is these. Its time is from one tick to the same or the next.
FROM = const(0)
UNTIL = const(1)
CHANGE = const(2)  # twice the fact, plus its new value
EVENT = const(3)

# A need is two words: a fact; and 8 times its variable, plus twice one of these, plus its value.
AT_START = const(0)
OVER_ALL = const(1)
AT_END = const(2)
CHANGES = const(0x8000)  # with the fact: the action changes it, so no event may at that time

_NEVER = const(0x100000)  # as lateness, if there is no window at all


class Windows(Frame):
    room: int  # for events
    missed: int  # the need that was first late, as an index into `needs`
    closed: int  # the event that ended its last window, or -1
    doubtful: int  # whether actions change a fact that has events, or one is past the horizon
    schedule: Schedule
    needs: Words  # action: what it needs of the facts that events may change
    events: Ints  # by time
    real: Words  # the facts that are true at time 0
    names: Names
    timed: "list[str]"  # the predicates
    ticks: "tuple[int, int]"  # in a unit of time


def heed_windows(v: Windows) -> "Callable[[Any], int]":
    """Have steps wait for their windows. Returns the function that reads events."""
    v.schedule.windows = v
    v.schedule.in_window = _wait
    return lambda events: _read_events(v, events)


def _read_events(v: Windows, events: "Any") -> int:
    s = v.schedule
    w = s.w
    found = []
    for event in events:
        time = isinstance(event, (tuple, list)) and len(event) == 2 and ratio(event[0])
        if not time or time[0] < 0:
            raise ValueError("%r is no event: write a time from now, and a fact" % (event,))
        fact = find_fact(v.names, event[1])
        if fact is None:
            continue
        name = v.names.words[w.terms[w.terms[max(fact, ~fact)]]]
        if name not in v.timed:
            raise ValueError("no event may change %s: train with --timed %s" % (name, name))
        whole, rest = divmod(time[0] * v.ticks[0], time[1] * v.ticks[1])
        whole = min(whole, HORIZON + len(found))
        found.append((whole, whole + (rest > 0), 2 * max(fact, ~fact) + (fact >= 0), event))
    if len(found) > v.room:
        raise ValueError("this pack has room for %d events, not %d" % (v.room, len(found)))
    found.sort(key=lambda event: event[:3])
    copy(v.real, w.initial, w.width)
    twins = list(w.twins)
    code = 0
    v.doubtful = bool(found) and found[-1][FROM] >= HORIZON
    for i in range(len(found)):
        change, event = found[i][CHANGE:]
        fact = change >> 1
        negation = w.sizes.positives + twins.index(fact) if fact in twins else fact
        if holds(w.goal, fact) | holds(w.goal, negation) | holds(w.forbidden, fact):
            raise ValueError(
                "an event changes %s, so no goal may ask for it: make it a condition of an action"
                % " ".join(split(v.names, event[1]))
            )
        if i and found[i - 1][:3] == found[i][:2] + (change ^ 1,):
            raise ValueError("%r and %r contradict each other" % (found[i - 1][3], event))
        for field in range(EVENT):
            v.events[EVENT * i + field] = found[i][field]
            code = (code * 31 + found[i][field]) % 16777213
        if change & 1 or negation != fact:
            fact = fact if change & 1 else negation
            include(w.initial, fact)
    s.events = len(found)
    _find_doubt(v)
    return code


@kernel
def _find_doubt(v: Windows) -> None:
    needs = v.needs
    i = needs[0]
    while i < needs[v.schedule.w.actions]:
        for event in range(v.schedule.events if needs[i] & CHANGES else 0):
            v.doubtful |= v.events[EVENT * event + CHANGE] >> 1 == needs[i] - CHANGES
        i += 2


@kernel
def _wait(v: Windows, action: int, start: int, length: int) -> int:
    # The first start from `start` on that the windows allow. If there is none, it adds to `late`.
    s = v.schedule
    needs = v.needs
    i = needs[action]
    while i < needs[action + 1]:
        s.w.fuel -= 10 + 3 * s.events
        lead = length if needs[i + 1] >> 1 & 3 == AT_END else 0
        span = length if needs[i + 1] >> 1 & 3 == OVER_ALL else 0
        time = _window(v, i, start + lead, span)
        if time < 0:
            if not s.late:
                v.missed = i
            s.late = s.late - time if s.late - time < HORIZON else HORIZON
            break
        i = i + 2 if time == start + lead else needs[action]
        start = time - lead
    return start


@kernel
def _window(v: Windows, need: int, time: int, span: int) -> int:
    # The first time from `time` on at which the need is met for `span`; or minus its lateness.
    s = v.schedule
    events = v.events
    fact = v.needs[need] & ~CHANGES
    either = v.needs[need] >= CHANGES
    wanted = v.needs[need + 1] & 1
    margin = 0 if v.needs[need + 1] >> 1 & 3 == OVER_ALL else s.gap
    raised = s.last[3 * (v.needs[need + 1] >> 3) + RAISE]
    cleared = s.last[3 * (v.needs[need + 1] >> 3) + CLEAR]
    since = (raised if raised > cleared else cleared) - s.gap
    value = raised > cleared if raised | cleared else holds(v.real, fact)
    asked = time
    late = _NEVER
    if not s.late:
        v.closed = -1
    for event in range(s.events):
        at = EVENT * event
        if events[at + CHANGE] >> 1 != fact or events[at + UNTIL] < since:
            continue
        same = events[at + CHANGE] & 1 == value
        if (value == wanted or either) and time + span <= events[at + FROM] - margin:
            return time
        if value == wanted and not same:
            late = (time if time > asked else asked) + span + margin - events[at + FROM]
            if not s.late:
                v.closed = at
        if time < events[at + UNTIL] + margin and (margin or not same):
            time = events[at + UNTIL] + margin
        value = events[at + CHANGE] & 1
    return time if value == wanted or either else 0 - late
