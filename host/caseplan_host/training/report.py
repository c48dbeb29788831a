"""From PDDL files to a trained pack, with a report for the user."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from caseplan.pack import PLANNING
from caseplan_host import grounding, packs, pddl
from caseplan_host.board import fit, load_board
from caseplan_host.errors import InputError, warn
from caseplan_host.grounding.flaws import too_short, unusable_actions
from caseplan_host.outputs import check_pack, keep_learned
from caseplan_host.pddl.domain import read_domain
from caseplan_host.running.answering import Run, answers
from caseplan_host.running.inspection import census, describe
from caseplan_host.terminal import note, say
from caseplan_host.training.evaluation import Outcome
from caseplan_host.training.fitting import overlap_must_go
from caseplan_host.training.selection import Options, Trained, UnsolvableError, train

_POOR = 0.05  # above the best


def train_pack(
    domain: Path | pddl.Source,
    samples: Sequence[Path | pddl.Source],
    output: Path,
    options: Options,
    sensed: Sequence[str] = (),
    tests: Sequence[Path] = (),
    say: Callable[[str], None] = say,
    note: Callable[[str], None] = note,
) -> bool:
    """Compile, train and save. Return whether every one of `tests` was solved."""
    files = (domain, *samples)
    check_pack(output, PLANNING, *(each for each in files if isinstance(each, Path)), *tests)
    source, *sources = (
        each if isinstance(each, pddl.Source) else pddl.read_source(each) for each in files
    )
    given = (source, sources, sensed, options.editable, options.spares, None, options.timed)
    task = grounding.compile_task(*given, options.sequential)
    with tempfile.TemporaryDirectory() as scratch:
        if cramped := overlap_must_go(task, options, Path(scratch)):
            task = grounding.compile_task(*given, True)
    signature = grounding.signature(task)
    problems = [grounding.read_problem(pddl.read_source(path), signature) for path in tests]
    say(f"Compiled   {task.name}: {len(task.facts):,} facts, {len(task.actions):,} ground actions")
    say(f"Constant   {', '.join(sorted(task.constant)) or 'nothing'}")
    say(f"Sensed     {', '.join(sorted(task.sensed)) or 'nothing'}")
    if task.timed:
        say(f"Timed      {', '.join(sorted(task.timed))}")
    if task.editable:
        names = ", ".join(sorted({atom[0] for atom in task.editable}))
        say(f"Editable   {names}: {len(task.editable):,} in all")
    if task.fluents:
        say(f"Numbers    {', '.join(sorted({fluent[0] for fluent in task.fluents}))}")
    if cramped:
        say("Overlap    none, as with --sequential: the board has too little room for it")
    unusable = unusable_actions(read_domain(replace(source, from_file=False), sources), task)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            trained = train(task, options, Path(scratch), note)
    except UnsolvableError as error:
        raise InputError("\n".join([str(error), *unusable])) from None
    fixed = [action for action in task.actions if action.duration and not action.duration.terms]
    short = too_short([(each.name, each.duration.constant) for each in fixed if each.duration])
    for flaw in filter(None, [*unusable, short]):
        warn(flaw)
    if all(outcome.cost is None for outcome in trained.samples):
        warn(
            "the pack solves none of its samples within its memory and a fair amount of work;"
            " try smaller samples, or `caseplan plan` with --timeout or --arena"
        )
    keep_learned(output)
    packs.save(output.resolve(), trained.sections | packs.host_section(source, sources, task))
    packs.seal(output.resolve())
    for line in _lines(trained, describe(output, task), output, options):
        say(line)
    if options.board:
        if any(outcome.cost is not None for outcome in trained.samples):
            say(f"Fits       {fit.summary(options.board, output)}")
        else:
            say(f"Heap       {fit.summary(options.board, output)}")
            say("           but the pack solves none of its samples there")
        if options.reserve and options.board.port == "esp32":
            say("           start Wi-Fi before you import caseplan, or it gets none of the reserve")
    solved = True
    for path, reply in zip(tests, answers(output, problems, Run(retry=False)), strict=True):
        solved &= reply["status"] == "solved"
        say(
            f"Test       {path}: {reply['status']}, {len(reply['steps'])} steps,"
            f" {reply['expansions']} expansions"
        )
    return solved


def _lines(
    trained: Trained, facts: dict[str, Any], output: Path, options: Options
) -> Iterator[str]:
    board, empty = options.board or load_board("pico"), options.empty
    yield from quality(trained)
    ours, alone = trained.improved
    unit_us = board.unit_us * trained.pace * (fit.slowdown(board, output) if options.board else 1)

    def time(outcomes: Sequence[Outcome]) -> str:
        ms = median(each.work for each in outcomes) * unit_us / 1000
        return f"{ms / 1000:.2g} s" if ms >= 995 else f"{float(f'{ms:.2g}'):g} ms"

    yield f"Time       on the {board.title}, about {time(ours)} for a new job"
    if repeated := [each for each in trained.repeated if each.cost is not None]:
        yield f"           and {time(repeated)} for one that it has learned"
    ratios = [a.cost / b.cost for a, b in zip(ours, alone, strict=True) if a.cost and b.cost]
    solved = [sum(each.cost is not None for each in side) for side in (ours, alone)]
    yield (
        f"Cases      without them a new job takes {time(alone)}"
        + f", and costs {_change(1 / geometric_mean(ratios or [1]))}" * bool(ratios)
        + f"; {solved[1]} are solved" * (solved[0] != solved[1])
    )
    yield (f"Learned    {census(facts)} in {facts['used']:,} of {facts['budget']:,} bytes")
    if any(each.steps for each in trained.samples) and not (facts["jobs"] or empty):
        yield "           its jobs are too large to keep: a larger --budget would let it learn them"
    if unsolved := sum(outcome.cost is None for outcome in trained.samples):
        yield f"           {unsolved} of the samples got no plan: `caseplan plan` will say why"
    yield f"Guarantee  {facts['meaning']}"
    memory = sum(size for name, size in facts["bytes"].items() if name != "learning")
    yield f"Wrote      {output}, {facts['file_bytes']:,} bytes; its buffers take {memory:,} in RAM"


def _change(ratio: float) -> str:
    more = round(100 * (ratio - 1))
    return f"{abs(more)}% {'more' if more > 0 else 'less'}" if more else "the same"


def quality(trained: Trained) -> Iterator[str]:
    ours = trained.improved.with_cases
    solved = sum(each.cost is not None for each in ours)
    which = "new problems" if trained.held_out else "problems, which are too few to hold any out,"
    yield f"Plans      {solved} of {len(ours)} {which} are solved"
    pairs = [(a.cost, b) for a, b in zip(ours, trained.best, strict=False) if a.cost and b.cost]
    if pairs:
        gap = geometric_mean(cost / min(cost, best.cost or cost) for cost, best in pairs) - 1
        proved = sum(best.proof_words is not None for _, best in pairs)
        yield (
            f"           they cost {gap:.1%} more than the best found with far more effort and"
            f" memory ({len(pairs)} tried, {proved or 'none'} proved optimal)"
        )
        if gap > _POOR:
            yield "           That is poor. More effort or a larger arena would help, as would"
            yield "           `caseplan teach` for the jobs that come most often."
    if lost := sum(
        a.cost is None and bool(b.steps) for a, b in zip(ours, trained.best, strict=False)
    ):
        yield f"           {lost} need a larger arena, a deadline, or `caseplan teach`"
