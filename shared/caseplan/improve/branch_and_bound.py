"""Visiting every state that costs less to reach than the plan in hand. It suits tiny problems.

The nodes are swept in the order that they were made, again and again until none is open. A node
opens again when a cheaper way to it is found.
"""

from caseplan.compat import const
from caseplan.frame import Words, inline, kernel
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.actions import cost, run
from caseplan.model.costs import combine
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, RUNNING, Part, launch
from caseplan.model.solution import Solution
from caseplan.model.states import copy, digest, fill, move, solves
from caseplan.model.workspace import work_left

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_CHAINS = const(128)  # the arena begins with the head of each

# A node is these words.
_SAME_HASH = const(0)
_PARENT = const(1)
_ACTION = const(2)
_OPEN = const(3)
_COST = const(4)  # two words of 15 bits
_STATE = const(6)


class BranchAndBound(Part):
    """`w.plan` is the way to `node`. `w.trial` is its state, or a successor's."""

    node: int
    action: int  # the next to try there
    top: int
    again: int  # whether this sweep has opened a node
    floor: int  # it gives up when no more work than this is left
    solution: Solution
    elimination: Elimination


def load_branch_and_bound(solution: Solution, elimination: Elimination) -> BranchAndBound:
    e = BranchAndBound()
    e.solution = solution
    e.elimination = elimination
    launch(e, solution.w, _sweep)
    return e


def _sweep(e: BranchAndBound) -> "Routine":
    w = e.w
    while True:
        e.floor = work_left(w) // 2  # the rest is for passes that do not need to finish
        fill(w.arena, 0, _CHAINS)
        copy(w.trial, w.initial, w.size)
        e.top = _CHAINS
        e.node = e.action = 0
        status = _reach(e, 0)
        while not status:
            if not e.again:
                status = IMPOSSIBLE
            e.again = False
            e.node = _CHAINS
            while not status and e.node < e.top:
                status = _open(e)
                while not status:
                    yield
                    status = _expand(e)
                status = RUNNING if status == EXHAUSTED else status
                e.node += _STATE + w.size
        w.peak = e.top
        if status == FOUND:
            yield eliminate(e.elimination, w.initial, w.goal, w.negatives)
        yield status


@inline
def _price(arena: Words, node: int) -> int:
    return arena[node + _COST] << 15 | arena[node + _COST + 1]


@kernel
def _open(e: BranchAndBound) -> int:
    # Begin on the node, unless it is closed.
    w = e.w
    arena = w.arena
    w.fuel -= 40
    if not arena[e.node + _OPEN]:
        return EXHAUSTED
    arena[e.node + _OPEN] = False
    length = 0
    node = e.node
    while node := arena[node + _PARENT]:
        length += 1
    if length >= w.most_steps or work_left(w) <= e.floor:
        return FULL
    w.fuel -= 100 + 4 * length
    w.length = length
    node = e.node
    while length:
        length -= 1
        w.plan[length] = arena[node + _ACTION]
        node = arena[node + _PARENT]
    move(w.trial, 0, arena, e.node + _STATE, w.size)
    e.action = 0
    return RUNNING


@kernel
def _expand(e: BranchAndBound) -> int:
    w = e.w
    length = w.length
    while e.action < w.actions:
        if w.fuel <= 0:
            return RUNNING
        w.fuel -= 10
        w.plan[length] = e.action
        if run(w, w.trial, w.plan, length, length + 1) > length:
            w.fuel -= 80
            # By the node's own cost, though the way here may have become cheaper since. Or else a
            # node could be given one of its descendants as its parent.
            price = combine(_price(w.arena, e.node), cost(w, w.plan, length, length + 1), 1)
            if price < e.solution.cost:
                if solves(w, w.trial):
                    w.length = length + 1
                    return FOUND
                if _reach(e, price):
                    return FULL
            move(w.trial, 0, w.arena, e.node + _STATE, w.size)
        e.action += 1
    return EXHAUSTED


@kernel
def _reach(e: BranchAndBound, price: int) -> int:
    # Note that `w.trial` can be reached from the node at this price. FULL if there is no room.
    w = e.w
    arena = w.arena
    chain = digest(w.trial, w.size) >> 9
    node = arena[chain]
    while node:
        w.fuel -= 4
        i = 0
        while i != w.size and arena[node + _STATE + i] == w.trial[i]:
            i += 1
        if i == w.size:
            if price >= _price(arena, node):
                return RUNNING
            break
        node = arena[node + _SAME_HASH]
    else:
        node = e.top
        e.top += _STATE + w.size
        if e.top > w.arena_words:
            return FULL
        arena[node + _SAME_HASH] = arena[chain]
        arena[chain] = node
        move(arena, node + _STATE, w.trial, 0, w.size)
    arena[node + _PARENT] = e.node
    arena[node + _ACTION] = e.action
    arena[node + _COST] = price >> 15
    arena[node + _COST + 1] = price & 0x7FFF
    arena[node + _OPEN] = e.again = True
    return RUNNING
