"""Reuse: follow a retrieved case's steps, and refill its pln gaps."""

from caseplan.compat import const, micropython, ptr16, words
from caseplan.planning.task import GAP, RUNNING, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from caseplan.planning.retain import Learner
    from caseplan.planning.search import Search
    from caseplan.planning.task import Task

_TURN = const(550)  # work charged for the Python in one phase


class Adapter:
    """A state machine whose `phase` is the method to run next. Each returns a status."""

    def __init__(self, task: "Task", search: "Search") -> None:
        self.task = task
        self.search = search
        self.learner: Learner | None = None
        self.condition = words(task.width)  # what the gap being refilled must bring about
        self.phase: Callable[[Any], int] = Adapter.step

    def step(self) -> int:
        """Plan until the fuel is spent or there is an answer."""
        task = self.task
        while task.fuel > 0:
            task.fuel -= _TURN
            status = self.phase(self)
            if status:
                return status
        return RUNNING

    @micropython.viper
    def follow(self, script: object, at: int, end: int) -> int:
        """Append `script[at:end]` to the plan as far as it applies. Return where that is.

        Returns -1 if the plan has no room.
        """
        task = self.task
        length = int(task.length)
        if length + end - at > int(task.most_steps):
            return -1
        stop = int(task.run(task.state, script, at, end))
        plan = ptr16(task.plan)
        steps = ptr16(script)
        while at < stop:
            plan[length] = steps[at]
            length += 1
            at += 1
        task.length = length
        return stop

    def open_gap(self, script: "array[int]", at: int, end: int) -> None:
        """Regress `condition`, which holds the case's aim, to the gap just before `script[at]`.

        What lies beyond a later gap, or beyond an action with conditional effects, is left to be
        settled there.
        """
        task = self.task
        rules = task.rules
        stop = at
        while stop < end and script[stop] != GAP:
            stop += 1
            if rules and rules[script[stop - 1]] < rules[script[stop - 1] + 1]:
                end = -1
        if stop != end:
            fill(self.condition, 0, task.width)
        while stop > at:
            stop -= 1
            task.regress(self.condition, script[stop])
