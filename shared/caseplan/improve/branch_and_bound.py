"""Visiting every state that costs less to reach than the plan in hand.

It suits tiny problems, and those whose states come in layers: see layers.py.
"""

from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, RUNNING, Part, launch
from caseplan.model.solution import Solution, keep
from caseplan.model.states import copy, solves
from caseplan.model.workspace import work_left
from caseplan.search.uniform_cost import UniformCost, begin, expand, take, trail_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from caseplan.model.routines import Routine


class BranchAndBound(Part):
    search: UniformCost
    solution: Solution
    elimination: Elimination
    # From layers.py. The first readies a search, and is false if another is not worth making.
    prepare: "Callable[[int], bool] | None"
    next_layer: "Callable[[], int] | None"


def load_branch_and_bound(u: UniformCost, solution: Solution, t: Elimination) -> BranchAndBound:
    e = BranchAndBound()
    e.search = u
    e.solution = solution
    e.elimination = t
    u.whole = True
    launch(e, solution.w, _improve)
    return e


def _improve(e: BranchAndBound) -> "Routine":
    w, u, best = e.w, e.search, e.solution
    while True:
        u.floor = 0 if e.prepare else work_left(w) // 2  # the rest is for the other passes
        status, tries = EXHAUSTED, 0
        while status in (EXHAUSTED, FULL) and (e.prepare(tries) if e.prepare else not tries):
            tries += 1
            copy(w.trial, w.initial, w.size)
            u.bound = best.cost - 1
            begin(u)
            status = w.peak = trail = 0
            while not status:
                yield
                status = expand(u)
                w.peak = max(w.peak, u.top + w.arena_words - u.bottom)
                if status == FOUND:
                    trail, u.bound, status = trail_of(u), u.cost - 1, RUNNING
                elif status == EXHAUSTED and e.next_layer and e.next_layer():
                    status = RUNNING
            proved = status == EXHAUSTED and u.exact
            if trail:
                copy(w.state, w.initial, w.size)
                w.length = 0
                if take(u, trail) and solves(w, w.state):
                    yield eliminate(e.elimination, w.initial, w.goal, w.negatives)
                    keep(best, False)
                    status = FOUND
                else:
                    proved = False
            status = IMPOSSIBLE if proved else status
        yield status
