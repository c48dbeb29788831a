"""Cases for one goal that name their objects: Wf is the goal, and Wi must be true."""

from caseplan.cases.layout import GAP_BYTE, Cases, body_of, ground_atom, ground_step
from caseplan.cases.per_goal import PAUSED, WALKED, PerGoal, load_per_goal
from caseplan.frame import Bytes, Words, kernel
from caseplan.memory.record import KEY_LENGTH, SHARED, size_of
from caseplan.memory.store import Store
from caseplan.model.states import holds
from caseplan.model.strategy import Strategy
from caseplan.model.workspace import GAP, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def load_ground(w: Workspace, store: Store, strategy: Strategy, pack: "Pack") -> PerGoal:
    c = PerGoal()
    load_per_goal(c, w, store, strategy.stride)
    c.walk = _walk
    c.read = _read
    return c


@kernel
def _walk(c: PerGoal, data: Bytes, state: Words) -> int:
    while c.next < c.end:
        if c.work >= c.limit:
            return PAUSED
        record = c.next
        key = record + c.store.key_at
        size = data[record + KEY_LENGTH]
        c.next += size_of(data, record)
        c.work += 4
        if data[key + size] >= c.too_long:
            continue
        at = 0
        while at < size:
            fact = ground_atom(data, key + at)
            at += 2
            if not (holds(state, fact) if at > 2 else fact == c.fact):
                break
        else:
            return record
        # The records that begin with the same atoms fail too.
        c.work += at
        while c.next < c.end and data[c.next + SHARED] >= at:
            c.next += size_of(data, c.next)
            c.work += 1
    return WALKED


@kernel
def _read(c: Cases, record: int, steps: Words, count: int) -> int:
    data = c.store.data
    at = body_of(c.store, data, record) + 1
    end = record + size_of(data, record)
    while at < end:
        if data[at] == GAP_BYTE:
            steps[count] = GAP
        else:
            steps[count] = ground_step(data, at)
            at += 1
        at += 1
        count += 1
    return count
