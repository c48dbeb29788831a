"""Whether steps that were planned earlier still lead to the goal."""

from caseplan.field.resuming import take_rest
from caseplan.field.steps import find_actions
from caseplan.model.actions import cost, lift_bars, run
from caseplan.model.names import spell_steps
from caseplan.model.solution import LATE
from caseplan.model.states import copy, move, solves
from caseplan.model.workspace import AVOIDED
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def first_failure(a: Assembly, steps: "list[Any]", in_hand: bool) -> int:
    """The index of the first step that cannot be taken, with `w.state` as it is then.

    That is the number of steps if only the goal is missed, and -1 if all is well. If the steps are
    the rest of the last plan, and that was `in_hand`, it is so again. They are left in
    `w.plan`, if there is room.
    """
    w, best, names = a.w, a.solution, a.names
    # The rest of the last plan is known by its numbers, which saves looking names up.
    first = best.length - len(steps)
    known = first >= 0 and spell_steps(names, best.steps, first, best.length) == steps
    in_hand = in_hand and known
    if not in_hand:  # or else the same steps are still to be avoided
        lift_bars(w, AVOIDED)
    if a.timing:
        a.timing.schedule.late = 0
    copy(w.state, w.initial, w.size)
    done = run(w, w.state, best.steps, first, best.length) - first if known else 0
    move(w.plan, 0, best.steps, first * known, done)
    for index in range(done, len(steps)):
        at = min(index, w.most_steps - 1)
        for w.plan[at] in find_actions(names, steps[index]):
            if run(w, w.state, w.plan, at, at + 1) > at:
                break
        else:
            return index
        if in_hand:  # another case of its disjunction applies now
            best.steps[first + index] = w.plan[at]
    if names.never or not solves(w, w.state):
        return len(steps)
    if (timing := a.timing) and timing.schedule.events and len(steps) <= w.most_steps:
        late = cost(w, w.plan, 0, len(steps)) >= LATE
        if late and timing.schedule.culprit >= 0:
            return timing.schedule.culprit
    if in_hand:
        take_rest(a.cycle, first)
    return -1
