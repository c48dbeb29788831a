"""Shortening a finished plan. Every pass keeps it valid and never raises its cost."""

from caseplan.compat import const, micropython, ptr8, ptr16, words
from caseplan.planning.task import copy, fill, missing, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.task import Task

# A recipe lists passes in base 4, the first in the lowest digit.
HOIST = const(1)  # move each action to its earliest safe place; alone it shortens nothing
MERGE = const(2)  # cancel or fuse pairs of actions, and drop the unused, until nothing changes
DROP = const(3)  # try the plan without each action; thorough, and quadratic

_GONE = const(0xFFFF)
_AVOIDED = const(255)

# What is known of a fact around a pair of actions.
_KNOWN = const(1)  # it holds at the second, if the first is left out
_FALSE = const(2)  # after both
_TRUE = const(4)
_NEW = const(6)  # true after both, and not known to be without them


class Polisher:
    """Runs a recipe on `task.plan`: `start`, then `step` until it returns true.

    HOIST and MERGE reason from preconditions and effects, so they are not for domains with
    conditional effects, nor for negative goals. DROP only simulates.
    """

    def __init__(self, task: "Task", touched: object, flips: object) -> None:
        self.task = task
        self.touched = touched  # two scratch arrays, a word for each fact
        self.flips = flips
        self.spare = words(task.width)
        self.recipe = 0
        self.at = self.top = 0  # how far a pass has come, in the plan and in the arena
        self.fusing = (task, task.pre, task.add, task.delete, flips, task.makers)

    def start(self, recipe: int) -> None:
        """Begin on the task's plan."""
        self.recipe = DROP if recipe and self.task.negatives else recipe
        self.at = 0

    def stop(self) -> None:
        """Leave a valid plan, however far a pass has come."""
        if self.recipe & 3 == MERGE:
            self._sweep()
        self.recipe = 0

    def step(self) -> bool:
        """Polish until the fuel is spent."""
        task = self.task
        while self.recipe and task.fuel > 0:
            if not self.at:
                copy(task.state, task.initial, task.width)
                fill(self.touched, 0, task.facts)
                fill(self.flips, 0, task.facts)
            length = task.length
            kind = self.recipe & 3
            if kind == HOIST:
                self._hoist()
            elif kind == MERGE:
                self._merge()
            else:
                task.length = self.drop(task.plan, length, task.goal, task.negatives)
            if not self.at and (kind != MERGE or not self._sweep()):
                self.recipe >>= 2
        return not self.recipe

    @micropython.viper
    def drop(self, steps: object, length: int, goal: object, negatives: int) -> int:
        """Drop each step that `goal` can do without, with those that then no longer apply.

        `task.state` is the state before step `self.at`, which is 0 again when the pass is over.
        Returns the steps left.
        """
        task = self.task
        plan = ptr16(steps)
        state = task.state
        trial = task.trial
        width = task.width
        at = int(self.at)
        while at < length:
            copy(trial, state, width)
            stop = at
            while stop < length:
                stop = int(run(task, trial, steps, stop + 1, length))
            task.fuel = int(task.fuel) - 45 * (length - at)
            if missing(goal, trial, width) or (negatives and not task.reached(trial)):
                at = int(run(task, state, steps, at, at + 1))
            else:
                copy(trial, state, width)
                kept = at
                for step in range(at + 1, length):
                    plan[kept] = plan[step]
                    kept = int(run(task, trial, steps, kept, kept + 1))
                length = kept
            if at and int(task.fuel) <= 0:
                break
        self.at = at if at < length else 0
        return length

    @micropython.viper
    def _hoist(self) -> object:
        # Give each action the earliest time slot at whose end it applies, and after which nothing
        # touches what it changes. Leaving a place that actions share opens a new slot, so the
        # stay there remains open to later actions. Each fact keeps a list of its changes, newest
        # first, in the arena: [slot * 2 + value, next].
        task = self.task
        pre = ptr16(task.pre)
        add = ptr16(task.add)
        delete = ptr16(task.delete)
        ranks = ptr16(task.ranks)
        initial = ptr16(task.initial)
        plan = ptr16(task.plan)
        arena = ptr16(task.arena)
        touched = ptr16(self.touched)
        flips = ptr16(self.flips)
        length = int(task.length)
        room = int(task.arena_words) - 2
        top = int(self.top)
        resume = int(self.at)
        self.at = 0
        if not resume:
            top = 3 * length + 2  # below it: each step's slot, the steps, and each slot's size
            if top > room:
                return
            fill(task.arena, 0, top)
        fuel = int(task.fuel)
        for step in range(resume, length):
            if fuel <= 0:
                self.at = step
                self.top = top
                task.fuel = fuel
                return
            fuel -= 60
            action = plan[step]
            slot = 0
            for i in range(add[action], add[action + 1]):
                if touched[add[i]] > slot:
                    slot = touched[add[i]]
            for i in range(delete[action], delete[action + 1]):
                earliest = touched[delete[i]] + (ranks[delete[i]] & 1)
                if earliest > slot:
                    slot = earliest
            first = pre[action]
            stop = pre[action + 1]
            i = first
            while i < stop:
                fact = pre[i]
                i += 1
                flip = flips[fact]
                earliest = slot
                while flip and arena[flip] >> 1 > slot:
                    if arena[flip] & 1:
                        earliest = arena[flip] >> 1
                    flip = arena[flip + 1]
                    fuel -= 1
                if earliest > slot and not (
                    arena[flip] & 1 if flip else initial[fact >> 4] >> (fact & 15) & 1
                ):
                    slot = earliest
                    i = first
            for i in range(first, stop):
                if touched[pre[i]] < slot:
                    touched[pre[i]] = slot
            table = delete
            for value in range(2):
                for i in range(table[action], table[action + 1]):
                    fact = table[i]
                    touched[fact] = slot
                    flip = flips[fact]
                    if not flip or arena[flip] >> 1 != slot:
                        if top > room:
                            return
                        arena[top + 1] = flip
                        flip = top
                        flips[fact] = flip
                        top += 2
                    arena[flip] = slot << 1 | value
                table = add
            arena[step] = slot
            arena[length + step] = action
            arena[2 * length + slot + 1] += 1
        for i in range(2 * length, 3 * length):
            arena[i + 1] += arena[i]
        for step in range(length):
            i = 2 * length + arena[step]
            plan[arena[i]] = arena[length + step]
            arena[i] += 1
        task.fuel = fuel

    @micropython.viper
    def _merge(self) -> object:
        # An action that consumes what an earlier one made, with nothing touching that one's
        # effects in between, may undo it (both go) or continue it (one action may do for both).
        task = self.task
        pre = ptr16(task.pre)
        add = ptr16(task.add)
        delete = ptr16(task.delete)
        plan = ptr16(task.plan)
        touched = ptr16(self.touched)  # 1 + the last step to need or change each fact
        fuel = int(task.fuel)
        resume = int(self.at)
        self.at = 0
        for step in range(resume, int(task.length)):
            if fuel <= 0:
                self.at = step
                break
            fuel -= 40
            action = plan[step]
            for k in range(delete[action], delete[action + 1]):
                earlier = touched[delete[k]]
                if not earlier or plan[earlier - 1] == _GONE:
                    continue
                other = plan[earlier - 1]
                made = 0
                i = add[other]
                stop = add[other + 1]
                while i < stop and touched[add[i]] == earlier:
                    made |= int(add[i] == delete[k])
                    i += 1
                if i < stop or not made:
                    continue
                i = delete[other]
                stop = delete[other + 1]
                while i < stop and touched[delete[i]] == earlier:
                    i += 1
                if i >= stop:
                    fuel -= 80
                    fused = int(self._fuse(other, action, step << 3))
                    if fused >= 0:
                        plan[earlier - 1] = _GONE
                        plan[step] = fused
                    break
            if plan[step] != _GONE:
                action = plan[step]
            for i in range(pre[action], pre[action + 1]):
                touched[pre[i]] = step + 1
            for i in range(add[action], add[action + 1]):
                touched[add[i]] = step + 1
            for i in range(delete[action], delete[action + 1]):
                touched[delete[i]] = step + 1
        task.fuel = fuel

    @micropython.viper
    def _fuse(self, one: int, two: int, stamp: int) -> int:
        # What can take the place of `two` if `one` goes, and leave at least the same facts true:
        # no action (_GONE), some action, or nothing (-1). Marks below `stamp` are stale.
        task, pre_, add_, delete_, marks_, makers_ = self.fusing
        pre = ptr16(pre_)
        add = ptr16(add_)
        delete = ptr16(delete_)
        marks = ptr16(marks_)
        for i in range(delete[one], delete[one + 1]):
            marks[delete[i]] = stamp | _FALSE
        for i in range(pre[one], pre[one + 1]):
            if marks[pre[i]] > stamp:
                marks[pre[i]] = stamp | _FALSE | _KNOWN
        for i in range(pre[two], pre[two + 1]):
            marks[pre[i]] = stamp | _KNOWN
        for i in range(add[one], add[one + 1]):
            marks[add[i]] = stamp | _TRUE
        for i in range(delete[two], delete[two + 1]):
            fact = delete[i]
            marks[fact] = stamp | _FALSE | int(marks[fact] > stamp) & marks[fact]
        for i in range(add[two], add[two + 1]):
            fact = add[i]
            marks[fact] = stamp | _TRUE | int(marks[fact] > stamp) & marks[fact]
        makers = ptr16(makers_)
        new = 0  # facts that the pair makes true, and that would not be without it
        last = 0
        action = one
        for _ in range(2):
            for i in range(add[action], add[action + 1]):
                if marks[add[i]] == stamp | _TRUE:
                    marks[add[i]] = stamp | _NEW
                    if makers[add[i]] < makers[add[i] + 1]:
                        last = add[i]
                    new += 1
            action = two
        if not new:
            return _GONE
        for k in range(makers[last], makers[last + 1]):
            action = makers[k]
            i = pre[action]
            stop = pre[action + 1]
            while i < stop and marks[pre[i]] > stamp and marks[pre[i]] & _KNOWN:
                i += 1
            if i < stop or ptr8(task.needs)[action] == _AVOIDED:
                continue
            wrong = new
            for i in range(add[action], add[action + 1]):
                wrong -= int(marks[add[i]] == stamp | _NEW)
            for i in range(delete[action], delete[action + 1]):
                wrong += int(marks[delete[i]] | _KNOWN != stamp | _FALSE | _KNOWN)
            costs = ptr16(task.costs)
            if not wrong and not (task.weighted and costs[action] > costs[one] + costs[two]):
                return action
        return -1

    @micropython.viper
    def _sweep(self) -> bool:
        # Close the holes, and drop each action that adds nothing the rest needs. True if any went.
        task = self.task
        pre = ptr16(task.pre)
        add = ptr16(task.add)
        plan = ptr16(task.plan)
        needed = ptr16(self.spare)
        copy(self.spare, task.goal, task.width)
        length = int(task.length)
        step = length
        while step:
            step -= 1
            action = plan[step]
            if action == _GONE:
                continue
            plan[step] = _GONE
            for i in range(add[action], add[action + 1]):
                bit = 1 << (add[i] & 15)
                if needed[add[i] >> 4] & bit:
                    needed[add[i] >> 4] ^= bit
                    plan[step] = action
            if plan[step] == action:
                for i in range(pre[action], pre[action + 1]):
                    needed[pre[i] >> 4] |= 1 << (pre[i] & 15)
        kept = 0
        for step in range(length):
            if plan[step] != _GONE:
                plan[kept] = plan[step]
                kept += 1
        task.length = kept
        task.fuel = int(task.fuel) - 20 * length
        return kept < length
