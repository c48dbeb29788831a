"""The figures of a run, as text and as a picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path
from statistics import geometric_mean, median

from tools.bench.attempt import Attempt

_NEAR = 1.05  # times the best cost known
_IMPROVING_US = 3_000_000
_COLOURS = {"with cases": "#0b62c4", "without cases": "#e08a00"}


@dataclass(frozen=True)
class Run:
    """caseplan on one problem."""

    us: int
    cost: int
    """Of the default answer."""
    points: list[tuple[int, int, int]]
    """The time, the work and the cost of the first plan, and of each better one."""
    longest_slice: int

    def cost_at(self, us: float) -> float:
        return min((cost for when, _, cost in self.points if when <= us), default=inf)

    def work_for(self, cost: float) -> float:
        return next((work for _, work, reached in self.points if reached <= cost), inf)


@dataclass(frozen=True)
class Findings:
    """All runs on one robot's problems."""

    runs: dict[str, list[Run]]
    peers: dict[str, list[Attempt]]
    optima: list[int] | None

    @property
    def best(self) -> list[int]:
        """The optima, or else the least costs that any run came to."""
        costs = [[run.points[-1][2] for run in runs] for runs in self.runs.values()]
        costs += [[run.cost for run in runs] for runs in self.runs.values()]
        return self.optima or [min(column) for column in zip(*costs, strict=True)]

    @property
    def yardstick(self) -> str:
        return "the optimum" if self.optima else "the best known"


def lines(found: Findings) -> Iterator[str]:
    """Means of ratios are geometric."""
    best = found.best
    for label, runs in found.runs.items():
        ratios = [run.cost / least for run, least in zip(runs, best, strict=True)]
        first = [run.points[0][2] / least for run, least in zip(runs, best, strict=True)]
        late = [run.cost_at(_IMPROVING_US) / least for run, least in zip(runs, best, strict=True)]
        work = median(run.work_for(_NEAR * least) for run, least in zip(runs, best, strict=True))
        yield f"  {label}, over {found.yardstick}:"
        yield (
            f"    first plan {geometric_mean(first):.3f}x"
            f" in {median(run.points[0][0] for run in runs) / 1000:,.0f} ms;"
            f" default {geometric_mean(ratios):.3f}x, worst {max(ratios):.3f}x,"
            f" in {median(run.us for run in runs) / 1000:,.0f} ms,"
            f" slowest {max(run.us for run in runs) / 1000:,.0f};"
            f" after 3 s {geometric_mean(late):.3f}x"
        )
        longest = max(run.longest_slice for run in runs) / 1000
        yield f"    {work:,.0f} work to come within 5%; longest slice {longest:.1f} ms"
    ours = found.runs["with cases"]
    for label, attempts in found.peers.items():
        if not attempts:
            continue
        pairs = [(run, a.cost) for run, a in zip(ours, attempts, strict=False) if a.cost]
        text = f"  {label}: {len(pairs)} of {len(attempts)} solved"
        if pairs:
            ratios = [run.cost / cost for run, cost in pairs]
            text += (
                f", in {median(a.us for a in attempts) / 1000:,.0f} ms; caseplan's default costs"
                f" {geometric_mean(ratios):.3f}x, at worst {max(ratios):.3f}x"
            )
        yield text


def draw(findings: dict[str, Findings], where: str, path: Path) -> None:
    """Plot the mean cost against time, for each robot."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1 + 2.6 * len(findings), 3.6), layout="constrained")
    legend = {}
    for axes, (robot, found) in zip(
        figure.subplots(1, len(findings), squeeze=False)[0], findings.items(), strict=True
    ):
        best = found.best
        for label, runs in found.runs.items():
            start = max(run.points[0][0] for run in runs)
            times = sorted({max(us, start) for run in runs for us, _, _ in run.points})
            times.append(max(times[-1], _IMPROVING_US))
            costs = [
                geometric_mean(run.cost_at(us) / b for run, b in zip(runs, best, strict=True))
                for us in times
            ]
            name = f"caseplan {label} ({where})"
            axes.step(
                [us / 1000 for us in times], costs, where="post", color=_COLOURS[label], label=name
            )
        default = median(run.us for run in found.runs["with cases"]) / 1000
        axes.axvline(default, color="#0b62c4", linestyle=":", label="default effort ends")
        for (label, attempts), marker in zip(found.peers.items(), "s^", strict=False):
            solved = [(a.us, a.cost / b) for a, b in zip(attempts, best, strict=False) if a.cost]
            if solved:
                us, ratios = zip(*solved, strict=True)
                point = median(us) / 1000, geometric_mean(ratios)
                axes.plot(*point, marker, color="#555555", label=f"{label} (desktop)")
        axes.axhline(1, color="#2a9d55", linewidth=1, zorder=0)
        axes.set(xscale="log", title=robot, xlabel="Milliseconds", ylabel=f"Over {found.yardstick}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)
