"""A skeleton: a plan's main actions, without its routes and its chores.

It is a plan from `w.origin`, the state in which each mover is everywhere that it can get to, each
tank is full, and each chore has been done. A chore is an action that only serves moves, as charging
or opening a door does. Among steps that have their chores, a gap makes the next routes thrifty.
"""

from caseplan.frame import Words, kernel
from caseplan.model.actions import extend, run
from caseplan.model.costs import INFINITE
from caseplan.model.routines import EXHAUSTED, FOUND, RUNNING, Part
from caseplan.model.states import copy, holds, solves
from caseplan.model.workspace import GAP, PROTECTED
from caseplan.routes.shortest_paths import (
    DERIVED,
    MOVER,
    NOWHERE,
    ORDINARY,
    Routes,
    end_of,
    explore,
    is_move,
    of_place,
    set_out,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Skeleton(Part):
    """Puts the routes between `steps`, which have their chores, to make `w.plan`."""

    length: int
    at: int  # the step that is being given its routes
    source: int  # of the route that is being explored, or NOWHERE
    hurried: int  # whether it is being repaired, with work that a new plan might use better
    room: int
    chore_count: int
    openers: int  # the first chores, which have nothing to do with tanks
    end_count: int
    has_variants: int
    routes: Routes
    steps: Words
    chores: Words  # and after them the moves, on a small map whose routes trade cost for drain
    variants: Words  # rings of the actions that do one job, with another slot or at another level
    start: Words  # the initial state with every place in it; then the place of each mover
    ends: Words  # the places that the goal names


@kernel
def fitting(s: Skeleton, action: int, states: Words, at: int) -> int:
    """`action` or a variant of it that the state at `states[at]` admits, routes apart; or -1."""
    w = s.w
    pre = w.pre
    other = action
    while True:
        w.fuel -= 5
        for i in range(pre[other], pre[other + 1]):
            fact = pre[i]
            if not states[at + (fact >> 4)] >> (fact & 15) & 1 and s.routes.roles[fact] == ORDINARY:
                break
        else:
            if w.needs[other] < PROTECTED:
                return other
        other = s.variants[other] if s.has_variants else action
        if other == action:
            return -1


@kernel
def take_main_actions(s: Skeleton, steps: Words, count: int, dropped: int) -> None:
    """Take the main actions of `steps` that apply without the one at `dropped`, into `w.state`."""
    w = s.w
    r = s.routes
    kept = s.steps
    copy(w.state, w.origin, w.size)
    length = 0
    for at in range(count):
        action = steps[at]
        if action == GAP:
            continue
        main = at != dropped and length != s.room and not is_move(r, action)
        for i in range(s.chore_count):
            if s.chores[i] == action:
                main = False
        action = fitting(s, action, w.state, 0) if main else -1
        if action >= 0:
            w.fuel -= 10 + w.size
            kept[length] = action
            length = run(w, w.state, kept, length, length + 1)
    s.length = length


def refill(s: Skeleton) -> "Routine":
    """The routine of a `Skeleton`."""
    w, r = s.w, s.routes
    while True:
        copy(r.state, s.start, w.size + r.mover_count)
        copy(w.state, w.initial, w.size)
        w.length = s.at = 0
        s.source = NOWHERE
        while not (status := _lay_routes(s)):
            yield
        yield status


@kernel
def _lay_routes(s: Skeleton) -> int:
    w = s.w
    r = s.routes
    while w.fuel > 0:
        if s.source != NOWHERE:
            if not explore(r):
                break
            if not _drive(r, s.source, r.target, w.plan):
                return EXHAUSTED
            s.source = NOWHERE
        w.fuel -= 30
        r.thrifty = s.at < s.length and s.steps[s.at] == GAP
        at = s.at + r.thrifty
        action = first = 0
        end = s.end_count
        if at < s.length:
            action = fitting(s, s.steps[at], w.state, 0)
            if action < 0:
                return EXHAUSTED
            s.steps[at] = action
            first = w.pre[action]
            end = w.pre[action + 1]
        for i in range(first, end):
            fact = w.pre[i] if at < s.length else s.ends[i]
            place = r.roles[fact]
            if place < DERIVED and not holds(w.state, fact):
                where = w.size + of_place(r, place, MOVER)
                s.source = r.state[where]
                if s.source == NOWHERE or s.source == place:
                    return EXHAUSTED
                r.state[where] = place
                copy(r.state, w.state, w.size)
                set_out(r, s.source, place)
                break
        else:
            if at == s.length:
                return FOUND if solves(w, w.state) else EXHAUSTED
            if extend(w, s.steps, at, at + 1) <= at:
                return EXHAUSTED
            if is_move(r, action):
                place = end_of(r, w.add, action)
                r.state[w.size + of_place(r, place, MOVER)] = place
            s.at = at + 1
    return RUNNING


@kernel
def _drive(r: Routes, source: int, target: int, plan: Words) -> int:
    # Append the route that has just been explored. False if there is none, or it does not apply.
    w = r.w
    if r.distance[target] == INFINITE:
        return False
    at = w.most_steps
    while target != source:
        if at == w.length:
            return False
        at -= 1
        plan[at] = w.marks[target]
        target = end_of(r, w.delete, plan[at])
        w.fuel -= 10 + w.size
    return extend(w, plan, at, w.most_steps) == w.most_steps
