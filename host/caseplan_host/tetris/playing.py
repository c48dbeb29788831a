"""Playing with a pack: on the compiled engine, under MicroPython, or on a board."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from caseplan.tetris import NAMES, cells, load
from caseplan.tetris.nearest import NearestPlayer
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_report
from caseplan_host.tetris import session
from caseplan_host.tetris.results import Game

Listener = Callable[[int, int, int], None]
"""Hears each turn's game, piece and move. The move is -1 for the piece that ends a game."""


@dataclass(frozen=True)
class Match:
    """Which games to play, and where."""

    pack: Path
    rows: int
    games: int
    max_moves: int
    seed: int = 0
    timeout_us: int = 0
    """The deadline for a move. Only the core has one, so this implies MicroPython."""
    heap: int | None = None
    port: str | None = None

    def __post_init__(self) -> None:
        player = load(os.fspath(self.pack))
        if self.timeout_us and not isinstance(player, NearestPlayer):
            raise InputError(
                f"--timeout-us is for the paper's player, and {self.pack} holds a summed one"
            )


def play(match: Match, listeners: Sequence[Listener] = ()) -> tuple[str, Iterator[Game]]:
    """What plays the games, and the score of each in turn."""
    if match.heap is None and match.port is None and not match.timeout_us:
        return "compiled engine", _compiled(match, listeners)
    script = Path(session.__file__)
    settings = [match.rows, match.seed, match.games, match.max_moves, match.timeout_us]
    settings.append(int(bool(listeners)))
    if match.port is not None:
        from caseplan_host.board.remote import run_on_board

        output = run_on_board(match.port, script, [match.pack, *settings])
    else:
        from caseplan_host.toolchain import micropython

        output = micropython().run(script, [os.path.abspath(match.pack), *settings], match.heap)
    runtime, *lines = output.splitlines()
    return runtime, _reported(lines, listeners)


@contextlib.contextmanager
def tracing(path: Path, pack: Path) -> Iterator[Listener]:
    """A listener that writes a line of JSON for each turn. It replaces only another trace."""
    check_report(path, pack, header='{"game": ')

    def write(game: int, piece: int, move: int) -> None:
        turn = {"game": game, "piece": NAMES[piece], "cells": cells(move) if move >= 0 else []}
        file.write(json.dumps(turn) + "\n")

    with path.open("w", encoding="utf-8") as file:
        yield write


def _compiled(match: Match, listeners: Sequence[Listener]) -> Iterator[Game]:
    from caseplan_host.tetris import games

    player = games.player_of(games.read(match.pack))
    if not listeners:
        yield from games.play_games(
            player, match.rows, match.seed, range(match.games), match.max_moves
        )
        return
    for game in range(match.games):
        for log, score in games.stretches(player, match.rows, match.seed, game, match.max_moves):
            for turn in log.tolist():
                for listener in listeners:
                    listener(game, turn & 7, turn >> 3)
            if score.lost or score.moves == match.max_moves:
                yield score


def _reported(lines: list[str], listeners: Sequence[Listener]) -> Iterator[Game]:
    game = 0
    for line in lines:
        first, *rest = map(int, line.split())
        if rest:
            yield Game(first, rest[0], bool(rest[1]))
            game += 1
        else:
            for listener in listeners:
                listener(game, first & 7, first >> 3)
