"""Performance profiles: the Tetris paper's experiments, and lines against the time allowed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.tetris import charts, forgetting, games, playing, reinforcement, tables, training
from caseplan_host.tetris.casebase import CaseBase
from caseplan_host.tetris.charts import Point
from caseplan_host.tetris.results import Summary
from caseplan_host.tetris.tables import Tables

_SHARES = (1, 0.98, 0.8, 0.6, 0.45, 1 / 3, 0.22, 0.15, 1 / 11, 0.05, 0.02, 0.004)
_RADII = (0, 1, 2, 3, 5)
_TIMEOUTS_US = (2, 5, 10, 20, 40, 80, 160, 320)
_PROGRESSIVE = {
    "U": ("usage",),
    "V": ("value",),
    "U + V": ("sum", 1, 1),
    "7U + V": ("sum", 7, 1),
    "U (V + 1)": ("product", 1, 1),
    "minimal injury": ("injury",),
}
_COMPACTING = {
    "compaction by U": "compact-usage",
    "compaction by V": "compact-value",
    "compaction by density": "compact-density",
    "NUN": "compact-nun",
}
_PANELS = (
    ("Figure 3: usage against value", ["U", "V"]),
    ("Figure 4: sums", ["U", "V", "U + V", "7U + V"]),
    ("Figure 6: sum against product", ["7U + V", "U (V + 1)"]),
    ("Figure 8: compaction, and minimal injury", ["U", "V", "minimal injury", *_COMPACTING]),
)
_PRUNING_EFFORT = 0.25
_ANYTIME = "anytime"
_SUMMED = "summed"


def write_profile(pack: Path | None, plot: Path, count: int, seed: int) -> str:
    """Measure `count` games a point, and write the plot and its CSV."""
    charts.check_plot(plot, pack)
    if pack:
        cases = games.read(pack)
    else:
        note("Training the paper's player")
        *_, (_, _, cases) = reinforcement.train(seed)
    if not len(cases):
        raise InputError(f"{pack} has no cases to forget")
    points = []
    measure = _summed_points if isinstance(cases, Tables) else _paper_points
    for point in measure(cases, count, seed):  # pyright: ignore[reportArgumentType]
        unit = "us" if point.series == _ANYTIME else "cases"
        note(f"{point.series:<22}{point.x:>7,} {unit:<6}{point.score}")
        points.append(point)
    if isinstance(cases, Tables):
        figure, (axes,) = charts.panels(1)
        charts.draw(axes, "The summed player, pruned (10x10)", "bytes", points, [_SUMMED])
    else:
        figure, (*top, scatter, sixth, eighth, anytime) = charts.panels(6)
        for axes, (title, series) in zip((*top, sixth, eighth), _PANELS, strict=True):
            charts.draw(axes, title, "cases kept", points, series)
        kept = forgetting.ranking(cases, *_PROGRESSIVE["7U + V"])[: len(cases) * 52 // 550]
        title = f"Figure 5: the {len(kept):,} cases that 7U + V keeps"
        charts.scatter(scatter, title, cases.usages, cases.values, kept)
        title = "Anytime retrieval, under MicroPython on this computer"
        charts.draw(anytime, title, "microseconds allowed for a move", points, [_ANYTIME])
        anytime.set_xscale("log")
    table = charts.save(
        figure, plot, points, "bytes" if isinstance(cases, Tables) else "cases_or_us"
    )
    return f"Wrote {plot} and {table}."


def _score(cases: Tables | CaseBase, count: int, seed: int) -> Summary:
    player = games.player_of(cases)
    return Summary.of(games.play_games(player, cases.ROWS, seed, range(count), games.MOST_MOVES))


def _paper_points(base: CaseBase, count: int, seed: int) -> Iterator[Point]:
    sizes = sorted({max(1, round(share * len(base))) for share in _SHARES}, reverse=True)
    for series, policy in _PROGRESSIVE.items():
        order = forgetting.ranking(base, *policy)
        for size in sizes:
            yield Point(series, size, _score(base.only(order[:size]), count, seed))
    for series, policy in _COMPACTING.items():
        order = forgetting.ranking(base, policy)
        for radius in _RADII:
            kept = base.only(forgetting.compact(base, order, radius))
            yield Point(series, len(kept), _score(kept, count, seed))
    with tempfile.TemporaryDirectory() as scratch:
        pack = Path(scratch, "paper.cpk")
        base.save(pack)
        for timeout_us in _TIMEOUTS_US:
            match = playing.Match(pack, base.ROWS, count, games.MOST_MOVES, seed, timeout_us)
            yield Point(_ANYTIME, timeout_us, Summary.of(playing.play(match)[1]))


def _summed_points(cases: Tables, count: int, seed: int) -> Iterator[Point]:
    yield Point(_SUMMED, len(cases), _score(cases, count, seed))
    while len(cases) > tables.LEAST_BYTES:
        budget = max(tables.LEAST_BYTES, len(cases) * 2 // 3)
        *_, (_, _, cases) = training.prune(cases, budget, seed, _PRUNING_EFFORT)
        yield Point(_SUMMED, len(cases), _score(cases, count, seed))
