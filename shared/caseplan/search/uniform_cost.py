"""Uniform-cost search from `w.trial`, for the cheapest ways to the goal or to any wanted fact.

A node holds only the `stored` words of its state, and two states count as one if they agree in the
bits of `keys`. Nodes fill the arena from below. The ways to them fill it from above, as trails.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Kernel, Words, inline, kernel
from caseplan.model.actions import action_of, run
from caseplan.model.costs import cost_of, plus
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, RUNNING
from caseplan.model.states import fill, holds, move, solves
from caseplan.model.workspace import PROTECTED, Workspace, work_left
from caseplan.search.relaxed import NO_HOP, Relaxed

CHAINS = const(64)  # the arena begins with the head of each

# A node is these words.
SAME_HASH = const(0)
_TRAIL = const(1)  # to its parent
_ACTION = const(2)
LAYER = const(3)  # or CLOSED
_COST = const(4)  # two words
STATE = const(6)

CLOSED = const(0xFFFF)
DROPPED = const(0xFFFE)
LINK = const(2)  # words in a link of a trail: the earlier link, and an action
_MARGIN = const(8)  # nodes


class UniformCost(Frame):
    """The caller sets the first six fields, and calls `begin` and then `expand`."""

    bound: int  # the most that a way may cost; it may be lowered on the way
    toll: int  # what a free step costs
    whole: int  # whether the goal is sought, and not `wanted`
    floor: int  # if so, the work that is to be left undone
    beyond: int  # whether to search on past a wanted fact
    sheds: int  # whether to forget the oldest closed nodes when the arena is full
    action: int  # that ends the way which has been found
    cost: int  # of that way
    bottom: int  # of the trails
    exact: int  # whether no state has been dropped, or taken for another
    layer: int  # whose nodes are being expanded
    first: int  # no node below this one is open
    top: int
    count: int  # of `stored`, in this problem
    node: int  # that is being expanded, or 0
    price: int  # of that
    fact: int  # the trigger whose operators are being tried
    at: int  # in `relaxed.hops`, or in `others`
    end: int
    other_count: int
    operator: int
    layered: int
    w: Workspace
    relaxed: Relaxed
    triggers: Words  # a set of facts that are seldom true
    others: Words  # the operators that need some fact, but none of those
    stored: Words
    keys: Words
    wanted: Words
    layers: Frame
    advance: Kernel  # see improve/layers.py


@inline
def _cost(arena: Words, node: int) -> int:
    return arena[node + _COST] | arena[node + _COST + 1] << 16


@kernel
def begin(u: UniformCost) -> None:
    w = u.w
    fill(w.arena, 0, CHAINS)
    w.fuel -= 60
    u.first = u.top = CHAINS
    u.bottom = w.arena_words
    u.node = u.layer = 0
    u.exact = True
    while u.count and u.stored[u.count - 1] >= w.size:
        u.count -= 1
    while u.stored[u.count] < w.size:
        u.count += 1
    _offer(u, 0, 0, 0)


@kernel
def expand(u: UniformCost) -> int:
    """FOUND at each way, and EXHAUSTED once the layer has no open node within the bound."""
    w = u.w
    arena = w.arena
    state = w.trial
    stored = u.stored
    while w.fuel > 0:
        if u.top + STATE + u.count + 2 * LINK > u.bottom or (u.whole and work_left(w) <= u.floor):
            return FULL
        if not u.node:
            if u.sheds and u.bottom - u.top < _MARGIN * (STATE + u.count):
                compact(
                    u, u.first - (u.first - CHAINS) // (4 * (STATE + u.count)) * (STATE + u.count)
                )
            if not _take_node(u):
                return EXHAUSTED
        operator = _next_operator(u)
        if operator < 0:
            u.node = 0
            continue
        action = action_of(w, operator)
        price = cost_of(w, action) if w.weighted else w.sizes.least_cost
        price = (w.quoter(w.model, state, action) if w.varies else price) or u.toll
        price = plus(u.price, price)
        w.fuel -= 12
        if price > u.bound:
            continue
        found = False
        for i in range(w.add[operator], w.add[operator + 1]):
            found |= holds(u.wanted, w.add[i])
        arena[u.top] = action
        if (
            found <= u.beyond
            and operator == action
            and run(w, state, arena, u.top, u.top + 1) > u.top
        ):
            if u.whole and solves(w, state):
                found = True
            elif price + u.toll <= u.bound:
                _offer(u, arena[u.node + _TRAIL], action, price)
            for i in range(u.count):
                state[stored[i]] = arena[u.node + STATE + i]
            w.fuel -= 30 + u.count
        if found:
            u.action = action
            u.cost = price
            return FOUND
    return RUNNING


@kernel
def trail_of(u: UniformCost) -> int:
    """The way that has just been found. It lasts until the next search."""
    arena = u.w.arena
    u.bottom -= LINK
    arena[u.bottom] = arena[u.node + _TRAIL]
    arena[u.bottom + 1] = u.action
    return u.bottom


@kernel
def _take_node(u: UniformCost) -> int:
    # Close the layer's cheapest node, and put its state into `w.trial`.
    w = u.w
    arena = w.arena
    stride = STATE + u.count
    node = u.first
    while node != u.top and arena[node + LAYER] == CLOSED:
        node += stride
    u.first = node
    least = u.bound + 1
    layer = u.layer
    work = 0
    while node != u.top:
        if arena[node + LAYER] == layer and _cost(arena, node) < least:
            least = _cost(arena, node)
            u.node = node
        node += stride
        work += 1
    w.fuel -= 20 + (work + stride >> 1)
    node = u.node
    if node:
        u.price = least
        u.fact = u.at = u.end = -1
        u.bottom -= LINK
        arena[u.bottom] = arena[node + _TRAIL]
        arena[u.bottom + 1] = arena[node + _ACTION]
        arena[node + _TRAIL] = u.bottom
        arena[node + LAYER] = CLOSED
        for i in range(u.count):
            w.trial[u.stored[i]] = arena[node + STATE + i]
    return node


@kernel
def _next_operator(u: UniformCost) -> int:
    # That applies to `w.trial`, or -1. Each is met under its first trigger, or among the others.
    w = u.w
    r = u.relaxed
    pre = w.pre
    state = w.trial
    fact = u.fact
    while True:
        while u.at != u.end:
            if fact > w.facts:
                hop = 0
                operator = u.others[u.at]
            else:
                hop = r.hops[u.at]
                u.operator = operator = u.operator + hop
            u.at += 1
            w.fuel -= 3
            if hop == NO_HOP or w.needs[operator] >= PROTECTED:
                continue
            for i in range(pre[operator], pre[operator + 1]):
                other = pre[i]
                if not holds(state, other) or (other < fact and holds(u.triggers, other)):
                    break
            else:
                return operator
        if fact > w.facts:
            w.fuel -= w.width >> 1
            return -1
        fact += 1
        while fact < w.facts:
            bits = (state[fact >> 4] & u.triggers[fact >> 4]) >> (fact & 15)
            if bits & 1:
                break
            fact = fact + 1 if bits else (fact | 15) + 1
        if u.fact == w.facts:  # which stands for "true"
            u.at = 0
            u.end = u.other_count
        else:
            fact = fact if fact < w.facts else w.facts
            u.at = r.users[fact]
            u.end = r.users[fact + 1]
            u.operator = r.firsts[fact] if r.has_firsts else 0
        u.fact = fact


@kernel
def _offer(u: UniformCost, trail: int, action: int, price: int) -> None:
    w = u.w
    arena = w.arena
    node = u.top
    arena[node + LAYER] = u.advance(u.layers, w.trial, u.layer) if u.layered else 0
    arena[node + _TRAIL] = trail
    arena[node + _ACTION] = action
    arena[node + _COST] = price & 0xFFFF
    arena[node + _COST + 1] = price >> 16
    for i in range(u.count):
        arena[node + STATE + i] = w.trial[u.stored[i]]
    enter(u)


@kernel
def enter(u: UniformCost) -> None:
    """Keep the node that is at `top`, or let it replace a dearer one with its state."""
    arena = u.w.arena
    keys = u.keys
    count = u.count
    new = u.top + STATE
    chain = 0
    for i in range(count):
        chain = (chain + (arena[new + i] & keys[i]) & 0xFFFF) * 8093
        chain ^= chain >> 13
    chain &= CHAINS - 1
    u.w.fuel -= 15 + count
    node = arena[chain]
    while node:
        u.w.fuel -= 3
        differs = 0
        for i in range(count):
            bits = arena[node + STATE + i] ^ arena[new + i]
            if bits & keys[i]:
                break
            differs |= bits
        else:
            if differs:
                u.exact = False
            if _cost(arena, u.top) < _cost(arena, node):
                for i in range(_TRAIL, STATE + count):
                    arena[node + i] = arena[u.top + i]
            return
        node = arena[node + SAME_HASH]
    if u.layered and new + STATE + 2 * count + (u.w.arena_words >> 4) > u.bottom:
        u.exact = False  # there must be room for the trails of those that are open
        return
    arena[u.top + SAME_HASH] = arena[chain]
    arena[chain] = u.top
    u.top = new + count


@kernel
def compact(u: UniformCost, node: int) -> None:
    """Free the nodes below `node`, and those that are DROPPED."""
    arena = u.w.arena
    end = u.top
    fill(arena, 0, CHAINS)
    u.top = u.first = CHAINS
    while node != end:
        if arena[node + LAYER] != DROPPED:
            move(arena, u.top, arena, node, STATE + u.count)
            enter(u)
        node += STATE + u.count
        u.w.fuel -= 4


@kernel
def take(u: UniformCost, trail: int) -> int:
    """Add a trail's steps to the plan. False if it has no room, or they do not all apply."""
    w = u.w
    arena = w.arena
    end = w.length
    link = trail
    while link := arena[link]:
        end += 1
    if end > w.most_steps:
        return False
    at = end
    while at != w.length:
        at -= 1
        w.plan[at] = arena[trail + 1]
        trail = arena[trail]
    w.fuel -= 20 + 15 * (end - at)
    w.length = run(w, w.state, w.plan, at, end)
    return w.length == end
