"""Giving a learning planner problems until it has little left to learn."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from caseplan_host.task import Problem
from caseplan_host.training.evaluation import ONE_PROBLEM, Evaluator, identity
from caseplan_host.training.problems import Generator

_MOST_LESSONS = 600
_QUIET_LESSONS = 100  # teaching ends when so many in a row needed no search
_REPEATS = 4  # or when they have come so often each


class Curriculum:
    """Gives each planner the same lessons, none of which is among the `held_out` problems."""

    def __init__(
        self,
        generator: Generator,
        held_out: Iterable[Problem],
        scale: float,
        progress: Callable[[str], None],
    ) -> None:
        self.generator = generator
        self.held_out = {identity(problem) for problem in held_out}
        self.scale = scale  # of every allowance of work
        self.progress = progress
        self.drawn: list[tuple[Problem, int]] = []
        """Each with the work of drawing it."""

    def teach(self, planner: Evaluator, work: float) -> int:
        """Spend about `work` on lessons. Return how many there were.

        Nothing is learned from a failure. So the lessons start with few of their goals, and have
        more after each success and fewer after a failure.
        """
        quiet = lessons = 0
        share = 0.2
        seen: Counter[object] = Counter()
        for number in count():
            if work < 0 or quiet >= _QUIET_LESSONS or number == _MOST_LESSONS:
                break
            if number == len(self.drawn):
                before = self.generator.work
                self.drawn.append((self.generator.draw(), self.generator.work - before))
            problem, drawing = self.drawn[number]
            work -= drawing
            if share < 1:
                goal, *bounds = (
                    part[: 1 + int(share * len(part))]
                    for part in (problem.goals[0], *problem.bounds[:1])
                )
                problem = replace(problem, goals=(goal,), bounds=tuple(bounds))
            if identity(problem) in self.held_out:
                continue
            outcome = planner.attempt(problem, int(ONE_PROBLEM * self.scale))
            lessons += 1
            work -= outcome.work / self.scale
            seen[identity(problem)] += 1
            quiet = 0 if outcome.expansions else quiet + 1
            quiet += _QUIET_LESSONS * (seen.total() > _REPEATS * (len(seen) + 1))
            share = share / 4 if outcome.cost is None else min(1.0, share * 1.3)
        return lessons
