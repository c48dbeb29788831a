"""The command that checks a plan which was made earlier, and the option for spare objects."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from caseplan_host.errors import InputError
from caseplan_host.terminal import say

app = typer.Typer()


@app.command()
def check(
    pack: Annotated[Path, typer.Argument(metavar="PACK")],
    problem: Annotated[Path, typer.Argument(metavar="PROBLEM")],
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="Steps, as `plan` prints them.")],
) -> None:
    """Say whether a plan solves a problem, or else which step fails and what it lacks."""
    from caseplan import Planner
    from caseplan_host.pddl import read_source
    from caseplan_host.planning import packs, running, solve

    read = packs.load(pack).read_problem(problem)
    steps = _steps(plan, read_source(plan).text)
    planner = Planner(os.fspath(pack))
    failures = []
    for request in running.requests(read):
        try:
            with solve.Scene(planner, request):
                failures.append(planner.check(steps, request["state"], request["goal"]))
        except ValueError as error:
            raise InputError(f"{plan}: {error}") from error
    if not read.goals and not failures[0]:
        failures = [(len(steps), ", ".join(packs.spell(read.impossible)))]
    if all(failures) and (failure := failures[0]):
        index, fact = failure
        where = f"step {index + 1}, ({steps[index]})," if index < len(steps) else "the goal"
        say(f"{where} lacks: {fact}")
        raise typer.Exit(1)
    say("the plan holds")


def parse_spares(options: Iterable[str]) -> dict[str, int]:
    """How many of each type the options --spare ask for."""
    counts: dict[str, int] = {}
    for option in options:
        asked = re.fullmatch(r"([^\s=]+)=([0-9]{1,9})", option.lower())
        if not asked or asked[1] in counts:
            raise InputError(f"--spare {option}: give each type once, with a number, as in item=8")
        counts[asked[1]] = int(asked[2])
    return counts


def _steps(path: Path, text: str) -> list[str]:
    steps = []
    for number, line in enumerate(text.splitlines(), 1):
        if line := line.partition(";")[0].strip():
            step = re.fullmatch(r"(?:[\d.]+\s*:\s*)?\(([^()]+)\)\s*(?:\[[\d.]+\])?", line)
            if not step:
                raise InputError(f"{path}:{number}: expected one step, such as (move a b)")
            steps.append(step[1])
    return steps
