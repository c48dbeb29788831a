"""What `train` and `prune` do around the learning: check the request, show progress, and save."""

import math
from collections.abc import Iterable
from pathlib import Path

from caseplan.pack import TETRIS
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_pack
from caseplan_host.terminal import note
from caseplan_host.tetris import charts, forgetting, games, reinforcement, tables, training
from caseplan_host.tetris.casebase import CASE_BYTES, CaseBase
from caseplan_host.tetris.results import Summary
from caseplan_host.tetris.tables import Tables

_SUMMED_BUDGET = 2048
_LEAST_PAPER_BYTES = 7 * CASE_BYTES
_POLICY = "sum"
_CURVE_GAMES = 50


def train_pack(
    output: Path, paper: bool, budget: int | None, seed: int, effort: float, curve: Path | None
) -> str:
    """Train a player, save it, and say how it plays."""
    _check_request(paper, budget, effort)
    check_pack(output, TETRIS)
    if curve:
        charts.check_plot(curve, output)
    if paper:
        cases, points = _follow(reinforcement.train(seed, effort))
        assert isinstance(cases, CaseBase)
        cases = forgetting.forget(cases, budget // CASE_BYTES, _POLICY) if budget else cases
    else:
        cases, points = _follow(training.train(budget or _SUMMED_BUDGET, seed, effort))
    report = _save(cases, output)
    if curve:
        charts.learning_curve(points, curve)
    return report


def prune_pack(
    pack: Path,
    output: Path,
    budget: int,
    policy: str | None,
    weights: tuple[float | None, float | None],
    seed: int,
    effort: float,
) -> str:
    """Cut a player to `budget` bytes of cases, save it, and say how it plays."""
    cases = games.read(pack)
    _check_request(isinstance(cases, CaseBase), budget, effort)
    check_pack(output, TETRIS, pack)
    if (
        any(weight is not None for weight in weights)
        and (policy or _POLICY) not in forgetting.WEIGHTS
    ):
        raise InputError("--alpha and --beta go with --policy sum or --policy product")
    if not all(weight is None or abs(weight) <= 1e6 for weight in weights):
        raise InputError("--alpha and --beta must be numbers from -1000000 to 1000000")
    if isinstance(cases, CaseBase):
        policies = (*forgetting.PROGRESSIVE, *forgetting.COMPACTING)
        if policy is not None and policy not in policies:
            raise InputError(f"{policy!r} is not a policy: choose from {', '.join(policies)}")
        cases = forgetting.forget(cases, budget // CASE_BYTES, policy or _POLICY, *weights)
    elif policy is not None or weights != (None, None):
        raise InputError(f"a policy is for the paper's player, and {pack} holds a summed one")
    elif len(cases) > budget:
        cases, _ = _follow(training.prune(cases, budget, seed, effort))
    return _save(cases, output)


def _check_request(paper: bool, budget: int | None, effort: float) -> None:
    least = _LEAST_PAPER_BYTES if paper else tables.LEAST_BYTES
    if budget is not None and budget < least:
        raise InputError(f"--budget is too small: this player needs at least {least} bytes")
    if not 0 < effort <= 100:
        raise InputError("--effort must be above 0, and at most 100")


def _score(cases: Tables | CaseBase, count: int) -> Summary:
    scores = games.play_games(games.player_of(cases), cases.ROWS, 0, range(count), games.MOST_MOVES)
    return Summary.of(scores)


def _follow(
    steps: Iterable[tuple[str, int, Tables | CaseBase]],
) -> tuple[Tables | CaseBase, list[charts.Point]]:
    """Print the learning curve as it is made. Its scores decide nothing."""
    note("The first run compiles the trainer, which takes some seconds.")
    cases, points = None, []
    for stage, moves, cases in steps:
        if not points:
            note(f"{'stage':<11}{'moves':>11}{'cases':>8}  lines a game on 10x{cases.ROWS}")
        score = _score(cases, _CURVE_GAMES)
        points.append(charts.Point(stage, moves, score))
        bar = "#" * round(math.sqrt(score.mean_lines) / (4 if isinstance(cases, Tables) else 0.5))
        note(f"{stage:<11}{moves:>11,}{len(cases):>8,}{score.mean_lines:>8,.0f} {bar[:60]}")
    assert cases is not None
    return cases, points


def _save(cases: Tables | CaseBase, output: Path) -> str:
    cases.save(output.resolve())
    saved = games.read(output)
    return (
        f"{output}: {len(saved):,} cases in a pack of {output.stat().st_size:,} bytes. "
        f"On 10x{saved.ROWS}, {_score(saved, 2 * _CURVE_GAMES)}."
    )
