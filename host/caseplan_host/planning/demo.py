"""The whole way on a bundled example: train on the host, then plan under real MicroPython."""

import tempfile
import textwrap
from pathlib import Path
from statistics import mean

from caseplan import Planner
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host.memory.records import Settings
from caseplan_host.planning import packs
from caseplan_host.planning.compiling import train_pack
from caseplan_host.planning.inspection import describe
from caseplan_host.planning.running import Run, answers
from caseplan_host.planning.training import Options
from caseplan_host.problems import Generator
from caseplan_host.resources import bundled
from caseplan_host.runtime import micropython
from caseplan_host.terminal import say

_EXAMPLE = "arm"
_BUDGET = 2048
_HEAP = 160 * 1024
_ROUNDS = 6
_PROBLEMS_A_ROUND = 25


def run_demo() -> None:
    """Print the demonstration."""
    interpreter = micropython()
    folder = bundled("examples") / _EXAMPLE
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"{_EXAMPLE}.cpk"
        say(f"1. Train the example '{_EXAMPLE}' on this computer\n")
        samples = sorted(folder.glob("sample*.pddl"))
        train_pack(folder / "domain.pddl", samples, path, Options(budget=_BUDGET))
        say(
            f"\n2. Solve new problems under MicroPython, as viper code for {interpreter.arch},"
            f" in a heap of {_HEAP // 1024} KB\n"
        )
        _solve(path, sorted((folder / "problems").glob("*.pddl")))
        say("\n3. Empty the store and learn there: it fills up, and then forgets to make room\n")
        _learn(path)


def _solve(path: Path, files: list[Path]) -> None:
    pack = packs.load(path)
    problems = [pack.read_problem(file) for file in files]
    replies = list(answers(path, problems, Run(heap=_HEAP)))
    searches = answers(path, problems, Run(heap=_HEAP, cases=False))
    for file, reply, search in zip(files, replies, searches, strict=True):
        say(
            f"{file.name}: {reply['status']} in {reply['us']} us with {reply['expansions']}"
            f" expansions (search alone: {search['us']} us, {search['expansions']} expansions)"
        )
        steps = " ".join("(" + "\xa0".join(step) + ")" for step in reply["steps"])
        for line in textwrap.wrap(steps, 96, break_on_hyphens=False):
            say("    " + line.replace("\xa0", " "))
    say(f"\n{replies[0]['runtime']} had {replies[0]['heap']:,} bytes of heap in use after loading.")


def _learn(path: Path) -> None:
    planner = Planner(str(path))
    parts = planner.parts
    empty = packs.empty_store(parts.w.facts, parts.strategy.kind, Settings.of(parts.store))
    write(str(path), PLANNING, empty, planner.pack)
    generator = Generator(packs.load(path).task, 1, lambda problem: None)
    say("problems  expansions  cases  bytes  probes covered  abstracted  deleted")
    for done in range(1, _ROUNDS + 1):
        problems = [generator.draw() for _ in range(_PROBLEMS_A_ROUND)]
        replies = list(answers(path, problems, Run(heap=_HEAP, learn=True)))
        facts = describe(path)
        say(
            f"{done * _PROBLEMS_A_ROUND:8}  {mean(r['expansions'] for r in replies):10.1f}"
            f"  {facts['cases']:5}  {facts['used']:5}"
            f"  {facts['probes_covered']:8} of {facts['probes_held']:2}"
            f"  {facts['tallies']['abstracted']:10}  {facts['tallies']['deleted']:7}"
        )
    say(f"\nThe store never passed its {_BUDGET:,} bytes. {describe(path)['meaning']}")
