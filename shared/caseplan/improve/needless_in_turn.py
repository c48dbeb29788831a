"""Finding a needless step by running the plan without it. That suits any kind of action."""

from caseplan.frame import kernel
from caseplan.improve.action_elimination import Elimination
from caseplan.model.actions import run
from caseplan.model.states import copy, meets


@kernel
def find_in_turn(t: Elimination) -> int:
    """The `find_needless` of an `Elimination`."""
    w = t.w
    copy(w.trial, w.state, w.size)
    stop = t.at
    while stop < w.length:
        stop = run(w, w.trial, w.plan, stop + 1, w.length)
    w.fuel -= 30 * (w.length - t.at)
    t.needless = meets(w, w.trial, t.aim, t.negatives)
    return t.at + 1 - t.needless
