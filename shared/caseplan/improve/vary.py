"""Local search among plans: move or remove a stretch at random, and mend what follows.

The next variation starts from this one if it is no dearer, and now and then if it is a step dearer.
"""

from caseplan.compat import const
from caseplan.improve.tidy import Tidy, tidy_for
from caseplan.model.actions import cost
from caseplan.model.routines import EXHAUSTED, FOUND, Part, launch
from caseplan.model.solution import NO_PLAN, Solution
from caseplan.model.states import copy
from caseplan.model.workspace import spent
from caseplan.reuse.mend import Mend, draw, load_mend
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_LONGEST_STRETCH = const(6)
_MOST_TRIES = const(
    2000
)  # in a row that find nothing cheaper; for a short plan, its length squared
_TRY = const(700)  # work


class Vary(Part):
    mend: Mend
    tidy: Tidy


def load_vary(search: Search, tidy: Tidy, solution: Solution) -> Vary:
    v = Vary()
    v.mend = load_mend(search, solution)
    v.tidy = tidy
    launch(v, search.w, _vary)
    return v


def _vary(v: Vary) -> "Routine":
    w, mend = v.w, v.mend
    best, bounds = mend.solution, mend.bounds
    while True:
        price = now = limit = best.cost
        length = w.length
        tries = min(length * (length + 2), _MOST_TRIES)
        while price >= best.cost and tries and not spent(w):
            tries -= 1
            w.fuel -= _TRY
            if price <= limit:
                now = price
                length = w.length
                copy(mend.steps, w.plan, length)
            limit = now if draw(best, 16) else best.cost + best.cost // length

            # The stretches first:middle and middle:last change places, or the first is left out.
            first = draw(best, length)
            middle = min(first + 1 + draw(best, _LONGEST_STRETCH), length)
            last = draw(best, length + 1)
            if last < first:
                last, middle, first = middle, first, last
            removing = last <= middle or not draw(best, 4)
            bounds[0] = 0
            bounds[1] = bounds[4] = first
            bounds[2] = bounds[5] = middle
            bounds[3] = bounds[6] = max(last, middle)
            bounds[7] = length
            if removing:
                bounds[5] = first

            price = NO_PLAN
            if (yield mend) == FOUND:
                yield tidy_for(v.tidy, w.initial, w.goal, w.negatives)
                price = cost(w, w.plan, 0, w.length)
        yield FOUND if price < best.cost else EXHAUSTED
