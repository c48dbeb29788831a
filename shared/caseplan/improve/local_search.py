"""Local search among plans: move or remove a stretch at random, and repair what follows.

The next variation starts from this one if it is no dearer, and now and then if it is a step dearer.
It is kept after the best plan, in the same buffer, if there is room.
"""

from caseplan.compat import const
from caseplan.frame import Kernel
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.improve.repair import Repair, load_repair
from caseplan.model.actions import cost
from caseplan.model.costs import a_little_more
from caseplan.model.routines import EXHAUSTED, FOUND, Part, launch
from caseplan.model.solution import NO_PLAN, Solution, draw
from caseplan.model.states import move
from caseplan.model.workspace import spent
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_LONGEST_STRETCH = const(6)
_MOST_TRIES = const(2000)  # in a row that find nothing cheaper; fewer for a short plan
_FOR_A_SCHEDULE = const(600)  # more, since even a few steps have many
_TRY = const(700)  # work


class LocalSearch(Part):
    repair: Repair
    elimination: Elimination
    # These two are for schedules: see schedule/list_scheduling.py.
    reorder: "Part | None"
    choose_objects: Kernel


def load_local_search(search: Search, elimination: Elimination, solution: Solution) -> LocalSearch:
    v = LocalSearch()
    v.repair = load_repair(search, solution)
    v.elimination = elimination
    launch(v, search.w, _search)
    return v


def _search(v: LocalSearch) -> "Routine":
    w, repair = v.w, v.repair
    best = repair.solution
    while True:
        price = NO_PLAN
        now = limit = best.cost
        start = 0
        length = best.length
        tries = min(length * (length + 2) + _FOR_A_SCHEDULE * bool(v.reorder), _MOST_TRIES)
        while price >= best.cost and tries and not spent(w):
            tries -= 1
            w.fuel -= _TRY
            if price <= limit and best.length + w.length <= w.most_steps:
                now = price
                start = best.length
                length = w.length
                move(best.steps, start, w.plan, 0, length)
            limit = now if draw(best, 16) else a_little_more(best.cost, length)

            price, status = NO_PLAN, FOUND
            kind = draw(best, 8) if v.reorder else 0
            repair.renaming = kind >> 1 == 1 and v.choose_objects(
                repair.model, best.steps, start, length
            )
            if kind > 1 and not repair.renaming:
                w.length = length
                move(w.plan, 0, best.steps, start, length)
            else:
                _choose_stretches(repair, start, length)
                repair.varying = True
                if (status := (yield repair)) == FOUND:
                    yield eliminate(v.elimination, w.initial, w.goal, w.negatives)
            if kind and status == FOUND:
                status = yield v.reorder
            if status == FOUND:
                price = cost(w, w.plan, 0, w.length)
        yield FOUND if price < best.cost else EXHAUSTED


def _choose_stretches(repair: Repair, start: int, length: int) -> None:
    # The stretches first:middle and middle:last change places, or the first is left out.
    best, bounds = repair.solution, repair.bounds
    end = start + length
    first = end if repair.renaming else start + draw(best, length)
    middle = min(first + 1 + draw(best, _LONGEST_STRETCH), end)
    last = end if repair.renaming else start + draw(best, length + 1)
    if last < first:
        last, middle, first = middle, first, last
    bounds[0] = start
    bounds[1] = bounds[4] = first
    bounds[2] = middle
    bounds[3] = bounds[6] = max(last, middle)
    bounds[5] = first if last <= middle or not draw(best, 4) else middle
    bounds[7] = end
