"""A Gantt chart of a plan."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from caseplan_host.task import Problem
from caseplan_host.terminal import printable


def draw(
    steps: Sequence[Sequence[str]],
    starts: Sequence[float],
    durations: Sequence[float],
    problem: Problem,
    path: Path,
) -> None:
    """A row for each step, with a colour for each action, and a line for each event."""
    figure = Figure(figsize=(10, min(1.5 + 0.22 * len(steps), 200)), layout="constrained")
    figure.suptitle(printable(problem.name), parse_math=False)
    axes = figure.add_subplot()
    actions = sorted({step[0] for step in steps})
    colours = [f"C{actions.index(step[0]) % 10}" for step in steps]
    rows = range(len(steps))
    axes.barh(rows, durations, left=starts, color=colours, edgecolor=colours)
    labels = [printable(" ".join(step)) for step in steps]
    axes.set_yticks(rows, labels, fontsize=8, parse_math=False)
    end = max((start + length for start, length in zip(starts, durations, strict=True)), default=0)
    for time, atom, true in problem.events:
        if time <= 1.2 * end:
            axes.axvline(float(time), color="grey", linestyle=":")
            label = printable("not " * (not true) + " ".join(atom))
            axes.text(float(time), -0.5, label, rotation=90, va="top", size=7, parse_math=False)
    axes.set(xlabel="Time", ylim=(len(steps) - 0.4, -0.6))
    axes.set_xlim(left=0)
    axes.grid(axis="x", alpha=0.3)
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(path, dpi=110)
