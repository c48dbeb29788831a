"""Teach one robot's cases with their routes and without, and see what each store then covers."""

import argparse
import tempfile
from pathlib import Path
from statistics import mean

from caseplan import Planner
from caseplan.model.events import LOOKED_UP
from caseplan.model.strategy import ROUTES
from caseplan_host import grounding, pddl
from caseplan_host.packs.budget import choose_limits
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.records import Settings, records
from caseplan_host.task import Problem
from caseplan_host.terminal import say
from caseplan_host.training.candidates import ROOMY, Candidates, Options
from caseplan_host.training.evaluation import attempt
from tools.bench.robots import machines

_LESSONS = 40
_TESTS = 20


def compare(robot: str, budget: int, scratch: Path) -> None:
    """Both stores get the same lessons, and then the same new problems."""

    def sources(seed: int | str, count: int) -> list[pddl.Source]:
        return [pddl.Source("job.pddl", str(job)) for job in machines.draw(robot, seed, count)]

    task = grounding.compile_task(
        pddl.read_source(machines.domain_of(robot)), sources("sample", 3), ()
    )
    lessons, tests = (
        [
            grounding.read_problem(source, grounding.signature(task))
            for source in sources(seed, count)
        ]
        for seed, count in ((1, _LESSONS), (0, _TESTS))
    )
    candidates = Candidates(task, Options(budget=budget), scratch)
    for label, passes in (("with routes in them", 0), ("without", ROUTES)):
        strategy = Strategy(kind=candidates.per_goal, stride=6, passes=passes, most_steps=256)
        # As in training, a roomy store first shows the sizes that the real one must suit.
        trial = _taught(candidates, strategy, ROOMY, lessons[:10])
        sizes = [case.size(ROOMY.probes) for case in records(trial.parts.store)]
        limits = choose_limits(
            budget, candidates.options.coverage, candidates.options.policy, sizes
        )
        learner = _taught(candidates, strategy, Settings(budget, *limits), lessons)
        learner.save()
        store = learner.parts.store
        say(f"{store.count} cases {label}, in {store.end:,} bytes:")
        _test(Planner(learner.pack.path), tests, candidates.one_problem)


def _taught(
    candidates: Candidates, strategy: Strategy, settings: Settings, lessons: list[Problem]
) -> Planner:
    planner = candidates.load(strategy, settings, learn=True)
    for lesson in lessons:
        attempt(planner, lesson, candidates.one_problem)
    return planner


def _test(planner: Planner, problems: list[Problem], most_work: int) -> None:
    found: list[bool] = []
    planner.observe(lambda event, record, _: event == LOOKED_UP and found.append(record >= 0))
    outcomes = [attempt(planner, problem, most_work) for problem in problems]
    say(
        f"  {mean(found):.0%} of lookups find a case;"
        f" {sum(not each.expansions for each in outcomes)} of {len(problems)} need no search;"
        f" {mean(each.work for each in outcomes):,.0f} work for a first plan"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot", choices=machines.ROBOTS)
    parser.add_argument("--budget", type=int, default=2048, help="bytes of cases (%(default)s)")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(given.robot, given.budget, Path(folder))
