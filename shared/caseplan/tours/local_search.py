"""The uses of a tour: as a first plan, as the repair of an old plan, and as a pass.

The pass cuts the plan at a random step, and builds the rest anew with choices made at random.
"""

from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.actions import cost
from caseplan.model.costs import INFINITE
from caseplan.model.routines import EXHAUSTED, FOUND, Part, Way, launch
from caseplan.model.solution import draw
from caseplan.model.states import holds
from caseplan.model.workspace import PROTECTED, Workspace, spent
from caseplan.tours.nearest import Tour, build

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_PATIENCE = const(4)  # tries in a row that gain nothing, for each step
_FEW_SEARCHES = const(4)
_DETOUR = const(6)  # steps, for each


class TourWay(Way):
    mends: int  # whether it follows the old steps that the solution names
    tour: Tour
    search: "Part"


class TourSearch(Part):
    usable: int  # operators, when the plan in hand was last improved
    tour: Tour
    elimination: Elimination
    gates: Words  # the facts that no action changes


def launch_tours(p: TourSearch, w: Workspace) -> "tuple[TourWay, TourWay]":
    """Make the pass ready to be called. Returns the way to a first plan, and the repair."""
    launch(p, w, _search)
    launch(p.tour, w, build)
    ways = TourWay(), TourWay()
    way: TourWay
    for way in ways:
        way.tour = p.tour
        way.search = p
        way.mends = way.trusting = way is ways[1]
        launch(way, w, _find)
    return ways


def _find(way: TourWay) -> "Routine":
    w, t = way.w, way.tour
    p: TourSearch = way.search  # pyright: ignore[reportAssignmentType]
    best = t.solution
    while True:
        t.at, t.end = way.mends * best.first, way.mends * best.end
        t.bound, t.surveys = INFINITE, not way.mends
        status = yield t
        # An improved tour stays good if it needed little mending, and no new way has opened.
        few = t.searches <= _FEW_SEARCHES and w.length <= t.end - best.first + _DETOUR * t.searches
        way.trusted = way.mends and few and _usable(p) <= p.usable
        way.finished = way.trusted and w.size == w.width
        p.usable *= way.trusted
        yield status


def _search(p: TourSearch) -> "Routine":
    w, t = p.w, p.tour
    best = t.solution
    while True:
        p.usable = _usable(p)
        status = EXHAUSTED
        tries = _PATIENCE * best.length
        while status != FOUND and tries and not spent(w):
            tries -= 1
            t.at, t.end = 0, draw(best, best.length)
            t.bound, t.surveys = best.cost, True
            status = yield t
            if status == FOUND and cost(w, w.plan, 0, w.length) > best.cost:
                status = EXHAUSTED
            if status == FOUND:
                yield eliminate(p.elimination, w.initial, w.goal, w.negatives)
                status = FOUND if cost(w, w.plan, 0, w.length) < best.cost else EXHAUSTED
        yield status


@kernel
def _usable(p: TourSearch) -> int:
    w = p.w
    count = 0
    for operator in range(w.operators):
        for i in range(w.pre[operator], w.pre[operator + 1]):
            if holds(p.gates, w.pre[i]) > holds(w.initial, w.pre[i]):
                break
        else:
            count += w.needs[operator] < PROTECTED
    w.fuel -= 3 * w.operators
    return count
