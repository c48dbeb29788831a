"""The pass for plans with routes: take steps out, and insert the goals that are lost again.

It sweeps over the steps that need no other, and then over all, for as long as that gains anything.
After that it wanders: it takes a few steps out at random, and goes on from any plan that is nearly
as cheap as the best.
"""

from caseplan.compat import const
from caseplan.frame import Words
from caseplan.model.actions import cost
from caseplan.model.costs import INFINITE, a_little_more
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, RUNNING, Part, launch
from caseplan.model.states import copy
from caseplan.model.workspace import GAP, Workspace, spent
from caseplan.routes.completion import complete, draw
from caseplan.routes.first_plan import FirstPlan, find_first_plan
from caseplan.routes.insertion import insert
from caseplan.routes.reachability import find_reach
from caseplan.routes.repair import RouteRepair, repair_routes
from caseplan.routes.shortest_paths import find_routes
from caseplan.routes.skeleton import fitting, refill, take_main_actions
from caseplan.routes.subplans import find_subplan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_PATIENCE = const(12)  # tries in a row that gain nothing, for each step
_WANDERING = const(2)  # the stage after the two sweeps


class RouteSearch(Part):
    first_plan: FirstPlan
    repair: RouteRepair
    kept: Words  # the skeleton to go on from, with its chores


def launch_routes(p: RouteSearch, w: Workspace) -> RouteSearch:
    """Make the pass, and all the parts under it, ready to be called."""
    t = p.first_plan
    launch(p, w, _search)
    launch(t.completion, w, complete)
    launch(p.repair, w, repair_routes)
    launch(t, w, find_first_plan)
    launch(t.reachability, w, find_reach)
    launch(t.subplanner, w, find_subplan)
    launch(t.insertion, w, insert)
    launch(t.skeleton, w, refill)
    launch(t.skeleton.routes, w, find_routes)
    return p


def _search(p: RouteSearch) -> "Routine":
    w, m, t = p.w, p.first_plan.completion, p.first_plan
    s, u, v, e, best = t.skeleton, t.reachability, t.insertion, t.subplanner, t.solution
    small = len(s.chores) > s.chore_count
    while True:
        yield u
        e.seed = e.seed + best.seed & 0xFFFF
        e.observed = pending = False  # whether the record has yet to be given its routes
        take_main_actions(s, best.steps, best.length, -1)
        m.bound = m.rough_bound = m.rough_cost = record = INFINITE
        m.spare, m.careful = GAP, False
        at = -1
        idle = count = stage = 0
        while True:
            if (yield m) == FOUND:
                if v.cost < record:
                    pending = record != INFINITE or small or v.clocked
                    pending = pending or v.cost >> w.finer < best.cost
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
            done = idle >= _PATIENCE * count
            status = FULL if spent(w) else EXHAUSTED if done else RUNNING
            if pending and (status or stage == _WANDERING or at <= last):
                pending = found = False
                if small:
                    take_main_actions(s, p.kept, count, -1)
                    copy(w.target, w.goal, w.width)
                    w.length = v.rough = 0
                    v.stepwise, v.cost = True, record
                    found = (yield v) == FOUND
                if not found:
                    s.length = count
                    copy(s.steps, p.kept, count)
                if (yield s) == FOUND and cost(w, w.plan, 0, w.length) < best.cost:
                    status = FOUND
            if status:
                version = best.version + (status == FOUND)
                yield status
                if done or best.version != version:
                    break  # or else it goes on where it was

            m.spare, m.bound = p.kept[at], record
            take_main_actions(s, p.kept, count, at)
            if stage == _WANDERING:
                m.careful, m.rough_bound = True, INFINITE
                m.bound = min(a_little_more(record, 16) + 1, INFINITE)
                for _ in range(draw(e, 4)):
                    take_main_actions(s, s.steps, s.length, draw(e, s.length))
