"""What a pack does without, to save heap."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from caseplan.model.strategy import BRANCH_AND_BOUND, JOBS_ONLY, LOCAL_SEARCH, ROUTES
from caseplan_host.errors import InputError
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.movers import find_movers
from caseplan_host.task import Problem, Task
from caseplan_host.training.candidates import Candidates, Options
from caseplan_host.training.cases import CaseTrainer
from caseplan_host.training.effort import choose_passes
from caseplan_host.training.evaluation import cost_ratio, work_ratio
from caseplan_host.training.specialists import AS_QUICK, Choice

_FOR_HEAP = 1.02  # times the cost of a new job's plan
_FOR_LEARNING = 1.05
_AT_ONCE = 128 * 1024  # work: about a tenth of a second of a Pico's
_COMPARING = 32_000_000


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


def lightened(trainer: CaseTrainer, choice: Choice, problems: Sequence[Problem]) -> Choice:
    """Without cases for single goals, unless they are worth their heap."""
    candidates, alone = trainer.candidates, replace(choice.strategy, kind=JOBS_ONLY)
    empty, proofs = candidates.empty, choice.proofs
    if choice.strategy.kind == JOBS_ONLY or candidates.options.kind is not None:
        return choice
    roomy = candidates.fits(choice.strategy, choice.store, learn=True)
    if roomy and (alone.passes & ROUTES or not _at_once(candidates, alone, problems)):
        return choice
    if not alone.passes & (ROUTES | LOCAL_SEARCH):  # they have left no room for it
        alone = replace(alone, passes=alone.passes & ~BRANCH_AND_BOUND)
        alone, proofs = choose_passes(candidates, alone, empty, trainer.held_out, choice.others)
    planners = candidates.load(alone), candidates.load(*choice[:2])
    both = [candidates.run(each, problems, _COMPARING, effort=1) for each in planners]
    for_learning = not roomy and candidates.fits(alone, empty, learn=True)
    dearer = cost_ratio(*both) > (_FOR_LEARNING if for_learning else _FOR_HEAP)
    slower = roomy and work_ratio(*both) > AS_QUICK
    if (dearer or slower) and candidates.fits(*choice[:2]):
        return choice
    strategy, settings, store, lessons, _ = trainer.jobs_only(alone)
    return Choice(strategy, store, settings, lessons, proofs, choice.others)


def _at_once(candidates: Candidates, strategy: Strategy, problems: Sequence[Problem]) -> bool:
    planner = candidates.load(strategy)
    return all(planner.attempt(each, 2 * _AT_ONCE).work <= _AT_ONCE for each in problems)
