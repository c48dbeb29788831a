"""Benchmark caseplan beside lama-first on domains that were not chosen to suit it.

FOLDER has a folder for each domain, with domain.pddl and one instance. Prints a report, and writes
it to the work folder as report.md. The exit status is 1 if a plan of caseplan's is invalid.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median

from caseplan_host import grounding, packs, pddl
from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say
from caseplan_host.toolchain import micropython
from caseplan_host.training.problems.world import World, members
from tools.bench import peers, product, report
from tools.bench.attempt import Attempt, mean_ratio, plan_ratio, speed_up, typical
from tools.bench.problem import parse
from tools.bench.suite import Files, trivial
from tools.bench.validator import Validator

BOARD = "pico"
BUDGET_KB = 4
TIMEOUT_MS = 1000
LAMA_CAP = 3
"""Seconds. A problem that lama-first does not solve in them is left out."""
WALKS = (2, 4, 8, 16)

LAMA, DEFAULT, FIRST, NO_CASES = "lama-first", "default", "effort=0", "effort=0, no cases"
_OURS = {DEFAULT: (1, True), FIRST: (0, True), NO_CASES: (0, False)}


@dataclass
class Domain:
    """Each planner's attempts at the problems that lama-first solved."""

    name: str
    runs: dict[str, list[Attempt]] = field(default_factory=dict)
    remark: str = ""


def lay_out(source: Path, work: Path) -> Files:
    """The instance, and its goal from the different starts that random walks lead to."""
    domain = source / "domain.pddl"
    instances = sorted(set(source.glob("*.pddl")) - {domain})
    if not domain.exists() or len(instances) != 1:
        raise InputError(f"{source} must hold domain.pddl and one instance")
    task = grounding.compile_task(pddl.read_source(domain), [pddl.read_source(instances[0])])
    world, own, written = World(task), task.samples[0], parse(instances[0].read_text())
    starts = {world.state(own.state): 0}
    for steps in WALKS:
        dice, state = random.Random(steps), world.state(own.state)
        for _ in range(steps):
            if actions := members(world.applicable(state)):
                state = world.apply(dice.choice(actions), state)
        if not any(world.meets(state, goal) for goal in own.goals):
            starts.setdefault(state, steps)
    work.mkdir(parents=True, exist_ok=True)
    problems = [work / f"walk-{steps}.pddl" for steps in starts.values()]
    for state, path in zip(starts, problems, strict=True):
        facts = {atom for atom in world.atoms(state) if atom[0] in task.vocabulary.predicates}
        path.write_text(replace(written, init=written.init - set(own.state) | facts).text("walk"))
    return Files(domain, instances, problems)


def measure(source: Path, work: Path, runs: int, retrain: bool) -> Domain:
    """Train unless `work` has the pack, and give every planner `runs` cold runs of each problem."""
    files, pack = lay_out(source, work), work / "pack.cpk"
    theirs = {path: _lama(files.domain, path, runs) for path in files.problems}
    theirs = {path: attempt for path, attempt in theirs.items() if attempt.solved}
    domain = Domain(source.name, {LAMA: list(theirs.values())})
    try:
        if retrain or not pack.exists():
            product.train(files, pack, BUDGET_KB, "--board", BOARD)
    except product.Refused as refusal:
        refused = [Attempt(path.name, "refused", 0, []) for path in theirs]
        return replace(
            domain, runs=domain.runs | dict.fromkeys(_OURS, refused), remark=f"{refusal}"
        )
    loaded = packs.load(pack)
    for label, options in _OURS.items():
        tries = (partial(product.cold, loaded, path, *options, TIMEOUT_MS) for path in theirs)
        domain.runs[label] = [typical(run, runs) for run in tries]
    domain.remark = _validate(files, (a for label in _OURS for a in domain.runs[label]))
    return domain


def _lama(domain: Path, problem: Path, runs: int) -> Attempt:
    saved = problem.with_suffix(f".lama-{runs}.json")
    if not saved.exists():
        attempt = typical(partial(peers.lama_first, domain, problem, LAMA_CAP), runs)
        saved.write_text(json.dumps(asdict(attempt)))
    return Attempt(**json.loads(saved.read_text()))


def _validate(files: Files, attempts: Iterable[Attempt]) -> str:
    try:
        validator = Validator(files.domain, files.samples[0])
    except Exception as error:  # its parser raises many kinds
        return f"unified-planning cannot read it ({type(error).__name__}), so plans are unchecked"
    verdicts: dict[tuple[str, ...], bool] = {}
    for attempt in (each for each in attempts if each.solved):
        key = (attempt.problem, *attempt.plan)
        if key not in verdicts:
            problem = files.problems[0].with_name(attempt.problem)
            verdicts[key] = validator.cost(problem, attempt.plan) is not None
        attempt.valid = verdicts[key]
    return ""


def markdown(domains: list[Domain], lamp: Domain, runs: int) -> str:
    """The report."""
    pooled = {label: [a for d in domains for a in d.runs[label]] for label in (LAMA, *_OURS)}
    failures = [
        f"{domain.name} {attempt.problem}, {label}: "
        + ("INVALID PLAN" if attempt.valid is False else attempt.status)
        for domain in domains
        for label in _OURS
        for attempt in domain.runs[label]
        if not attempt.solved and attempt.status != "refused"
    ]
    legend = (
        f"Times are CPU time, the median of {runs} cold runs. Ratios are geometric means over"
        " the problems that both sides solved. On a problem of one step, lama-first's search takes"
        f" {lamp.runs[LAMA][0].us:.0f} µs, and caseplan {lamp.runs[FIRST][0].us:.0f} µs."
    )
    rows = [_row(each) for each in (*domains, Domain("All", pooled)) if each.runs[LAMA]]
    sections = (
        report.table(f"Under MicroPython {micropython().version}", rows, legend),
        report.listing("Failures", failures),
        report.listing("Remarks", [f"{d.name}: {d.remark}" for d in domains if d.remark]),
    )
    return "\n\n".join(filter(None, sections)) + "\n"


def _row(domain: Domain) -> dict[str, str]:
    lama, default, first, plain = (domain.runs[label] for label in (LAMA, *_OURS))
    both = [(a, b) for a, b in zip(first, plain, strict=True) if a.solved and b.solved]
    times = [attempt.us / 1000 for attempt in default if attempt.solved]
    return {
        "Domain": domain.name,
        "Solved": f"{len(times)} of {len(lama)}",
        "Without cases": f"{sum(attempt.solved for attempt in plain)}",
        "Cost over lama-first's": report.number(plan_ratio(default, lama), "x"),
        "Median ms": report.number(median(times) if times else None),
        "First plan, speed over lama-first": report.number(speed_up(first, lama), "x"),
        "And over no cases": report.number(mean_ratio(b.us / a.us for a, b in both), "x"),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.wide", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("domains", nargs="*", help="all, if none is named")
    parser.add_argument("--work", type=Path, default=Path("build/wide"), help="keeps the packs")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 16, 2))
    parser.add_argument("--retrain", action="store_true", help="do not reuse the packs")
    arguments = parser.parse_intermixed_args()
    folder, work = arguments.folder, arguments.work
    sources = [folder / name for name in arguments.domains]
    sources = sources or sorted(path.parent for path in folder.glob("*/domain.pddl"))
    if not sources:
        parser.error(f"{folder} has no folder with a domain.pddl")

    lamp = trivial(work / "trivial").domain.parent
    domains = []
    for source in (lamp, *sources):
        note(f"Measuring {source.name}.")
        try:
            place = work / "domains" / source.name
            domains.append(measure(source, place, arguments.runs, arguments.retrain))
        except InputError as error:
            parser.error(str(error))
    text = markdown(domains[1:], domains[0], arguments.runs)
    (work / "report.md").write_text(text, encoding="utf-8")
    say(text)
    return any(a.valid is False for d in domains for run in d.runs.values() for a in run)


if __name__ == "__main__":
    sys.exit(main())
