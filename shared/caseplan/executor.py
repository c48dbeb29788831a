"""Carrying plans out: steps run side by side, and what fails is planned around (docs/robot.md)."""

import asyncio

from caseplan.aio import finish
from caseplan.compat import const, ticks_diff, ticks_ms
from caseplan.field.applying import spell_state
from caseplan.field.tracking import (
    Running,
    adopt,
    begin_steps,
    holds_job,
    is_late,
    known_actions,
    overlay,
    override,
    sensed,
    unchanged_by,
)
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from caseplan.planner import Facts, Planner, Result

_OVERRUN = const(3)  # times its duration, and a second more, before a step has failed
_MOST_SETBACKS = const(20)  # new plans in a row that are no nearer to the goal
_LONGEST_WAIT = const(60000)  # ms, so that the clock is read before it wraps


class Outcome:
    """What came of `achieve()`."""

    def __init__(self) -> None:
        self.status = "achieved"
        self.reason = ""
        self.unreachable: Any = ()
        self.dropped: Any = ()
        self.steps: list[Any] = []  # that worked, in the order in which they ended
        self.avoided: list[Any] = []  # that failed too often
        self.late: list[Any] = []  # that worked, but ran on past a window's end
        self.unsaved: Exception | None = None  # why what was learned could not be saved

    def __repr__(self) -> str:
        return "<Outcome %s, %d steps>" % (self.status, len(self.steps))


class _Job:
    # One goal, and how far the work on it has come.

    def __init__(self, goal: "Facts", want: "Facts", events: "Any", now: float) -> None:
        self.goal = self.aim = _as_list(goal)  # `aim` has the wishes that the plan meets as well
        self.want = want
        self.events = sorted(((now + float(time), fact) for time, fact in events), key=_time)
        self.pending: Any = None  # the actions that are yet to be begun, if there is a plan
        self.failures: dict[Any, int] = {}
        self.least: Any = None  # cost of its plans so far
        self.setbacks = 0
        self.origin: Any = None  # its first state, for as long as all goes as planned
        self.improved = False


class Executor:
    """Has an async function for each action, and keeps `state` up to date as steps end."""

    _parts: Assembly

    def __init__(
        self,
        planner: "Planner",
        state: "Facts",
        actions: "dict[str, Any]",
        sense: "Callable[[], Any] | None" = None,
        retries: int = 2,
        time_unit: float = 1,
        timeout_ms: "float | None" = 10000,
    ) -> None:
        """A function gets its step's objects, and returns False if the step failed.

        `sense()` returns what was measured. `time_unit` is the seconds in a unit of the domain's
        time, and `timeout_ms` the deadline for making one plan.
        """
        a: Assembly = planner.parts
        self._planner, self._parts = planner, a
        self._actions = known_actions(a, actions)
        self._sense, self._retries, self._timeout_ms = sense, retries, timeout_ms
        self._unit_ms = 1000 * time_unit
        planner.holds((), state, ())
        self.state = spell_state(a)
        if a.cycle.learner:  # a job may end in teaching, when the heap is too busy for an import
            from caseplan.field.teaching import teach

            self._teach = teach
        self._running: list[Running] = []
        self._wake = asyncio.Event()
        self._job: Any = None
        self._outcome: Outcome | None = None  # while it is at work
        self._error: BaseException | None = None
        self._ticks = self._ms = 0

    def duration(self, *step: str) -> float:
        """How long a step that is running was planned to last, in the domain's units."""
        for each in self._running:
            if each.step == step:
                return each.duration
        raise ValueError("%r is not running" % (step,))

    async def achieve(self, goal: "Facts", want: "Facts" = (), events: "Any" = ()) -> Outcome:
        """Plan and act until `goal` holds, or there is no way.

        A call while another is at work changes the goal, and both return the same outcome.
        """
        busy = self._outcome
        if not busy:
            self._ticks, self._ms = ticks_ms(), 0
            self._wake = asyncio.Event()  # CPython ties each to the loop that first waits on it
        job = _Job(goal, want, events, self._now())
        earlier: _Job | None = self._job
        if earlier:
            job.events += unchanged_by(self._parts, earlier.events, job.events)
            job.events.sort(key=_time)
        self._job = job
        self._wake.set()
        if busy:
            while self._outcome is busy:
                await asyncio.sleep(0.02)
            return busy
        outcome: Outcome = Outcome()
        self._outcome = outcome
        try:
            while not await self._turn(self._job, outcome):
                await asyncio.sleep(0)
            self._rest(self._job, outcome)
        except BaseException:
            outcome.status = "interrupted"
            raise
        finally:
            try:
                await self._stop()
            finally:
                self._outcome = self._job = None
        return outcome

    async def _turn(self, job: _Job, outcome: Outcome) -> bool:
        # Take stock, and then plan, begin steps or wait. True at the end.
        planner: Planner = self._planner
        running = self._running
        a: Assembly = self._parts
        self._wake.clear()
        await self._take_stock(job, outcome)
        state, now = self.state.copy(), self._now()
        for each in running:
            overlay(state, each)
        events = [(max(time - now, 0), fact) for time, fact in job.events]
        if job.pending is not None:
            planner.start(state, job.aim, outcome.avoided, events=events)
            job.pending = adopt(a, job.pending, running, now)
        if job.pending is None:
            began = ticks_ms()
            planner.start(state, job.goal, outcome.avoided, 1, None, job.want, events)
            adopt(a, None, running, now)
            first = job.least is None and not (running or outcome.steps or outcome.avoided)
            job.origin = first and not events and state
            a.solution.tentative = not first  # the rest of a job is not worth learning
            problem = planner.problem
            try:
                self._take_plan(job, outcome, await finish(planner, began, self._timeout_ms))
            except RuntimeError:
                if planner.problem == problem:
                    raise
                return False  # another task has changed the map, say
            if job.pending is not None:
                return False
        if job is not self._job or self._wake.is_set():
            return False
        if not (job.pending or running):
            return True
        begun = begin_steps(a, job.pending, running) if job.pending else ()
        each: Running
        for each in begun:
            each.began = self._now()
            each.task = asyncio.create_task(self._take(each))
            running.append(each)
        if not begun:
            await self._wait(job)
        return False

    async def _take_stock(self, job: _Job, outcome: Outcome) -> None:
        ended = self._collect()
        while job.events and job.events[0][0] <= self._now():
            override(self._parts, self.state, [job.events.pop(0)[1]])
        if self._sense:
            measured = self._sense()
            measured = await measured if hasattr(measured, "send") else measured
            sensed(self._parts, self.state, measured, self._running)
        each: Running
        for each in ended:
            if each.worked and all(self.state.get(fact) for fact in each.added):
                job.failures.pop(each.step, None)
                outcome.steps.append(each.step)
                if is_late(self._parts, self.state, each):
                    outcome.late.append(each.step)
                continue
            count = job.failures[each.step] = job.failures.get(each.step, 0) + 1
            if count > self._retries:
                outcome.avoided.append(each.step)
                job.pending = job.least = None
            elif job.pending is not None:
                job.pending.insert(0, each.action)

    def _take_plan(self, job: _Job, outcome: Outcome, result: "Result") -> None:
        a: Assembly = self._parts
        outcome.status, outcome.reason = result.status, result.reason
        outcome.unreachable, outcome.dropped = result.unreachable, result.dropped
        if result.status != "solved":
            return
        if job.least is None or result.cost < job.least:
            job.least, job.setbacks = result.cost, 0
        elif job.setbacks == _MOST_SETBACKS:
            outcome.status, outcome.reason = "no_progress", "the steps do not bring the goal nearer"
            return
        job.setbacks += 1
        outcome.status = "achieved"
        job.pending = list(a.solution.steps[: a.solution.length])
        kept = [wish for wish in job.want if wish not in result.dropped]
        job.aim = job.goal + [item for wish in kept for item in _wished(wish)]

    async def _wait(self, job: _Job) -> None:
        # Until a step ends or overruns, an event comes, or a better plan is found.
        planner: Planner = self._planner
        a: Assembly = self._parts
        problem, version = planner.problem, a.solution.version
        due = min([self._now() + _LONGEST_WAIT / self._unit_ms] + [e[0] for e in job.events[:1]])
        for each in self._running:
            due = min(due, self._limit(each) or due)
        thinking = bool(job.pending)
        if thinking:
            planner.resume()
        while not self._wake.is_set() and self._now() < due:
            if thinking and planner.problem == problem:
                thinking = not planner.step()
                if a.solution.version != version:
                    job.pending, job.improved = list(a.solution.steps[: a.solution.length]), True
                    return
                await asyncio.sleep(0)
                continue
            try:
                seconds = ((due - self._now()) * self._unit_ms + 1) / 1000
                await asyncio.wait_for(self._wake.wait(), seconds)
            except asyncio.TimeoutError:
                pass

    def _rest(self, job: _Job, outcome: Outcome) -> None:
        # What was found on the way becomes the job's case, if it has one.
        planner: Planner = self._planner
        try:
            stored = job.origin and job.improved and holds_job(self._parts)
            if stored and planner.holds(outcome.steps, job.origin, job.aim):
                planner.teach(job.origin, job.aim, outcome.steps)
            planner.save()
        except (OSError, ValueError) as error:  # a full flash, or a damaged pack
            outcome.unsaved = error

    async def _take(self, run: Running) -> None:
        try:
            run.worked = await self._actions[run.step[0]](*run.step[1:]) is not False
        except asyncio.CancelledError:
            pass
        except Exception as error:
            self._error = self._error or error
        finally:
            run.ended = True
            self._wake.set()

    def _collect(self) -> "list[Running]":
        # The steps that have ended, whose effects are put into the state if they worked.
        ended = [each for each in self._running if each.ended]
        each: Running
        for each in ended:
            self._running.remove(each)
            if each.worked:
                overlay(self.state, each)
        if self._error:
            raise self._error
        for each in self._running:
            if 0 < self._limit(each) <= self._now():
                each.duration = 0  # so that it is cancelled only once
                each.task.cancel()
        return ended

    async def _stop(self) -> None:
        for each in self._running:
            if not each.ended:
                each.task.cancel()
        while not all(each.task.done() for each in self._running):
            await asyncio.sleep(0.001)
        self._error = None
        self._collect()
        self._running.clear()

    def _limit(self, run: Running) -> float:
        # When it has failed, or 0 if there is no telling.
        return run.duration and run.began + _OVERRUN * run.duration + 1000 / self._unit_ms

    def _now(self) -> float:
        # In the domain's units, since it began to work.
        ticks = ticks_ms()
        self._ms += ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._ms / self._unit_ms


def _time(event: "Any") -> float:
    return event[0]


def _wished(wish: "Any") -> "list[Any]":
    return _as_list(wish) if isinstance(wish, (list, dict)) else [wish]


def _as_list(goal: "Iterable[Any]") -> "list[Any]":
    if isinstance(goal, str):
        raise ValueError("a goal is a list of facts, and not one string")
    if not isinstance(goal, dict):
        return list(goal)
    found = []
    for name, value in goal.items():
        if value is False:
            name = (
                ~name
                if type(name) is int
                else "not " + (name if type(name) is str else " ".join(name))
            )
        found.append(name if type(value) is bool else (name, value))
    return found
