"""`caseplan teach`: storing plans as the cases of their jobs."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from caseplan import Planner
from caseplan.desktop import install
from caseplan.pack import PLANNING, VERSION
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.memory.pruning import Pruner
from caseplan_host.outputs import check_pack_place
from caseplan_host.packs import budget
from caseplan_host.packs.records import LARGEST_CASE, Settings, records
from caseplan_host.packs.solve import Scene
from caseplan_host.pddl.syntax import counted
from caseplan_host.pddl.writer import write_number
from caseplan_host.running.checking import read_valid_plan
from caseplan_host.task import Atom, Problem
from caseplan_host.terminal import progress_bar
from caseplan_host.training.evaluation import Outcome
from caseplan_host.training.teaching import alternative, credit, store_job, strongest, work_hard

_WORK = 1_000_000_000  # for one problem: a quarter of an hour of a Pico's
_ON_A_GIVEN_PLAN = 50_000_000
_MOST_STEPS = 8192


def teach(path: Path, files: Sequence[Path], plan: Path | None) -> Iterator[tuple[bool, str]]:
    """For each problem, whether it is stored and a line that says so. Saves the pack at the end."""
    if plan and len(files) > 1:
        raise InputError("--plan is the plan of one problem: teach the others by themselves")
    pack = packs.load(path)
    problems = [pack.read_problem(file) for file in files]
    check_pack_place(path)
    given = read_valid_plan(pack, files[0], plan) if plan else None
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "taught.cpk")
        write(str(copy), PLANNING, {}, pack.pack)
        for file, problem in zip(files, problems, strict=True):
            try:
                lines.append((True, f"{file}: {_teach(copy, problem, given, file.name)}"))
            except _NotKeptError as cause:
                lines.append((False, f"{file}: not kept: {cause}"))
        if any(kept for kept, _ in lines):
            install(str(path), copy.read_bytes(), pack.pack)
    yield from lines


class _NotKeptError(Exception):
    pass


def _teach(path: Path, problem: Problem, given: Sequence[Atom] | None, title: str) -> str:
    choices = [alternative(problem, number) for number in range(len(problem.goals))]
    if given is not None:
        choices = [each for each in choices if _solves(path, each, given)][:1]
        if not choices:
            raise _NotKeptError("the steps are valid, but this pack cannot take them one by one")
        _store(path, choices[0], given, 0)
    work = _WORK if given is None else _ON_A_GIVEN_PLAN
    found: list[tuple[Outcome, Problem]] = []
    with progress_bar(title, work * len(choices)) as advance:
        for each in choices:
            outcome = work_hard(
                strongest(path, path.with_name("strong.cpk"), each), each, work, advance
            )
            found += [(outcome, each)] * (outcome.cost is not None)
    if not found:
        raise _NotKeptError(
            "no plan was found: `caseplan explain` may say why, or give one with --plan"
        )
    outcome, problem = min(found, key=lambda pair: pair[0].cost or 0)
    if not outcome.steps:
        return "the goal already holds, so there is nothing to store"
    _store(path, problem, outcome.steps, credit(outcome))
    planner = Planner(str(path))
    with Scene(planner, packs.spell_scene(problem)):
        result = planner.plan(
            packs.spell_state(problem),
            packs.spell_goal(problem, 0),
            effort=0,
            events=packs.spell_events(problem),
        )
    cost = write_number(Fraction(*result.exact[0]) if result.exact else Fraction(result.cost))
    proved = ", which is the cheapest" * (outcome.proof_words is not None)
    return f"job {result.recalled}, {counted(len(result.steps), 'step')}, cost {cost}{proved}"


def _solves(path: Path, problem: Problem, steps: Sequence[Atom]) -> bool:
    planner = Planner(str(path), cases=False)
    with Scene(planner, packs.spell_scene(problem)):
        return planner.holds(
            steps,
            packs.spell_state(problem),
            packs.spell_goal(problem, 0),
            packs.spell_events(problem),
        )


def _store(path: Path, problem: Problem, steps: Sequence[Atom], worked: int) -> None:
    _make_room(path, problem, steps)
    planner = Planner(str(path), learn=True)
    store_job(planner, problem, steps, worked)  # or else the store has a cheaper plan
    planner.save()


def _make_room(path: Path, problem: Problem, steps: Sequence[Atom]) -> None:
    # Lengthen the pack's plans and raise its Cmax, if the job needs that.
    pruner = Pruner(path)
    parts, settings = pruner.planner.parts, pruner.settings
    plan = pruner.planner.pack.read_words(b"PLAN")
    if 2 * len(steps) > parts.w.most_steps:
        plan[-2] = min(2 * len(steps), _MOST_STEPS)
        plan[-1] = max(plan[-1], plan[-2] + 1)
        write(str(path), PLANNING, {b"PLAN": plan}, pruner.planner.pack)
    roomy = Settings(LARGEST_CASE, settings.min_case, LARGEST_CASE, settings.probes)
    trial = path.with_name("roomy.cpk")
    empty = packs.empty_store(parts.w.facts, parts.strategy.kind, roomy)
    write(str(trial), PLANNING, empty, pruner.planner.pack, VERSION)
    planner = Planner(str(trial), learn=True)
    if steps and not store_job(planner, problem, steps, 0):
        raise _NotKeptError("a job may have 255 goals, need 255 facts and take 8,192 bytes")
    size = max((case.size(settings.probes) for case in records(planner.parts.store)), default=0)
    if size <= settings.max_case:
        return
    terms = (settings.coverage, settings.policy)
    if (needed := budget.required_bytes(size, size, *terms)) > settings.budget:
        raise _NotKeptError(
            f"it takes {size:,} bytes, for which the guarantee needs a budget of {needed:,}:"
            " raise it with `caseplan prune --budget`"
        )
    least = settings.min_case
    while budget.required_bytes(least, size, *terms) > settings.budget:
        least += 1
    wider = replace(settings, min_case=least, max_case=size)
    pruner.save(pruner.within(wider, settings.policy), path)
