"""What an admission into a full store costs, in time and in working memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain import micropython
from tools.forgetting.streams import Workshop
from tools.forgetting.tables import table

SMALL, LARGE = 4 * 1024, 40 * 1024

_SCRIPT = Path(__file__).with_name("admit.py")
_NAMES = ("blocks-12", "depot-p03", "rovers", "satellite", "logistics")
_GROWING = "logistics"  # the one that has enough to learn for the large store
_PROBLEMS = 3000


@dataclass(frozen=True)
class Cost:
    cases: int
    admission_us: float
    solve_us: float
    working: int
    """The heap of the loaded planner, code included, less the budget."""


def measure(pack: Path, stream: Path) -> Cost:
    """Fill the pack's store from `stream`, and time the admissions that follow."""
    figures = json.loads(micropython().run(_SCRIPT, [pack, stream]))
    if not figures["admissions"]:
        raise InputError(f"the problems of {stream.name} do not fill the store")
    return Cost(
        figures["cases"],
        median(figures["admissions"]),
        median(figures["solves"]),
        figures["working"],
    )


def report(workshop: Workshop) -> Iterator[str]:
    """Measure, and yield the lines of a report in Markdown."""
    wanted = [*((name, SMALL) for name in _NAMES), (_GROWING, LARGE)]
    costs = {}
    for name, budget in wanted:
        note(f"{name}: admissions into {budget:,} bytes")
        pack = workshop.emptied(name, replace(workshop.settings(name), budget=budget))
        costs[name, budget] = measure(pack, workshop.stream(name, _PROBLEMS, False))
    yield from table(
        ("Instance", "Budget", "Cases", "Admission, µs", "Solve, µs", "Ratio", "Other heap, bytes"),
        *(
            (
                name,
                f"{budget // 1024} KB",
                f"{cost.cases:,}",
                f"{cost.admission_us:,.0f}",
                f"{cost.solve_us:,.0f}",
                f"{cost.admission_us / cost.solve_us:.2f}",
                f"{cost.working:,}",
            )
            for (name, budget), cost in costs.items()
        ),
    )
