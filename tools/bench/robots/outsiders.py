"""The numeric peer, and the judge of plans. Neither shares code with caseplan."""

import importlib.util
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from tools.bench.attempt import Attempt


def enhsp(domain: Path, problem: Path, cap: float) -> Attempt:
    """ENHSP's `sat-hmrphj` in a fresh JVM, timed on its search alone."""
    package = importlib.util.find_spec("up_enhsp")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("up-enhsp is missing: install caseplan[bench], and Java")
    jar = Path(package.origin).parent / "ENHSP/enhsp.jar"
    command = ["java", "-jar", jar, "-o", domain, "-f", problem, "-planner", "sat-hmrphj"]
    try:
        log = subprocess.run(command, capture_output=True, text=True, timeout=cap).stdout
    except subprocess.TimeoutExpired:
        return Attempt(problem.name, "out_of_time", cap * 1e6, [])
    figures = dict(re.findall(r"^(Metric|Search Time) \(.*?\): ?([\d.]+)", log, re.MULTILINE))
    if len(figures) < 2:
        raise RuntimeError(f"ENHSP gives no plan for {problem}:\n{log}")
    plan = re.findall(r"^[\d.]+: (\(.*\))", log, re.MULTILINE)
    us, cost = float(figures["Search Time"]) * 1000, round(float(figures["Metric"]))
    return Attempt(problem.name, "solved", us, plan, cost=cost)


@cache
def _parsed(domain: Path, problem: Path) -> Any:  # noqa: ANN401
    from unified_planning.io import PDDLReader

    return PDDLReader().parse_problem(str(domain), str(problem))


def judged_cost(domain: Path, problem: Path, plan: tuple[str, ...]) -> int:
    """A plan's cost by unified-planning. Raises if it is no plan for the problem."""
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    reader, validator = PDDLReader(), SequentialPlanValidator()
    validator.skip_checks = True  # it would refuse a distance that is left undefined
    task = _parsed(domain, problem)
    verdict = validator.validate(task, reader.parse_plan_string(task, "\n".join(plan)))
    if verdict.status != ValidationResultStatus.VALID or not verdict.metric_evaluations:
        raise RuntimeError(f"the plan for {problem} is not valid: {verdict.log_messages}")
    (cost,) = verdict.metric_evaluations.values()
    return int(cost)
