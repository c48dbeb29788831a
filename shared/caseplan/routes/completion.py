"""Inserting the goals that a skeleton lacks, one by one, each by the best of a few subplans."""

from caseplan.cases.layout import GOAL_STEPS
from caseplan.compat import const
from caseplan.model.actions import lift_bars
from caseplan.model.routines import FOUND, FULL, Part
from caseplan.model.states import copy
from caseplan.model.workspace import GAP, PROTECTED, spent
from caseplan.routes.insertion import Insertion
from caseplan.routes.skeleton import take_main_actions
from caseplan.routes.subplans import Subplanner, choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_MOST_WAYS = const(4)


class Completion(Part):
    """Completes a skeleton that has only its main actions, for less than `bound` in all."""

    bound: int
    rough_bound: int  # likewise, before the tanks are heeded
    rough_cost: int  # and what it came to then
    spare: int  # the step to put back if no goal was lost, or GAP
    careful: int  # tanks are heeded while this many last goals are inserted, or else afterwards
    insertion: Insertion
    subplanner: Subplanner


def draw(e: Subplanner, count: int) -> int:
    """A random number below `count`."""
    e.seed = e.seed * 7821 + 1 & 0xFFFF
    return e.seed * count >> 16


def complete(m: Completion) -> "Routine":
    """The routine of a `Completion`."""
    w, s, v, e = m.w, m.insertion.skeleton, m.insertion, m.subplanner
    ways = min(s.routes.mover_count, _MOST_WAYS)
    while True:
        status = FOUND
        tries = w.facts
        more = True
        while status == FOUND and more:
            left = choose(e)
            w.length = int(not left and m.spare != GAP)
            w.plan[0], m.spare = m.spare, GAP

            # The ways begin where the skeleton ends, or failing that where it begins. Each after
            # the first must do without a step of the one before.
            for way in range(ways + 1 if left else 0):
                first = w.length
                e.searches = v.clocked or not (first and e.cases)
                status = yield e
                copy(w.state, e.before, w.size)
                if status == FOUND and first < w.length < w.most_steps - GOAL_STEPS:
                    if way >= ways - 1:
                        break
                    action = w.plan[first + draw(e, w.length - first)]
                    w.barred |= 1
                    while w.needs[action] < PROTECTED:
                        w.needs[action] = PROTECTED
                        action = s.variants[action] if s.has_variants else action
                    w.plan[w.length] = GAP
                    w.length += 1
                elif way:
                    break
                else:
                    copy(w.state, w.origin, w.size)
            lift_bars(w, PROTECTED)

            if left < 2:
                copy(w.target, w.goal, w.width)
            v.rough = bool(s.routes.full_tank and left > m.careful)
            v.fact, v.cost = e.fact, min(m.bound, m.rough_bound) if v.rough else m.bound
            more = left > 1 or v.rough
            tries -= 1
            status = (yield v) if tries and not spent(w) else FULL
            if more:
                m.rough_cost = v.cost
                take_main_actions(s, s.steps, s.length, -1)
        yield status
