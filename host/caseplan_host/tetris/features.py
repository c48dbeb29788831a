"""The classic hand-made features, and the player that weighs them.

Dellacherie's player shows the paper's player its cases and gives it its rewards. With other
weights, the same code is each of the benchmark's baselines.
"""

import numpy as np

from caseplan_host.tetris.compiled import Pointer, count_ones, kernel, scratch
from caseplan_host.tetris.engine import (
    CELLS,
    HEIGHT,
    HEIGHTS,
    MOST_MOVES,
    WIDTH,
    holes_in,
    legal_moves,
    place,
    shape,
    unpack,
)

# Landing height, eroded cells, row transitions, column transitions, holes, wells, hole depth,
# rows with holes, diversity.
DELLACHERIE = np.array([-1, 1, -1, -1, -4, -1, 0, 0, 0], np.float32)


@kernel
def board_score(board: Pointer, rows: int, weights: Pointer) -> float:
    """The weighted features that depend on the board alone: all but the first two."""
    wall = (1 << rows) - 1
    across = count_ones(board[9] ^ wall)
    down = holes = wells = depth = hole_rows = steps = 0
    for x in range(10):
        cells, gaps = board[x], holes_in(board, x)
        left = board[x - 1] if x else wall
        across += count_ones(cells ^ left)
        down += count_ones(cells ^ (cells << 1 | 1))
        holes += count_ones(gaps)
        hole_rows |= gaps
        depth += count_ones(cells & -(gaps & -gaps))
        well = ~cells & left & (board[x + 1] if x < 9 else wall)
        while well:  # a well's cell counts once, and once more for each empty cell right below it
            wells += count_ones(well)
            well = well >> 1 & ~cells
        step = board[HEIGHTS + x] - board[HEIGHTS + x - 1] if x else 3
        if -2 <= step <= 2:
            steps |= 1 << step + 2
    score = weights[2] * across + weights[3] * down + weights[4] * holes + weights[5] * wells
    score += weights[6] * depth + weights[7] * count_ones(hole_rows)
    return score + weights[8] * count_ones(steps)


@kernel
def move_score(board: Pointer, rows: int, move: int, weights: Pointer) -> float:
    """All the weighted features of a move."""
    after = scratch(20, np.int64)
    rotation, _, y = unpack(move)
    cleared, eroded = place(board, move, after), 0
    for i in range(shape(rotation, WIDTH)):
        eroded += count_ones(shape(rotation, CELLS + i) << y & cleared)
    score = weights[0] * (y + (shape(rotation, HEIGHT) - 1) / 2)
    return score + weights[1] * eroded * count_ones(cleared) + board_score(after, rows, weights)


@kernel
def choose(board: Pointer, rows: int, piece: int, weights: Pointer) -> int:
    """The first move with the highest score, or -1."""
    moves = scratch(MOST_MOVES, np.int64)
    choice, high = -1, -np.inf
    for i in range(legal_moves(board, rows, piece, moves)):
        score = move_score(board, rows, moves[i], weights)
        if score > high:
            choice, high = moves[i], score
    return choice
