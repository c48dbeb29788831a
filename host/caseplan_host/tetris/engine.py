"""The rules, compiled. A test holds them to `caseplan.tetris.board`, move for move.

A board is 20 integers: ten columns as bit sets (bit 0 is the bottom row), then their heights.
A move is `rotation << 9 | column << 5 | row`, as in the core.
"""

import numpy as np

from caseplan.tetris import pieces
from caseplan_host.tetris.compiled import Pointer, bit_length, count_ones, kernel, raw

HEIGHTS = 10  # where a board's heights begin
MOST_MOVES = 34
FIRST = np.array(list(pieces.FIRST))
SHAPES = np.array(list(pieces.SHAPES))
WIDTH, HEIGHT, MIRROR, CELLS, BOTTOM, TOP = 0, 1, 2, 4, 8, 12  # the fields of a shape


@kernel
def shape(rotation: int, field: int) -> int:
    """One of the numbers that describe a rotation."""
    return raw(SHAPES)[rotation * 16 + field]


@kernel
def draw(state: Pointer) -> int:
    """The next piece from the state of a `Pieces`."""
    while True:
        b, c = state[1], state[2]
        drawn = (state[0] + b + state[3]) & 0xFFFF
        state[0] = b ^ (b >> 5)
        state[1] = (c + (c << 3)) & 0xFFFF
        state[2] = ((c << 6 | c >> 10) + drawn) & 0xFFFF
        state[3] = (state[3] + 1) & 0xFFFF
        if drawn >> 13 != 7:
            return drawn >> 13


@kernel
def unpack(move: int) -> tuple[int, int, int]:
    """A move's rotation, column and row."""
    return move >> 9, move >> 5 & 15, move & 31


@kernel
def landing_row(board: Pointer, rotation: int, x: int) -> int:
    """Where a piece comes to rest when dropped with its left side in column `x`."""
    y = 0
    for i in range(shape(rotation, WIDTH)):
        y = max(y, board[HEIGHTS + x + i] - shape(rotation, BOTTOM + i))
    return y


@kernel
def legal_moves(board: Pointer, rows: int, piece: int, moves: Pointer) -> int:
    """Fill `moves` with those that stay inside the board, and return how many there are."""
    count = 0
    for rotation in range(FIRST[piece], FIRST[piece + 1]):
        for x in range(11 - shape(rotation, WIDTH)):
            y = landing_row(board, rotation, x)
            moves[count] = rotation << 9 | x << 5 | y
            count += y + shape(rotation, HEIGHT) <= rows
    return count


@kernel
def place(board: Pointer, move: int, after: Pointer) -> int:
    """Write the board that `move` leaves to `after`, which may be `board`. Return rows cleared.

    The rows come as a bit set.
    """
    rotation, x, y = unpack(move)
    for i in range(20):
        after[i] = board[i]
    for i in range(shape(rotation, WIDTH)):
        after[x + i] |= shape(rotation, CELLS + i) << y
        after[HEIGHTS + x + i] = y + shape(rotation, TOP + i)
    full = after[0]
    for i in range(1, 10):
        full &= after[i]
    left = full
    while left:
        under = (1 << bit_length(left) - 1) - 1
        left &= under
        for i in range(10):
            after[i] = after[i] & under | after[i] >> 1 & ~under
            after[HEIGHTS + i] = bit_length(after[i])
    return full


@kernel
def play(board: Pointer, move: int) -> int:
    """Make a move and return the number of lines that it clears."""
    return count_ones(place(board, move, board))


@kernel
def holes_in(board: Pointer, x: int) -> int:
    """The empty cells under the top of a column, as a bit set."""
    return board[x] ^ ((1 << board[HEIGHTS + x]) - 1)
