"""A first plan where things move: a skeleton, goal by goal, and then its chores and routes."""

from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.actions import lift_bars
from caseplan.model.costs import INFINITE
from caseplan.model.events import PLANNED, REWOUND, notify
from caseplan.model.routines import EXHAUSTED, FOUND, Way
from caseplan.model.solution import ROUGH, Solution, keep
from caseplan.model.states import copy, fill, holds, include, missing
from caseplan.model.workspace import GAP, PROTECTED
from caseplan.routes.completion import Completion
from caseplan.routes.insertion import Insertion
from caseplan.routes.reachability import Reachability
from caseplan.routes.skeleton import Skeleton, take_main_actions
from caseplan.routes.subplans import Subplanner, choose
from caseplan.search.best_first import at_odds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class FirstPlan(Way):
    """It proves nothing if it fails."""

    skeleton: Skeleton
    reachability: Reachability
    insertion: Insertion
    subplanner: Subplanner
    completion: Completion
    elimination: Elimination
    solution: Solution


def find_first_plan(t: FirstPlan) -> "Routine":
    """The routine of a `FirstPlan`."""
    w, s, e, v, m, best = t.w, t.skeleton, t.subplanner, t.insertion, t.completion, t.solution
    while True:
        yield t.reachability
        fill(e.urgent, 0, w.width)
        e.seed = w.length = 0
        if e.cases:
            e.cases.backwards = False
        again = not at_odds(e.search)
        status = EXHAUSTED
        while again:
            e.searches = e.observed = True
            take_main_actions(s, w.plan, 0, -1)
            tries = 2 * missing(w.goal, w.state, w.width) + 4
            status = FOUND
            while status == FOUND and choose(e):
                tries -= 1
                status = (yield e) if tries else EXHAUSTED
            lift_bars(w, PROTECTED)
            again = status != FOUND and w.length and not holds(e.urgent, e.fact)
            if again:
                include(e.urgent, e.fact)
            if status == FOUND:
                notify(w, PLANNED, e.search.expansions, 0)
                yield eliminate(t.elimination, w.origin, w.goal, False)
                take_main_actions(s, w.plan, w.length, -1)
                copy(w.target, w.goal, w.width)
                w.length = v.rough = 0
                v.cost = INFINITE
                status = EXHAUSTED if v.clocked else (yield v)
                if status != FOUND:
                    # Some mover cannot get there after all, or is busy. Heed that in each choice.
                    take_main_actions(s, s.steps, 0, -1)
                    m.bound = m.careful = INFINITE
                    m.spare, e.observed = GAP, False
                    status = yield m
                if status == FOUND:
                    status = yield s
            if again:
                w.length = 0
                notify(w, REWOUND, 0, 0)

        # This spares search the trouble. A rough plan in hand may not meet the wish being tried.
        if status != FOUND and best.cost < ROUGH:
            w.length, status = best.length, FOUND
            copy(w.plan, best.steps, w.length)
            keep(best, False)
        yield FOUND if status == FOUND else EXHAUSTED
