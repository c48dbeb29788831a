"""The commands that size and prune a case base."""

import json
from typing import Annotated

import typer

from caseplan_host.errors import InputError
from caseplan_host.sizes import parse_size
from caseplan_host.terminal import say

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


@app.command()
def budget(
    min_case: Annotated[str, typer.Option(metavar="SIZE", help="Cmin, the least a case costs.")],
    max_case: Annotated[str, typer.Option(metavar="SIZE", help="Cmax, the largest case.")],
    coverage: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Y, the share that an admission must keep.")
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Mb, the bytes for cases.")
    ] = None,
    policy: Annotated[str, typer.Option(metavar="NAME", help="injury or per-byte.")] = "injury",
    as_json: AsJson = False,
) -> None:
    """Find the memory for a coverage guarantee, or the guarantee for a memory."""
    from caseplan_host.memory.budget import parse_coverage
    from caseplan_host.memory.sizing import guarantee_for, memory_for

    limits = parse_size(min_case), parse_size(max_case)
    if coverage is not None and memory is None:
        figures, lines = memory_for(parse_coverage(coverage), *limits, policy)
    elif memory is not None and coverage is None:
        figures, lines = guarantee_for(parse_size(memory), *limits, policy)
    else:
        raise InputError(
            "give either --coverage, to find a memory, or --memory, to find a coverage"
        )
    say(json.dumps(figures) if as_json else "\n".join(lines))
