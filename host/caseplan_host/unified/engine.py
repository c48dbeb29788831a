"""caseplan as a one-shot planner of unified-planning."""

import os
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from unified_planning.engines import (
    Engine,
    LogLevel,
    LogMessage,
    OptimalityGuarantee,
    PlanGenerationResult,
)
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.model import AbstractProblem, DurativeAction, ProblemKind
from unified_planning.plans import Plan, SequentialPlan, TimeTriggeredPlan

from caseplan_host import grounding, packs, pddl
from caseplan_host.errors import InputError
from caseplan_host.pddl.syntax import read_definition
from caseplan_host.running.answering import Run, answers
from caseplan_host.training.untrained import write_untrained
from caseplan_host.unified.writing import Written, supported_kind

_STATUSES = {
    "solved": Status.SOLVED_SATISFICING,
    "unsolvable": Status.UNSOLVABLE_PROVEN,
    "no_plan_found": Status.UNSOLVABLE_INCOMPLETELY,
    "out_of_memory": Status.MEMOUT,
    "out_of_time": Status.TIMEOUT,
}


class CaseplanEngine(Engine, OneshotPlannerMixin):
    """Plans with the trained `pack`, or without one by search alone."""

    def __init__(self, pack: str | os.PathLike[str] | None = None) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self._pack = None if pack is None else packs.load(Path(pack))

    @property
    def name(self) -> str:
        return "caseplan"

    @staticmethod
    def supported_kind() -> ProblemKind:
        return supported_kind()

    @staticmethod
    def supports(problem_kind: ProblemKind) -> bool:
        return problem_kind <= supported_kind()

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return optimality_guarantee == OptimalityGuarantee.SATISFICING

    def _solve(
        self,
        problem: AbstractProblem,
        heuristic: Callable[[Any], float | None] | None = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> PlanGenerationResult:
        if heuristic is not None or output_stream is not None:
            warnings.warn("caseplan ignores heuristic and output_stream", stacklevel=2)
        deadline = None if timeout is None else time.monotonic() + timeout
        try:
            with tempfile.TemporaryDirectory() as scratch:
                written, reply = self._answer(problem, Path(scratch, "untrained.cpk"), deadline)
        except InputError as error:
            cause = [LogMessage(LogLevel.ERROR, str(error))]
            return PlanGenerationResult(Status.UNSUPPORTED_PROBLEM, None, self.name, None, cause)
        plan = _plan(written, reply) if reply["status"] == "solved" else None
        metrics = {
            "expansions": str(reply["expansions"]),
            "engine_internal_time": str(reply["us"] / 1e6),
        }
        status = _STATUSES[reply["status"]]
        if status == Status.UNSOLVABLE_PROVEN and written.narrowed:
            status = Status.UNSOLVABLE_INCOMPLETELY
        return PlanGenerationResult(status, plan, self.name, metrics)

    def _answer(
        self, problem: AbstractProblem, path: Path, deadline: float | None
    ) -> tuple[Written, dict[str, Any]]:
        if self._pack:
            path, signature = self._pack.path, self._pack.signature
            written = Written(problem, signature.vocabulary.domain.removesuffix("-domain"))
            if _rules(written.domain) != _rules(self._pack.domain):
                raise InputError(f"{path} was trained on another model")
            read = grounding.read_problem(written.problem, signature)
        else:
            written = Written(problem)
            task = grounding.compile_task(written.domain, [written.problem])
            write_untrained(task, path)
            (read,) = task.samples
        left = None if deadline is None else max(0, int(1000 * (deadline - time.monotonic())))
        (reply,) = answers(path, [read], Run(timeout_ms=left, separation=written.original.epsilon))
        return written, reply


def _rules(domain: pddl.Source) -> list[str]:
    # The other sections list what a problem happens to use, and in any order.
    _, define = read_definition(domain, "domain")
    return sorted(section.written() for section in define.items if section.head.endswith("action"))


def _plan(written: Written, reply: dict[str, Any]) -> Plan:
    actions = [written.action(step) for step in reply["steps"]]
    environment = written.original.environment
    if not written.original.kind.has_continuous_time():
        return SequentialPlan(actions, environment)
    times = zip(reply.get("starts", ()), actions, reply.get("durations", ()), strict=True)
    timed = [
        (start, action, duration if isinstance(action.action, DurativeAction) else None)
        for start, action, duration in times
    ]
    return TimeTriggeredPlan(timed, environment)
