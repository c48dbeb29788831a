"""When the steps of a sequence start, if each does so as early as it can.

A *variable* is a fact or a number that actions use. A step waits until each earlier one has done
with the variables that they use in different ways. So whatever overlaps would commute, and the
schedule is valid by PDDL 2.1 whenever the sequence is. Times are whole *ticks*.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Ints, Kernel, Words, kernel
from caseplan.model.actions import run
from caseplan.model.costs import MANTISSA, ONE, add_times, combine, cost_of
from caseplan.model.solution import LATE
from caseplan.model.states import copy
from caseplan.model.workspace import Workspace

# How a variable is used. An assignment both raises and clears. A word of `uses` is 8 times the
# variable, plus twice one of these, plus 1 if the use lasts until the action's end.
READ = const(0)
RAISE = const(1)  # adds the fact, or adds any amount to the number
CLEAR = const(2)
EXCLUSIVE = const(3)  # stands for several

HORIZON = const(0x1F000000)  # no plan may end later


class Schedule(Frame):
    gap: int  # between two moments, of which one depends on the other
    shift: int  # a duration in `w.costs` is this many bits finer than a tick
    first: int  # the durations' place there; 0 if they are the costs themselves
    rate: int  # the cost of a tick
    stateful: int  # whether a duration may depend on the state
    size: int  # of `last`
    # Of the steps that have been placed.
    finish: int
    busy: int  # the sum of their longest durations
    late: int  # how long after their windows they come, in all
    culprit: int  # the first late one, or else the one that waits longest for a window; or -1
    waited: int
    now: int  # no step starts before it, and a result's times count from it
    pinned: int  # when the steps that have been begun end
    # Whether these are in use: see windows.py, capacity.py and ranges.py.
    events: int
    lends: int
    flexible: int
    w: Workspace
    uses: Words  # action: its uses of variables
    last: Ints  # for each variable and way of using it, when the next conflicting use may begin
    floor: Ints  # the same before the plan's first step
    starts: Ints  # of each step; until it is placed, its duration
    state: Words
    pricer: Kernel  # what `cost` would be if steps took turns
    payer: Frame
    in_window: Kernel
    windows: Frame
    borrow: Kernel
    capacity: Frame
    shorten: Kernel
    ranges: Frame


def heed_schedule(s: Schedule) -> None:
    """Make `cost` count the time at which a plan ends, and be LATE if it misses a window."""
    w = s.w
    s.pricer = w.pricer
    s.payer = w.payer
    w.pricer = _price
    w.payer = s
    w.sorter = _sort_by_start
    w.timed = True


@kernel
def in_ticks(s: Schedule, cost: int, shift: int) -> int:
    """A cost as a plain number, shifted right and rounded up; at most HORIZON."""
    exponent = (cost >> MANTISSA) - (cost >= ONE)
    cost -= exponent << MANTISSA
    shift -= exponent
    if shift >= 0:
        return (cost - 1 >> (shift if shift < 29 else 29)) + 1
    return cost << 0 - shift if shift > -29 and cost <= HORIZON >> 0 - shift else HORIZON


@kernel
def duration(s: Schedule, state: Words, action: int) -> int:
    """The longest that an action lasts in `state`."""
    w = s.w
    action += s.first
    return in_ticks(
        s, w.quoter(w.model, state, action) if s.stateful else cost_of(w, action), s.shift
    )


@kernel
def begin_schedule(s: Schedule) -> None:
    """Begin to place steps."""
    last = s.last
    floor = s.floor
    for i in range(s.size):
        last[i] = floor[i]
    s.w.fuel -= s.size >> 1
    s.finish = s.pinned if s.pinned > s.now else s.now
    s.late = s.waited = 0
    s.culprit = -1


@kernel
def earliest(s: Schedule, action: int, length: int) -> int:
    """When an action could start, as far as the steps that have been placed go."""
    uses = s.uses
    last = s.last
    start = s.now
    s.w.fuel -= 10 + 4 * (uses[action + 1] - uses[action])
    for i in range(uses[action], uses[action + 1]):
        at = 3 * (uses[i] >> 3)
        own = at + (uses[i] >> 1 & 3)
        for other in range(at, at + 3):
            if last[other] > start and other != own:
                start = last[other]
    return s.borrow(s.capacity, action, start, -1) if s.lends else start


@kernel
def place(s: Schedule, step: int, action: int, length: int) -> int:
    """Put an action as early as it can go, and return its start."""
    start = first_start(s, step, action, length)
    occupy(s, action, start, start + length)
    return start


@kernel
def first_start(s: Schedule, step: int, action: int, length: int) -> int:
    """`earliest`, within its windows. If there is none, it is late."""
    ready = start = earliest(s, action, length)
    if s.events:
        late = s.late
        while True:
            start = s.in_window(s.windows, action, start, length)
            if not s.lends or s.late != late:
                break
            later = s.borrow(s.capacity, action, start, -1)
            if later == start:
                break
            start = later
        if not late and (s.late or start - ready > s.waited):
            s.culprit = step
            s.waited = start - ready
    if start + length > HORIZON - s.gap:
        s.late = s.late or 1
        start = 0
    return start


@kernel
def occupy(s: Schedule, action: int, start: int, end: int) -> None:
    """Note that an action runs then."""
    uses = s.uses
    last = s.last
    for i in range(uses[action], uses[action + 1]):
        at = 3 * (uses[i] >> 3)
        way = uses[i] >> 1 & 3
        free = (end if uses[i] & 1 else start) + s.gap
        if way == EXCLUSIVE:
            way = RAISE
            if free > last[at + READ]:
                last[at + READ] = free
        if free > last[at + way]:
            last[at + way] = free
    if s.lends:
        s.borrow(s.capacity, action, start, end)
    if end > s.finish:
        s.finish = end
    s.w.fuel -= 10 + 3 * (uses[action + 1] - uses[action])


@kernel
def pin(s: Schedule) -> None:
    """Make the steps that have been placed the ones that come before any plan."""
    for i in range(s.size):
        s.floor[i] = s.last[i]
    s.pinned = s.finish


@kernel
def unpin(s: Schedule) -> None:
    """Have nothing come before a plan."""
    for i in range(s.size):
        s.floor[i] = 0
    s.pinned = s.now = 0


@kernel
def measure(s: Schedule, steps: Words, at: int, end: int) -> None:
    """Put the durations of `steps[at:end]` into `starts`."""
    w = s.w
    copy(s.state, w.initial, w.size)
    s.busy = 0
    for step in range(at, end):
        length = duration(s, s.state, steps[step])
        s.busy = s.busy + length if s.busy + length < HORIZON else HORIZON
        if s.flexible:
            length = s.shorten(s.ranges, steps, step, end, length)
        elif w.varies:
            run(w, s.state, steps, step, step + 1)
        s.starts[step] = length
    w.fuel -= (15 + 30 * w.varies) * (end - at)


@kernel
def _price(s: Schedule, steps: Words, at: int, end: int) -> int:
    w = s.w
    measure(s, steps, at, end)
    begin_schedule(s)
    for step in range(at, end):
        s.starts[step] = place(s, step, steps[step], s.starts[step])
    if s.late:
        return LATE + (s.late >> 4)
    total = 0
    if s.first:  # each action's cost has its own time in it
        total = s.pricer(s.payer, steps, at, end)
        spent = add_times(w, 0, s.rate, s.busy)
        total = combine(total, spent, -1) if total > spent else 0
    return add_times(w, total, s.rate, s.finish - s.now)


@kernel
def _sort_by_start(s: Schedule, steps: Words, count: int) -> None:
    # That changes no time.
    starts = s.starts
    for step in range(0 if s.late else count):
        action = steps[step]
        start = starts[step]
        i = step
        while i and starts[i - 1] > start:
            steps[i] = steps[i - 1]
            starts[i] = starts[i - 1]
            i -= 1
        steps[i] = action
        starts[i] = start
        s.w.fuel -= 4 + 2 * (step - i)
