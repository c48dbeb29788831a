"""The pass for plans with routes: take steps out, and thread the goals that are lost back in.

It sweeps over the steps that need no other, and then over all, for as long as that gains anything.
After that it wanders: it takes a few steps out at random, and goes on from any plan that is nearly
as cheap as the best.
"""

from caseplan.compat import const
from caseplan.frame import Words
from caseplan.improve.trip import Trip, plan_trip
from caseplan.model.costs import INFINITE, a_little_more
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, Part, launch
from caseplan.model.solution import keep
from caseplan.model.states import copy
from caseplan.model.workspace import GAP, Workspace, spent
from caseplan.reuse.errand import run_errand
from caseplan.reuse.rethread import draw, rethread
from caseplan.reuse.skeleton import fitting, refill, sift
from caseplan.reuse.survey import Survey, survey
from caseplan.reuse.weave import weave
from caseplan.search.routes import find_routes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_PATIENCE = const(12)  # tries in a row that gain nothing, for each step
_PAUSED = const(2)  # as a survey's `done`, which any new problem sets again
_WANDERING = const(2)  # the stage after the two sweeps


class Reroute(Part):
    """It keeps its own plans, which need no tidying, and so never answers FOUND."""

    trip: Trip
    kept: Words  # the skeleton to go on from, with its chores


def launch_trips(p: Reroute, w: Workspace) -> Reroute:
    """Make the pass, and all the parts under it, ready to be called."""
    t = p.trip
    launch(p, w, _reroute)
    launch(t.rethread, w, rethread)
    launch(t, w, plan_trip)
    launch(t.survey, w, survey)
    launch(t.errand, w, run_errand)
    launch(t.weave, w, weave)
    launch(t.skeleton, w, refill)
    launch(t.skeleton.routes, w, find_routes)
    return p


def _surveyed(u: Survey) -> int:
    return u.initial == u.w.initial and u.goal == u.w.goal and u.done


def _reroute(p: Reroute) -> "Routine":
    w, m, t = p.w, p.trip.rethread, p.trip
    s, u, v, e, best = t.skeleton, t.survey, t.weave, t.errand, t.solution
    small = len(s.chores) > s.chore_count
    while True:
        if not _surveyed(u):
            yield u  # this is the rest of a plan
        e.observed = pending = False  # whether the record has yet to be given its routes
        sift(s, best.steps, best.length, -1)
        m.bound = m.rough_bound = m.rough_cost = record = INFINITE
        m.spare, m.careful = GAP, False
        at = -1
        idle = count = stage = 0
        while True:
            if (yield m) == FOUND:
                if v.cost < record:
                    pending = record != INFINITE or small or v.cost >> w.finer < best.cost
                    record, idle = v.cost, 0
                count, m.rough_bound = s.length, m.rough_cost
                copy(p.kept, s.steps, count)

            last = at
            while count:
                idle += 1
                if idle > count and stage != _WANDERING:
                    stage, idle = stage + 1, 1
                at = draw(e, count) if stage == _WANDERING else (at + 1) % count
                if stage or (p.kept[at] != GAP and fitting(s, p.kept[at], w.origin, 0) >= 0):
                    break
            before = best.cost
            done = idle >= _PATIENCE * count
            if pending and (done or spent(w) or stage == _WANDERING or at <= last):
                s.length, pending = count, False
                copy(s.steps, p.kept, count)
                if (yield s) == FOUND:
                    keep(best, False)
                if small:
                    sift(s, p.kept, count, -1)
                    copy(w.target, w.goal, w.width)
                    w.length = v.rough = 0
                    v.stepwise, v.cost = True, record
                    if (yield v) == FOUND and (yield s) == FOUND:
                        keep(best, False)
            if done or spent(w) or best.cost < before:
                u.done, before = _PAUSED, best.cost
                yield FULL if spent(w) else EXHAUSTED
                if done or best.cost != before or _surveyed(u) != _PAUSED:
                    break  # or else it goes on where it was

            m.spare, m.bound = p.kept[at], record
            sift(s, p.kept, count, at)
            if stage == _WANDERING:
                m.careful, m.rough_bound = True, INFINITE
                m.bound = min(a_little_more(record, 16) + 1, INFINITE)
                for _ in range(draw(e, 4)):
                    sift(s, s.steps, s.length, draw(e, s.length))
