"""The command `explain`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from caseplan_host.commands.planning import AsJson, PackFile
from caseplan_host.terminal import say

app = typer.Typer()


@app.command()
def explain(
    pack: PackFile,
    problem: Annotated[Path, typer.Argument(metavar="PROBLEM")],
    as_json: AsJson = False,
) -> None:
    """Say why a plan has each of its steps, or what would give a problem a plan."""
    from caseplan_host.explaining import report
    from caseplan_host.packs.files import load

    facts = report.explain(load(pack), problem)
    say(json.dumps(facts) if as_json else "\n".join(report.lines(facts)))
    if facts["status"] != "solved":
        raise typer.Exit(1)
