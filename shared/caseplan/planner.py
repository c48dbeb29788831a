"""The planner that a program talks to."""

import sys

from caseplan.compat import (
    AMPLE,
    collect,
    const,
    forget,
    mem_free,
    nursery,
    room,
    threshold,
    ticks_diff,
    ticks_ms,
    unload,
)
from caseplan.cycle import DONE, FINDING
from caseplan.model.actions import lift_bars
from caseplan.model.names import (
    LateError,
    fact_id,
    goal_facts,
    read_problem,
    refuse,
    spell_steps,
)
from caseplan.model.result import Result
from caseplan.model.routines import IMPOSSIBLE, RUNNING, abandon, advance, restart
from caseplan.model.solution import NO_PLAN, ROUGH
from caseplan.model.states import holds
from caseplan.model.workspace import AVOIDED, PROTECTED, UNLIMITED, allow
from caseplan.search.relaxed import reached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from caseplan.pack import Pack
    from caseplan.parts import Assembly

    Facts = Iterable[Any]

SLICE = const(5000)  # the work that one step() does by default
LEAST_ARENA = const(2048)
MOST_ARENA = const(131070)
_LEAST_WORK = const(1000)  # enough to get past the bookkeeping
_TIMED_SLICE = const(2000)
_FAST_SLICE = const(100000)
_LONGEST_SLICE = const(0x1000000)
_NO_PROBLEM = const(-1)


class Planner:
    """Plans in one domain. All memory but the names in and out is allocated here."""

    parts: "Assembly"
    pack: "Pack"

    def __init__(
        self, path: str, learn: bool = False, cases: bool = True, arena: "int | None" = None
    ) -> None:
        """Load the pack at `path`.

        With `learn`, the planner retains what it solves, in memory until `save()`. Without
        `cases` it only searches. `arena` overrides the bytes that search may use, and a large one
        allows longer plans too.
        """
        if learn and not cases:
            raise ValueError("a planner without cases cannot learn")
        if arena is not None and not LEAST_ARENA <= arena <= MOST_ARENA:
            raise ValueError("the arena must be %d to %d bytes" % (LEAST_ARENA, MOST_ARENA))
        self.goal: Any = ()
        self.problem = 0  # changes whenever one is started
        # Garbage that piles up leaves the heap in pieces, which matters if there is little of it.
        usual, free = threshold(), mem_free()
        threshold(max(2048, (free - AMPLE) // 2))
        try:
            self._load(str(path), learn, cases, arena, free)
        finally:
            threshold(usual)
        nursery.clear()
        self.parts.cycle.status = _NO_PROBLEM

    def plan(
        self,
        state: "Facts",
        goal: "Facts",
        avoid: "Iterable[Any]" = (),
        timeout_ms: "float | None" = None,
        effort: float = 1,
        want: "Facts" = (),
        events: "Iterable[Any]" = (),
    ) -> Result:
        """Find a plan from `state` to `goal` that takes none of the steps in `avoid`.

        It also meets each goal in `want` that it can, together with the earlier ones. Each of
        `events` is a time from now, and a fact that becomes true or false then.
        """
        self.start(state, goal, avoid, effort, timeout_ms, want, events)
        return self._finish(self.parts.names.began, timeout_ms)

    def start(
        self,
        state: "Facts",
        goal: "Facts",
        avoid: "Iterable[Any]" = (),
        effort: float = 1,
        timeout_ms: "float | None" = None,
        want: "Facts" = (),
        events: "Iterable[Any]" = (),
    ) -> None:
        """Begin on a problem, in place of any other. Call `step()` until it is true.

        If reading the names takes longer than `timeout_ms`, the result is "out_of_time".
        """
        a = self.parts
        cycle, strategy = a.cycle, a.strategy
        if not effort >= 0:
            raise ValueError("effort must be 0 or more")
        try:
            self._read(state, goal, want, events, timeout_ms, AVOIDED)
            if avoid:
                from caseplan.field.avoiding import avoid_steps

                avoid_steps(a.names, avoid)
        except LateError:
            cycle.status = RUNNING
            return
        cycle.finder.hopeless = len(a.names.never)
        effort = min(effort, UNLIMITED)
        cycle.finder.rival = int(min(strategy.rival * effort, UNLIMITED))
        cycle.effort = int(min(strategy.effort * effort, UNLIMITED))
        cycle.stage = FINDING
        restart(cycle)
        cycle.status = RUNNING  # last, so that an interrupt leaves no problem half started

    def step(self, work: int = SLICE, timed: bool = False) -> bool:
        """Do about `work` units of planning, allocating nothing. True once it is finished.

        With `timed` the caller stops at a deadline of its own, so search never gives up.
        """
        cycle = self.parts.cycle
        self.parts.search.timed = bool(timed)
        return not cycle.depth or advance(cycle, max(_LEAST_WORK, min(work, _LONGEST_SLICE)))

    def finish(self, timeout_ms: "float | None" = None) -> Result:
        """Step until there is an answer, or for `timeout_ms`, and return the result."""
        return self._finish(ticks_ms(), timeout_ms)

    def improve(self, timeout_ms: "float | None" = None, done: int = 0) -> Result:
        """Go on with the last problem, for a plan that wins a wish, or else is no dearer.

        The first `done` steps of the last plan count as taken, and the result is for the rest.
        """
        began = ticks_ms()
        self.resume(done)
        return self._finish(began, timeout_ms)

    def resume(self, done: int = 0) -> None:
        """As `improve()`, but call `step()` until it is true, or for as long as there is time."""
        from caseplan.field.resuming import resume

        if self.parts.cycle.status == _NO_PROBLEM:
            raise ValueError("no problem has been started")
        resume(self.parts, done, self._end)

    def overdue(self, began: int, timeout_ms: "float | None") -> bool:
        """Whether the time is up. Shortly before, a planner that learns leaves off improving."""
        if timeout_ms is None:
            return False
        gone, cycle = ticks_diff(ticks_ms(), began), self.parts.cycle
        optional = cycle.stage != DONE and self.parts.solution.cost < ROUGH
        if cycle.learner and optional and cycle.effort != UNLIMITED and 4 * gone >= 3 * timeout_ms:
            cycle.effort = 0
            allow(cycle.w, 0)
        return gone >= timeout_ms

    def hurry(self) -> None:
        """If a plan has been found and is being made cheaper, take it as it is."""
        if self.parts.solution.cost != NO_PLAN and self.parts.cycle.stage != DONE:
            abandon(self.parts.cycle)
            lift_bars(self.parts.w, PROTECTED)  # a cost may be found by running the plan

    def result(self) -> Result:
        """The answer to the problem last started: "out_of_time" if there is none yet."""
        a = self.parts
        best, status = a.solution, a.cycle.status
        if status == _NO_PROBLEM:
            raise ValueError("no problem has been started")
        result = Result()
        result.expansions = a.cycle.finder.expansions
        if result.expansions < 0:
            result.expansions = a.search.expansions
        if best.cost != NO_PLAN:
            result.status = "solved"
            result.steps = spell_steps(a.names, best.steps, 0, best.length)
            result.cost = best.length * a.w.sizes.least_cost
            if a.w.weighted:  # if they are wide, an amendment knows better
                result.cost = sum(a.w.costs[best.steps[i]] for i in range(best.length))
            result.optimal = bool(a.cycle.proved or not best.cost)
            recall = a.cycle.finder.recall
            if recall and recall.record >= 0 and recall.answered == best.problem:
                result.recalled = "%06x" % recall.signature
        elif status == IMPOSSIBLE:
            result.status = "unsolvable"
            result.unreachable = [goal for goal in self.goal if self._unreachable(goal)]
        elif status:
            result.status = "out_of_memory"
        for amend in a.amendments:
            amend(result)
        if a.cycle.depth and best.cost != NO_PLAN and result.status == "no_plan_found":
            result.status = "out_of_time"  # the plan in hand is late, and is being worked on
        if a.wishes:
            a.wishes(result, 0)
        return result

    def fact(self, name: str) -> int:
        """An id to pass in place of `name`, which saves reading it each time."""
        return fact_id(self.parts.names, name)

    def holds(
        self, steps: "Iterable[Any]", state: "Facts", goal: "Facts", events: "Iterable[Any]" = ()
    ) -> bool:
        """Whether `steps` still lead from `state` to `goal`. It ends any problem in progress.

        If they do, and are the rest of the plan in hand, `improve()` can go on with them.
        """
        return self._replay(list(steps), state, goal, events) < 0

    def check(
        self, steps: "Iterable[Any]", state: "Facts", goal: "Facts", events: "Iterable[Any]" = ()
    ) -> "tuple[int, str] | None":
        """As `holds()`, but None if they do, or else the first step that fails and what it lacks.

        If it is the goal that lacks something, the index is the number of steps.
        """
        steps = list(steps)
        index = self._replay(steps, state, goal, events)
        if index >= 0:
            from caseplan.field.lacks import lacks

            return index, lacks(self.parts, steps[index : index + 1], self.goal)

    def apply(
        self, state: "Facts", step: "Any", duration: "float | None" = None
    ) -> "dict[str, Any]":
        """The state after `step`. It ends any problem in progress.

        Give the `duration` of one that may have several. ValueError says what the step lacks.
        """
        from caseplan.field.applying import spell_state

        if failure := self.check([step], state, ()):
            raise ValueError("%r lacks: %s" % (step, failure[1]))
        self._end()
        if duration is not None and self.parts.last_for:
            self.parts.last_for(duration)
        return spell_state(self.parts)

    def teach(
        self, state: "Facts", goal: "Facts", steps: "Iterable[Any]", events: "Iterable[Any]" = ()
    ) -> bool:
        """Store a plan as the case for this job. It ends any problem in progress.

        False if the store has a cheaper one, or no room. ValueError names a step that fails.
        """
        from caseplan.field.teaching import teach

        return teach(self.parts, list(steps), self.check, self._end, (state, goal, events))

    def update(self, changes: "dict[Any, Any] | None") -> "dict[str, Any] | None":
        """Change editable facts and numbers, all or none. It ends any problem in progress.

        None goes back to the values that the pack was trained with, and returns what that undid.
        """
        return (self.parts.update or refuse(self.parts.names, None, "--editable"))(
            changes, self._end
        )

    def bind(self, name: str, kind: str) -> str:
        """Give a name to a spare object of the type `kind`. Returns it as plans will spell it."""
        return self._spares(name, kind, None)

    def release(self, name: str) -> None:
        """Make a bound object a spare again. It ends any problem in progress."""
        self._spares(name, None, self._end)

    def observe(self, observer: "Callable[[int, int, int], Any]") -> None:
        """Have `observer(event, a, b)` told what planning does: see model/events.py."""
        w = self.parts.w
        earlier = w.observer
        w.observer = (lambda *e: (earlier(*e), observer(*e))) if earlier else observer

    def save(self) -> bool:
        """Write what was learned or updated to the pack, atomically. False if there was nothing."""
        save = self.parts.save
        return bool(save and save())

    def _load(self, path: str, learn: bool, cases: bool, arena: "int | None", free: int) -> None:
        # The code that loads a pack makes way for the arena, and for the code that learns.
        keep_reader = "caseplan.pack" in sys.modules or sys.implementation.name != "micropython"
        try:
            _assemble(self, path, learn, cases, arena, free)
        finally:
            _unload_loaders()
        if not (keep_reader or learn or "caseplan.saving" in sys.modules):
            forget(self, "pack")
            unload("caseplan.pack")
        collect()
        self.parts.w.arena = room(self.parts.w.arena_words)
        if learn and not self.parts.cycle.learner:
            _add_learner(self)
            _unload_loaders()
        _load_the_rest()

    def _spares(self, name: str, kind: "str | None", end: "Any") -> str:
        return (self.parts.spares or refuse(self.parts.names, None, "--spare"))(name, kind, end)

    def _end(self, lifted: int = AVOIDED) -> None:
        # End the problem, and lift the bars up to `lifted`.
        a = self.parts
        cycle = a.cycle
        cycle.status = _NO_PROBLEM
        abandon(cycle)
        cycle.stage = DONE
        cycle.finder.expansions = cycle.proved = 0
        a.solution.cost = NO_PLAN
        a.solution.tentative = False
        self.problem = self.problem + 1 & 0xFFFFFF
        lift_bars(a.w, lifted)

    def _read(
        self,
        state: "Facts",
        goal: "Facts",
        want: "Facts",
        events: "Iterable[Any]",
        timeout_ms: "float | None",
        lifted: int,
    ) -> None:
        a = self.parts
        names = a.names
        names.began = ticks_ms()
        names.timeout_ms = timeout_ms
        self._end(lifted)
        self.goal = goal if isinstance(goal, (str, dict)) else list(goal)
        a.cycle.calls[0] = a.cycle
        a.wishes = None
        if want:
            from caseplan.field.wishes import read_wishes

            a.wishes = read_wishes(a, state, self.goal, want)
        else:
            read_problem(names, state, self.goal)
        code = a.begin_events(events) if a.begin_events else -bool(events)
        if code < 0:
            raise ValueError("this pack has no facts that events change: train with --timed NAME")
        if recall := a.cycle.finder.recall:
            recall.jobs.events = code

    def _replay(self, steps: "list[Any]", state: "Facts", goal: "Facts", events: "Any") -> int:
        from caseplan.field.replay import first_failure

        a = self.parts
        in_hand = a.solution.cost != NO_PLAN
        self._read(state, goal, (), events, None, PROTECTED)
        return first_failure(a, steps, in_hand)

    def _finish(self, began: int, timeout_ms: "float | None") -> Result:
        timed = timeout_ms is not None
        work = _TIMED_SLICE if timed else _LONGEST_SLICE
        before = ticks_ms()
        while not (self.step(work, timed) or self.overdue(began, timeout_ms)):
            if timed:  # on a fast computer, a slice too short for the clock is mostly overhead
                now = ticks_ms()
                work = min(2 * work, _FAST_SLICE) if now == before else _TIMED_SLICE
                before = now
        return self.result()

    def _unreachable(self, goal: "Any") -> bool:
        # The relaxed exploration that failed is still in the workspace.
        a = self.parts
        w = a.w
        if goal in a.names.never or a.search.screened:
            return goal in a.names.never
        for fact in goal_facts(a.names, goal, self.goal):
            if fact >= 0 and not reached(w, fact):
                if fact < a.search.relaxed.first_test:
                    return True
                from caseplan.numbers.comparisons import falls_short

                if falls_short(a.names, fact, goal, self.goal):
                    return True
            if fact < 0 and w.negatives and holds(a.search.relaxed.stuck, -1 - fact):
                return True
        return False


# A variable that named a loader's function would keep its whole file on the heap.


def _assemble(planner: Planner, *arguments: "Any") -> None:
    from caseplan.loading.assembly import open_and_assemble

    planner.pack, planner.parts = open_and_assemble(*arguments)


def _add_learner(planner: Planner) -> None:
    from caseplan.loading.learning import learning

    with planner.pack:
        tuple(learning(planner.parts, planner.pack))


def _load_the_rest() -> None:
    """In a core that suits a pack, this imports the functions that loading has not needed."""


def _unload_loaders() -> None:
    for name in list(sys.modules):
        if name.startswith("caseplan.loading_"):
            unload(name)
