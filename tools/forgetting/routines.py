"""Each policy on a robot's routines, in a quarter of the bytes that those need.

The stream is that of tools.bench.streams. Time is counted as work, which leaves out the moments in
which this computer chooses a rival's victims.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean

from caseplan import Planner
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.memory.policies import BY_NAME
from caseplan_host.packs.records import LARGEST_BUDGET, Settings
from caseplan_host.task import Problem
from caseplan_host.terminal import say
from caseplan_host.training.problems.routines import ROUTINES, routines
from tools.forgetting.drift import RIVALS
from tools.forgetting.runs import Run, learn
from tools.forgetting.tables import table

_LEARNED, _MEASURED = 200, 400


def compare(path: Path, problems: Sequence[Problem], seed: int, scratch: Path) -> dict[str, float]:
    """The mean work for a job, under the pack's own policy and under each rival."""
    planner, copy, stream = Planner(str(path)), scratch / "pack.cpk", scratch / "stream"
    usual = Settings.of(planner.parts.store)

    def run(jobs: Sequence[Problem], settings: Settings, rival: str = "") -> Run:
        lines = ([packs.spell_state(job), packs.spell_goal(job, 0)] for job in jobs)
        stream.write_text("".join(json.dumps(line) + "\n" for line in lines))
        empty = packs.empty_store(planner.parts.w.facts, planner.parts.strategy.kind, settings)
        write(str(copy), PLANNING, empty, planner.pack)
        return learn(copy, stream, BY_NAME.get(rival), 1)

    needed = run(problems[:ROUTINES], replace(usual, budget=LARGEST_BUDGET // 32)).store.used
    quarter = replace(usual, budget=needed // 4)
    jobs = list(islice(routines(problems, packs.load(path).sensed, seed), _LEARNED + _MEASURED))
    runs = {usual.policy: run(jobs, quarter)}
    runs |= {rival: run(jobs, replace(quarter, decline=False), rival) for rival in RIVALS}
    return {title: mean(each.work[_LEARNED:]) for title, each in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.forgetting.routines", description=__doc__
    )
    parser.add_argument("pack", type=Path)
    parser.add_argument("problems", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    problems = list(map(packs.load(given.pack).read_problem, given.problems))
    with tempfile.TemporaryDirectory() as scratch:
        runs = [compare(given.pack, problems, seed, Path(scratch)) for seed in range(given.seeds)]
    rows = []
    for title in runs[0]:
        own = [run[title] / 1000 for run in runs]
        rows.append([title, *(f"{work:,.0f}" for work in (*own, mean(own)))])
    for line in table(("Thousands of work", *map(str, range(given.seeds)), "Mean"), *rows):
        say(line)


if __name__ == "__main__":
    main()
