"""Problems that a pack was not trained on, and the cases that it would learn from them."""

import os
import tempfile
from pathlib import Path

from caseplan import Planner
from caseplan.pack import PLANNING, VERSION
from caseplan.saving import write
from caseplan_host.packs.files import PlanningPack, empty_store
from caseplan_host.packs.records import Record
from caseplan_host.task import Problem
from caseplan_host.training.candidates import ROOMY
from caseplan_host.training.cases import FIRST_LESSONS
from caseplan_host.training.curriculum import Curriculum
from caseplan_host.training.evaluation import ONE_PROBLEM, Evaluator
from caseplan_host.training.problems import Generator

_FIRST_SEED = 1 << 64  # beyond those that people train with


def unseen_problems(pack: PlanningPack, count: int, seed: int) -> list[Problem]:
    """Problems like the pack's samples, from a seed that training does not use."""
    generator = _generator(pack, seed)
    return [generator.draw() for _ in range(count)]


def trial_cases(pack: PlanningPack) -> list[Record]:
    """What a short run learns in a roomy store, like that by which `train` chooses Cmax."""
    original = Planner(os.fspath(pack.path))
    store = empty_store(original.parts.w.facts, original.parts.strategy.kind, ROOMY)
    with tempfile.TemporaryDirectory() as scratch:
        path = os.fspath(Path(scratch, "roomy.cpk"))
        write(path, PLANNING, store, original.pack, VERSION)
        learner = Evaluator(Path(path), learn=True)
        Curriculum(_generator(pack, 0), (), 1, lambda _: None).teach(learner, FIRST_LESSONS)
        return learner.cases()


def _generator(pack: PlanningPack, seed: int) -> Generator:
    evaluator = Evaluator(pack.path)

    def length(problem: Problem) -> int | None:
        outcome = evaluator.attempt(problem, ONE_PROBLEM)
        return None if outcome.cost is None else outcome.length

    return Generator(pack.task, _FIRST_SEED + abs(seed), length)
