"""The pass for plans with routes: take steps out, and thread the goals that are lost back in.

It sweeps over the steps that need no other, and then over all, for as long as that gains anything.
After that it wanders: it takes a few steps out at random, and goes on from any plan that is nearly
as cheap as the best.
"""

from caseplan.cases.layout import GOAL_STEPS
from caseplan.compat import const
from caseplan.frame import Words
from caseplan.improve.trip import Trip, plan_trip
from caseplan.model.actions import lift_bars
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, Part, launch
from caseplan.model.solution import keep
from caseplan.model.states import copy
from caseplan.model.workspace import GAP, PROTECTED, Workspace, spent
from caseplan.reuse.errand import Errand, choose, run_errand
from caseplan.reuse.skeleton import fitting, refill, sift
from caseplan.reuse.survey import Survey, survey
from caseplan.reuse.weave import weave
from caseplan.search.routes import FAR, FINER, find_routes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_PATIENCE = const(12)  # tries in a row that gain nothing, for each step
_MOST_WAYS = const(4)
_PAUSED = const(2)  # as a survey's `done`, which any new problem sets again
_WANDERING = const(2)  # the stage after the two sweeps


class Mend(Part):
    """Threads in the goals that the skeleton has lost, for less than `bound` in all."""

    bound: int
    spare: int  # the step to put back if no goal was lost, or GAP
    careful: int  # whether to heed the tanks while threading the last goal, and not only afterwards
    trip: Trip


class Reroute(Part):
    """It keeps its own plans, which need no tidying, and so never answers FOUND."""

    mend: Mend
    kept: Words  # the skeleton to go on from, with its chores


def launch_trips(p: Reroute, w: Workspace) -> Reroute:
    """Make the pass, and all the parts under it, ready to be called."""
    t = p.mend.trip
    launch(p, w, _reroute)
    launch(p.mend, w, _mend)
    launch(t, w, plan_trip)
    launch(t.survey, w, survey)
    launch(t.errand, w, run_errand)
    launch(t.weave, w, weave)
    launch(t.skeleton, w, refill)
    launch(t.skeleton.routes, w, find_routes)
    return p


def _draw(e: Errand, count: int) -> int:
    e.luck = e.luck * 7821 + 1 & 0xFFFF
    return e.luck * count >> 16


def _surveyed(u: Survey) -> int:
    return u.initial == u.w.initial and u.goal == u.w.goal and u.done


def _reroute(p: Reroute) -> "Routine":
    w, m, t = p.w, p.mend, p.mend.trip
    s, u, v, e, best = t.skeleton, t.survey, t.weave, t.errand, t.solution
    while True:
        if not _surveyed(u):
            yield u  # this is the rest of a plan
        e.observed = pending = False  # whether the record has yet to be given its routes
        sift(s, best.steps, best.length, -1)
        m.bound = record = FAR
        m.spare, m.careful = GAP, False
        at = -1
        idle = count = stage = 0
        while True:
            if (yield m) == FOUND:
                if v.cost < record:
                    record, idle, pending = v.cost, 0, v.cost >> FINER < best.cost
                count = s.length
                copy(p.kept, s.steps, count)

            last = at
            while count:
                idle += 1
                if idle > count and stage != _WANDERING:
                    stage, idle = stage + 1, 1
                at = _draw(e, count) if stage == _WANDERING else (at + 1) % count
                if stage or fitting(s, p.kept[at], s.origin, 0) >= 0:
                    break
            before = best.cost
            done = idle >= _PATIENCE * count
            if pending and (done or spent(w) or stage == _WANDERING or at <= last):
                s.length, pending = count, False
                copy(s.steps, p.kept, count)
                if (yield s) == FOUND:
                    keep(best, False)
            if done or spent(w) or best.cost < before:
                u.done, before = _PAUSED, best.cost
                yield FULL if spent(w) else EXHAUSTED
                if done or best.cost != before or _surveyed(u) != _PAUSED:
                    break  # or else it goes on where it was

            m.spare, m.bound = p.kept[at], record
            sift(s, p.kept, count, at)
            if stage == _WANDERING:
                m.careful = True
                m.bound = min(record + (record >> 4) + 1, FAR)
                for _ in range(_draw(e, 4)):
                    sift(s, s.steps, s.length, _draw(e, s.length))


def _mend(m: Mend) -> "Routine":
    w, s, v, e = m.w, m.trip.skeleton, m.trip.weave, m.trip.errand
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
                e.searches = not (first and e.cases)
                status = yield e
                copy(w.state, e.before, w.size)
                if status == FOUND and first < w.length < w.most_steps - GOAL_STEPS:
                    if way >= ways - 1:
                        break
                    action = w.plan[first + _draw(e, w.length - first)]
                    w.barred |= 1
                    while w.needs[action] < PROTECTED:
                        w.needs[action] = PROTECTED
                        action = s.kin[action] if s.has_kin else action
                    w.plan[w.length] = GAP
                    w.length += 1
                elif way:
                    break
                else:
                    copy(w.state, s.origin, w.size)
            lift_bars(w, PROTECTED)

            if left < 2:
                copy(w.target, w.goal, w.width)
            v.fact, v.cost = e.fact, m.bound
            v.rough = bool(s.routes.brim and left > m.careful)
            more = left > 1 or v.rough
            tries -= 1
            status = (yield v) if tries and not spent(w) else FULL
            if more:
                sift(s, s.steps, s.length, -1)
        yield status
