"""Retention: note what happens while a problem is solved, and then learn from it."""

from caseplan.compat import const, words
from caseplan.memory.admission import Keeper
from caseplan.planning.probes import Probes
from caseplan.planning.scribe import Scribe
from caseplan.planning.tables import GOAL_STEPS, LIFTED_GOALS, PLAN_STEPS, WHOLE_PLANS
from caseplan.planning.task import copy, fill, include, missing
from caseplan.saving import Saver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.planning.planner import Planner

# An episode is a stretch of the plan: its kind, first step, end, goal fact and saving.
_EPISODE = const(5)
_MOST_EPISODES = const(40)  # of one problem; later ones are not learned from
_MOST_COMPOSED = const(8)  # steps; a longer plan made from other cases is made again next time
_PROBE = const(0)  # a lookup to add to the sample
_SEARCHED = const(1)  # a problem that needed search, to add likewise
_SOLVED = const(2)
_GUARDED = const(3)  # solved with care for other goals, so no step of it is needless
_REFILLED = const(4)  # an abstract case was reused

_DETAIL = const(3)  # fields of a record
_USES = const(4)
_SAVING = const(6)
_KEY_LENGTH = const(8)
_TURN = const(400)
_MISS = const(256)  # work, in sixteens; so the low byte of a per-goal saving is its search


class Learner:
    """The adapters report to it as they plan. Once there is a plan, `step` does the learning."""

    def __init__(self, planner: "Planner", retriever: "Any") -> None:
        task = self.task = planner.task
        self.store = planner.store
        self.search = planner.search
        self.polisher = planner.polisher
        kind = planner.strategy.kind
        self.whole = kind == WHOLE_PLANS
        if kind == LIFTED_GOALS:
            from caseplan.planning.lift import Lifter

            self.scribe = Lifter(planner, GOAL_STEPS)
        else:
            self.scribe = Scribe(planner, PLAN_STEPS if self.whole else GOAL_STEPS)
        self.keeper = Keeper(self.store, self.scribe.abstract)
        self.probes = Probes(planner, retriever, self.keeper, self.whole)
        self.trace = words(len(task.plan))  # the plan before it was polished
        self.episodes = words(_EPISODE * _MOST_EPISODES)
        self.recalled = words(task.width)  # Wf of the whole-plan case that was reused
        self.noted = self.taken = self.saved = 0
        self.kind = self.first = self.last = self.saving = self.probe = 0
        self.saver = Saver(planner.pack)
        self.retrieved = False
        self.phase: Callable[[Learner], None] | None = None

    def begin(self) -> None:
        """A new problem starts. What was still to learn from the last one is dropped."""
        self.noted = self.taken = self.saved = 0

    def looked_up(self, record: int, fact: int = 0) -> None:
        """Retrieval for `fact` found the case at `record`, or -1."""
        self.keeper.looked()
        if self.probes.wants() or (record >= 0 and self.keeper.overlooked(record)):
            self._note(_PROBE, self.task.length, fact, 0)
        if record < 0:
            return
        data = self.store.data
        self.keeper.reused(record)
        self.saved += data[record + _SAVING]
        if self.whole:
            self.saved += data[record + _SAVING + 1] << 8
            self.retrieved = data[record + _DETAIL] > 15
            fill(self.recalled, 0, self.task.width)
            key = record + self.store.key_at
            for at in range(key + 1, key + 1 + 2 * data[key], 2):
                include(self.recalled, (data[at] & 127) << 8 | data[at + 1])

    def opened(self, retrieved: bool) -> None:
        """A case with gaps is begun: one that was `retrieved`, or one made up."""
        self.retrieved = retrieved
        self.saved = 0

    def closed(self, first: int, fact: int) -> None:
        """The case that began at step `first` has been followed to its end."""
        if self.retrieved or (not self.whole and self.task.length - first <= _MOST_COMPOSED):
            self._note(_REFILLED if self.retrieved else _SOLVED, first, fact, self.saved)

    def searched(self, first: int, fact: int, guarded: bool) -> None:
        """Search found the steps from `first` on, for `fact`."""
        saving = self.search.relaxed.work >> 4
        self.saved += saving
        self._note(_SEARCHED, first, fact, 0)
        self._note(_GUARDED if guarded else _SOLVED, first, fact, saving)

    def rewind(self, length: int) -> None:
        """The plan was cut back to `length` steps."""
        while self.noted and self.episodes[self.noted - _EPISODE + 2] > length:
            self.noted -= _EPISODE

    def found(self, adapted: bool) -> None:
        """The task has a plan: the one that was reported on if `adapted`, else search's own."""
        task = self.task
        self.keeper.changed = True  # a problem with no plan is not worth the flash
        copy(self.trace, task.plan, task.length)
        if not adapted:
            self.rewind(0)
        if self.whole and self.search.expansions and not task.negatives:
            self._note(_SEARCHED, 0, 0, 0)
            self._note(_SOLVED, 0, 0, self.saved + (self.search.relaxed.work >> 4))
        self.phase = Learner._next

    def step(self) -> bool:
        """Learn until the fuel is spent. True when there is nothing more."""
        while self.phase and self.task.fuel > 0:
            self.task.fuel -= _TURN
            self.phase(self)
        return not self.phase

    def sections(self) -> "dict[bytes, Any]":
        """All that learning changes, as sections of a pack."""
        self.task.fuel = 0x3FFFFFFF
        self.probes.mark()
        sections: dict[bytes, Any] = self.keeper.sections()
        sections[b"PROB"] = bytes(self.probes.sample)
        return sections

    def save(self) -> bool:
        """Write what has been learned to the pack. False if there was nothing."""
        if not self.keeper.changed:
            return False
        self.saver.save(sorted((self.sections() | {b"LRND": b""}).items()))
        self.keeper.changed = False
        return True

    def _note(self, kind: int, first: int, fact: int, saving: int) -> None:
        at = self.noted
        episodes = self.episodes
        if at < len(episodes):
            episodes[at] = kind
            episodes[at + 1] = first
            episodes[at + 2] = self.task.length
            episodes[at + 3] = fact
            episodes[at + 4] = min(saving, 0xFFFF)
            self.noted += _EPISODE

    def _next(self) -> None:
        if not self.probes.mark():
            return
        at = self.taken
        if at == self.noted:
            self.phase = None
            return
        self.taken += _EPISODE
        task = self.task
        scribe = self.scribe
        kind = self.kind = self.episodes[at]
        first = self.episodes[at + 1]
        last = self.episodes[at + 2]
        fact = self.episodes[at + 3]
        self.saving = self.episodes[at + 4]
        plan = self.trace
        if self.whole and kind == _SOLVED:
            plan = task.plan
            last = task.length
        copy(scribe.origin, task.initial, task.width)
        task.run(scribe.origin, plan, 0, first)
        task.fuel -= 20 * first + 40 * (last - first)
        if kind <= _SEARCHED:
            self.probes.add(scribe.origin, task.goal, fact, kind == _SEARCHED)
            return

        # The case ends where its aim is first met.
        if self.whole:
            copy(scribe.aim, task.goal if kind == _SOLVED else self.recalled, task.width)
        else:
            fill(scribe.aim, 0, task.width)
            include(scribe.aim, fact)
            scribe.goal = fact
        copy(task.state, scribe.origin, task.width)
        end = first
        while end < last and missing(scribe.aim, task.state, task.width):
            task.run(task.state, plan, end, end + 1)
            end += 1
        if end == first or missing(scribe.aim, task.state, task.width):
            return
        if end - first > len(scribe.steps):
            if self.whole:
                self.keeper.too_large()
                return
            task.run(scribe.origin, plan, first, end - len(scribe.steps))
            first = end - len(scribe.steps)
        for step in range(first, end):
            scribe.steps[step - first] = plan[step]
        self.first = self.last = end - first
        copy(task.state, scribe.origin, task.width)
        self.polisher.at = 0
        self.phase = Learner._trim if kind == _SOLVED and not self.whole else Learner._draft

    def _trim(self) -> None:
        self.first = self.last = self.polisher.drop(
            self.scribe.steps, self.last, self.scribe.aim, 0
        )
        if not self.polisher.at:
            self.phase = Learner._draft

    def _draft(self) -> None:
        # Each ending of a plan for one goal is a case too. The shortest comes first.
        if not self.first:
            self.phase = Learner._next
            return
        first = self.first = 0 if self.whole or self.kind == _REFILLED else self.first - 1
        keeper = self.keeper
        draft = keeper.draft
        if not self.scribe.write(draft, first, self.last):
            keeper.too_large()
            return
        saving = max(1, self.saving * (self.last - first) // self.last)
        if not self.whole:
            # Any miss costs further lookups, and one search says little about the next.
            saving = _MISS + min(saving, _MISS - 1)
        draft[_USES] = 1
        draft[_USES + 1] = 0
        draft[_SAVING] = saving & 255
        draft[_SAVING + 1] = saving >> 8
        old = keeper.find()
        if old < 0:
            if not (self.whole and self.kind == _REFILLED):
                self.probe = 0
                self.phase = Learner._cover
            return

        data = self.store.data
        dropped = data[old + _DETAIL] >> 4
        body = self.store.key_at + (draft[_KEY_LENGTH] | draft[_KEY_LENGTH + 1] << 8)
        if self.kind == _REFILLED and dropped:
            # Refinement: the same Wi and Wf, and one level more than the stored case has.
            while draft[_DETAIL] & 15 and draft[_DETAIL] >> 4 < dropped - 1:
                size = self.scribe.abstract(draft, 0)
                draft[0] = size & 255
                draft[1] = size >> 8
                draft[_DETAIL] += 15
        elif self.whole if dropped else draft[body] >= data[old + body]:
            # A shorter plan replaces a case. So does any plan for one goal if the case is abstract:
            # that is of no use inside a gap, and may never be refilled.
            return
        draft[_SAVING] = data[old + _SAVING]
        draft[_SAVING + 1] = data[old + _SAVING + 1]
        keeper.offer(old)
        self.phase = Learner._admit

    def _cover(self) -> None:
        self.probe = self.probes.fill(self.keeper.draft, self.probe)
        if self.probe < 0:
            self.keeper.offer(-1)
            self.phase = Learner._admit

    def _admit(self) -> None:
        self.task.fuel -= self.store.end
        if self.keeper.step():
            self.phase = Learner._draft
