"""Going on with a problem that has its answer, perhaps from part of the way along the plan."""

from caseplan.cycle import DONE, FINDING, IMPROVING, Cycle
from caseplan.model.actions import run
from caseplan.model.routines import FOUND, abandon, restart
from caseplan.model.solution import NO_PLAN, begin_problem, keep
from caseplan.model.states import move
from caseplan.model.workspace import PROTECTED, UNLIMITED, allow
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def resume(a: Assembly, done: int, end: "Callable[[int], None]") -> None:
    """`Planner.resume`, given its method that ends a problem."""
    w, best = a.w, a.solution
    if done:
        if best.cost == NO_PLAN or type(done) is not int or not 0 < done <= best.length:
            raise ValueError("the plan does not have %r steps" % done)
        end(PROTECTED)
    if a.wishes and a.wishes(None, done):
        return
    if done:
        if a.amounts:
            from caseplan.numbers.amounts import skip

            skip(a.amounts, done)
        else:
            run(w, w.initial, best.steps, 0, done)
        take_rest(a.cycle, done)
    go_on(a.cycle, a.strategy.rival)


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
