"""Writing a plan down as a case: Wf, Wi, and steps that know their level of detail."""

from caseplan.compat import const, micropython, ptr8, ptr16, words
from caseplan.planning.tables import GOAL_ATOMS, WHOLE_PLANS
from caseplan.planning.task import copy, fill, holds, include, missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.planner import Planner

_DETAIL = const(3)  # fields of a record
_KEY_LENGTH = const(8)
_GROUND = const(0x80)
_GAP_BYTE = const(0xFF)
_DEEPEST = const(3)

# What a stretch of steps has done with a fact; below these, 1 + the step that last added it.
_IN_WI = const(0x8000)
_DELETED = const(0x4000)


class Scribe:
    """Writes `steps[first:last]`, which lead from `origin` to `aim`, as a ground case."""

    def __init__(self, planner: "Planner", longest: int) -> None:
        task = self.task = planner.task
        self.names = planner.names
        self.key_at = planner.store.key_at
        self.whole = planner.strategy.kind == WHOLE_PLANS
        self.marks = planner.search.relaxed.supporter  # scratch, a word for each fact
        self.steps = words(longest)
        self.levels = bytearray(longest)
        self.origin = words(task.width)  # the state before steps[0]
        self.aim = words(task.width)
        self.goal = 0  # the one fact in `aim`, unless cases are whole plans
        self.wi = words(task.width)
        self.extra = words(task.width)
        self.nothing = words(task.width)

    def write(self, draft: bytearray, first: int, last: int) -> bool:
        """Fill in the draft's key, steps, size and detail. False if a record cannot hold them."""
        depth = self._find_levels(first, last)
        body = self.write_key(draft, first, last)
        if not body:
            return False
        draft[body] = last - first
        size = self.write_steps(draft, body + 1, first, last)
        if not size:
            return False
        draft[0] = size & 255
        draft[1] = size >> 8
        draft[_DETAIL] = depth
        draft[_KEY_LENGTH] = body - self.key_at & 255
        draft[_KEY_LENGTH + 1] = body - self.key_at >> 8
        self.task.fuel -= 300 * (last - first) + 3 * self.task.facts
        return True

    def write_key(self, draft: bytearray, first: int, last: int) -> int:
        """Write Wf and Wi. Return where they end, or 0."""
        task = self.task
        copy(self.wi, self.aim, task.width)
        step = last
        while step > first:
            step -= 1
            if task.rules:
                self._regress_rules(step)
            task.regress(self.wi, self.steps[step])
            if task.rules:
                for word in range(task.width):
                    self.wi[word] |= self.extra[word]
        goals = missing(self.aim, self.nothing, task.width)
        atoms = goals + missing(self.wi, self.nothing, task.width)
        at = self.key_at + self.whole
        if at + 2 * (atoms + last - first) >= len(draft):
            return 0
        if goals > 255 if self.whole else atoms > GOAL_ATOMS:
            return 0
        draft[self.key_at] = goals
        return self._write_facts(draft, self._write_facts(draft, at, self.aim), self.wi)

    def write_steps(self, draft: bytearray, at: int, first: int, last: int) -> int:
        """Write the steps from `at`. Return where they end."""
        for step in range(first, last):
            draft[at] = self.levels[step] << 6 | self.steps[step] >> 8
            draft[at + 1] = self.steps[step] & 255
            at += 2
        return at

    def abstract(self, data: bytearray, record: int) -> int:
        """Put gaps in place of the deepest level of a record's steps. Return its new size."""
        deepest = data[record + _DETAIL] & 15
        end = record + (data[record] | data[record + 1] << 8)
        at = record + self.key_at
        ground = self.whole or data[at] & _GROUND
        at += (data[record + _KEY_LENGTH] | data[record + _KEY_LENGTH + 1] << 8) + 1
        kept = at
        in_gap = False
        while at < end:
            head = data[at]
            if head == _GAP_BYTE:
                size = 1
            else:
                size = 2 if ground else 1 + self.task.symbols[3 * (head & 63)]
            if head != _GAP_BYTE and head >> 6 < deepest:
                for i in range(size):
                    data[kept + i] = data[at + i]
                kept += size
                in_gap = False
            elif not in_gap:
                data[kept] = _GAP_BYTE
                kept += 1
                in_gap = True
            at += size
        return kept - record

    def _regress_rules(self, step: int) -> None:
        # Collect in `extra` what makes the step's conditional effects come out as they did,
        # as far as Wi depends on them, and take what they supply out of Wi.
        task = self.task
        before = task.trial
        copy(before, self.origin, task.width)
        task.run(before, self.steps, 0, step)
        task.fuel -= 30 * step
        fill(self.extra, 0, task.width)
        action = self.steps[step]
        for rule in range(task.rules[action], task.rules[action + 1]):
            unmet = -1
            for i in range(task.pre[rule], task.pre[rule + 1]):
                if not holds(before, task.pre[i]):
                    unmet = task.pre[i]
            effects = task.add if unmet < 0 else task.delete
            for i in range(effects[rule], effects[rule + 1]):
                if not holds(self.wi, effects[i]):
                    continue
                if unmet < 0:
                    for j in range(task.pre[rule], task.pre[rule + 1]):
                        include(self.extra, task.pre[j])
                    self.wi[effects[i] >> 4] ^= 1 << (effects[i] & 15)
                elif self.names.twin(unmet) >= 0:
                    include(self.extra, self.names.twin(unmet))

    @micropython.viper
    def _write_facts(self, draft: ptr8, at: int, facts: ptr16) -> int:
        for fact in range(int(self.task.facts)):
            if facts[fact >> 4] >> (fact & 15) & 1:
                draft[at] = _GROUND | fact >> 8
                draft[at + 1] = fact & 255
                at += 2
        return at

    @micropython.viper
    def _find_levels(self, first: int, last: int) -> int:
        # Level 0 are the main actions: each is the first to delete a fact of Wi, or the last to
        # add a fact that the steps newly leave true. The stretches between them are plans with
        # main actions of their own, which are level 1, and so on. Returns the deepest level.
        task = self.task
        pre = ptr16(task.pre)
        add = ptr16(task.add)
        delete = ptr16(task.delete)
        steps = ptr16(self.steps)
        levels = ptr8(self.levels)
        marks = ptr16(self.marks)
        rules = ptr16(task.rules)
        conditional = int(task.operators) - int(task.actions)
        for step in range(first, last):
            levels[step] = _DEEPEST
        for level in range(_DEEPEST):
            start = first
            while start < last:
                end = start
                while end < last and levels[end] == _DEEPEST:
                    end += 1
                if end > start:
                    fill(self.marks, 0, task.facts)
                for step in range(start, end):
                    action = steps[step]
                    if conditional and rules[action] < rules[action + 1]:
                        levels[step] = level
                    for i in range(pre[action], pre[action + 1]):
                        if not marks[pre[i]]:
                            marks[pre[i]] = _IN_WI
                    for i in range(delete[action], delete[action + 1]):
                        mark = marks[delete[i]] & (_IN_WI | _DELETED)
                        if mark == _IN_WI:
                            levels[step] = level
                            mark |= _DELETED
                        marks[delete[i]] = mark
                    for i in range(add[action], add[action + 1]):
                        marks[add[i]] = marks[add[i]] & (_IN_WI | _DELETED) | step + 1
                for step in range(start, end):
                    for i in range(add[steps[step]], add[steps[step] + 1]):
                        if marks[add[i]] == step + 1:
                            levels[step] = level
                start = end + 1
        deepest = 0
        for step in range(first, last):
            if levels[step] > deepest:
                deepest = levels[step]
        return deepest
