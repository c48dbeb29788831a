"""Whole games on the compiled engine."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from caseplan.tetris import Pieces, load
from caseplan.tetris.nearest import NearestPlayer
from caseplan_host.tetris import features, patterns, retrieval, tables
from caseplan_host.tetris.casebase import CaseBase
from caseplan_host.tetris.compiled import Array, entry, raw
from caseplan_host.tetris.engine import draw, play
from caseplan_host.tetris.results import Game
from caseplan_host.tetris.tables import Tables

MOST_MOVES = 1_000_000
"""Where a game that is only played for a progress report or a profile is stopped."""

_SUMMED, _NEAREST, _WEIGHTED = range(3)
_STRETCH = 1 << 15  # moves between two returns to Python, which alone hears Ctrl-C


class Player(NamedTuple):
    """Any of the three kinds of player, in the one shape that the compiled game takes."""

    kind: int
    values: Array
    table: Array
    settings: Array


def read(path: Path) -> Tables | CaseBase:
    """The cases in a pack, checked by the core."""
    player = load(str(path))
    return CaseBase.of(player) if isinstance(player, NearestPlayer) else Tables.of(player)


def player_of(cases: Tables | CaseBase) -> Player:
    """The player that the pack of these cases would be."""
    if isinstance(cases, Tables):
        offsets = tables.offsets(cases.windows)
        return Player(_SUMMED, cases.rounded(), offsets, cases.settings())
    table = retrieval.neighbours(cases.names, cases.neighbours)
    return Player(_NEAREST, cases.rounded(), table, cases.settings())


def weighted_player(weights: Sequence[float] | Array) -> Player:
    """A player that weighs the nine classic features."""
    values = np.array(weights, np.float32).reshape(9)
    return Player(_WEIGHTED, values, np.zeros(0, np.int32), np.zeros(0, np.int64))


@entry
def _play(player: Player, rows: int, position: Array, pieces: Array, log: Array) -> tuple[int, int]:
    board, values, table = raw(position), raw(player.values), raw(player.table)
    settings = raw(player.settings)
    lines = 0
    for turn in range(len(log)):
        piece = draw(raw(pieces))
        if player.kind == _SUMMED:
            move = patterns.choose(board, rows, piece, values, table, settings)
        elif player.kind == _NEAREST:
            move = retrieval.choose(board, rows, piece, values, table, settings)
        else:
            move = features.choose(board, rows, piece, values)
        log[turn] = move << 3 | piece
        if move < 0:
            return turn + 1, lines
        lines += play(board, move)
    return len(log), lines


def stretches(
    player: Player, rows: int, seed: int, game: int, max_moves: int | None
) -> Iterator[tuple[Array, Game]]:
    """Play one game. Give each stretch of turns, as `move << 3 | piece`, and the score so far."""
    board, pieces = np.zeros(20, np.int64), np.array(Pieces(seed, game).state, np.int64)
    score = Game(0, 0, lost=False)
    while not score.lost and score.moves != max_moves:
        log = np.empty(min(_STRETCH, max_moves - score.moves) if max_moves else _STRETCH, np.int32)
        turns, lines = _play(player, rows, board, pieces, log)
        lost = bool(log[turns - 1] < 0)
        score = Game(score.moves + turns - lost, score.lines + lines, lost)
        yield log[:turns], score


def play_games(
    player: Player, rows: int, seed: int, games: Sequence[int], max_moves: int | None = None
) -> Iterator[Game]:
    """Play the games with these numbers, on every core, and give their scores in order."""
    stop = threading.Event()

    def finish(game: int) -> Game:
        score = Game(0, 0, lost=False)
        for _, score in stretches(player, rows, seed, game, max_moves):  # noqa: B007
            if stop.is_set():
                break
        return score

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        try:
            for start in range(0, len(games), 1024):
                yield from pool.map(finish, games[start : start + 1024])
        finally:
            stop.set()
