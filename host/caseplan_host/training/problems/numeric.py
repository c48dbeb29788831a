"""Problems for tasks with fluents."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

from caseplan_host.pddl import flags
from caseplan_host.task import Bound, Problem
from caseplan_host.training.problems.machine import Machine
from caseplan_host.training.problems.numeric_goals import Round, Target, find_refills
from caseplan_host.training.problems.readings import Readings
from caseplan_host.training.problems.shapes import Quota, fit, pick_goal
from caseplan_host.training.problems.world import World

IDLE = 4.0
"""The shortfall of a problem in which there is nothing to do."""
_READINGS = 4
"""Values are drawn again, so many times, if they leave no way back to what every goal has."""


class Attempt(NamedTuple):
    shortfall: float
    """The share of the intended goal that the problem lacks."""
    problem: Problem


class NumericProblems:
    def __init__(self, world: World, random: Random) -> None:
        self._world, self._random = world, random
        self.machine = Machine(world)
        self._refills = find_refills(self.machine)
        self._readings = Readings(world.task)
        self._numbers = {fluent: number for number, fluent in enumerate(world.task.fluents)}
        self._doubtful = {
            number: world.state([flags.undefined(fluent)])
            for fluent, number in self._numbers.items()
            if flags.undefined(fluent) in world.numbers
        }

    def targets(self, bounds: Sequence[Bound]) -> list[Target]:
        return [
            Target(self.machine, bound, [self._numbers[fluent] for fluent, _ in bound.terms])
            for bound in bounds
        ]

    def attempt(
        self,
        facts: int,
        shape: Sequence[Quota],
        targets: Sequence[Target],
        values: Sequence[Fraction] | None = None,
    ) -> Attempt:
        """A solvable problem from these facts, and from these values or else from new ones."""
        world, random = self._world, self._random
        quotas = [fit(world, quota, facts, 1) for quota in shape]
        readings_left = 0 if values else _READINGS
        while True:
            drawn = values or self.readings(facts)
            start = self.machine.state(facts, drawn)
            errands = Round(self.machine, self._refills, start, quotas, targets, random)
            if not readings_left or not errands.starts_stranded():
                break
            readings_left -= 1
        end, shortfall = errands.run()

        goal = set(pick_goal(world, quotas, facts, end.facts, random))
        bounds = []
        for target in targets:
            undefined = sum(self._doubtful.get(fluent, 0) for fluent in target.fluents)
            if not undefined & end.facts and (bound := target.as_reached(start, end)):
                bounds.append(bound)
                goal |= {(flag, False) for flag in world.atoms(undefined)}
        idle = world.meets(facts, tuple(goal)) and all(t.gap(start) <= t.gap(end) for t in targets)
        problem = Problem(
            "generated",
            world.atoms(facts),
            (tuple(sorted(goal)),),
            values=tuple(zip(world.task.fluents, drawn, strict=True)),
            bounds=(tuple(sorted(set(bounds))),) if bounds else (),
        )
        return Attempt(IDLE if idle else shortfall, problem)

    def readings(self, facts: int) -> list[Fraction]:
        """New values for a state."""
        values = self._readings.draw(self._random)
        for number, flag in self._doubtful.items():
            values[number] *= not facts & flag
        return values
