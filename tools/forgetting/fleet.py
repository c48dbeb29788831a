"""A fleet: each board learns from a stretch of a drifting stream, and their packs are merged."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean

from caseplan import Planner
from caseplan_host import train
from caseplan_host.terminal import note
from tools.forgetting.drift import NAMES
from tools.forgetting.streams import Workshop
from tools.forgetting.tables import table

Request = Sequence[Sequence[str]]
"""A state and a goal."""

MERGED = "merged"

_BOARDS = 3
_HELD_OUT = 2  # one problem in so many


def compare(
    start: Path, stream: Sequence[Request], boards: int, merge: Callable[[list[Path]], Path]
) -> dict[str, list[int]]:
    """The expansions of each board's pack and of their merger, on problems that none has met."""
    lessons = [each for number, each in enumerate(stream) if number % _HELD_OUT]
    fleet = {}
    for board in range(boards):
        path = Path(shutil.copy(start, start.with_stem(f"board-{board + 1}")))
        planner = Planner(str(path), learn=True)
        planner.parts.cycle.finder.recall = None  # no problem comes twice, so jobs are of no use
        for state, goal in lessons[board * len(lessons) // boards :][: len(lessons) // boards]:
            planner.plan(state, goal, effort=0)
        planner.save()
        fleet[f"board {board + 1}"] = path
    fleet[MERGED] = merge(list(fleet.values()))
    planners = {title: Planner(str(path)) for title, path in fleet.items()}
    return {
        title: [planner.plan(s, goal, effort=0).expansions for s, goal in stream[::_HELD_OUT]]
        for title, planner in planners.items()
    }


def _measure(workshop: Workshop, name: str, count: int) -> dict[str, list[int]]:
    start = workshop.emptied(name, workshop.settings(name))
    lines = workshop.stream(name, 2 * count, True).read_text().splitlines()
    files = workshop.files(name)

    def merge(donors: list[Path]) -> Path:
        output = start.with_stem(MERGED)
        output.unlink(missing_ok=True)
        note(
            train(files.domain, files.samples, output=output, start_from=donors, empty=True).report
        )
        return output

    return compare(start, [json.loads(line) for line in lines[:count]], _BOARDS, merge)


def report(workshop: Workshop, count: int) -> Iterator[str]:
    """Measure, and yield the lines of a report in Markdown."""
    runs = {name: _measure(workshop, name, count) for name in NAMES}
    rows = [
        [title, *(f"{mean(each[title]):.2f}" for each in runs.values())] for title in runs[NAMES[0]]
    ]
    yield from table(("Mean expansions", *NAMES), *rows)
