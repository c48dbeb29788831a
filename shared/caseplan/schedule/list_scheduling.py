"""Two more moves for local search, where time counts: reorder the steps, and reassign some.

List scheduling takes next the step that can start first, give or take some noise.
"""

from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.improve.local_search import LocalSearch
from caseplan.model.actions import run
from caseplan.model.routines import EXHAUSTED, FOUND, RUNNING, Part, launch
from caseplan.model.solution import Solution, draw
from caseplan.model.states import copy, fill, holds, solves
from caseplan.model.workspace import Workspace, arity, first_action, first_argument
from caseplan.schedule.times import Schedule, begin_schedule, duration, earliest, place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_NOBODY = const(0x100)  # in place of an object


class ListScheduler(Part):
    """Reorders `w.plan`. It answers EXHAUSTED if it comes to a dead end."""

    at: int  # the steps before this one have been placed
    noise: int  # in ticks
    # For reassigning: `one` gives way to `other` in the steps that name `job`, or in all.
    one: int
    other: int
    job: int
    swaps: int  # whether `other` gives way to `one` as well
    skipped: int  # steps to leave alone first
    schedule: Schedule
    solution: Solution


def add_list_scheduling(v: LocalSearch, s: Schedule) -> None:
    """Give local search these moves."""
    p = ListScheduler()
    p.schedule = s
    p.solution = v.repair.solution
    launch(p, s.w, _reorder)
    v.reorder = p
    v.repair.model = p
    v.repair.rename = _reassigned
    v.choose_objects = _choose_objects


def _reorder(p: ListScheduler) -> "Routine":
    while True:
        _begin(p)
        while not (status := _place_steps(p)):
            yield
        yield status


@kernel
def _begin(p: ListScheduler) -> None:
    # For each fact, `w.marks` counts the steps left that need it, and `w.queue` those that add it.
    w = p.w
    fill(w.queue, 0, w.facts)
    for fact in range(w.facts):
        w.marks[fact] = holds(w.goal, fact)
    for step in range(w.length):
        _count(w, w.plan[step], 1)
    copy(w.state, w.initial, w.size)
    p.noise = (p.schedule.busy // (w.length + 1) >> draw(p.solution, 4)) + 64
    p.at = 0 if draw(p.solution, 2) else draw(p.solution, w.length)
    begin_schedule(p.schedule)
    for step in range(p.at):
        _take(p, step)
    w.fuel -= 2 * w.facts


@kernel
def _count(w: Workspace, action: int, more: int) -> None:
    for i in range(w.pre[action], w.pre[action + 1]):
        w.marks[w.pre[i]] = w.marks[w.pre[i]] + more
    for i in range(w.add[action], w.add[action + 1]):
        w.queue[w.add[i]] = w.queue[w.add[i]] + more
    w.fuel -= 12


@kernel
def _take(p: ListScheduler, step: int) -> int:
    w = p.w
    action = w.plan[step]
    _count(w, action, -1)
    place(p.schedule, step, action, duration(p.schedule, w.state, action))
    w.fuel -= 40
    return run(w, w.state, w.plan, step, step + 1) - step


@kernel
def _place_steps(p: ListScheduler) -> int:
    w = p.w
    s = p.schedule
    plan = w.plan
    pre = w.pre
    while p.at < w.length:
        if w.fuel <= 0:
            return RUNNING
        chosen = -1
        least = 0x3FFFFFFF
        w.fuel -= 4 * (w.length - p.at)
        for step in range(p.at, w.length):
            action = plan[step]
            for i in range(pre[action], pre[action + 1]):
                if not holds(w.state, pre[i]):
                    break
            else:
                if _spoils(w, action):
                    continue
                length = duration(s, w.state, action)
                start = earliest(s, action, length)
                if s.events:
                    start = s.in_window(s.windows, action, start, length)
                start += (p.noise >> 6) * draw(p.solution, 64)
                if start < least:
                    least = start
                    chosen = step
        if chosen < 0:
            return EXHAUSTED
        action = plan[chosen]
        while chosen > p.at:
            plan[chosen] = plan[chosen - 1]
            chosen -= 1
        plan[chosen] = action
        if not _take(p, chosen):
            return EXHAUSTED
        p.at += 1
    return FOUND if solves(w, w.state) else EXHAUSTED


@kernel
def _spoils(w: Workspace, action: int) -> int:
    # Whether it deletes a fact that is still needed, and that no step is left to add.
    w.fuel -= 25
    for i in range(w.delete[action], w.delete[action + 1]):
        fact = w.delete[i]
        needed = w.marks[fact]
        for k in range(w.pre[action], w.pre[action + 1]):
            needed -= w.pre[k] == fact
        if needed and not w.queue[fact] and w.operators == w.actions:
            return True
    return False


@kernel
def _schema_of(w: Workspace, action: int) -> int:
    schema = 0
    while first_action(w.schemas, schema + 1) <= action:
        schema += 1
    return schema


@kernel
def _choose_objects(p: ListScheduler, steps: Words, first: int, count: int) -> int:
    # Choose a step, and an action that does as much for the goal with one other object.
    w = p.w
    p.skipped = draw(p.solution, count)
    action = steps[first + p.skipped]
    schema = _schema_of(w, action)
    width = arity(w.symbols, schema) if w.sizes.objects <= 256 else 0
    low = first_action(w.schemas, schema)
    actions = first_action(w.schemas, schema + 1) - low
    base = first_argument(w.schemas, schema)
    own = base + (action - low) * width
    at = draw(p.solution, actions)
    for _ in range(actions if width else 0):
        at = (at or actions) - 1
        w.fuel -= 3 + width
        differences = 0
        for i in range(width):
            if w.arguments[own + i] != w.arguments[base + at * width + i]:
                differences += 1
                p.one = w.arguments[own + i]
                p.other = w.arguments[base + at * width + i]
        if differences == 1 and _goals_of(w, low + at) == _goals_of(w, action):
            p.job = w.arguments[own + draw(p.solution, width)]
            p.swaps = p.job == p.one
            if p.swaps:
                p.job = _NOBODY
            elif draw(p.solution, 4):
                p.skipped = 0
            return True
    return False


@kernel
def _goals_of(w: Workspace, action: int) -> int:
    # A hash of those that it adds.
    code = 0
    for i in range(w.add[action], w.add[action + 1]):
        code += holds(w.goal, w.add[i]) * (w.add[i] + 1)
    return code


@kernel
def _reassigned(p: ListScheduler, action: int) -> int:
    # The action with the objects changed, if there is one.
    w = p.w
    p.skipped -= 1
    schema = _schema_of(w, action)
    width = arity(w.symbols, schema)
    low = first_action(w.schemas, schema)
    base = first_argument(w.schemas, schema) - low * width
    named = p.job == _NOBODY
    changes = False
    for i in range(width):
        name = w.queue[i] = w.arguments[base + action * width + i]
        named |= name == p.job
        if name == p.one or (name == p.other and p.swaps):
            w.queue[i] = p.one + p.other - name
            changes = True
    for other in range(
        low, first_action(w.schemas, schema + 1) * (named & changes & (p.skipped < 0))
    ):
        w.fuel -= 2
        for i in range(width):
            if w.arguments[base + other * width + i] != w.queue[i]:
                break
        else:
            return other
    return action
