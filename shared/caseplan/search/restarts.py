"""The last way to a plan: best-first search, with restarts once the arena has filled.

A restart goes on from near where the last search ended. What the earlier searches visited is
forgotten, so it proves nothing.
"""

from caseplan.compat import const
from caseplan.frame import inline
from caseplan.model.actions import extend
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, Way, launch
from caseplan.model.solution import NO_PLAN, ROUGH, Solution
from caseplan.model.states import copy
from caseplan.model.workspace import UNLIMITED, allow, spent
from caseplan.search.best_first import Search, from_the_start, trace_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

PATIENCE = const(3000)  # expansions, unless the caller has a deadline
_LEGS = const(12)  # before the plan is begun anew
_TRY = const(100)  # work


class Persistent(Way):
    """A way to a first plan that has no end of its own."""

    dice: int
    search: Search
    solution: Solution


def load_restarts(search: Search, solution: Solution) -> Persistent:
    p = Persistent()
    p.search = search
    p.solution = solution
    launch(p, search.w, _restart)
    return p


@inline
def patient(p: Persistent, end: int) -> int:
    """Whether to go on: up to `end` expansions, even for a wish; or to a deadline, with no plan."""
    return (p.solution.cost >= ROUGH and p.search.expansions < end) or (
        p.solution.cost == NO_PLAN and p.search.timed
    )


@inline
def thrown(dice: int) -> int:
    """The next of a sequence of numbers from 0 to 65,535 that looks random."""
    return (dice + 1) * 75 % 65537 - 1


@inline
def worth_going_on(p: Persistent, status: int) -> bool:
    """Whether to try another search after one that answered `status`."""
    return status == FULL and not (spent(p.w) and p.solution.cost != NO_PLAN)


def _restart(p: Persistent) -> "Routine":
    w, search = p.w, p.search
    while True:
        lookahead = search.lookahead
        status = yield search
        if worth_going_on(p, status):  # the other kind of search goes astray on other problems
            search.lookahead = not lookahead
            status = yield from_the_start(search, UNLIMITED)
        if not worth_going_on(p, status):
            yield IMPOSSIBLE if status == EXHAUSTED else status
            continue
        from_the_start(search, UNLIMITED)
        end = search.expansions + PATIENCE
        dice = legs = 0
        while status != FOUND and patient(p, end):
            allow(w, UNLIMITED)
            dice = thrown(dice)
            search.lookahead = dice >> 15
            search.allowed = 16 << (dice & 3)
            status = yield search
            legs += 1
            if status == FULL and legs < _LEGS and trace_back(search) == FOUND:
                # A few steps at random, or the next search would end in the same hollow.
                for _ in range(w.actions * (dice >> 2 & 3)):
                    dice = thrown(dice)
                    search.path[0] = dice % w.actions
                    extend(w, search.path, 0, 1)
                    w.fuel -= _TRY
                    if w.fuel <= 0:
                        yield
            elif status != FOUND:
                legs = w.length = 0
                copy(w.state, w.initial, w.size)
        yield status if status == FOUND else FULL
