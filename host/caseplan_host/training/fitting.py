"""What a pack does without on a board that has no room for all that would serve it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from caseplan.model.strategy import JOBS_ONLY, ROUTES
from caseplan_host.errors import InputError
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.movers import find_movers
from caseplan_host.task import Problem, Task
from caseplan_host.training.candidates import Candidates, Options
from caseplan_host.training.cases import CaseTrainer
from caseplan_host.training.evaluation import cost_ratio
from caseplan_host.training.specialists import Choice

_FOR_LEARNING = 1.05  # times the cost of a new job's plan


def overlap_must_go(task: Task, options: Options, scratch: Path) -> bool:
    """Whether schedules would crowd out a lone robot's routes, which save it far more time."""
    if not options.board or not task.timelines or task.timed or len(find_movers(task)) != 1:
        return False
    try:
        candidates = Candidates(task, options, scratch)
    except InputError:
        return True
    routed = Strategy(passes=ROUTES, most_steps=256)
    return bool(candidates.routes) and not candidates.fits(routed, candidates.empty)


def with_room_to_learn(trainer: CaseTrainer, choice: Choice, problems: Sequence[Problem]) -> Choice:
    """Without cases for single goals, if it is they that keep the board from learning jobs."""
    candidates, alone = trainer.candidates, replace(choice.strategy, kind=JOBS_ONLY)
    if (
        choice.strategy.kind == JOBS_ONLY
        or candidates.options.kind is not None
        or candidates.fits(choice.strategy, choice.store, learn=True)
        or not candidates.fits(alone, candidates.empty, learn=True)
    ):
        return choice
    planners = candidates.load(alone), candidates.load(*choice[:2])
    if cost_ratio(*(candidates.run(each, problems, effort=1) for each in planners)) > _FOR_LEARNING:
        return choice
    strategy, settings, store, lessons, _ = trainer.jobs_only(alone)
    return choice._replace(strategy=strategy, settings=settings, store=store, lessons=lessons)
