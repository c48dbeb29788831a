"""What skeletons need to know of a problem: where the movers are, and where they can get to."""

from caseplan.frame import kernel
from caseplan.model.costs import INFINITE
from caseplan.model.routines import FOUND, Part
from caseplan.model.solution import Solution
from caseplan.model.states import copy, holds, include
from caseplan.routes.shortest_paths import (
    FACT,
    GATES,
    MOVER,
    NOWHERE,
    Routes,
    of_place,
    read_tanks,
    set_out,
)
from caseplan.routes.skeleton import Skeleton

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Reachability(Part):
    """Sets `w.origin` and the skeleton's `start` and `ends`, and forgets all routes, if need be."""

    problem: int  # that it was last done for, as the solution numbers them
    solution: Solution
    skeleton: Skeleton


def find_reach(u: Reachability) -> "Routine":
    """The routine of a `Reachability`."""
    w, s = u.w, u.skeleton
    r, origin = s.routes, w.origin
    while True:
        s.hurried = False
        if u.problem == u.solution.problem:
            yield FOUND
            continue
        u.problem = -1
        r.oldest = r.thrifty = 0
        for row in range(r.rows):
            r.tags[row] = -1
        _locate(s)
        copy(origin, w.initial, w.size)
        for at in range(s.chore_count):
            chore = s.chores[at]
            for i in range(w.add[chore], w.add[chore + 1]):
                if w.add[i] < w.sizes.positives + w.sizes.negations:
                    include(origin, w.add[i])
        read_tanks(r, origin, r.full_tank)
        for mover in range(r.mover_count):
            copy(r.state, origin, w.size)
            for i in range(r.movers[mover] + GATES, r.movers[mover + 1]):
                include(r.state, r.movers[i])
            if s.start[w.size + mover] != NOWHERE:
                set_out(r, s.start[w.size + mover], NOWHERE)
                yield r
                _spread(r)
        u.problem = u.solution.problem
        yield FOUND


@kernel
def _locate(s: Skeleton) -> None:
    w = s.w
    r = s.routes
    start = s.start
    copy(start, w.initial, w.size)
    for i in range(r.mover_count):
        start[w.size + i] = NOWHERE
    s.end_count = 0
    for place in range(r.place_count):
        fact = of_place(r, place, FACT)
        if holds(start, fact):
            start[w.size + of_place(r, place, MOVER)] = place
        if holds(w.goal, fact) and s.end_count != r.mover_count:
            s.ends[s.end_count] = fact
            s.end_count += 1
        include(start, fact)
    w.fuel -= 2 * r.place_count


@kernel
def _spread(r: Routes) -> None:
    # Put the places that have just been reached into the origin.
    for place in range(r.place_count):
        if r.distance[place] != INFINITE:
            fact = of_place(r, place, FACT)
            include(r.w.origin, fact)
