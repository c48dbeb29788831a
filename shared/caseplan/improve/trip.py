"""A first plan where things move: a skeleton, goal by goal, and then its chores and routes."""

from caseplan.frame import Words
from caseplan.improve.tidy import Tidy, tidy_for
from caseplan.model.actions import lift_bars
from caseplan.model.events import PLANNED, REWOUND, notify
from caseplan.model.routines import EXHAUSTED, FOUND, Part
from caseplan.model.solution import Solution
from caseplan.model.states import copy, fill, holds, include, missing
from caseplan.model.workspace import GAP, PROTECTED
from caseplan.reuse.errand import Errand, choose
from caseplan.reuse.rethread import Rethread
from caseplan.reuse.skeleton import Skeleton, sift
from caseplan.reuse.survey import Survey
from caseplan.reuse.weave import Weave
from caseplan.search.best_first import at_odds
from caseplan.search.routes import FAR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Trip(Part):
    """A way to a first plan. It proves nothing if it fails."""

    skeleton: Skeleton
    survey: Survey
    weave: Weave
    errand: Errand
    rethread: Rethread
    tidy: Tidy
    solution: Solution


def plan_trip(t: Trip) -> "Routine":
    """The routine of a `Trip`."""
    w, s, e, v, m, best = t.w, t.skeleton, t.errand, t.weave, t.rethread, t.solution
    while True:
        yield t.survey
        fill(e.urgent, 0, w.width)
        e.luck = s.length = 0
        if e.cases:
            e.cases.backwards = False
        e.observed = e.searches = True

        # Repair: what is still of use in the last plan comes first, if that shares an open goal.
        for i in range(w.width):
            w.target[i] = w.goal[i] & best.goal[i]
        if missing(w.target, w.origin, w.width):
            sift(s, best.steps, best.length, -1)
            for i in range(w.width):
                w.target[i] &= w.state[i]
            yield _tidy(t, s.steps, w.target)
            sift(s, w.plan, w.length, -1)

        status = EXHAUSTED
        again = not at_odds(e.search)
        while again:
            mended = w.length = s.length
            sift(s, s.steps, mended, -1)
            copy(w.plan, s.steps, mended)
            notify(w, REWOUND, 0, 0)
            tries = 2 * missing(w.goal, w.state, w.width) + 4
            status = FOUND
            while status == FOUND and choose(e):
                tries -= 1
                status = (yield e) if tries else EXHAUSTED
            lift_bars(w, PROTECTED)
            again = status != FOUND and w.length and not holds(e.urgent, e.fact)
            if again and not mended:
                include(e.urgent, e.fact)
            if status == FOUND:
                notify(w, PLANNED, e.search.expansions, 0)
                yield _tidy(t, w.plan, w.goal)
                sift(s, w.plan, w.length, -1)
                copy(w.target, w.goal, w.width)
                w.length = v.rough = 0
                v.cost = FAR
                status = yield v
                if status != FOUND and not mended:
                    # Some mover cannot get there after all. Heed that in choosing each way.
                    sift(s, s.steps, 0, -1)
                    m.bound = m.careful = FAR
                    m.spare, e.observed = GAP, False
                    status = yield m
                if status == FOUND:
                    status = yield s
            again = again or (mended and status != FOUND)
            s.length = 0
        yield FOUND if status == FOUND else EXHAUSTED


def _tidy(t: Trip, steps: Words, aim: Words) -> Tidy:
    w = t.w
    if steps is not w.plan:
        w.length = t.skeleton.length
        copy(w.plan, steps, w.length)
    return tidy_for(t.tidy, w.origin, aim, False)
