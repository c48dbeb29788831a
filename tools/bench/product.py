"""caseplan, driven as a user would drive it."""

import json
import os
import shlex
import subprocess
import sys
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from caseplan_host.packs import solve
from caseplan_host.packs.files import PlanningPack
from caseplan_host.running import answering
from caseplan_host.toolchain import micropython
from tools.bench.attempt import Attempt
from tools.bench.suite import Files

_SCRIPT = Path(__file__).with_name("on_cpu_clock.py")
_HEAP = 4 << 20  # a board's limit is met in training, and 64-bit objects are larger


class Refused(Exception):
    """A command failed. The message is the last line of its errors."""


def train(files: Files, pack: Path, budget_kb: int, *options: str) -> float:
    """Make a pack, and return the CPU seconds that it took."""
    return cpu_seconds(
        "train", files.domain, *files.samples, "-o", pack, "--budget", f"{budget_kb}KB", *options
    )


def cpu_seconds(*arguments: object) -> float:
    """Run a command. Returns the CPU time of all the processes that ended meanwhile."""
    before = os.times()
    _caseplan(*arguments)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def first_plan(pack: Path, problem: Path) -> str:
    """As `caseplan plan` prints it."""
    return _caseplan("plan", pack, problem, "--effort", 0)


def cold(
    pack: PlanningPack, path: Path, effort: int, cases: bool, timeout_ms: int | None = None
) -> Attempt:
    """Plan in a new MicroPython process, so that no earlier plan helps, and in CPU time."""
    (request,) = answering.requests(pack.read_problem(path))
    line = json.dumps(request | {"timeout_ms": timeout_ms, "effort": effort}) + "\n"
    arguments = [pack.path, *["no-cases"] * (not cases)]
    output = micropython().run(_SCRIPT, arguments, _HEAP, line, [Path(solve.__file__)])
    reply = json.loads(output.splitlines()[0])
    steps = [f"({' '.join(step)})" for step in reply["steps"]]
    figures = (reply["expansions"], reply["cost"])
    return Attempt(path.name, reply["status"], reply["us"], steps, *figures)


def plan(
    pack: Path, problems: Sequence[Path], heap_kb: int, *options: str, program: Path | None = None
) -> list[Attempt]:
    """Find first plans under MicroPython: the default one, or `program`."""
    options = ("--effort", "0", *options)
    arguments = ("plan", pack, *problems, "--json", "--heap", f"{heap_kb}KB", *options)
    lines = [json.loads(line) for line in _caseplan(*arguments, program=program).splitlines()]
    if len(lines) != len(problems):
        raise Refused(f"{len(lines)} answers to {len(problems)} problems")
    return [
        Attempt(path.name, line["status"], line["us"], line["plan"] or [], line["expansions"])
        for path, line in zip(problems, lines, strict=True)
    ]


def inspect(pack: Path) -> dict[str, int]:
    """How many cases a pack holds, and their bytes."""
    summary = json.loads(_caseplan("inspect", pack, "--json"))
    return {key: summary[key] for key in ("cases", "used")}


def launcher(command: Sequence[str], path: Path) -> Path:
    """Make one program of a command line, as CASEPLAN_MICROPYTHON needs."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)
    return path.resolve()


def least_heap(pack: Path, problems: Sequence[Path], most_kb: int, program: Path) -> int:
    """The least heap, in KB, that solves as many of the problems as `most_kb` does."""

    def solved(heap_kb: int) -> int:
        return sum(attempt.solved for attempt in plan(pack, problems, heap_kb, program=program))

    wanted = solved(most_kb)
    if not wanted:
        raise Refused(f"nothing is solved in {most_kb} KB")

    def suffices(heap_kb: int) -> bool:
        try:
            return solved(heap_kb) >= wanted
        except Refused:
            return False

    return bisect_left(range(most_kb), True, lo=1, key=suffices)


def _caseplan(*arguments: object, program: Path | None = None) -> str:
    environment = os.environ | ({"CASEPLAN_MICROPYTHON": str(program)} if program else {})
    command = [sys.executable, "-m", "caseplan_host", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    # Status 1 with output says only that some problem has no plan.
    if done.returncode and not (done.returncode == 1 and done.stdout):
        errors = done.stderr.strip().splitlines()
        raise Refused(errors[-1] if errors else f"exit status {done.returncode}")
    return done.stdout
