"""Retrieval of whole plans: the nearest neighbour, on Wi and Wf alone.

The distance to a case is the facts of Wi that are false, plus the unmet goals not in Wf. A case is
retrievable if that is at most `reach`. Among those, each fact of Wf that nobody asked for counts
against a case too.
"""

from caseplan.cases.ground_steps import read_steps
from caseplan.cases.layout import GAPPED, NOTHING, PLAN_STEPS, Cases, body_of, ground_atom
from caseplan.compat import const, words
from caseplan.frame import Bytes, Words, kernel
from caseplan.memory.record import size_of
from caseplan.memory.store import Store
from caseplan.model.routines import RUNNING
from caseplan.model.states import holds, missing
from caseplan.model.strategy import Strategy
from caseplan.model.workspace import GAP, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

_FAR = const(0x10000)


class WholePlans(Cases):
    """The script is a gap, the case's steps, and a gap."""

    reach: int
    next: int  # the record to look at
    best: int  # the distance to `record`


def load_whole_plans(w: Workspace, store: Store, strategy: Strategy, pack: "Pack") -> WholePlans:
    c = WholePlans()
    c.w = w
    c.store = store
    c.reach = strategy.reach
    c.script = words(min(store.max_case, PLAN_STEPS) + 2)
    c.retrieve = _retrieve
    c.accepts = _accepts
    return c


def _accepts(c: WholePlans, data: bytearray, record: int, fact: int) -> bool:
    return _distance(c, data, record, c.w.trial, c.w.target) < _FAR


@kernel
def _retrieve(c: WholePlans, fact: int, guard: Words, gaps: int) -> int:
    w = c.w
    data = c.store.data
    if not c.busy:
        c.next = c.length = 0
        c.best = _FAR
        c.record = -1
        c.busy = True
    while c.next < c.store.end and c.best:
        if w.fuel <= 0:
            return RUNNING
        distance = _distance(c, data, c.next, w.state, w.goal)
        if distance < c.best:
            c.best = distance
            c.record = c.next
        c.next += size_of(data, c.next)
    c.busy = False
    if c.record < 0:
        return NOTHING
    count = read_steps(c, c.record, c.script, 1)
    c.script[0] = c.script[count] = GAP
    c.length = count + 1
    return GAPPED


@kernel
def _distance(c: WholePlans, data: Bytes, record: int, state: Words, goal: Words) -> int:
    # With the facts that nobody asked for, or _FAR if the case is out of reach.
    w = c.w
    key = record + c.store.key_at
    at = wi = key + 1 + 2 * data[key]
    end = body_of(c.store, data, record)
    total = unasked = 0
    while at < end and total <= c.reach:
        fact = ground_atom(data, at)
        total += 1 - holds(state, fact)
        at += 2
    w.fuel -= 20 + at - wi
    if total > c.reach:
        return _FAR
    total += missing(goal, state, w.width)
    while key + 1 < wi:
        fact = ground_atom(data, key + 1)
        if not holds(goal, fact):
            unasked += 1
        elif not holds(state, fact):
            total -= 1
        key += 2
    return total + unasked if total <= c.reach else _FAR
