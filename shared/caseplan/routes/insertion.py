"""Inserting new steps into a skeleton where they cost least, counting routes and chores.

It is a dynamic program with one layer for each step of the skeleton. A label in a layer is a way to
have come so far. From it lead the skeleton's step, into the next layer; and any later step of a
subplan or any chore, within the layer. Of two labels that differ only in cost and in their tanks,
one that is no better in either is dropped.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Kernel, Words, inline, kernel
from caseplan.model.actions import run
from caseplan.model.costs import INFINITE, plus
from caseplan.model.routines import EXHAUSTED, FOUND, RUNNING, Part
from caseplan.model.states import copy, fill, holds, include, meets, move
from caseplan.model.workspace import GAP, work_left
from caseplan.numbers.state import BIAS, stored
from caseplan.routes.shortest_paths import (
    COLUMN,
    DERIVED,
    MOVER,
    NOWHERE,
    RESERVE,
    TANK,
    Routes,
    end_of,
    find_row,
    of_mover,
    of_place,
    price_of,
    read_tanks,
)
from caseplan.routes.skeleton import Skeleton, fitting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

# A label: these words, a state with every place in it, and the place of each mover.
_PROGRESS = const(0)  # in the subplans
_OPEN = const(1)
_COST = const(2)  # two words
_TRAIL = const(4)
STATE = const(5)

# A link of a trail, which lists the steps put in, the last first.
_EARLIER = const(0)
_BEFORE = const(1)  # which step of the skeleton
_ACTION = const(2)
_LINK = const(3)

MOST_LABELS = const(48)  # in a layer
_BEAM = const(10)  # labels of equal progress in a layer, if there are subplans
_OVERRUN = const(30000)  # work past the allowance, at which a hurried one gives up
_UNEXPLORED = const(5)  # a status


class Insertion(Part):
    """Inserts one of the subplans in `w.plan`, so as to reach `w.target` for under `cost`.

    Each leads to `fact`, and a gap parts them. Any of their steps may be left out.
    """

    cost: int  # and afterwards, what it came to
    fact: int
    rough: int  # whether to pretend that the tanks never run dry, which is far less work
    stepwise: int  # whether to weigh single moves too, for the routes between cheap and thrifty
    chore_count: int
    at: int  # the layer
    first: int  # of its labels in the arena
    end: int
    next: int  # likewise for the next layer
    next_end: int
    span: int  # words in a layer
    stride: int  # and in a label
    label: int  # that is being followed, or 0
    option: int  # -1 for the skeleton's step; then the subplans'; then the chores
    wanted: int  # a bit for each mover that the label's next steps need, modulo 16
    moving: int  # the same, for those of the skeleton's step
    drove: int  # whether the option drains a tank, and might drain less
    price: int  # of the label that is being made, which is in `routes.state`
    top: int  # of the trails
    best: int  # the trail that came to `cost`, or -1
    clocked: int  # if labels have clocks, the words in their states: see clocks.py
    skeleton: Skeleton
    routes: Routes
    compared: Words  # the bits in which like labels agree
    clocks: Frame
    travel: Kernel
    act: Kernel


@inline
def _cost(arena: Words, label: int) -> int:
    return arena[label + _COST] | arena[label + _COST + 1] << 16


@inline
def _has_room(v: Insertion) -> int:
    return v.top + _LINK * (v.routes.thrifty + (v.option >= 0)) <= v.w.arena_words


def insert(v: Insertion) -> "Routine":
    """The routine of an `Insertion`."""
    w, s, r = v.w, v.skeleton, v.routes
    while True:
        arena = w.arena
        v.stride = STATE + (v.clocked or w.size + r.mover_count)
        v.span = min(MOST_LABELS, w.arena_words // 3 // v.stride) * v.stride
        v.at = v.label = r.thrifty = 0
        v.best = -1
        v.chore_count = len(s.chores) if v.stepwise else s.openers if v.rough else s.chore_count
        v.stepwise = False
        v.first = v.end = 1
        v.next = v.next_end = 1 + v.span
        v.top = 1 + 2 * v.span
        if v.span:
            fill(arena, 0, 1 + STATE)
            copy(r.state, s.start, v.stride - STATE)
            if v.rough:
                read_tanks(r, r.state, r.full_tank)
            move(arena, 1 + STATE, r.state, 0, v.stride - STATE)
            arena[1 + _OPEN] = True
            v.end += v.stride
        while (status := _advance(v)) != FOUND:
            yield r if status else None

        count, link = s.length, v.best
        while link > 0:
            count += 1
            link = arena[link + _EARLIER]
        if link < 0 or count > s.room:
            yield EXHAUSTED
            continue
        at, s.length, link = s.length, count, v.best
        w.fuel -= 100 + 10 * count
        while link:
            count -= 1
            if at > arena[link + _BEFORE]:
                at -= 1
                s.steps[count] = s.steps[at]
            else:
                s.steps[count] = arena[link + _ACTION]
                link = arena[link + _EARLIER]
        yield FOUND


@kernel
def _advance(v: Insertion) -> int:
    w = v.w
    s = v.skeleton
    arena = w.arena
    while w.fuel > 0:
        if not v.label and not _take_label(v):
            return FOUND
        option = v.option
        action = GAP
        if option < 0:
            action = s.steps[v.at] if v.at != s.length else -1
        elif option < w.length:
            action = w.plan[option]
            if action == GAP and arena[v.label + _PROGRESS]:
                option = w.length - 1  # it keeps to the way that it has begun
        elif option < w.length + v.chore_count:
            action = s.chores[option - w.length]
        else:
            v.label = 0
            continue
        v.drove = False
        if action != GAP and _follow(v, action) == _UNEXPLORED:
            return _UNEXPLORED
        v.routes.thrifty = v.drove > v.routes.thrifty + v.rough
        if not v.routes.thrifty:
            v.option = option + 1 if option >= 0 else arena[v.label + _PROGRESS]
    return RUNNING


@kernel
def _take_label(v: Insertion) -> int:
    # Take the layer's cheapest open label, or go on to the next layer. False at the end.
    arena = v.w.arena
    while v.first != v.end and not (v.skeleton.hurried and work_left(v.w) < -_OVERRUN):
        least = v.cost
        label = v.first
        while label != v.end:
            if arena[label + _OPEN] and _cost(arena, label) < least:
                least = _cost(arena, label)
                v.label = label
            label += v.stride
            v.w.fuel -= 1
        if v.label:
            arena[v.label + _OPEN] = False
            v.option = -1
            v.wanted = v.moving = 0
            return True
        label = v.first
        v.first = v.next
        v.end = v.next_end
        v.next = v.next_end = label
        v.at += 1
    return False


@kernel
def _follow(v: Insertion, action: int) -> int:
    # Make the label that an action leads to, or with -1 finish.
    w = v.w
    s = v.skeleton
    r = v.routes
    arena = w.arena
    state = r.state
    first = 0
    end = s.end_count
    if action >= 0:
        action = fitting(s, action, arena, v.label + STATE)
        if action < 0:
            v.wanted |= 0xFFFF if v.option < 0 else 0
            return RUNNING
        first = w.pre[action]
        end = w.pre[action + 1]
    move(state, 0, arena, v.label + STATE, v.stride - STATE)
    w.fuel -= 20 + (v.stride >> 1)
    price = _cost(arena, v.label)
    stale = action < 0
    movers = 0
    for i in range(first, end):
        place = r.roles[w.pre[i] if action >= 0 else s.ends[i]]
        if place >= DERIVED:
            stale |= place == DERIVED
            continue
        mover = of_place(r, place, MOVER)
        movers |= 1 << (mover & 15)
        if v.option < 0:
            v.moving = movers
        elif v.clocked and v.moving and not v.moving & movers and v.at != s.length:
            return RUNNING  # it makes no difference if this waits for that mover's next step
        if v.option < w.length:
            v.wanted |= movers
        elif not v.wanted >> (mover & 15) & 1:
            return RUNNING  # its chores can wait until it is needed
        source = state[w.size + mover]
        if source == NOWHERE:
            return RUNNING
        if source != place:
            if v.option >= w.length + s.chore_count:
                return RUNNING
            at = find_row(r, source, mover)
            if at < 0:
                return _UNEXPLORED
            at += of_place(r, place, COLUMN)
            if v.clocked and r.lengths[at] < INFINITE:
                v.travel(v.clocks, mover, r.lengths[at])
            else:
                price = plus(price, r.lengths[at])
            if price >= v.cost:
                return RUNNING
            state[w.size + mover] = place
            tank = of_mover(r, mover, TANK)
            if tank:
                v.drove = r.trades
                at = stored(state, tank) - r.losses[at]
                if at < stored(r.movers, r.movers[mover] + RESERVE):
                    return RUNNING
                state[tank] = at + BIAS & 0xFFFF
                state[tank + 1] = at + BIAS >> 16
    if stale and r.full_tank:
        read_tanks(r, state, 0)
    if action < 0:
        v.wanted = 0xFFFF
        if v.clocked:
            price = v.act(v.clocks, 0, -1, 0)
        if price < v.cost and meets(w, state, w.target, False) and _has_room(v):
            v.cost = price
            v.best = _extend_trail(v, GAP)
        return RUNNING
    at = (w.quoter(w.model, state, action) << w.finer or 1) if w.varies else price_of(w, action)
    v.price = v.act(v.clocks, movers, action, at) if v.clocked else plus(price, at)
    w.queue[0] = action
    if v.price < v.cost and run(w, state, w.queue, 0, 1):
        if v.option >= w.length + s.chore_count:
            place = end_of(r, w.add, action)
            state[w.size + of_place(r, place, MOVER)] = place
            at = w.delete[w.delete[action]]
            include(state, at)
        _offer(v, action)
    return RUNNING


@kernel
def _offer(v: Insertion, action: int) -> None:
    # Store the label that has been made, unless there is a better one.
    w = v.w
    arena = w.arena
    state = v.routes.state
    compared = v.compared
    size = v.stride - STATE
    progress = arena[v.label + _PROGRESS]
    label = v.next
    end = v.next_end
    if v.option >= 0:
        label = v.first
        end = v.end
        if v.option < w.length:
            progress = w.length if holds(state, v.fact) else v.option + 1
    crowd = _BEAM if end == label + v.span else 0
    spot = 0  # the open label to replace: one that is no better, or else the dearest
    dearest = v.price
    w.fuel -= 15 + (size >> 1)
    while label != end:
        if arena[label + _PROGRESS] == progress:
            crowd += w.length != 0
            price = _cost(arena, label)
            better = v.price < price
            worse = v.price > price
            w.fuel -= 2 + (size >> 3)
            i = size
            while i:
                i -= 1
                other = arena[label + STATE + i]
                if other != state[i]:
                    if (other ^ state[i]) & compared[i]:
                        break
                    if i >= w.width:
                        better |= state[i] > other
                        worse |= state[i] < other
                        i -= i - w.width & 1  # a tank's high word decides
            else:
                if not better:
                    return
                if not worse and arena[label + _OPEN]:
                    price = INFINITE
                    crowd = _BEAM
            if price > dearest and arena[label + _OPEN]:
                dearest = price
                spot = label
        label += v.stride
    if not _has_room(v):
        return
    if crowd < _BEAM:
        spot = end
        if v.option >= 0:
            v.end += v.stride
        else:
            v.next_end += v.stride
    if spot:
        arena[spot + _PROGRESS] = progress
        arena[spot + _OPEN] = True
        arena[spot + _COST] = v.price & 0xFFFF
        arena[spot + _COST + 1] = v.price >> 16
        arena[spot + _TRAIL] = _extend_trail(v, action)
        move(arena, spot + STATE, state, 0, size)


@kernel
def _extend_trail(v: Insertion, action: int) -> int:
    # The label's trail, with a gap if the routes were thrifty, and the action if it is put in.
    arena = v.w.arena
    trail = arena[v.label + _TRAIL]
    for link in range(1 - v.routes.thrifty, 1 + (v.option >= 0)):
        arena[v.top + _EARLIER] = trail
        trail = v.top
        arena[trail + _BEFORE] = v.at
        arena[trail + _ACTION] = action if link else GAP
        v.top += _LINK
    return trail
