"""Plots of lines a game, each with a CSV of its points."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from caseplan_host import outputs
from caseplan_host.tetris.compiled import Array
from caseplan_host.tetris.results import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Point(NamedTuple):
    """The games played at one place on one curve."""

    series: str
    x: int
    score: Summary


def check_plot(plot: Path, pack: Path | None) -> None:
    """Refuse a plot that could not be saved, or that would replace the pack."""
    inputs = [pack] if pack else []
    outputs.check_plot(plot, "-o", *inputs)
    outputs.check_report(plot.with_suffix(".csv"), *inputs, header="series,")


def panels(count: int) -> "tuple[Figure, list[Axes]]":
    """A figure with one panel, or an even number of them, two abreast."""
    from matplotlib.figure import Figure

    rows, columns = (count + 1) // 2, min(count, 2)
    figure = Figure((6 * columns, 4 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def draw(axes: "Axes", title: str, unit: str, points: list[Point], series: Sequence[str]) -> None:
    """The curves of some series, with bars of one standard error. Each has a colour of its own."""
    names = list(dict.fromkeys(point.series for point in points))
    for name in series:
        own = [point for point in points if point.series == name]
        axes.errorbar(
            [point.x for point in own],
            [point.score.mean_lines for point in own],
            [point.score.standard_error or 0 for point in own],
            color=f"C{names.index(name)}",
            marker=".",
            capsize=2,
            label=name,
        )
    axes.set(title=title, xlabel=unit, ylabel="lines a game", ylim=(0, None))
    axes.grid(alpha=0.3)
    if len(series) > 1:
        axes.legend(fontsize="small")


def scatter(axes: "Axes", title: str, usages: Array, values: Array, kept: Array) -> None:
    """Every case by its usage and its value: black if it is kept, and grey if it is forgotten."""
    axes.scatter(usages, values, 2, "0.75", rasterized=True)
    axes.scatter(usages[kept], values[kept], 2, "black", rasterized=True)
    axes.set_xscale("symlog")
    axes.set(title=title, xlabel="usage", ylabel="value", xlim=(-0.2, None))


def save(figure: "Figure", plot: Path, points: list[Point], x: str) -> Path:
    """Write the figure, and the points as CSV, whose path is returned. `x` heads their places."""
    table = plot.with_suffix(".csv")
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["series", x, "games", "mean_lines", "standard_error"])
        for series, place, score in points:
            figures = (f"{score.mean_lines:.2f}", f"{score.standard_error:.2f}")
            writer.writerow([series, place, score.games, *figures])
    figure.savefig(plot, dpi=80)
    return table


def learning_curve(points: list[Point], plot: Path) -> None:
    """Lines against the moves of training, with a series for each stage."""
    figure, (axes,) = panels(1)
    stages = list(dict.fromkeys(point.series for point in points))
    draw(axes, "Learning curve", "moves of training", points, stages)
    save(figure, plot, points, "moves")
