"""The commands that size and prune a case base."""

import json
from pathlib import Path
from typing import Annotated

import typer

from caseplan.pack import PLANNING
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_pack, check_plot, check_report, keep_learned
from caseplan_host.sizes import parse_size
from caseplan_host.terminal import note, say

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
PackFile = Annotated[Path, typer.Argument(metavar="PACK")]

_POLICIES = "injury, per-byte, random, least-used, least-recent, utility, footprint or addition"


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
    from caseplan_host.memory.sizing import guarantee_for, memory_for
    from caseplan_host.packs.budget import parse_coverage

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


@app.command()
def prune(
    pack: PackFile,
    size: Annotated[str, typer.Option("--budget", metavar="SIZE", help="The memory for cases.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PACK", help="The file to write.")
    ],
    policy: Annotated[str, typer.Option(metavar="NAME", help=f"{_POLICIES}.")] = "per-byte",
    coverage: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="The guarantee from now on, in place of the pack's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Copy a pack with fewer cases, and report the coverage that it kept."""
    from caseplan_host.memory.pruning import Pruner
    from caseplan_host.packs.budget import parse_coverage

    pruner = Pruner(pack)
    check_pack(output, PLANNING, pack)
    pruned = pruner.prune(
        parse_size(size), policy, None if coverage is None else parse_coverage(coverage)
    )
    keep_learned(output)
    pruner.save(pruned, output.resolve())
    figures, lines = pruner.report(pruned, policy)
    say(json.dumps(figures) if as_json else "\n".join([*lines, f"Wrote      {output}"]))


@app.command()
def profile(
    pack: PackFile,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="PLOT", help="A PNG, SVG or PDF. The CSV goes beside it."
        ),
    ],
    problems: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PROBLEM...]", help="Use these, in place of made-up problems."),
    ] = None,
    policy: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Only {_POLICIES}. Repeatable.")
    ] = None,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="The problems to make up.")
    ] = 50,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds those problems.")] = 0,
) -> None:
    """Plot coverage, solve time and plan length against bytes, for each policy."""
    from caseplan_host.memory import chart, policies, profiling
    from caseplan_host.memory.pruning import Pruner
    from caseplan_host.memory.unseen import unseen_problems
    from caseplan_host.packs.files import load

    check_plot(output, "-o", pack, *problems or ())
    table = output.with_suffix(".csv")
    check_report(table, pack, *problems or (), header="policy,budget,")
    names = list(dict.fromkeys(policy or policies.BY_NAME))
    for name in names:
        policies.named(name)
    pruner, loaded = Pruner(pack), load(pack)
    sizes = profiling.budgets(pruner)
    if problems:
        unseen = [loaded.read_problem(path) for path in problems]
    else:
        note("making problems like the samples")
        unseen = unseen_problems(loaded, count, seed)
    points = profiling.measure(pruner, unseen, names, sizes, note)
    profiling.write_csv(points, table)
    chart.draw(
        points, f"{loaded.task.name} ({pack.name}), on {len(unseen)} unseen problems", output
    )
    say(f"Wrote {output} and {table}")
