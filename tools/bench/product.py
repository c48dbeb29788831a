"""caseplan, driven through its command line as a user would drive it."""

import json
import os
import shlex
import subprocess
import sys
import time
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from tools.bench.attempt import Attempt
from tools.bench.suite import Files


class Refused(Exception):
    """A command failed. The message is the last line of its errors."""


def train(files: Files, pack: Path, budget_kb: int, *options: str) -> float:
    """Make a pack, and return the seconds that it took."""
    start = time.perf_counter()
    _caseplan(
        "train", files.domain, *files.samples, "-o", pack, "--budget", f"{budget_kb}KB", *options
    )
    return time.perf_counter() - start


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
