"""The planners' median times, as a picture."""

from pathlib import Path
from statistics import median
from typing import Any

from tools.bench.trial import CASES, LAMA, NO_CASES

_SERIES = {
    CASES: ("caseplan, 4 KB of cases (MicroPython)", "o", "#0b62c4"),
    NO_CASES: ("caseplan, search alone (MicroPython)", "D", "#e08a00"),
    LAMA: ("Fast Downward lama-first (C++)", "s", "#555555"),
}


def draw(report: dict[str, Any], path: Path) -> None:
    """Plot each decomposable or large instance of a report that has all three runs, if any has."""
    from matplotlib.figure import Figure

    rows = {
        name: [median(each["us"] for each in found["runs"][label]) / 1000 for label in _SERIES]
        for name, found in report["instances"].items()
        if found["kind"] in ("decomposable", "large") and found["runs"].keys() >= _SERIES.keys()
    }
    if not rows:
        return
    figure = Figure(figsize=(8, 1.4 + 0.26 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for name, times in rows.items():
        axes.plot([min(times), max(times)], [name, name], color="#cccccc", zorder=1)
    for column, (label, marker, colour) in enumerate(_SERIES.values()):
        times = [row[column] for row in rows.values()]
        axes.scatter(
            times, list(rows), label=label, marker=marker, color=colour, zorder=3 - column / 2
        )
    axes.set(xscale="log", xlabel="Median milliseconds for an unseen problem")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(axis="x", color="#eeeeee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8.5, columnspacing=1)
    figure.savefig(path, dpi=110)
