"""The board and the pieces, against tetris-gymnasium and against the stated rules."""

import collections
import contextlib
import itertools
import random

import numpy as np
import pytest
from tetris_gymnasium.envs import Tetris

from caseplan.tetris import NAMES, Board, Pieces, cells, load
from caseplan.tetris.pieces import FIRST
from caseplan_host.tetris import SHIPPED

FIELD = set(itertools.product(range(10), range(20)))


def outline(points):
    left, bottom = (min(axis) for axis in zip(*points, strict=True))
    return left, {(x - left, y - bottom) for x, y in points}


def drop_in_gymnasium(game, piece, move):
    """Turn and slide its own piece of that name, and let it find the row and clear the lines."""
    left, wanted = outline(cells(move))
    tetromino = game.tetrominoes["IOTSZJL".index(NAMES[piece])]
    for _ in range(4):
        tetromino = game.rotate(tetromino)
        inset, shape = outline([(x, -y) for y, x in np.argwhere(tetromino.matrix)])
        if shape == wanted:
            game.active_tetromino, game.x, game.y = tetromino, game.padding + left - inset, 0
            return game.commit_active_tetromino()[2]
    raise AssertionError(f"{wanted} is no rotation of {NAMES[piece]}")


def test_drops_and_clears_agree_with_tetris_gymnasium():
    game = Tetris(height=28)  # room to spawn in, since it ends a game by another rule
    game.reset(seed=0)
    player, board, dice, scratch = load(str(SHIPPED)), Board(), random.Random(0), Board()
    clears, rotations = collections.Counter(), set()
    for _ in range(6000):
        piece = dice.randrange(7)
        move = board.drop(dice.randrange(FIRST[piece], FIRST[piece + 1]), dice.randrange(10))
        if move < 0 or dice.random() < 0.85:
            move = player.choose(board, piece)
        if move < 0:
            board.clear()
            game.reset()
            continue
        lines = board.play(move)
        assert drop_in_gymnasium(game, piece, move) == lines
        filled = game.crop_padding(game.board)[::-1] > 0
        assert list(board.columns) == list((1 << np.arange(28)) @ filled)
        scratch.fill(list(board.columns))
        assert board.tops == scratch.tops
        clears[lines] += 1
        rotations.add(move >> 9)
    assert set(clears) == {0, 1, 2, 3, 4} and len(rotations) == 19


def test_a_piece_may_not_stick_out_even_if_a_line_would_clear():
    board = Board(4)
    board.fill([0b11] * 9 + [0])
    assert board.drop(1, 0) == -1 and board.play(board.drop(1, 9)) == 2
    board.fill([0b0111] + [0b0011] * 8 + [0])
    assert board.drop(2, 0) == -1 and board.drop(2, 1) >= 0
    board.fill([0b10] * 9 + [0b01])
    assert board.drop(1, 9) == -1


def test_illegal_moves_and_positions_are_refused():
    board = Board()
    for move in (-1, 1, 19 << 9, 7 << 5, 1 << 20):
        with pytest.raises(ValueError, match="not a legal move"):
            board.play(move)
    for columns in ([0] * 9, [1] * 10, [1 << 20] + [0] * 9, [-2] + [0] * 9):
        with pytest.raises(ValueError, match="ten columns"):
            board.fill(columns)
    for rows in (3, 21):
        with pytest.raises(ValueError, match="4 to 20"):
            Board(rows)
    assert list(board.columns) == [0] * 10


def test_only_a_move_that_some_board_allows_has_cells():
    shaped = set()
    for move in range(-600, 20 << 9):
        with contextlib.suppress(ValueError):
            assert len(set(cells(move)) & FIELD) == 4
            shaped.add(move)
    tall_i, flat_i = 1 << 9, 0
    assert {tall_i | 9 << 5 | 16, flat_i | 6 << 5 | 19, 18 << 9} <= shaped and min(shaped) == 0


@pytest.mark.parametrize("number", [-1, 1 << 30, 1 << 32])
def test_a_seed_or_a_game_out_of_range_is_refused(number):
    pieces = Pieces(5)
    for arguments in ((number, 0), (0, number)):
        with pytest.raises(ValueError, match="from 0 to"):
            pieces.start(*arguments)
    assert pieces.state == Pieces(5).state


def test_pieces_are_uniform_and_independent():
    source = Pieces(3)
    drawn = [source.draw() for _ in range(49_001)]
    pairs = np.bincount(np.array(drawn[1:]) * 7 + drawn[:-1])
    assert len(pairs) == 49 and ((pairs - 1000) ** 2 / 1000).sum() < 85  # chi-squared, p = 0.001


def test_every_seed_and_game_has_its_own_pieces():
    numbers = (0, 1, 2, 1 << 16, (1 << 30) - 1)
    sources = [Pieces(seed, game) for seed in numbers for game in numbers]
    assert len({tuple(source.draw() for _ in range(12)) for source in sources}) == 25
