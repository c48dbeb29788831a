"""Branch and bound by layers, for tasks with a clock: dynamic programming over time slots.

The clock is a list of facts, and a state's layer is the first of them that it holds. No action
leads to an earlier layer. So a layer's nodes are freed once they are closed, and a state forgets
what only the earlier layers' actions can read. If a layer is too wide, it keeps the states that are
nearest to those of the plan in hand, and each better plan moves that beam.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Words, kernel
from caseplan.improve.branch_and_bound import BranchAndBound
from caseplan.model.actions import run
from caseplan.model.routines import EXHAUSTED, FOUND, Way, launch
from caseplan.model.solution import ROUGH, Solution, draw, keep
from caseplan.model.states import copy, holds
from caseplan.model.workspace import Workspace, allow, work_left
from caseplan.numbers.state import BIAS, stored
from caseplan.search.uniform_cost import (
    CHAINS,
    CLOSED,
    DROPPED,
    LAYER,
    LINK,
    SAME_HASH,
    STATE,
    UniformCost,
    compact,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_NARROW = const(10)  # states in a layer of the first beam
_TO_ADAPT = const(9000)  # work for each layer, which is enough for one such beam
_MOST_TRIES = const(7)  # in a row that gain nothing
_FIRST_TRIES = const(3)
_FARTHEST = const(1023)
_PER_STEP = const(4)  # bits of a distance below that of one fact, or one usual change of a number


class Layers(Frame):
    """`w.state` follows the plan in hand."""

    count: int  # of the clock's facts
    counter_count: int
    beam: int  # or 0 while no state of this problem has been dropped
    problem: int
    turn: int
    work: int  # that was left when this layer began
    at: int  # in the plan
    layer: int  # of `w.state`
    w: Workspace
    search: UniformCost
    solution: Solution
    clock: Words
    forgotten: Words  # layer: pairs of a word, and the bits of it that outlast the layer
    counters: Words  # gauges' tests which stay true once they are, whose fluents no action reads
    shifts: Words  # for each stored word that begins a fluent, 1 + the bits in its usual change
    sums: Words


class FirstBeam(Way):
    """A first plan, from a narrow beam of the states that lack fewest goals."""

    count: int  # of layers
    search: BranchAndBound


def heed_layers(y: Layers, e: BranchAndBound) -> FirstBeam:
    """Make `e` go by layers."""
    u = y.search
    u.layered = True
    u.layers = y
    u.advance = _advance
    e.prepare = lambda tries: _prepare(y, tries)
    e.next_layer = lambda: _next_layer(y)
    way = FirstBeam()
    way.search = e
    way.finished = way.adapts = True
    way.count = y.count
    launch(way, y.w, _first_plan)
    return way


def _first_plan(way: FirstBeam) -> "Routine":
    w, best = way.w, way.search.solution
    while True:
        if best.cost >= ROUGH:
            yield way.search
        if way.adapts > 1 and best.cost < ROUGH:
            allow(w, _TO_ADAPT * way.count)
            yield way.search
        w.length = best.length
        copy(w.plan, best.steps, w.length)
        yield FOUND if best.cost < ROUGH and keep(best, False) >= 0 else EXHAUSTED


def _prepare(y: Layers, tries: int) -> bool:
    # Each try in vain widens the beam. Searches take turns in how finely they tell numbers apart.
    w, keys = y.w, y.search.keys
    first = y.solution.cost >= ROUGH
    if y.problem != y.solution.problem and not first:
        y.problem, y.beam, y.turn = y.solution.problem, 0, 0
    elif y.beam or tries or first:
        y.beam = _NARROW * (2 + tries * tries) >> 1
        y.turn = 2 if first else y.turn + 1 & 3
    for i in range(len(keys)):
        if y.shifts[i]:
            bits = -1 << max(y.shifts[i] - (y.turn - 1 & 3), 0) if y.beam else -1
            keys[i], keys[i + 1] = bits & 0xFFFF, bits >> 16 & 0xFFFF
    copy(w.state, w.initial, w.size)
    y.at = y.layer = 0
    y.work = work_left(w)
    return tries < (_FIRST_TRIES if first else _MOST_TRIES) and y.work > 0


@kernel
def _advance(y: Layers, state: Words, layer: int) -> int:
    # Returns the layer of a state that comes from one in `layer`, and makes it forget.
    w = y.w
    forgotten = y.forgotten
    while layer != y.count and not holds(state, y.clock[layer]):
        at = forgotten[layer]
        layer += 1
        while at != forgotten[layer]:
            word = forgotten[at]
            kept = w.goal[word] | w.forbidden[word] if word < w.width else 0
            state[word] = state[word] & (forgotten[at + 1] | kept)
            at += 2
    for i in range(y.counter_count):
        fact = y.counters[i]
        test = fact - w.sizes.positives - w.sizes.negations
        if holds(state, fact) and not holds(w.goal, fact + 1 - 2 * (test & 1)):
            value = BIAS + stored(y.sums, y.sums[test]) * (2 * (test & 1) - 1)
            state[w.width + (test & -2)] = value & 0xFFFF
            state[w.width + (test & -2) + 1] = value >> 16
    w.fuel -= 15
    return layer


@kernel
def _next_layer(y: Layers) -> int:
    # Free the nodes of this layer, and narrow the next. False if there is none.
    w = y.w
    u = y.search
    arena = w.arena
    stride = STATE + u.count
    layer = DROPPED
    count = 0
    node = CHAINS
    while node != u.top:
        if arena[node + LAYER] == u.layer or arena[node + LAYER] == CLOSED:
            arena[node + LAYER] = DROPPED
        if arena[node + LAYER] < layer:
            layer = arena[node + LAYER]
            count = 0
        count += arena[node + LAYER] == layer
        node += stride
    if layer == DROPPED:
        return False
    u.layer = layer
    each = 3 * stride + LINK * (y.count - layer)  # words, for a node and all that comes of it
    room = 1 + (u.bottom - CHAINS) // each
    each = w.arena_words - u.bottom + CHAINS + count * each
    w.peak = each if each > w.peak else w.peak
    late = y.work - work_left(w) > work_left(w) // (1 + y.count - layer)
    y.work = work_left(w)
    if (count > room or late) and not y.beam:
        y.beam = _NARROW
    if y.beam and (count > y.beam or count > room):
        u.exact = False
        _narrow(y, y.beam if y.beam < room else room)
    compact(u, CHAINS)
    return True


@kernel
def _narrow(y: Layers, most: int) -> None:
    # Drop all but the layer's nearest nodes. Each one's distance takes the place of its hash.
    w = y.w
    u = y.search
    best = y.solution
    arena = w.arena
    y.layer = _advance(y, w.state, y.layer)
    while y.layer < u.layer and y.at != best.length and best.cost < ROUGH:
        run(w, w.state, best.steps, y.at, y.at + 1)
        y.at += 1
        y.layer = _advance(y, w.state, y.layer)
        w.fuel -= 40
    node = CHAINS
    while node != u.top:
        near = arena[node + LAYER] == u.layer
        arena[node + SAME_HASH] = _distance(y, node) if near else _FARTHEST
        node += STATE + u.count
    farthest = 0
    bit = _FARTHEST + 1
    while bit := bit >> 1:
        count = 0
        node = CHAINS
        while node != u.top:
            count += arena[node + SAME_HASH] <= farthest + bit
            node += STATE + u.count
        if count <= most and farthest + bit != _FARTHEST:
            farthest += bit
        w.fuel -= u.top // (STATE + u.count) >> 1
    node = CHAINS
    while node != u.top:
        if arena[node + LAYER] == u.layer and arena[node + SAME_HASH] > farthest:
            arena[node + LAYER] = DROPPED
        node += STATE + u.count


@kernel
def _distance(y: Layers, node: int) -> int:
    # From `w.state`, or with no plan in hand from the goal. It has some noise unless it is 0.
    w = y.w
    u = y.search
    tests = w.sizes.positives + w.sizes.negations
    total = bits = 0
    for i in range(u.count):
        word = u.stored[i]
        if y.solution.cost >= ROUGH:
            bits = w.goal[word] & ~w.arena[node + STATE + i] if word < w.width else 0
        elif y.shifts[i]:
            gap = stored(w.arena, node + STATE + i) - stored(w.state, word)
            gap = (gap if gap > 0 else 0 - gap) >> y.shifts[i] - 1
            total += gap if gap < 32 else 32
        elif word <= tests >> 4:
            bits = w.arena[node + STATE + i] ^ w.state[word]
            bits &= u.keys[i] if word < tests >> 4 else (1 << (tests & 15)) - 1
        while bits:
            bits &= bits - 1
            total += 1
    w.fuel -= 15 + u.count
    total = total and (total << _PER_STEP) + draw(y.solution, 2 << _PER_STEP)
    return total if total < _FARTHEST else _FARTHEST - 1
