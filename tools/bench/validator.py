"""Plans checked by unified-planning, which shares no code with caseplan or its translator."""

from pathlib import Path
from typing import Any

from tools.bench.problem import Atom, parse

_RESPELLINGS = {
    "(in ?obj ?obj)": "(in ?obj ?vehicle)",  # logistics declares one parameter twice
    "(aircraft?a)": "(aircraft ?a)",  # zenotravel lacks a space
}
"""Slips in the competition's domains that unified-planning will not read past."""


class Validator:
    """For problems that have one sample's objects and numbers.

    unified-planning reads PDDL far more slowly than it validates. So it reads the sample once,
    and each problem is given to it as its differences from the sample.
    """

    def __init__(self, domain: Path, sample: Path) -> None:
        from unified_planning.io import PDDLReader

        text = domain.read_text()
        for slip, meant in _RESPELLINGS.items():
            text = text.replace(slip, meant)
        self._reader = PDDLReader()
        self._sample = parse(sample.read_text())
        self._task: Any = self._reader.parse_problem_string(text, sample.read_text())

    def cost(self, problem: Path, plan: list[str]) -> int | None:
        """The plan's cost, or None if it is not a plan for the problem."""
        from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
        from unified_planning.exceptions import UPException

        wanted = parse(problem.read_text())
        if (wanted.objects, wanted.numbers) != (self._sample.objects, self._sample.numbers):
            raise ValueError(f"{problem} does not have the sample's objects and numbers")
        task = self._task.clone()
        for atom in wanted.init ^ self._sample.init:
            task.set_initial_value(self._fluent(atom), atom in wanted.init)
        if wanted.goal != self._sample.goal:
            task.clear_goals()
            for atom in wanted.goal:
                task.add_goal(self._fluent(atom))
        validator = SequentialPlanValidator()
        validator.skip_checks = True
        try:
            verdict = validator.validate(
                task, self._reader.parse_plan_string(task, "\n".join(plan))
            )
        except (UPException, AssertionError):  # an unknown name, or a wrong count of arguments
            return None
        if verdict.status != ValidationResultStatus.VALID:
            return None
        (cost,) = (verdict.metric_evaluations or {None: len(plan)}).values()
        return int(cost)

    def _fluent(self, atom: Atom) -> object:
        return self._task.fluent(atom[0])(*map(self._task.object, atom[1:]))
