"""What cases are worth, on a bundled example: trained on the host, used under real MicroPython."""

import tempfile
import textwrap
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

from caseplan import Planner
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.memory.pruning import Pruner
from caseplan_host.packs.records import Settings
from caseplan_host.resources import bundled
from caseplan_host.running.answering import Run, answers
from caseplan_host.running.inspection import describe
from caseplan_host.task import Problem
from caseplan_host.terminal import say
from caseplan_host.toolchain import micropython
from caseplan_host.training.problems import Generator
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options

_BUDGET = 2048
_SMALLER_BUDGETS = (512, 1024)
_RUN = Run(heap=160 * 1024)
_FIRST_PLAN = replace(_RUN, effort=0)
_ROUNDS = 4
_PROBLEMS_A_ROUND = 30


def run_demo() -> None:
    """Print the demonstration."""
    micropython()  # so that a missing one is reported before the wait
    folder = bundled("examples") / "arm"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "arm.cpk"
        _train(folder, path)
        _solve(path, folder / "problems" / "swap-gear.pddl")
        generator = Generator(packs.load(path).task, 1, lambda problem: None)
        rounds = [[generator.draw() for _ in range(_PROBLEMS_A_ROUND)] for _ in range(_ROUNDS)]
        _compare(path, rounds[0])
        _learn(path, rounds)


def _train(folder: Path, path: Path) -> None:
    say("1. Train a robot arm that sorts and stacks parts. This takes some seconds.\n")
    samples, options = sorted(folder.glob("sample*.pddl")), Options(budget=_BUDGET)
    train_pack(folder / "domain.pddl", samples, path, options, say=_ignore, note=_ignore)
    facts = describe(path)
    case = max(facts["stored"], key=lambda case: case["uses"])
    say(f"   It kept {facts['cases']} cases. The most used one takes {case['bytes']} bytes:")
    for label, part in (("if", "wi"), ("do", "steps"), ("for", "wf")):
        say(f"     {label:4}{' '.join(case[part])}")


def _solve(path: Path, file: Path) -> None:
    (reply,) = answers(path, [packs.load(path).read_problem(file)], _RUN)
    say(f"\n2. Solve a new problem under {reply['runtime']}, as a board would.\n")
    say(f"   {file.name}: {reply['status']}, at a cost of {reply['cost']}")
    steps = " ".join("(" + "\xa0".join(step) + ")" for step in reply["steps"])
    for line in textwrap.wrap(steps, 90, break_on_hyphens=False):
        say("     " + line.replace("\xa0", " "))


def _compare(path: Path, problems: list[Problem]) -> None:
    say(f"\n3. What the bytes buy: the first plans for {len(problems)} new problems.\n")
    say("   bytes  cases  solved  with no search  states searched  median us  mean cost")
    _row(path, problems, cases=False)
    pruner, smaller = Pruner(path), path.with_name("smaller.cpk")
    for budget in _SMALLER_BUDGETS:
        pruner.save(pruner.prune(budget, "per-byte"), smaller)
        _row(smaller, problems)
    _row(path, problems)


def _row(path: Path, problems: list[Problem], cases: bool = True) -> None:
    replies = list(answers(path, problems, replace(_FIRST_PLAN, cases=cases)))
    solved = [reply for reply in replies if reply["status"] == "solved"]
    facts = describe(path) if cases else {"used": 0, "cases": 0}
    say(
        f"   {facts['used']:5}  {facts['cases']:5}  {len(solved):6}"
        f"  {sum(not reply['expansions'] for reply in solved):14}"
        f"  {sum(reply['expansions'] for reply in replies):15}"
        f"  {median(reply['us'] for reply in replies):9.0f}"
        f"  {mean(float(reply['cost']) for reply in solved):9.1f}"
    )


def _learn(path: Path, rounds: list[list[Problem]]) -> None:
    say(f"\n4. Empty the store, and learn. It forgets to stay within {_BUDGET:,} bytes.\n")
    planner = Planner(str(path))
    parts = planner.parts
    empty = packs.empty_store(parts.w.facts, parts.strategy.kind, Settings.of(parts.store))
    write(str(path), PLANNING, empty, planner.pack)
    say("   problems  states searched  cases  bytes  forgotten")
    done = 0
    for problems in rounds:
        replies = list(answers(path, problems, replace(_FIRST_PLAN, learn=True)))
        span, done = f"{done + 1}-{done + len(problems)}", done + len(problems)
        facts = describe(path)
        say(
            f"   {span:>8}  {sum(reply['expansions'] for reply in replies):15}"
            f"  {facts['cases']:5}  {facts['used']:5}  {facts['tallies']['deleted']:9}"
        )


def _ignore(line: str) -> None:
    pass
