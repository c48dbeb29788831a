"""Following an old plan that no longer runs as it stands.

Each step is read as a wish for its *purpose*: the effect that fewest actions have. So `drive a b`
stands for "be at b", and whatever gets there may take its place.
"""

from caseplan.compat import const, words
from caseplan.frame import Frame, Kernel, Words, kernel
from caseplan.model.actions import action_of, run
from caseplan.model.routines import FOUND, FULL, Way, launch
from caseplan.model.solution import Solution, draw
from caseplan.model.states import copy, fill, holds, include, solves
from caseplan.model.workspace import GAP, spent
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_BOUNDS = const(8)
_FEW_EXPANSIONS = const(5)  # for one purpose; it pays better to try another variation
_MANY_EXPANSIONS = const(60)  # in a repair


class Repair(Way):
    """Makes `w.plan` from four stretches of `solution.steps`, one after another.

    Unless the caller sets `varying`, there is only one: the old steps that the solution names.
    """

    at: int
    end: int  # of this stretch
    varying: int
    repairing: int
    renaming: int  # whether each step is first given to `rename`
    bounds: Words  # the start and the end of each stretch
    solution: Solution
    search: Search
    rename: Kernel
    model: Frame


def load_repair(search: Search, solution: Solution) -> Repair:
    m = Repair()
    m.search = search
    m.solution = solution
    m.bounds = words(_BOUNDS)
    launch(m, search.w, _repair)
    return m


def _repair(m: Repair) -> "Routine":
    w, search, best, bounds = m.w, m.search, m.solution, m.bounds
    while True:
        repairing = m.repairing = not m.varying
        m.varying = False
        if repairing:
            fill(bounds, best.end, _BOUNDS)
            bounds[0] = best.first
        copy(w.state, w.initial, w.size)
        w.length = m.at = m.end = turn = 0
        status = FULL if repairing and spent(w) else FOUND
        while status == FOUND and (turn < _BOUNDS or m.at < m.end or not solves(w, w.state)):
            last = False
            if m.at < m.end:
                if not _follow(m):
                    yield
                    continue
            elif turn < _BOUNDS:
                m.at = bounds[turn]
                m.end = bounds[turn + 1]
                turn += 2
                continue
            else:
                last = True
                copy(w.target, w.goal, w.width)
            search.negatives = last and w.negatives
            search.allowed = _MANY_EXPANSIONS if repairing else _FEW_EXPANSIONS
            search.lookahead = search.screened = True  # it is for another to prove there is no plan
            status = yield search
            if repairing and not last:
                status = FOUND  # that place may be shut now, and the goal may not need it
        yield status


@kernel
def _follow(m: Repair) -> int:
    # Go on to the end of the stretch, or of the fuel. True if it takes a search to `w.target`.
    w = m.w
    makers = w.makers
    while m.at < m.end and w.fuel > 0:
        action = m.solution.steps[m.at]
        m.at += 1
        w.fuel -= 30
        if action == GAP:
            continue
        if m.renaming > m.repairing:
            action = m.rename(m.model, action)
        purpose = -1
        fewest = 0xFFFF
        for i in range(w.add[action], w.add[action + 1]):
            fact = w.add[i]
            count = makers[fact + 1] - makers[fact] - 1 & 0xFFFF
            if count < fewest:
                fewest = count
                purpose = fact
        if purpose < 0:
            _take(m, action)
            continue
        # A step to a place is often left out, most of all before a seam. If the place is still
        # needed, the next step finds its own way there.
        if w.ranks[purpose] & 1 > m.repairing and not draw(m.solution, 2 if m.at == m.end else 8):
            continue
        if _take(m, action) or _make(m, purpose):
            continue
        for i in range(w.pre[action], w.pre[action + 1]):
            _make(m, w.pre[i])
        if not _make(m, purpose) and holds(w.goal, purpose) | m.repairing:
            copy(w.target, w.nothing, w.width)
            include(w.target, purpose)
            return True
    return False


@kernel
def _make(m: Repair, fact: int) -> int:
    # Make `fact` true by any one action, if it is not. False if none can.
    w = m.w
    first = w.makers[fact]
    count = w.makers[fact + 1] - first
    at = draw(m.solution, count)
    left = count
    while not holds(w.state, fact):
        if not left:
            return False
        left -= 1
        at = (at or count) - 1
        w.fuel -= 10
        _take(m, action_of(w, w.makers[first + at]))
    return True


@kernel
def _take(m: Repair, action: int) -> int:
    w = m.w
    length = w.length
    if length < w.most_steps:
        w.plan[length] = action
        w.length = run(w, w.state, w.plan, length, length + 1)
    return w.length - length
