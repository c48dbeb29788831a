"""A pack for one problem on this computer: it has no cases, and no time is spent on training."""

from pathlib import Path

from caseplan.planner import MOST_ARENA
from caseplan_host.planning import packs
from caseplan_host.planning.tables import Layout
from caseplan_host.planning.rig import ROOMY
from caseplan_host.task import Task


def write_untrained(task: Task, path: Path) -> None:
    """Write a pack that only searches, in the largest arena."""
    layout = Layout(task)
    strategy = packs.Strategy(search_agenda=1, most_steps=4096, arena_words=MOST_ARENA // 2)
    store = packs.empty_store(layout.operators.facts, strategy.kind, ROOMY)
    packs.save(path, layout.sections(False) | strategy.section() | store)
