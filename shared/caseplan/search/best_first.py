"""The generative planner: lazy greedy best-first search, in an arena of fixed size.

Only expanded states are stored. The open list holds those nodes themselves, each with a cursor
over its successors: the helpful actions first, then, at a worse priority, all the others.
"""

from caseplan.compat import const, words
from caseplan.frame import Kernel, Words, inline, kernel
from caseplan.model.actions import lift_bars, protect, run
from caseplan.model.events import REWOUND, notify
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, RUNNING, Part, launch
from caseplan.model.states import copy, fill, holds, meets, move
from caseplan.model.workspace import PROTECTED, Workspace, spent
from caseplan.search.lookahead import look_ahead
from caseplan.search.mutexes import contradictory
from caseplan.search.relaxed import Relaxed, begin, explore, extract

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.model.routines import Routine
    from caseplan.pack import Pack

# A node: these words, its state, the steps from its parent, and its helpful actions.
_PARENT = const(0)
SAME_HASH = const(1)
_NEXT = const(2)  # in its bucket of the open list, which is a ring
_CURSOR = const(3)
_COUNTS = const(4)  # steps from its parent << 8 | helpful actions
STATE = const(5)

CHAINS = const(128)
SURCHARGES = const(250)  # the most that numbers add to a priority
_UNHELPFUL = const(3)  # added to the priority of the other successors
_LONGEST_PATH = const(255)
_SUCCESSOR = const(100)  # work
_EXPANSION = const(350)
NEW = const(5)  # a status: `w.trial` is a state to evaluate


class Search(Part):
    """Extends the plan from `w.state` to `w.target`. The caller sets the first two fields."""

    allowed: int  # expansions
    negatives: int  # whether the forbidden facts must be false as well
    lookahead: int  # whether to try each relaxed plan as a real one
    timed: int  # whether the caller has a deadline, until which the searches that forget go on
    screened: int  # whether the problem has passed the proofs that need no search
    expansions: int
    top: int  # of the arena
    lowest: int  # no bucket below this one holds a node
    priorities: int
    parent: int  # of `w.trial`
    steps: int  # in `path`, from there; -1 if `w.trial` has been dealt with
    chain: int  # the hash of `w.trial`
    room: int  # in `path`
    planned: int  # steps in the relaxed plan
    relaxed: Relaxed
    buckets: Words  # the last node of each
    chains: Words
    path: Words
    groups: Words  # of facts, of which at most one holds
    spared: "array[int] | None"  # facts that the next search may not delete
    # From resources.py, if the pack has numbers.
    reckon: Kernel
    find_rival: Kernel


def load_search(w: Workspace, pack: "Pack", heuristic: Relaxed) -> Search:
    s = Search()
    s.relaxed = heuristic
    longest = w.facts + 1  # a relaxed plan has a step a fact at most
    longest += SURCHARGES * (w.size > w.width)
    s.priorities = longest + 1 + _UNHELPFUL
    s.buckets = words(s.priorities)
    s.chains = words(CHAINS)
    s.room = min(longest, _LONGEST_PATH)
    s.path = words(s.room)
    s.groups = pack.read_words(b"MUTX")
    launch(s, w, _search)
    return s


@inline
def at_odds(s: Search) -> int:
    """Whether the goals provably never hold together."""
    return contradictory(s.w, s.groups, s.relaxed.stuck)


def aim_at_goal(s: Search, allowed: int) -> Search:
    """`s`, set to go on to the whole goal."""
    copy(s.w.target, s.w.goal, s.w.width)
    s.allowed = allowed
    s.negatives = s.w.negatives
    return s


def from_the_start(s: Search, allowed: int) -> Search:
    """The same, with an empty plan. If that is EXHAUSTED, the problem has no plan."""
    w = s.w
    w.length = 0
    copy(w.state, w.initial, w.size)
    notify(w, REWOUND, 0, 0)
    return aim_at_goal(s, allowed)


def clear(s: Search) -> None:
    """Empty the arena, and make `w.state` the next state."""
    w = s.w
    fill(s.buckets, 0, s.priorities)
    fill(s.chains, 0, CHAINS)
    copy(w.trial, w.state, w.size)
    s.top = 1
    s.lowest = s.priorities
    s.parent = s.steps = 0


def _search(s: Search) -> "Routine":
    w, r = s.w, s.relaxed
    while True:
        status = RUNNING
        estimate = -1
        r.work = 0
        if not s.screened:
            # Before a problem's first search: is its goal unreachable, or at odds with itself?
            copy(w.trial, w.initial, w.size)
            odds = at_odds(s)
            begin(r, w.goal, w.negatives)
            while not explore(r):
                yield
            estimate = extract(r)
            if odds or estimate < 0:
                status = IMPOSSIBLE
            s.screened = not status
            if w.length or s.spared or w.target != w.goal or s.negatives != w.negatives:
                estimate = -1  # or else that was the root's
        if s.spared:
            protect(w, s.spared)
        clear(s)
        while not status:
            while not (status := next_state(s)):
                yield
            if status == NEW:
                if estimate < 0:
                    begin(r, w.target, s.negatives)
                    while not explore(r):
                        yield
                status = expand(s, estimate)
                estimate = -1
        if s.spared:
            s.spared = None
            lift_bars(w, PROTECTED)
        yield status


@kernel
def next_state(s: Search) -> int:
    """Go on until `w.trial` is a new state, or the target."""
    w = s.w
    state = w.trial
    arena = w.arena
    size = w.size
    while w.fuel > 0:
        w.fuel -= _SUCCESSOR
        if s.steps < 0 and not _take_successor(s):
            return EXHAUSTED
        if s.steps < 0:
            continue
        if meets(w, state, w.target, s.negatives):
            return trace_back(s)
        if size != w.width:
            if not s.find_rival(w.model, s, state):
                return NEW
            s.steps = -1
            continue
        code = 0
        for i in range(size):
            code = (code + state[i] & 0xFFFF) * 8093 >> 3 & 0xFFFF
        s.chain = (code ^ code >> 7) & (CHAINS - 1)
        node = s.chains[s.chain]
        while node:
            i = 0
            while i != size and arena[node + STATE + i] == state[i]:
                i += 1
            if i == size:
                break
            node = arena[node + SAME_HASH]
        else:
            return NEW
        s.steps = -1
    return RUNNING


@kernel
def expand(s: Search, estimate: int) -> int:
    """Store `w.trial` as a node, and look ahead. With no `estimate`, it may be a dead end."""
    w = s.w
    r = s.relaxed
    arena = w.arena
    steps = s.steps
    s.steps = -1
    w.fuel -= _EXPANSION
    if estimate < 0:
        estimate = extract(r)
        if estimate < 0:
            return RUNNING
    s.planned = estimate
    if w.size != w.width:
        estimate = s.reckon(w.model, s, estimate)
    s.expansions += 1
    s.allowed -= 1
    node = s.top
    at = node + STATE + w.size + steps
    if at + r.helpers > w.arena_words or s.allowed < 0 or spent(w):
        s.steps = steps
        return FULL
    s.top = at + r.helpers
    arena[node + _PARENT] = s.parent
    arena[node + SAME_HASH] = s.chains[s.chain]
    arena[node + _CURSOR] = 0
    arena[node + _COUNTS] = steps << 8 | r.helpers
    s.chains[s.chain] = s.parent = node
    move(arena, node + STATE, w.trial, 0, w.size)
    move(arena, at - steps, s.path, 0, steps)
    for i in range(r.helpers):
        arena[s.top - 1 - i] = r.helpful[i]
    best = estimate <= s.lowest
    _enqueue(s, node, estimate if r.helpers else estimate + _UNHELPFUL)
    if best and s.lookahead:
        steps = look_ahead(r, s.planned, s.path, s.room)
        if steps > 1:
            s.steps = steps
    return RUNNING


@kernel
def _enqueue(s: Search, node: int, priority: int) -> None:
    arena = s.w.arena
    last = s.buckets[priority] or node
    arena[node + _NEXT] = arena[last + _NEXT]
    arena[last + _NEXT] = node
    s.buckets[priority] = node
    if priority < s.lowest:
        s.lowest = priority


@kernel
def _take_successor(s: Search) -> int:
    # Put the best node's next successor into `w.trial`, if it has one. False if no node is open.
    w = s.w
    arena = w.arena
    state = w.trial
    while s.lowest < s.priorities and not s.buckets[s.lowest]:
        s.lowest += 1
    if s.lowest == s.priorities:
        return False
    last = s.buckets[s.lowest]
    node = arena[last + _NEXT]
    move(state, 0, arena, node + STATE, w.size)
    cursor = arena[node + _CURSOR]
    helpers = arena[node + _COUNTS] & 255
    actions = w.actions
    if cursor < helpers:
        action = arena[node + STATE + w.size + (arena[node + _COUNTS] >> 8) + cursor]
    else:
        pre = w.pre
        action = cursor - helpers
        while action != actions:
            for i in range(pre[action], pre[action + 1]):
                fact = pre[i]
                if not holds(state, fact):
                    break
            else:
                break
            action += 1
        w.fuel -= 3 * (action + helpers - cursor)
        cursor = action + helpers
    arena[node + _CURSOR] = cursor + 1
    if cursor + 1 == helpers or action == actions:
        arena[last + _NEXT] = arena[node + _NEXT]
        if node == last:
            s.buckets[s.lowest] = 0
        if action != actions:
            _enqueue(s, node, s.lowest + _UNHELPFUL)
    s.path[0] = action
    if run(w, state, s.path, 0, 1):
        s.parent = node
        s.steps = 1
    return True


@kernel
def trace_back(s: Search) -> int:
    """Append the way to `w.trial` to the plan. After FULL, that is where the search had got to."""
    w = s.w
    arena = w.arena
    end = w.length + s.steps
    node = s.parent
    while node:
        end += arena[node + _COUNTS] >> 8
        node = arena[node + _PARENT]
    if end > w.most_steps:
        return FULL
    w.length = end
    end -= s.steps
    move(w.plan, end, s.path, 0, s.steps)
    node = s.parent
    while node:
        steps = arena[node + _COUNTS] >> 8
        end -= steps
        move(w.plan, end, arena, node + STATE + w.size, steps)
        node = arena[node + _PARENT]
    copy(w.state, w.trial, w.size)
    return FOUND
