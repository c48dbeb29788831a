"""Repairing an old plan with routes: keep its main actions, and insert what they no longer do."""

from caseplan.compat import const
from caseplan.improve.action_elimination import eliminate
from caseplan.model.costs import INFINITE
from caseplan.model.routines import EXHAUSTED, FOUND, Way
from caseplan.model.states import copy, missing, move
from caseplan.model.workspace import GAP, UNLIMITED, allow, work_left
from caseplan.routes.first_plan import FirstPlan
from caseplan.routes.skeleton import take_main_actions
from caseplan.search.best_first import at_odds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


_PER_STEP = const(4000)  # work; past that, a new plan is the quicker way


class RouteRepair(Way):
    """It does so only if they still reach most of the goals that they served."""

    first_plan: FirstPlan


def repair_routes(p: RouteRepair) -> "Routine":
    """The routine of a `RouteRepair`."""
    w, t = p.w, p.first_plan
    s, e, m, best = t.skeleton, t.subplanner, t.completion, t.solution
    while True:
        yield t.reachability
        move(w.plan, 0, best.steps, best.first, best.end - best.first)
        take_main_actions(s, w.plan, best.end - best.first, -1)
        status, whole = EXHAUSTED, s.length == best.end - best.first  # as a stored skeleton is
        limit = min(work_left(w), _PER_STEP * (s.length + 10))
        s.hurried = work_left(w) < UNLIMITED >> 1
        allow(w, limit)
        lost = missing(w.target, w.state, w.width)
        if 2 * lost <= missing(w.target, w.origin, w.width) > lost:
            for i in range(w.width):
                w.target[i] = w.goal[i] & w.state[i]
            w.length = s.length
            copy(w.plan, s.steps, w.length)
            eliminate(t.elimination, w.origin, w.target, False).straight = whole
            yield t.elimination
            if w.length != s.length:
                take_main_actions(s, w.plan, w.length, -1)
            lost = missing(w.goal, w.state, w.width)
            m.bound = m.rough_bound = INFINITE
            m.spare = GAP
            m.careful = e.observed = e.seed = 0
            if not (lost and at_odds(e.search)):
                status = (yield m) if lost or len(s.chores) else FOUND
            if status == FOUND:
                status = yield s
        s.hurried = False
        yield status
