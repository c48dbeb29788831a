"""From PDDL files to a trained pack, with a report for the user."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median

from caseplan.pack import PLANNING
from caseplan_host import pddl
from caseplan_host.outputs import check_pack, keep_learned
from caseplan_host.planning import fit, packs
from caseplan_host.planning.inspection import describe
from caseplan_host.planning.running import Run, answers
from caseplan_host.planning.training import Options, Trained, Trainer
from caseplan_host.planning.trial import Outcome
from caseplan_host.terminal import note, say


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
    task = pddl.compile_task(source, sources, sensed)
    signature = pddl.signature(task)
    problems = [pddl.read_problem(pddl.read_source(path), signature) for path in tests]
    say(f"Compiled   {task.name}: {len(task.facts):,} facts, {len(task.actions):,} ground actions")
    say(f"Constant   {', '.join(sorted(task.constant)) or 'nothing'}")
    say(f"Sensed     {', '.join(sorted(task.sensed)) or 'nothing'}")
    if task.fluents:
        say(f"Numbers    {', '.join(sorted({fluent[0] for fluent in task.fluents}))}")
    with tempfile.TemporaryDirectory() as scratch:
        trained = Trainer(task, options, Path(scratch), note).run()
    keep_learned(output)
    packs.save(output.resolve(), trained.sections | packs.host_section(source, sources, task))
    for line in _lines(trained, output):
        say(line)
    if options.board:
        say(f"Fits       {fit.summary(options.board, output)}")
    solved = True
    for path, reply in zip(tests, answers(output, problems, Run(retry=False)), strict=True):
        solved &= reply["status"] == "solved"
        say(
            f"Test       {path}: {reply['status']}, {len(reply['steps'])} steps,"
            f" {reply['expansions']} expansions"
        )
    return solved


def _lines(trained: Trained, output: Path) -> Iterator[str]:
    facts = describe(output)
    yield (
        f"Problems   median plan length {_length(trained.with_cases)} in those made,"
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
    yield f"{title:11}with cases: {_result(trained.with_cases)}"
    yield f"           search alone: {_result(trained.without_cases)}"
    yield f"Guarantee  {facts['meaning']}"
    memory = sum(size for name, size in facts["bytes"].items() if name != "learning")
    yield f"Wrote      {output}, {facts['file_bytes']:,} bytes; its buffers take {memory:,} in RAM"


def _length(outcomes: Sequence[Outcome]) -> str:
    lengths = [outcome.length for outcome in outcomes if outcome.cost is not None]
    return f"{median(lengths):g}" if lengths else "none"


def _result(outcomes: Sequence[Outcome]) -> str:
    solved = [outcome for outcome in outcomes if outcome.cost is not None]
    text = f"{len(solved)} of {len(outcomes)} solved"
    if not solved:
        return text
    return (
        f"{text}; on average {mean(o.expansions for o in outcomes):.1f} expansions,"
        f" {mean(o.work for o in outcomes):,.0f} work, cost {mean(o.cost or 0 for o in solved):.1f}"
    )
