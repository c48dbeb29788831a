"""The plot of a profile."""

import warnings
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from caseplan_host.memory.profiling import Point
from caseplan_host.packs.records import POLICIES
from caseplan_host.terminal import printable

_PANELS = (
    ("coverage", 100, "Lookups covered (%)"),
    ("from_cases", 100, "Problems solved with no search (%)"),
    ("median_us", 0.001, "Median solve time, unix MicroPython (ms)"),
    ("mean_plan_length", 1, "Mean plan length (steps)"),
)


def draw(points: Sequence[Point], title: str, path: Path) -> None:
    """A panel for each measure, with a line for each policy. The board's own are solid."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    names = list(dict.fromkeys(point.policy for point in points))
    for place, (field, scale, label) in enumerate(_PANELS, 1):
        axes = figure.add_subplot(2, 2, place)
        for name, marker in zip(names, cycle("os^vDPX*"), strict=False):
            own = [p for p in points if p.policy == name and getattr(p, field) is not None]
            axes.plot(
                [point.bytes for point in own],
                [getattr(point, field) * scale for point in own],
                linestyle="-" if name in POLICIES else ":",
                marker=marker,
                markersize=4,
                label=name,
            )
        axes.set(xlabel="Bytes of cases", title=label)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=len(names))
    with warnings.catch_warnings(), rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(path, dpi=110)
