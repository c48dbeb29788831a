"""The paper's player, compiled. Each pattern's neighbours are found once, so a move scans nothing.

A case's *name* is `piece << 16 | pattern << 4 | turn << 2 | shift`, as in the core's `nearest`.
A *problem* is `piece << 12 | pattern`.
"""

import numpy as np

from caseplan.tetris.nearest import MOST_NEIGHBOURS, WINDOWS
from caseplan_host.tetris.compiled import Array, Pointer, entry, kernel, offset, raw, scratch
from caseplan_host.tetris.engine import (
    FIRST,
    HEIGHT,
    HEIGHTS,
    MOST_MOVES,
    landing_row,
    legal_moves,
    shape,
)

PROBLEMS = 7 << 12
MOST_CANDIDATES = WINDOWS * MOST_NEIGHBOURS


@kernel
def pattern_at(board: Pointer, window: int) -> int:
    """The heights of four columns above the lowest of them."""
    heights = offset(board, HEIGHTS + window)
    lowest = min(heights[0], heights[1], heights[2], heights[3])
    pattern = 0
    for i in range(4):
        pattern = pattern << 3 | min(heights[i] - lowest, 7)
    return pattern


@kernel
def distance(one: int, other: int) -> int:
    """The sum of the differences in height between two patterns."""
    result = 0
    for shift in range(0, 12, 3):
        result += abs((one >> shift & 7) - (other >> shift & 7))
    return result


def neighbours(names: Array, k: int) -> Array:
    """For each problem in turn, its `k` nearest cases as `index << 9 | distance << 4 | move`.

    If there are too few, -1 follows. `names` is sorted, which settles ties as the core does.
    """
    table = np.full(PROBLEMS * k, -1, np.int32)
    _find_neighbours(names, np.searchsorted(names, np.arange(8) << 16), k, table)
    return table


@entry
def _find_neighbours(case_names: Array, starts: Array, k: int, result: Array) -> None:
    names, distances = raw(case_names), scratch(MOST_NEIGHBOURS, np.int64)
    for problem in range(PROBLEMS):
        if min(problem & 7, problem >> 3 & 7, problem >> 6 & 7, problem >> 9 & 7):
            continue  # no window looks like this: its lowest column is 0
        nearest = offset(raw(result), problem * k)
        for i in range(k):
            distances[i] = 99
        for case in range(starts[problem >> 12], starts[(problem >> 12) + 1]):
            apart = distance(problem, names[case] >> 4)
            if apart < distances[k - 1]:
                i = k - 1
                while i and distances[i - 1] > apart:
                    distances[i], nearest[i] = distances[i - 1], nearest[i - 1]
                    i -= 1
                distances[i], nearest[i] = apart, case << 9 | apart << 4 | names[case] & 15


@kernel
def candidates(
    board: Pointer,
    rows: int,
    piece: int,
    values: Pointer,
    table: Pointer,
    settings: Pointer,
    found: tuple[Pointer, Pointer, Pointer],
) -> int:
    """List each window's neighbours whose moves fit there: the cases, their moves and scores."""
    k, penalty, distrust = settings[0], settings[1], settings[2]
    cases, moves, scores = found
    count = 0
    for window in range(WINDOWS):
        nearest = offset(table, (piece << 12 | pattern_at(board, window)) * k)
        for i in range(k):
            if nearest[i] < 0:
                break
            case, apart = nearest[i] >> 9, nearest[i] >> 4 & 31
            rotation, x = FIRST[piece] + (nearest[i] >> 2 & 3), window + (nearest[i] & 3)
            y = landing_row(board, rotation, x)
            cases[count], moves[count] = case, rotation << 9 | x << 5 | y
            scores[count] = values[case] - penalty * y - distrust * apart
            count += y + shape(rotation, HEIGHT) <= rows
    return count


@kernel
def choose(
    board: Pointer, rows: int, piece: int, values: Pointer, table: Pointer, settings: Pointer
) -> int:
    """The move that `NearestPlayer.choose` makes."""
    cases, moves = scratch(MOST_CANDIDATES, np.int64), scratch(MOST_CANDIDATES, np.int64)
    scores = scratch(MOST_CANDIDATES, np.float64)
    choice, high = -1, -np.inf
    for i in range(candidates(board, rows, piece, values, table, settings, (cases, moves, scores))):
        if scores[i] > high:
            choice, high = moves[i], scores[i]
    if choice < 0:
        legal = scratch(MOST_MOVES, np.int64)
        for i in range(legal_moves(board, rows, piece, legal)):
            if choice < 0 or legal[i] & 31 < choice & 31:
                choice = legal[i]
    return choice
