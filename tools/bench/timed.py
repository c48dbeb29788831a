"""Set a pack's schedules beside those of the temporal planners Aries and LPG.

Each peer gives its first plan, and is timed on the whole call, reading and grounding included.
unified-planning validates every plan.
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from importlib.resources import files
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner, get_environment

from caseplan_host import packs
from caseplan_host.pddl import write_timed_plan
from caseplan_host.running.answering import Run, answers
from caseplan_host.terminal import say

_HEAP = 4 << 20


class Schedule(NamedTuple):
    seconds: float
    end: Fraction | None
    """None if there is no plan."""
    valid: bool


def judge(problem: Any, plan: Any, seconds: float) -> Schedule:  # noqa: ANN401
    if plan is None:
        return Schedule(seconds, None, False)
    validator = TimeTriggeredPlanValidator()
    validator.skip_checks = True
    valid = validator.validate(problem, plan).status == ValidationResultStatus.VALID
    return Schedule(seconds, max(at + (length or 0) for at, _, length in plan.timed_actions), valid)


def schedules(pack: Path, domain: Path, path: Path, cap: float) -> Iterator[Schedule]:
    """caseplan's, under MicroPython, and then each peer's."""
    reader = PDDLReader()
    problem = reader.parse_problem(str(domain), str(path))
    (reply,) = answers(pack, [packs.load(pack).read_problem(path)], Run(heap=_HEAP))
    text = write_timed_plan(map(tuple, reply["steps"]), reply["starts"], reply["durations"])
    yield judge(problem, reader.parse_plan_string(problem, text), reply["us"] / 1e6)
    for peer in (aries, lpg):
        began = time.perf_counter()
        plan = peer(problem, domain, path, cap)
        yield judge(problem, plan, time.perf_counter() - began)


def aries(problem: Any, domain: Path, path: Path, cap: float) -> Any:  # noqa: ANN401
    planner: Any = OneshotPlanner(name="aries")
    planner.skip_checks = True
    with planner:
        return planner.solve(problem, timeout=cap).plan


def lpg(problem: Any, domain: Path, path: Path, cap: float) -> Any:  # noqa: ANN401
    # unified-planning's engine cannot read the stray bracket that ends each of its lines.
    program = files("up_lpg") / "lpg"
    with tempfile.TemporaryDirectory() as scratch:
        options = ("-o", domain.resolve(), "-f", path.resolve(), "-n", 1, "-cputime", cap)
        command = map(str, (program, *options, "-seed", 1, "-out", "plan"))
        subprocess.run(list(command), cwd=scratch, capture_output=True)
        text = "".join(each.read_text() for each in Path(scratch).glob("plan"))
    lines = re.findall(r"^[\d.]+: .*\]", text.lower(), re.MULTILINE)
    return PDDLReader().parse_plan_string(problem, "\n".join(lines)) if lines else None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.timed", description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("domain", type=Path)
    parser.add_argument("problems", type=Path, nargs="+")
    parser.add_argument("--cap", type=float, default=10, help="a peer's seconds (%(default)s)")
    given = parser.parse_args()
    get_environment().credits_stream = None
    rows = [list(schedules(given.pack, given.domain, each, given.cap)) for each in given.problems]
    for name, column in zip(("caseplan", "Aries", "LPG"), zip(*rows, strict=True), strict=True):
        ratios = [each.end / row[0].end for each, row in zip(column, rows, strict=True) if each.end]
        say(
            f"{name}: {len(ratios)} of {len(rows)} solved, {sum(e.valid for e in column)} valid;"
            f" median {1000 * median(each.seconds for each in column):,.1f} ms"
            + f"; ends at {geometric_mean(ratios or [1]):.3f}x caseplan's time"
            * bool(ratios)
        )


if __name__ == "__main__":
    main()
