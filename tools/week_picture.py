"""Draw the README's first picture: the week of `caseplan demo`, timed on an emulated Pico."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from caseplan_host import demo
from caseplan_host.task import Problem
from caseplan_host.terminal import say
from tools.bench.streams import answer
from tools.bench.suite import ROOT

_LEARNING, _PLAIN, _GREY = "#0b62c4", "#c25400", "#777777"
_WITHOUT_CASES = 3  # jobs a day: each takes the same work


def draw(days: Sequence[demo.Day], output: Path) -> None:
    figure = Figure(figsize=(9.6, 3.4), layout="constrained")
    times, store = figure.subplots(1, 2, width_ratios=(5, 2))
    middles = [number + 0.5 for number in range(len(days))]
    for number, day in enumerate(days):
        places = [number + (job + 0.5) / len(day.learning) for job in range(len(day.learning))]
        times.plot(places, [us / 1000 for us in day.learning], ".", color=_LEARNING, alpha=0.3)
    for field, colour in (("without_cases", _PLAIN), ("learning", _LEARNING)):
        medians = [median(getattr(day, field)) / 1000 for day in days]
        times.plot(middles, medians, "o-", color=colour, label=field.replace("_", " "))
        say(f"{field}: {', '.join(f'{ms:.0f}' for ms in medians)} ms")
    times.set(ylabel="Milliseconds to plan", ylim=0, title="Each job, and each day's median")
    times.legend(frameon=False, loc="center right")
    bars = store.bar(middles, [day.used for day in days], color=_GREY, alpha=0.5)
    store.bar_label(bars, [str(day.forgotten) for day in days], label_type="center")
    store.axhline(demo.BUDGET, color=_GREY, linestyle=":")
    store.set(ylabel="Bytes of cases", title="The store; jobs forgotten")
    for axes in (times, store):
        axes.set_xticks(middles, demo.DAYS, size=9)
        axes.title.set_size(10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(output, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.week_picture", description=__doc__)
    parser.add_argument("uf2", type=Path, help="MicroPython for the Pico")
    parser.add_argument("--output", "-o", type=Path, default=ROOT / "docs" / "week.png")
    given = parser.parse_args()
    timed: dict[str, list[int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        pack = Path(scratch, "warehouse.cpk")

        def on_pico(jobs: Sequence[Problem]) -> None:
            timed["learning"] = [each.us for each in answer(pack, jobs, "learn", given.uf2)]
            plain = answer(pack, jobs[:_WITHOUT_CASES], "no-cases", given.uf2)
            timed["without_cases"] = [each.us for each in plain]

        draw([day._replace(**timed) for day in demo.week(pack, on_pico)], given.output)


if __name__ == "__main__":
    main()
