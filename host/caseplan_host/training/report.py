"""From PDDL files to a trained pack, with a report for the user."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import mean, median

from caseplan.pack import PLANNING
from caseplan_host import grounding, packs, pddl
from caseplan_host.board import fit
from caseplan_host.errors import InputError, warn
from caseplan_host.grounding.flaws import too_short, unusable_actions
from caseplan_host.outputs import check_pack, keep_learned
from caseplan_host.packs.pricing import cost_unit
from caseplan_host.pddl.domain import read_domain
from caseplan_host.running.answering import Run, answers
from caseplan_host.running.inspection import describe
from caseplan_host.terminal import note, say
from caseplan_host.training.evaluation import Outcome
from caseplan_host.training.selection import Comparison, Options, Trained, UnsolvableError, train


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
    given = (domain, *samples)
    check_pack(output, PLANNING, *(each for each in given if isinstance(each, Path)), *tests)
    source, *sources = (
        each if isinstance(each, pddl.Source) else pddl.read_source(each) for each in given
    )
    task = grounding.compile_task(source, sources, sensed, options.editable, options.spares)
    signature = grounding.signature(task)
    problems = [grounding.read_problem(pddl.read_source(path), signature) for path in tests]
    say(f"Compiled   {task.name}: {len(task.facts):,} facts, {len(task.actions):,} ground actions")
    say(f"Constant   {', '.join(sorted(task.constant)) or 'nothing'}")
    say(f"Sensed     {', '.join(sorted(task.sensed)) or 'nothing'}")
    if task.editable:
        names = ", ".join(sorted({atom[0] for atom in task.editable}))
        say(f"Editable   {names}: {len(task.editable):,} in all")
    if task.fluents:
        say(f"Numbers    {', '.join(sorted({fluent[0] for fluent in task.fluents}))}")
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
    for line in _lines(trained, output, cost_unit(task)):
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


def _lines(trained: Trained, output: Path, unit: Fraction) -> Iterator[str]:
    facts = describe(output)
    yield (
        f"Problems   median plan length {_length(trained.first.with_cases)} in those made,"
        f" {_length(trained.samples)} in the samples"
    )
    if unsolved := sum(outcome.cost is None for outcome in trained.samples):
        yield f"           {unsolved} of the samples got no plan: `caseplan plan` will say why"
    yield (
        f"Learned    {facts['cases']} cases ({facts['kind']}) from {trained.lessons} problems,"
        f" in {facts['used']:,} of {facts['budget']:,} bytes"
    )
    if not trained.held_out:
        yield "           the samples allow few different problems, so none could be held out"
    title = "Held out" if trained.held_out else "Tested"
    yield from _compared(title, trained.first, unit)
    yield (
        f"Effort     by default, up to {trained.strategy.rival:,} work for search to beat cases,"
        f" and {trained.strategy.effort:,} to improve the plan"
    )
    yield from _compared("Improved", trained.improved, unit)
    yield f"Guarantee  {facts['meaning']}"
    memory = sum(size for name, size in facts["bytes"].items() if name != "learning")
    yield f"Wrote      {output}, {facts['file_bytes']:,} bytes; its buffers take {memory:,} in RAM"


def _length(outcomes: Sequence[Outcome]) -> str:
    lengths = [outcome.length for outcome in outcomes if outcome.cost is not None]
    return f"{median(lengths):g}" if lengths else "none"


def _compared(title: str, comparison: Comparison, unit: Fraction) -> Iterator[str]:
    # The averages are over the problems that both solved, or they would favour the one that failed.
    pairs = zip(*comparison, strict=True)
    both = [pair for pair in pairs if all(outcome.cost is not None for outcome in pair)]
    for side, label in enumerate((f"{title:11}with cases", f"{'':11}search alone")):
        outcomes, common = comparison[side], [pair[side] for pair in both]
        text = f"{label}: {sum(o.cost is not None for o in outcomes)} of {len(outcomes)} solved"
        if common:
            over = (
                "" if len(common) == len(outcomes) else f" over the {len(common)} that both solved"
            )
            text += (
                f"; on average{over} {mean(o.expansions for o in common):.1f} expansions,"
                f" {mean(o.work for o in common):,.0f} work,"
                f" cost {mean(o.cost or 0 for o in common) / float(unit):.1f}"
            )
        yield text
