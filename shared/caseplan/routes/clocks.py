"""Inserting steps where they end the plan soonest: each label has a clock for each mover.

Movers are taken never to wait for each other, but for an action that needs several. The schedule
that is made afterwards has the true times.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Words, inline, kernel
from caseplan.routes.insertion import Insertion
from caseplan.schedule.times import HORIZON, Schedule, duration, in_ticks

_LATENESS = const(6)  # bits by which that counts for more than any other time


class Clocks(Frame):
    """A label has the sum of its costs, and then the clocks. Each is HORIZON less its ticks."""

    first: int  # of those in a state
    count: int  # of movers
    shift: int  # a cost of moves takes that many bits less in ticks, and then
    factor: int  # so many 256ths of that
    share: int  # of such a cost that is for time, in sixteenths; at most 15
    schedule: Schedule
    state: Words  # of the label that is being made


def heed_clocks(c: Clocks, v: Insertion) -> None:
    """Have labels priced by their clocks."""
    start = v.skeleton.start
    for at in range(c.first, c.first + 2 * (c.count + 1), 2):
        start[at], start[at + 1] = HORIZON & 0xFFFF, HORIZON >> 16
        v.compared[at] = v.compared[at + 1] = 0
    v.clocked = c.first + 2 * (c.count + 1)
    v.clocks = c
    v.travel = _travel
    v.act = _act


@inline
def _read(state: Words, at: int) -> int:
    return HORIZON - (state[at] | state[at + 1] << 16)


@kernel
def _set(c: Clocks, at: int, ticks: int) -> None:
    ticks = HORIZON - ticks if ticks < HORIZON else 0
    c.state[at] = ticks & 0xFFFF
    c.state[at + 1] = ticks >> 16


@kernel
def _travel(c: Clocks, mover: int, cost: int) -> int:
    # Add a cost to the sum, and its time to a mover's clock unless that is -1.
    ticks = in_ticks(c.schedule, cost, c.shift)
    ticks = (ticks >> 8) * c.factor + ((ticks & 255) * c.factor >> 8)
    at = c.first + 2 + 2 * mover
    _set(c, c.first, _read(c.state, c.first) + ticks)
    if mover >= 0:
        _set(c, at, _read(c.state, at) + ticks)
    c.schedule.w.fuel -= 20
    return ticks


@kernel
def _act(c: Clocks, movers: int, action: int, cost: int) -> int:
    # Take an action, unless it is -1. `movers` has a bit for each, modulo 16. Returns the price.
    s = c.schedule
    state = c.state
    start = end = 0
    for mover in range(c.count):
        time = _read(state, c.first + 2 + 2 * mover)
        if time > end:
            end = time
        if time > start and movers >> (mover & 15) & 1:
            start = time
    if action >= 0:
        _travel(c, -1, cost)
        length = duration(s, state, action)
        if s.events:
            s.late = 0
            start = s.in_window(s.windows, action, start + s.now, length) - s.now
            late = s.late if s.late < HORIZON >> _LATENESS else HORIZON >> _LATENESS
            _set(c, c.first, _read(state, c.first) + (late << _LATENESS))
        start = start + length + s.gap if start + length < HORIZON - s.gap else HORIZON
        for mover in range(c.count):
            if movers >> (mover & 15) & 1:
                _set(c, c.first + 2 + 2 * mover, start)
        end = start if start > end else end
    s.w.fuel -= 30 + 4 * c.count
    return (_read(state, c.first) >> 4) * (16 - c.share) + (end >> 4) * c.share + 1
