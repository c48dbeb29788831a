"""Guessing a real plan from a relaxed one."""

from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.actions import action_of, run
from caseplan.model.states import holds
from caseplan.search.relaxed import GIVEN, Relaxed

_MOST_WORK = const(6000)

# What a round knows of a fact, in `w.marks`, added to the round's stamp.
_NEEDED = const(1)  # by an operator that applies
_CONTESTED = const(2)  # by two of them
_AWAITED = const(3)  # false, and needed by an operator that does not apply yet


@kernel
def look_ahead(r: Relaxed, count: int, path: Words, room: int) -> int:
    """Run as much of the relaxed plan on `w.trial` as really applies. Return the steps in `path`.

    Each round takes the applicable operators that delete nothing that another of them needs,
    or failing that the earliest that another is waiting for.
    """
    w = r.w
    pre = w.pre
    add = w.add
    delete = w.delete
    state = w.trial
    marks = w.marks
    ready = w.queue
    plan = r.plan
    length = work = 0
    stamp = 0x4000  # above any supporter, and below GIVEN
    while work < _MOST_WORK:
        stamp += 4
        found = 0
        at = count
        while at:
            at -= 1
            operator = plan[at]
            if operator == GIVEN:
                continue
            for i in range(pre[operator], pre[operator + 1]):
                fact = pre[i]
                if not holds(state, fact):
                    marks[fact] = stamp + _AWAITED
                    break
            else:
                ready[found] = at
                found += 1
                for i in range(pre[operator], pre[operator + 1]):
                    fact = pre[i]
                    marks[fact] = stamp + _NEEDED + (marks[fact] >> 2 == stamp >> 2)
        if not found:
            break
        work += 3 * count + 20 * found
        before = length
        fallback = -1
        for k in range(found + 1):
            if k < found:
                at = ready[k]
                operator = plan[at]
                for i in range(add[operator], add[operator + 1]):
                    if fallback < 0 and marks[add[i]] == stamp + _AWAITED:
                        fallback = at
                contested = False
                for i in range(delete[operator], delete[operator + 1]):
                    contested |= marks[delete[i]] == stamp + _CONTESTED
                if contested:
                    continue
            else:
                at = fallback if fallback >= 0 else ready[0]
                operator = plan[at]
                if length > before or operator == GIVEN:
                    break
            plan[at] = GIVEN
            if length < room:
                path[length] = action_of(w, operator)
                i = length
                length = run(w, state, path, i, i + 1)
                if w.size != w.width and length != i and r.again(w.model, r, operator):
                    plan[at] = operator
    w.fuel -= work
    return length
