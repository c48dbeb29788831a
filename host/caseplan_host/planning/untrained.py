"""A pack for one problem on this computer: it has no cases, and no time is spent on training."""

from dataclasses import replace
from pathlib import Path

from caseplan.model.strategy import LOCAL_SEARCH, ROUTES
from caseplan.planner import MOST_ARENA
from caseplan_host.planning import packs
from caseplan_host.planning.rig import ROOMY, Options, Rig
from caseplan_host.task import Task

_EFFORT = 1_000_000  # work


def write_untrained(task: Task, path: Path) -> None:
    """Write a pack that searches in the largest arena. Its folder is used for scratch."""
    rig = Rig(task, Options(), path.parent)
    strategy = packs.Strategy(
        search_agenda=1,
        most_steps=4096,
        arena_words=MOST_ARENA // 2,
        effort=_EFFORT,
        passes=LOCAL_SEARCH | rig.merging,
    )
    if rig.routes:
        strategy = replace(strategy, kind=rig.per_goal, passes=LOCAL_SEARCH | ROUTES, rival=0)
    packs.save(path, rig.sections(strategy, ROOMY))
