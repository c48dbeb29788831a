"""The commands that train a Tetris player, play with it, prune it and profile it."""

import contextlib
import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from caseplan_host.commands.where import AsBoard, AtPort, InHeap, simulated
from caseplan_host.sizes import parse_size
from caseplan_host.terminal import note, say
from caseplan_host.tetris import SHIPPED

app = typer.Typer(help="Tetris, played from a few kilobytes of cases.", no_args_is_help=True)

_MOST = (1 << 30) - 1  # the largest integer that a board need not allocate
_MOVES = 1_000_000
_SLOW_MOVES = 10_000

Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=_MOST, help="Seeds the pieces.")]
Height = Annotated[int, typer.Option(metavar="ROWS", min=4, max=20, help="The board's height.")]
Effort = Annotated[
    float, typer.Option(metavar="X", help="Train for this many times the usual moves.")
]


class Player(StrEnum):
    """The choices of `train --player`."""

    SUMMED = "summed"
    PAPER = "paper"


@app.command()
def train(
    output: Output,
    budget: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="The memory for cases: 2KB, or all of the paper's."),
    ] = None,
    seed: Seed = 0,
    player: Annotated[Player, typer.Option(help="The method.")] = Player.SUMMED,
    effort: Effort = 1.0,
    curve: Annotated[
        Path | None, typer.Option(metavar="PLOT", help="Also plot the learning curve, with a CSV.")
    ] = None,
) -> None:
    """Train a player from scratch."""
    from caseplan_host.tetris.making import train_pack

    size = None if budget is None else parse_size(budget)
    say(train_pack(output, player is Player.PAPER, size, seed, effort, curve))


@app.command()
def play(
    pack: Annotated[
        Path, typer.Argument(metavar="[PACK]", help="Default: the bundled one.", show_default=False)
    ] = SHIPPED,
    height: Height = 20,
    games: Annotated[int, typer.Option(metavar="N", min=1, max=_MOST, help="Games to play.")] = 1,
    max_moves: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=_MOST,
            help=f"Stop a game here: {_MOVES:,}, or {_SLOW_MOVES:,} with --watch or --port.",
        ),
    ] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a line of JSON for each move.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Animate the games.")] = False,
    speed: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="Pieces a second, with --watch.")
    ] = 6,
    timeout_us: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**8, help="The paper's player's time for a move."),
    ] = None,
    heap: InHeap = None,
    board: AsBoard = None,
    port: AtPort = None,
) -> None:
    """Play games, and count the lines."""
    from caseplan_host.tetris import playing
    from caseplan_host.tetris.results import Summary

    heap_bytes, chosen = simulated(heap, board, port)
    pack = _find(pack)
    if chosen:
        from caseplan.tetris import load
        from caseplan_host.board.fit import check_pieces

        check_pieces(chosen, load(str(pack)))
    moves = max_moves or (_SLOW_MOVES if watch or port else _MOVES)
    match = playing.Match(pack, height, games, moves, seed, timeout_us or 0, heap_bytes, port)
    try:
        with contextlib.ExitStack() as stack:
            listeners = []
            if trace:
                listeners.append(stack.enter_context(playing.tracing(trace, pack)))
            if watch:
                from caseplan_host.tetris.watching import watching

                listeners.append(stack.enter_context(watching(height, speed)))
            runtime, scores = playing.play(match, listeners)
            summary = Summary.of(scores)
    except BrokenPipeError:  # the trace's reader has seen enough
        return
    if as_json:
        say(json.dumps(summary._asdict() | {"runtime": runtime}))
        return
    say(f"{summary} (10x{height}, {runtime})")
    if summary.lost < games and not max_moves:
        note(f"A game is stopped at {moves:,} moves. --max-moves changes that.")


@app.command()
def prune(
    pack: Annotated[Path, typer.Argument(metavar="PACK", help="Or `tetris`, the bundled one.")],
    budget: Annotated[str, typer.Option(metavar="SIZE", help="The memory for cases.")],
    output: Output,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For the paper's player: sum (the default), usage, value, product, injury, "
            "compact-usage, compact-value, compact-density or compact-nun.",
        ),
    ] = None,
    alpha: Annotated[float | None, typer.Option(metavar="X", help="For sum or product.")] = None,
    beta: Annotated[float | None, typer.Option(metavar="X", help="For sum or product.")] = None,
    seed: Seed = 0,
    effort: Effort = 1.0,
) -> None:
    """Forget cases until a player fits a budget."""
    from caseplan_host.tetris.making import prune_pack

    say(prune_pack(_find(pack), output, parse_size(budget), policy, (alpha, beta), seed, effort))


@app.command()
def profile(
    pack: Annotated[
        Path | None, typer.Argument(metavar="[PACK]", help="Default: train the paper's player.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PLOT", help="The CSV goes beside it.")
    ] = Path("tetris-profile.png"),
    games: Annotated[int, typer.Option(metavar="N", min=2, max=10**6, help="Games a point.")] = 100,
    seed: Seed = 0,
) -> None:
    """Plot lines against the cases kept, for each way to forget, and against the time allowed."""
    from caseplan_host.tetris.profiles import write_profile

    say(write_profile(pack and _find(pack), output, games, seed))


def _find(pack: Path) -> Path:
    """`tetris` names the bundled pack, as it does for `upload`."""
    return SHIPPED if pack == Path("tetris") and not pack.is_file() else pack
