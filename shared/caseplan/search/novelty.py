"""A search that never runs out of room, for packs whose problems fill the arena (docs/design.md).

It takes turns between the successor that the heuristic likes best and the most novel one: the one
with the fact that has been added least often. A node holds no state, which is made again from its
steps. Poor nodes make way for better ones, and visited states leave only two bits in a filter.
So this proves nothing.
"""

from caseplan.compat import const, words
from caseplan.frame import Kernel, Words, inline, kernel
from caseplan.model.actions import run
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, RUNNING, launch
from caseplan.model.solution import NO_PLAN, ROUGH, Solution
from caseplan.model.states import copy, fill, holds, missing, solves
from caseplan.model.workspace import UNLIMITED, allow
from caseplan.search.best_first import Search, from_the_start
from caseplan.search.relaxed import begin, extract
from caseplan.search.relaxed_breadth import explore_by_breadth
from caseplan.search.restarts import PATIENCE, Persistent, patient, worth_going_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

# The arena holds the filter, the counts, and then the nodes. A node is these words.
_PARENT = const(0)  # or the next free node
_ACTION = const(1)
_KEYS = const(2)  # its rank in each of the two orders, lowest first
_CHILDREN = const(2)  # added to the first key, once both are _CLOSED
_NODE = const(4)

_CLOSED = const(0x8000)
_MOST_NODES = const(1200)  # each expansion looks at them all
_MOST_COUNTS = const(2048)  # words, of two counts each
_MOST_FILTER = const(16384)  # words
_PER_WORD = const(3)  # states that the filter takes before it is cleared
_RIVALS = const(8)  # open nodes, the worst of which makes way

_BRIEF = const(150)  # expansions for the search that goes first, or one for each fact
# A run is given up after so many expansions in a row that get no nearer.
_SHORT = const(1500)
_LONG = const(10000)
_DEAD_END = const(16)  # expansions that one counts as
_ROUND = const(8)  # runs, the last of which is daring

_SUCCESSOR = const(150)  # work
_EXPANSION = const(600)


class Novelty(Persistent):
    """`w.plan` and `w.state` are those of the root, the last node that all others come from."""

    daring: int  # whether novelty alone counts in this run
    nearest: int  # the least estimate of this run
    stale: int  # expansions since then
    limit: int  # of those
    safety: int  # above 0 if the run has met few dead ends
    salt: int  # of this run's hash
    counts: int  # where they begin
    first: int  # of the nodes
    end: int
    free: int
    hand: int  # where the last search for a node to drop ended
    dropped: int  # whether this run has had to
    visited: int  # states in the filter
    order: int  # which key chose `node`
    root: int
    node: int  # that is being expanded; `w.trial` is its state
    length: int  # of the plan to it
    estimate: int
    action: int  # the last to be tried on it
    left: int  # to try
    child: Words  # a state
    explorer: Kernel


def load_novelty(search: Search, solution: Solution) -> Novelty:
    w = search.w
    n = Novelty()
    n.search = search
    n.solution = solution
    n.child = words(w.size)
    # Heeding costs takes several times as long, and leads astray where some actions are free.
    n.explorer = explore_by_breadth if w.size == w.width else search.relaxed.explorer
    counts = min(w.arena_words >> 3, _MOST_COUNTS)
    nodes = min(5 * w.arena_words >> 5, _MOST_NODES) * _NODE
    n.counts = min(w.arena_words - counts - nodes, _MOST_FILTER)
    n.first = n.counts + counts
    n.end = n.first + nodes
    launch(n, w, _novelty)
    return n


def _novelty(n: Novelty) -> "Routine":
    # The opening gives best-first search a short turn, and makes a few runs. Then that search may
    # fill the arena, and then runs go on for as long as there is patience.
    w, search = n.w, n.search
    while True:
        status = FULL
        for opening in range(1, -1, -1):
            if not opening or n.solution.cost >= ROUGH:
                status = yield from_the_start(
                    search, max(_BRIEF, w.facts) if opening else UNLIMITED
                )
            end = search.expansions + PATIENCE
            runs = 0
            limit = _SHORT
            n.dice = opening
            while status == FULL and patient(n, end):
                runs += 1
                n.daring = not runs % _ROUND
                n.limit = min(_LONG // _ROUND * runs, UNLIMITED) if n.daring else limit
                _begin_run(n)
                status = RUNNING
                while not status and n.stale < n.limit and patient(n, end):
                    allow(w, UNLIMITED)
                    begin(search.relaxed, w.goal, w.negatives)
                    while not n.explorer(search.relaxed):
                        yield
                    _estimate(n)
                    while (status := _expand(n)) < 0:
                        yield
                    while not status and (status := _advance(n)) < 0:
                        status = RUNNING
                        yield
                few_states = status == FULL and not n.dropped
                status = status or FULL
                if opening and (few_states or search.expansions >= end):
                    break
                # Among dead ends, short runs undo an early mistake. Elsewhere a plateau is ahead.
                limit = min(limit + (_LONG if n.safety > 0 else _SHORT // _ROUND), UNLIMITED)
            if not worth_going_on(n, status):
                break
        yield IMPOSSIBLE if status == EXHAUSTED else status


@inline
def _below(sixteen_bits: int, limit: int) -> int:
    return (sixteen_bits >> 1) * limit >> 15


@inline
def _next_dice(dice: int) -> int:
    return dice * 3677 + 13849 & 0xFFFF


@inline
def _at_most(value: int, most: int) -> int:
    return value if value < most else most


@kernel
def _begin_run(n: Novelty) -> None:
    w = n.w
    arena = w.arena
    fill(arena, 0, n.first)
    w.fuel -= n.end >> 2
    n.salt = n.dice
    n.nearest = NO_PLAN
    n.stale = n.safety = n.visited = n.dropped = n.length = w.length = free = 0
    node = n.end
    while node != n.first:
        node -= _NODE
        n.free = arena[node + _PARENT] = free
        arena[node + _KEYS] = arena[node + _KEYS + 1] = _CLOSED
        free = node
    n.root = n.node = n.hand = node
    n.order = n.action = 0
    n.left = w.actions
    copy(w.state, w.initial, w.size)
    copy(w.trial, w.initial, w.size)
    _visited(n, w.trial, True)


@kernel
def _estimate(n: Novelty) -> None:
    # Of `w.trial`, which has been explored.
    w = n.w
    s = n.search
    s.expansions += 1
    n.stale += 1
    n.safety += 1
    estimate = extract(s.relaxed)
    if estimate < 0:
        n.left = 0
        n.stale += 0 if n.daring else _DEAD_END
        n.safety -= 2 * _DEAD_END
        return
    if w.size != w.width:
        estimate = s.reckon(w.model, s, estimate)
    n.estimate = estimate
    if estimate < n.nearest:
        n.nearest = estimate
        n.stale = 0


@kernel
def _visited(n: Novelty, state: Words, mark: int) -> int:
    # Whether the filter has `state`, or one that it cannot tell from it. `mark` puts it in.
    arena = n.w.arena
    one = other = n.salt
    for i in range(n.w.size):
        one = (one + state[i] & 0xFFFF) * 8093
        one = (one ^ one >> 13) & 0xFFFF
        other = (other ^ one ^ state[i] >> 3) * 5171
        other = (other ^ other >> 11) & 0xFFFF
    at = _below(other, n.counts)
    bits = 1 << (one & 15) | 1 << (one >> 8 & 15)
    if arena[at] & bits == bits:
        return True
    if mark:
        n.visited += 1
        if n.visited > _PER_WORD * n.counts:
            n.visited = 0
            fill(arena, 0, n.counts)
        arena[at] = arena[at] | bits
    return False


@kernel
def _expand(n: Novelty) -> int:
    # Open the successors of `w.trial`. FOUND if one is a goal, and -1 if the fuel runs out.
    w = n.w
    pre = w.pre
    state = w.trial
    action = n.action
    while n.left:
        n.left -= 1
        action = action + 1 if action + 1 != w.actions else 0
        for i in range(pre[action], pre[action + 1]):
            fact = pre[i]
            if not holds(state, fact):
                break
        else:
            n.action = action
            w.fuel -= _SUCCESSOR
            copy(n.child, state, w.size)
            w.plan[n.length] = action
            if run(w, n.child, w.plan, n.length, n.length + 1) != n.length:
                if solves(w, n.child):
                    w.length = n.length + 1
                    copy(w.state, n.child, w.size)
                    return FOUND
                if n.length + 1 < w.most_steps and not _visited(n, n.child, False):
                    _rank(n)
            if w.fuel <= 0:
                return -1
    w.fuel -= 3 * w.actions
    return RUNNING


@kernel
def _rank(n: Novelty) -> None:
    # Count the facts that `n.action` adds, apart for each number of goals unmet. Open `n.child`.
    w = n.w
    r = n.search.relaxed
    arena = w.arena
    add = w.add
    action = n.action
    unmet = missing(w.goal, n.child, w.width)
    least = 255
    for i in range(add[action], add[action + 1]):
        # The multiplier spreads numbers that are near each other evenly.
        slot = _below((unmet * w.facts + add[i] & 0x3FFF) * 40503 & 0xFFFF, n.first - n.counts << 1)
        at = n.counts + (slot >> 1)
        count = arena[at] >> 8 * (slot & 1) & 255
        least = _at_most(count, least)
        if count != 255:
            arena[at] = arena[at] + (1 << 8 * (slot & 1))
    unhelpful = 1
    for i in range(r.helpers):
        if r.helpful[i] == action:
            unhelpful = 0
    w.fuel -= _SUCCESSOR + r.helpers
    n.dice = _next_dice(n.dice)
    estimate = _at_most(n.estimate, 511)
    if n.daring:
        key = least << 7 | _at_most(4 * unmet + estimate, 127)
        _open(n, key, key)
    else:
        key = _at_most(least, 7) << 12 | estimate << 3 | unhelpful << 2 | n.dice >> 14
        _open(n, unhelpful << 14 | estimate << 5 | n.dice >> 9 & 31, key)


@kernel
def _open(n: Novelty, key: int, other_key: int) -> None:
    # If no node is free, the worst of a few makes way, unless this one is worse still.
    arena = n.w.arena
    if not n.free:
        order = n.dice >> 8 & 1
        highest = other_key if order else key
        worst = 0
        rivals = _RIVALS
        node = n.hand
        while rivals:
            node = node + _NODE if node + _NODE != n.end else n.first
            rank = arena[node + _KEYS + order]
            if rank < _CLOSED:
                rivals -= 1
                if rank > highest:
                    highest = rank
                    worst = node
            if node == n.hand:
                break
            n.w.fuel -= 3
        n.hand = node
        n.dropped = True
        if not worst:
            return
        arena[worst + _KEYS] = arena[worst + _KEYS + 1] = _CLOSED
        _release(n, worst)
    node = n.free
    n.free = arena[node + _PARENT]
    arena[node + _PARENT] = n.node
    arena[node + _ACTION] = n.action
    arena[node + _KEYS] = key
    arena[node + _KEYS + 1] = other_key
    arena[n.node + _CHILDREN] = arena[n.node + _CHILDREN] + 1


@kernel
def _release(n: Novelty, node: int) -> None:
    # Free a closed node if it has no children, and likewise its parent.
    arena = n.w.arena
    while arena[node + _CHILDREN] == _CLOSED and node != n.root and node != n.node:
        parent = arena[node + _PARENT]
        arena[node + _PARENT] = n.free
        n.free = node
        node = parent
        arena[node + _CHILDREN] = arena[node + _CHILDREN] - 1


@kernel
def _advance(n: Novelty) -> int:
    # Close the best open node, and make its state. FULL if there is none, and -1 if it was visited.
    w = n.w
    arena = w.arena
    node = n.node
    n.node = 0
    _release(n, node)
    order = _KEYS + n.order
    n.order ^= 1
    lowest = _CLOSED
    at = n.first + order
    end = n.end + order
    while at != end:
        if arena[at] < lowest:
            lowest = arena[at]
            node = at - order
        at += _NODE
    if lowest == _CLOSED:
        return FULL
    n.node = node
    arena[node + _KEYS] = arena[node + _KEYS + 1] = _CLOSED
    length = w.length
    while node != n.root:
        length += 1
        node = arena[node + _PARENT]
    n.length = length
    w.fuel -= _EXPANSION + (n.end - n.first >> 2) + 20 * (length - w.length)
    at = n.node
    while at != n.root:
        node = at
        length -= 1
        w.plan[length] = arena[at + _ACTION]
        at = arena[at + _PARENT]
    if arena[at + _CHILDREN] == _CLOSED + 1:
        # All that is left begins with this step, so the plan can have it.
        w.length = run(w, w.state, w.plan, length, length + 1)
        n.root = node
        arena[at + _CHILDREN] = _CLOSED
        arena[at + _PARENT] = n.free
        n.free = at
    copy(w.trial, w.state, w.size)
    run(w, w.trial, w.plan, w.length, n.length)
    n.left = w.actions
    n.action = _below(n.dice, w.actions)
    return -1 if _visited(n, w.trial, True) else RUNNING
