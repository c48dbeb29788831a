"""The generative planner: lazy greedy best-first search, in an arena of fixed size.

Only expanded states are stored. The open list holds those nodes themselves, each with a cursor
over its successors: the helpful actions first, then, at a worse priority, all the others.
"""

from caseplan.compat import const, micropython, ptr16, words
from caseplan.planning.mutex import contradictory
from caseplan.planning.relaxed import Relaxed
from caseplan.planning.task import (
    EXHAUSTED,
    FOUND,
    FULL,
    IMPOSSIBLE,
    PROTECTED,
    RUNNING,
    copy,
    fill,
    missing,
    run,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.planning.task import Task

# A node: these words, its state, the steps from its parent, and its helpful actions.
_PARENT = const(0)
_SAME_HASH = const(1)
_NEXT = const(2)  # in its bucket of the open list, which is a ring
_CURSOR = const(3)
_COUNTS = const(4)  # steps from its parent << 8 | helpful actions
_STATE = const(5)

_CHAINS = const(128)
_UNHELPFUL = const(3)  # added to the priority of the other successors
_TURN = const(250)  # work charged for the Python around one node


class Search:
    """Extends the task's plan from `task.state` to a target."""

    def __init__(self, task: "Task") -> None:
        self.task = task
        self.lookahead = 0  # whether to try each relaxed plan as a real one
        self.relaxed = Relaxed(task)
        self.priorities = task.facts + 2 + _UNHELPFUL  # a relaxed plan has a step a fact at most
        self.buckets = words(self.priorities)  # the last node of each
        self.chains = words(_CHAINS)
        self.path = words(min(task.facts + 1, 255))  # from `parent` to `task.trial`
        self.target = task.goal
        self.spared = None
        self.parent = self.steps = self.top = self.lowest = self.chain = 0
        self.negatives = self.allowed = self.expansions = 0
        self.exploring = self.screened = False
        self.nodes = (
            task,
            task.arena,
            task.trial,
            task.width,
            self.chains,
            self.buckets,
            self.path,
        )

    def start(self, target: "array[int]", allowed: int, spared: "array[int] | None" = None) -> None:
        """Begin a search for `target`, of `allowed` expansions, that deletes nothing `spared`."""
        task = self.task
        self.target = target
        self.allowed = allowed
        self.spared = spared
        self.negatives = task.negatives if target is task.goal else 0
        fill(self.buckets, 0, self.priorities)
        fill(self.chains, 0, _CHAINS)
        self.top = 1
        self.lowest = self.priorities
        self.parent = self.steps = self.relaxed.work = 0
        self.exploring = not self.screened
        if self.exploring:
            copy(task.trial, task.initial, task.width)
            self.relaxed.begin(task.goal, task.negatives)
        else:
            self._root()

    def step(self) -> int:
        """Search until the fuel is spent or there is an answer."""
        status = self._run()
        if status and self.spared:
            self.task.allow(PROTECTED)
        return status

    def _root(self) -> None:
        task = self.task
        copy(task.trial, task.state, task.width)
        if self.spared:
            task.protect(self.spared)

    def _run(self) -> int:
        task = self.task
        relaxed = self.relaxed
        target = self.target
        width = task.width
        while task.fuel > 0:
            task.fuel -= _TURN
            if self.exploring:
                if not relaxed.explore():
                    break
                self.exploring = False
                status = self._expand() if self.screened else self._screen()
                if status:
                    return status
            elif self.steps < 0:
                if not self._advance():
                    return EXHAUSTED
            elif (
                task.reached(task.trial)
                if self.negatives
                else not missing(target, task.trial, width)
            ):
                return self._unwind()
            elif self._is_new():
                relaxed.begin(target, self.negatives)
                self.exploring = True
            else:
                self.steps = -1
        return RUNNING

    def _screen(self) -> int:
        # Before a problem's first search: is its goal unreachable, or at odds with itself?
        task = self.task
        estimate = -1 if contradictory(task) else self.relaxed.extract(task.goal, task.negatives)
        if estimate < 0:
            return IMPOSSIBLE
        self.screened = True
        if self.target is task.goal and not task.length and self._is_new():
            return self._open(estimate)  # that was the root
        self._root()
        return RUNNING

    def _expand(self) -> int:
        estimate = self.relaxed.extract(self.target, self.negatives)
        if estimate >= 0:
            return self._open(estimate)
        self.steps = -1
        return RUNNING

    def _open(self, estimate: int) -> int:
        self.expansions += 1
        self.allowed -= 1
        node = self._store()
        if not node or self.allowed < 0:
            return FULL
        best = estimate <= self.lowest
        self._enqueue(node, estimate if self.relaxed.helpers else estimate + _UNHELPFUL)
        self.parent = node
        steps = self.relaxed.look_ahead(estimate, self.path) if best and self.lookahead else 0
        self.steps = steps if steps > 1 else -1
        return RUNNING

    @micropython.viper
    def _is_new(self) -> bool:
        _, arena_, state_, width_, chains, _, _ = self.nodes
        arena = ptr16(arena_)
        state = ptr16(state_)
        width = int(width_)
        code = 0
        for i in range(width):
            code = (code + state[i] & 0xFFFF) * 8093 >> 3 & 0xFFFF
        code = (code ^ code >> 7) & (_CHAINS - 1)
        self.chain = code
        node = ptr16(chains)[code]
        while node:
            i = 0
            while i < width and arena[node + _STATE + i] == state[i]:
                i += 1
            if i == width:
                return False
            node = arena[node + _SAME_HASH]
        return True

    @micropython.viper
    def _store(self) -> int:
        task, arena_, state, width_, chains_, _, path = self.nodes
        arena = ptr16(arena_)
        width = int(width_)
        steps = int(self.steps)
        helpers = int(self.relaxed.helpers)
        node = int(self.top)
        at = node + _STATE
        if at + width + steps + helpers > int(task.arena_words):
            return 0
        chains = ptr16(chains_)
        chain = int(self.chain)
        arena[node + _PARENT] = int(self.parent)
        arena[node + _SAME_HASH] = chains[chain]
        arena[node + _CURSOR] = 0
        arena[node + _COUNTS] = steps << 8 | helpers
        chains[chain] = node
        source = ptr16(state)
        for i in range(width):
            arena[at + i] = source[i]
        at += width
        source = ptr16(path)
        for i in range(steps):
            arena[at + i] = source[i]
        at += steps
        source = ptr16(self.relaxed.helpful)
        for i in range(helpers):
            arena[at + i] = source[helpers - 1 - i]
        self.top = at + helpers
        return node

    def _enqueue(self, node: int, priority: int) -> None:
        arena = self.task.arena
        last = self.buckets[priority]
        arena[node + _NEXT] = arena[last + _NEXT] if last else node
        if last:
            arena[last + _NEXT] = node
        self.buckets[priority] = node
        if priority < self.lowest:
            self.lowest = priority

    @micropython.viper
    def _advance(self) -> bool:
        # Put the best node's next successor into `task.trial`. False if the open list is empty.
        task, arena_, state_, width_, _, buckets_, path = self.nodes
        arena = ptr16(arena_)
        buckets = ptr16(buckets_)
        state = ptr16(state_)
        width = int(width_)
        actions = int(task.actions)
        lowest = int(self.lowest)
        priorities = int(self.priorities)
        while lowest < priorities and not buckets[lowest]:
            lowest += 1
        self.lowest = lowest
        if lowest == priorities:
            return False
        last = buckets[lowest]
        node = arena[last + _NEXT]
        for i in range(width):
            state[i] = arena[node + _STATE + i]
        cursor = arena[node + _CURSOR]
        helpers = arena[node + _COUNTS] & 255
        if cursor < helpers:
            action = arena[node + _STATE + width + (arena[node + _COUNTS] >> 8) + cursor]
        else:
            pre = ptr16(task.pre)
            action = cursor - helpers
            while action < actions:
                i = pre[action]
                stop = pre[action + 1]
                while i < stop and state[pre[i] >> 4] >> (pre[i] & 15) & 1:
                    i += 1
                if i >= stop:
                    break
                action += 1
            task.fuel = int(task.fuel) - 3 * (action + helpers - cursor)
            cursor = action + helpers
        cursor += 1
        arena[node + _CURSOR] = cursor
        if cursor == helpers or action >= actions:
            arena[last + _NEXT] = arena[node + _NEXT]
            if node == last:
                buckets[lowest] = 0
            if action < actions:
                self._enqueue(node, lowest + _UNHELPFUL)
        ptr16(path)[0] = action
        if int(run(task, state_, path, 0, 1)):
            self.parent = node
            self.steps = 1
        return True

    @micropython.viper
    def _unwind(self) -> int:
        # Append the way to `task.trial` to the plan.
        task = self.task
        arena = ptr16(task.arena)
        plan = ptr16(task.plan)
        path = ptr16(self.path)
        steps = int(self.steps)
        end = int(task.length) + steps
        node = int(self.parent)
        while node:
            end += arena[node + _COUNTS] >> 8
            node = arena[node + _PARENT]
        if end > int(task.most_steps):
            return int(FULL)
        task.length = end
        end -= steps
        for i in range(steps):
            plan[end + i] = path[i]
        node = int(self.parent)
        while node:
            steps = arena[node + _COUNTS] >> 8
            end -= steps
            first = node + _STATE + int(task.width)
            for i in range(steps):
                plan[end + i] = arena[first + i]
            node = arena[node + _PARENT]
        copy(task.state, task.trial, task.width)
        return int(FOUND)
