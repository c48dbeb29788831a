"""Draw the README's picture: the example warehouse robot's plan, on its map and on its battery."""

import argparse
from bisect import bisect_left
from itertools import accumulate, pairwise
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.running import answering
from tools.bench.problem import parse
from tools.bench.suite import ROOT

PROBLEM = ROOT / "examples/warehouse/problems/low-battery.pddl"
PLACES = {
    "dock": (-2, 0),
    "inbound": (-2, 4),
    "packing": (8.5, 4),
    "outbound": (10, 0),
    **{f"south{i + 1}": (3 * i, 0) for i in range(3)},
    **{f"shelf-{letter}": (3 * i, 2) for i, letter in enumerate("abc")},
    **{f"north{i + 1}": (3 * i, 4) for i in range(3)},
}
"""Where to draw each place, since PDDL gives only the distances."""
_ROUTE, _STOP, _GREY = "#0b62c4", "#c25400", "#777777"
_LANE = 0.16

Steps = list[tuple[str, ...]]


def draw_map(axes: Axes, steps: Steps) -> None:
    for entry in parse(PROBLEM.read_text()).numbers:
        name, *ends = entry.split("(")[2].split(")")[0].split()
        if name == "distance":
            corners = zip(*map(PLACES.get, ends), strict=True)
            axes.plot(*corners, color="#e8e8e8", linewidth=20, solid_capstyle="round", zorder=0)
    for name, (x, y) in PLACES.items():
        axes.plot(x, y, "o", color=_GREY, markersize=4)
        dx, dy, side = {0: (0, -0.7, "center"), 2: (-0.45, 0, "right"), 4: (0, 0.6, "center")}[y]
        axes.text(x + dx, y + dy, name, ha=side, va="center", color=_GREY, size=9)
    stops = 0
    for action, *objects in steps:
        x, y = PLACES[objects[-1]]
        if action == "drive":
            start, end = complex(*PLACES[objects[0]]), complex(x, y)
            ahead = (end - start) / abs(end - start) * _LANE
            tail, head = start + ahead * (1 - 1j), end - ahead * (1 + 1j)  # it keeps to the right
            arrow = {"arrowstyle": "-|>", "color": _ROUTE, "linewidth": 1.6}
            axes.annotate("", (head.real, head.imag), (tail.real, tail.imag), arrowprops=arrow)
        else:
            stops += 1
            dx, dy, side = (0.5, 0, "left") if y == 2 else (0, -0.7 if y else 0.65, "center")
            label = " ".join((f"{stops}.", action, *objects[:-1]))
            axes.text(x + dx, y + dy, label, ha=side, va="center", color=_STOP, weight="bold")
            axes.plot(x, y, "o", color=_STOP, markersize=9)
    x, y = PLACES[steps[0][1]]
    axes.text(x, y - 0.7, "start", ha="center", va="center", color=_ROUTE, weight="bold")
    axes.set(aspect="equal", xlim=(-2.8, 11.5), ylim=(-1.1, 5))
    axes.axis("off")


def charge_after(planner: Planner, steps: Steps, state: list[str]) -> float:
    """The battery to a tenth, from asking the planner which goals the steps meet."""

    def exceeds(tenths: int) -> bool:
        return not planner.holds(steps, state, [f"battery > {tenths / 10}"])

    return bisect_left(range(1001), True, key=exceeds) / 10


def draw_battery(axes: Axes, seconds: list[float], charges: list[float]) -> None:
    for span, (before, after) in zip(pairwise(seconds), pairwise(charges), strict=True):
        axes.plot(span, (before, after), color=_ROUTE if after < before else _STOP, linewidth=2)
    axes.set(xlabel="Seconds", ylabel="Battery, %", xlim=(0, seconds[-1]), ylim=(0, 104))
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.route_picture", description=__doc__)
    parser.add_argument("pack", type=Path, help="the pack of examples/warehouse")
    parser.add_argument("--output", "-o", type=Path, default=ROOT / "docs" / "route.png")
    given = parser.parse_args()
    (request,) = answering.requests(packs.load(given.pack).read_problem(PROBLEM))
    planner, state = Planner(str(given.pack)), request["state"]
    result = planner.plan(state, request["goal"])
    steps = result.steps
    charges = [charge_after(planner, steps[:done], state) for done in range(len(steps) + 1)]

    figure = Figure(figsize=(9.6, 3.1), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 1))
    draw_map(left, steps)
    draw_battery(right, list(accumulate(result.durations, initial=0.0)), charges)
    figure.savefig(given.output, dpi=100)


if __name__ == "__main__":
    main()
