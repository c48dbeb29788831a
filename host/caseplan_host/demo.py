"""A week of a warehouse robot's work, under real MicroPython: it learns, and it forgets."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from caseplan_host import packs
from caseplan_host.resources import bundled
from caseplan_host.running.answering import Run, answers
from caseplan_host.running.inspection import describe
from caseplan_host.task import Problem
from caseplan_host.terminal import say
from caseplan_host.toolchain import micropython
from caseplan_host.training.problems import Generator
from caseplan_host.training.problems.routines import ROUTINES, routines
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options

BUDGET = 1024
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
JOBS_A_DAY = 24
_HEAP = 256 * 1024
_BAR = 30


class Day(NamedTuple):
    """Microseconds for each job, and the store as it is in the evening."""

    learning: list[int]
    without_cases: list[int]
    cost: float
    """Over that without cases."""
    stored: int
    used: int
    forgotten: int


def run_demo() -> None:
    """Print the demonstration."""
    version = micropython().version  # a missing one is reported before the wait
    say(f"A warehouse robot has {ROUTINES} routines, and {BUDGET:,} bytes to remember them in.")
    say(f"It starts with no cases, and does {JOBS_A_DAY} jobs a day. No two in a row are alike.")
    say(f"The times are medians, under MicroPython {version} on this computer.\n")
    with tempfile.TemporaryDirectory() as scratch:
        days = week(Path(scratch, "warehouse.cpk"))
        say(f"day  {'time to plan':{_BAR + 8}}  without cases   cost  jobs  bytes  forgotten")
        for name, day in zip(DAYS, days, strict=True):
            ours, theirs = median(day.learning) / 1000, median(day.without_cases) / 1000
            bar = "#" * max(1, round(_BAR * min(ours / theirs, 1)))
            say(
                f"{name}  {ours:4.1f} ms {bar:{_BAR}}  {theirs:10.1f} ms  {day.cost:4.2f}x"
                f"  {day.stored:4}  {day.used:5}  {day.forgotten:9}"
            )
    say("\nThe store never passes its budget: the jobs that are missed least make way.")


def week(
    path: Path, each_morning: Callable[[Sequence[Problem]], object] = lambda jobs: None
) -> Iterator[Day]:
    """Train the pack at `path` with an empty store, and then let it learn day by day."""
    folder = bundled("examples") / "warehouse"
    samples, options = sorted(folder.glob("sample*.pddl")), Options(BUDGET, empty=True)
    train_pack(folder / "domain.pddl", samples, path, options, say=_ignore, note=_ignore)
    pack = packs.load(path)
    generator = Generator(pack.task, 1, lambda problem: None)
    stream = routines([generator.draw() for _ in range(ROUTINES)], pack.sensed, 0)
    for _ in DAYS:
        jobs = list(islice(stream, JOBS_A_DAY))
        each_morning(jobs)
        ours = list(answers(path, jobs, Run(learn=True, heap=_HEAP)))
        theirs = list(answers(path, jobs, Run(cases=False, heap=_HEAP)))
        pairs = zip(ours, theirs, strict=True)
        facts = describe(path, pack.task)
        yield Day(
            [reply["us"] for reply in ours],
            [reply["us"] for reply in theirs],
            geometric_mean(a["cost"] / b["cost"] for a, b in pairs if b["cost"]),
            facts["cases"],
            facts["used"],
            facts["tallies"]["deleted"],
        )


def _ignore(line: str) -> None:
    pass
