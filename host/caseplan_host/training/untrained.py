"""A pack for one problem on this computer: it has no cases, and no time is spent on training."""

from dataclasses import replace
from pathlib import Path

from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH, ROUTES, TOURS
from caseplan.planner import MOST_ARENA
from caseplan_host import packs
from caseplan_host.task import Task
from caseplan_host.training.candidates import ROOMY, Candidates, Options

_EFFORT = 1_000_000  # work


def write_untrained(task: Task, path: Path) -> None:
    """Write a pack that searches in the largest arena. Its folder is used for scratch."""
    candidates = Candidates(task, Options(), path.parent)
    strategy = packs.Strategy(
        search_agenda=1,
        most_steps=4096,
        arena_words=MOST_ARENA // 2,
        effort=_EFFORT,
        passes=LOCAL_SEARCH | candidates.merging,
    )
    if candidates.routes:
        strategy = replace(
            strategy, kind=candidates.per_goal, passes=LOCAL_SEARCH | ROUTES, rival=0
        )
    elif candidates.tours:
        strategy = replace(strategy, passes=strategy.passes | TOURS)
    if candidates.layers:
        strategy = replace(strategy, passes=strategy.passes | BRANCH_AND_BOUND)
    packs.save(path, candidates.sections(strategy, ROOMY))
