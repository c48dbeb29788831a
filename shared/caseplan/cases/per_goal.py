"""Retrieval of cases for one goal: weigh each case that matches, and keep the cheapest.

The store keeps its records sorted by key, and each knows how many bytes it shares with the one
before. So they form a trie, in which an atom that several cases begin with is tested once.
ground.py and lifted.py each have a walk over it.
"""

from caseplan.cases.layout import CLEAN, GAPPED, GOAL_STEPS, HARMFUL, NOTHING, Cases, body_of
from caseplan.compat import const, words
from caseplan.frame import Kernel, Words, kernel
from caseplan.memory.store import Store
from caseplan.model.actions import run
from caseplan.model.costs import add_times, cost_of, plus
from caseplan.model.routines import RUNNING
from caseplan.model.states import copy, holds, missing
from caseplan.model.workspace import GAP, Workspace

# What a walk answers, if it has found no record.
PAUSED = const(-1)
WALKED = const(-2)

_PATIENCE = const(12000)  # the most work for one retrieval
_GUARD_PENALTY = const(4)  # in steps, for each protected fact that a case destroys
_GAP_PENALTY = const(2)
_ALL = const(GOAL_STEPS + 1)  # more steps than any case has


class PerGoal(Cases):
    # Where the walk stands.
    fact: int  # that is sought
    next: int  # the record to look at
    end: int
    top: int  # how deep it is in the trie
    too_long: int  # cases of so many steps are passed over
    work: int  # done in this retrieval
    limit: int  # of that, for this slice

    stride: int
    band: int  # the most steps of a case in this walk
    cost: int  # of the best case so far
    beaten: int  # the length from which no case can beat it
    verdict: int
    steps: Words  # of the case that is being weighed
    walk: Kernel  # (cases, data, state): the next record that matches
    read: Kernel  # (cases, record, steps, 0): the number of its steps, or 0 if they do not exist


def load_per_goal(c: PerGoal, w: Workspace, store: Store, stride: int) -> None:
    c.w = w
    c.store = store
    c.stride = stride
    c.steps = words(GOAL_STEPS)
    c.script = words(GOAL_STEPS)
    c.retrieve = _retrieve
    c.accepts = _accepts


def _accepts(c: PerGoal, data: bytearray, record: int, fact: int) -> bool:
    c.fact, c.next, c.end = fact, record, record + 1
    c.top = c.work = c.backwards = 0
    c.too_long, c.limit = _ALL, _PATIENCE
    found = c.walk(c, data, c.w.trial)
    c.w.fuel -= c.work
    return found >= 0


@kernel
def _retrieve(c: PerGoal, fact: int, guard: Words, gaps: int) -> int:
    w = c.w
    if not c.busy:
        c.busy = True
        c.fact = fact
        c.end = c.store.jobs
        c.next = c.top = c.work = c.length = 0
        c.band = c.stride
        c.too_long = c.band + 1
        c.record = -1
        c.cost = 0x3FFFFFFF
        c.beaten = _ALL
        c.verdict = NOTHING
        c.backwards ^= 1
    fuel = w.fuel + c.work
    c.limit = fuel if fuel < _PATIENCE else _PATIENCE
    while True:
        record = c.walk(c, c.store.data, w.state)
        if record >= 0:
            _weigh(c, record, guard, gaps)
        elif record == PAUSED or c.band + 1 >= c.beaten or c.band >= GOAL_STEPS:
            break
        else:  # walk again, for longer cases
            c.band += c.stride
            c.too_long = c.beaten if c.beaten <= c.band else c.band + 1
            c.next = 0
    w.fuel = fuel - c.work
    if record == PAUSED and c.work < _PATIENCE:
        return RUNNING
    c.busy = False
    return c.verdict


@kernel
def _weigh(c: PerGoal, record: int, guard: Words, gapped: int) -> None:
    # Simulate a case that matches, and keep it if it is the best so far.
    w = c.w
    steps = c.steps
    trial = w.trial
    detailed = c.store.data[body_of(c.store, c.store.data, record)]
    if detailed + c.stride <= c.band:
        return  # an earlier walk has weighed it
    c.work += 100 + 15 * detailed
    count = c.read(c, record, steps, 0)
    gaps = price = 0
    for i in range(count):
        if steps[i] == GAP:
            gaps += 1
        else:
            mean = cost_of(w, steps[i]) if w.weighted else 1
            price = plus(price, mean)
    mean = w.sizes.mean_cost if w.weighted else 1
    extra = detailed - count + gaps + _GAP_PENALTY if gaps else 0  # in steps
    if not count or (gaps and not gapped) or add_times(w, price, mean, extra) >= c.cost:
        return
    verdict = GAPPED
    if not gaps:
        copy(trial, w.state, w.size)
        if run(w, trial, steps, 0, count) < count or not holds(trial, c.fact):
            if w.size == w.width or not gapped:
                return
            # The numbers fall short. The case still gives its last step, as if it were abstract.
            steps[1] = steps[count - 1]
            steps[0] = steps[2] = GAP
            count = 3
            extra = _ALL
        else:
            extra = _GUARD_PENALTY * missing(guard, trial, w.width)
            verdict = HARMFUL if extra else CLEAN
    price = add_times(w, price, mean, extra)
    if price >= c.cost:
        return
    c.beaten = count - gaps + extra
    if w.weighted:
        # A longer case may be cheaper: allow one more step, and more if these are dear.
        c.beaten = price // mean if price // mean > c.beaten + 2 else c.beaten + 2
    if c.beaten < c.too_long:
        c.too_long = c.beaten
    copy(c.script, steps, count)
    c.record = record
    c.length = count
    c.cost = price
    c.verdict = verdict
