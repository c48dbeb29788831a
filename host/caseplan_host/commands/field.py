"""The command that checks a plan which was made earlier, and the option for spare objects."""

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
    from caseplan_host import packs
    from caseplan_host.running.checking import check_plan

    _, fault = check_plan(packs.load(pack), problem, plan)
    say(fault or "the plan holds")
    if fault:
        raise typer.Exit(1)


def parse_spares(options: Iterable[str]) -> dict[str, int]:
    """How many of each type the options --spare ask for."""
    counts: dict[str, int] = {}
    for option in options:
        asked = re.fullmatch(r"([^\s=]+)=([0-9]{1,9})", option.lower())
        if not asked or asked[1] in counts:
            raise InputError(f"--spare {option}: give each type once, with a number, as in item=8")
        counts[asked[1]] = int(asked[2])
    return counts
