"""Cancelling or fusing pairs of actions, and dropping the unused, until nothing changes.

It reasons from preconditions and effects, so it is not for conditional effects, numbers or
negative goals.
"""

from caseplan.compat import const
from caseplan.frame import kernel
from caseplan.improve.deordering import Deordering, load_deordering
from caseplan.model.costs import combine, cost_of
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.states import copy, exclude, fill, holds, include
from caseplan.model.workspace import AVOIDED, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_GONE = const(0xFFFF)

# What is known of a fact around a pair of actions, in `w.queue`, added to the pair's stamp.
_KNOWN = const(1)  # it holds at the second, if the first is left out
_FALSE = const(2)  # after both
_TRUE = const(4)
_NEW = const(6)  # true after both, and not known to be without them


class Merging(Part):
    """`w.marks` holds 1 + the last step to need or change each fact."""

    at: int
    deordering: Deordering


def load_merging(w: Workspace) -> Merging:
    m = Merging()
    m.deordering = load_deordering(w)
    launch(m, w, _merge)
    return m


def _merge(m: Merging) -> "Routine":
    w = m.w
    while True:
        yield m.deordering
        length = w.length if w.negatives else -1
        while w.length != length:
            length = w.length
            m.at = 0
            fill(w.marks, 0, w.facts)
            fill(w.queue, 0, w.facts)
            while not _pair_steps(m):
                yield
            _sweep(w)
        yield FOUND


@kernel
def _pair_steps(m: Merging) -> int:
    # An action that consumes what an earlier one made, with nothing touching that one's effects
    # in between, may undo it (both go) or continue it (one action may do for both).
    w = m.w
    add = w.add
    delete = w.delete
    plan = w.plan
    touched = w.marks
    for step in range(m.at, w.length):
        if w.fuel <= 0:
            m.at = step
            return False
        w.fuel -= 40
        action = plan[step]
        for k in range(delete[action], delete[action + 1]):
            earlier = touched[delete[k]]
            if not earlier or plan[earlier - 1] == _GONE:
                continue
            other = plan[earlier - 1]
            made = disturbed = False
            for i in range(add[other], add[other + 1]):
                made |= add[i] == delete[k]
                disturbed |= touched[add[i]] ^ earlier
            for i in range(delete[other], delete[other + 1]):
                disturbed |= touched[delete[i]] ^ earlier
            if made and not disturbed:
                fused = _fuse(w, other, action, step << 3)
                if fused >= 0:
                    plan[earlier - 1] = _GONE
                    plan[step] = fused
                break
        if plan[step] != _GONE:
            action = plan[step]
        for k in range(3):
            facts = w.pre if k == 2 else add if k else delete
            for i in range(facts[action], facts[action + 1]):
                touched[facts[i]] = step + 1
    return True


@kernel
def _fuse(w: Workspace, one: int, two: int, stamp: int) -> int:
    # What can take the place of `two` if `one` goes, and leave at least the same facts true:
    # no action (_GONE), some action, or nothing (-1). Marks below `stamp` are stale.
    pre = w.pre
    add = w.add
    delete = w.delete
    makers = w.makers
    marks = w.queue
    w.fuel -= 80
    for i in range(delete[one], delete[one + 1]):
        marks[delete[i]] = stamp | _FALSE
    for i in range(pre[one], pre[one + 1]):
        if marks[pre[i]] > stamp:
            marks[pre[i]] = stamp | _FALSE | _KNOWN
    for i in range(pre[two], pre[two + 1]):
        marks[pre[i]] = stamp | _KNOWN
    for i in range(add[one], add[one + 1]):
        marks[add[i]] = stamp | _TRUE
    for k in range(2):
        effects = add if k else delete
        for i in range(effects[two], effects[two + 1]):
            fact = effects[i]
            marks[fact] = stamp | _FALSE << k | (marks[fact] > stamp) & marks[fact]
    fresh = last = 0  # facts that the pair makes true, and that would not be without it
    for k in range(2):
        action = two if k else one
        for i in range(add[action], add[action + 1]):
            fact = add[i]
            if marks[fact] == stamp | _TRUE:
                marks[fact] = stamp | _NEW
                if makers[fact] < makers[fact + 1]:
                    last = fact
                fresh += 1
    if not fresh:
        return _GONE
    for k in range(makers[last], makers[last + 1]):
        action = makers[k]
        for i in range(pre[action], pre[action + 1]):
            if marks[pre[i]] <= stamp or not marks[pre[i]] & _KNOWN:
                break
        else:
            wrong = fresh + (w.needs[action] == AVOIDED)
            for i in range(add[action], add[action + 1]):
                wrong -= marks[add[i]] == stamp | _NEW
            for i in range(delete[action], delete[action + 1]):
                wrong += marks[delete[i]] | _KNOWN != stamp | _FALSE | _KNOWN
            if not wrong and not (
                w.weighted and cost_of(w, action) > combine(cost_of(w, one), cost_of(w, two), 1)
            ):
                return action
    return -1


@kernel
def _sweep(w: Workspace) -> None:
    # Close the holes, and drop each action that adds nothing the rest needs.
    pre = w.pre
    add = w.add
    plan = w.plan
    needed = w.trial
    copy(needed, w.goal, w.width)
    step = w.length
    while step:
        step -= 1
        action = plan[step]
        if action == _GONE:
            continue
        plan[step] = _GONE
        for i in range(add[action], add[action + 1]):
            fact = add[i]
            if holds(needed, fact):
                exclude(needed, fact)
                plan[step] = action
        if plan[step] == action:
            for i in range(pre[action], pre[action + 1]):
                fact = pre[i]
                include(needed, fact)
    kept = 0
    for step in range(w.length):
        if plan[step] != _GONE:
            plan[kept] = plan[step]
            kept += 1
    w.fuel -= 20 * w.length
    w.length = kept
