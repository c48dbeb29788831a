"""Going on with a problem that has its answer, perhaps from part of the way along the plan."""

from caseplan.cycle import DONE, FINDING, IMPROVING, Cycle
from caseplan.model.routines import FOUND, abandon, restart
from caseplan.model.solution import NO_PLAN, begin_problem, keep
from caseplan.model.states import move
from caseplan.model.workspace import UNLIMITED, allow


def take_rest(c: Cycle, first: int) -> None:
    """Make the last plan from step `first` on the answer. It must lead on from `w.initial`."""
    w, best = c.w, c.finder.solution
    w.length = best.length - first
    move(w.plan, 0, best.steps, first, w.length)
    begin_problem(best)
    keep(best, False)
    c.status = FOUND


def go_on(c: Cycle, rival: int) -> None:
    """Lift the limit on the passes. Work that a deadline left waiting goes on where it was."""
    f, stage = c.finder, c.stage
    if stage == DONE:
        if f.solution.cost == NO_PLAN:
            return
        stage = IMPROVING
    if not f.rival and f.doubts:
        stage = FINDING  # after effort=0, search has yet to have its turn
    f.rival = f.rival or rival or 1
    c.effort = f.effort = UNLIMITED
    if stage != c.stage or not c.depth:
        abandon(c)
        c.stage = stage
        restart(c)
    elif stage == IMPROVING:
        allow(c.w, UNLIMITED)
