"""The summed player, compiled: which cases a placement and its outcome match, and the choice.

The core's `choose` and `outcome` add cases up as they find them. Training must know which they
were, so these kernels list their offsets, the *keys*.
"""

import numpy as np

from caseplan.tetris.outcome import (
    DIGGING,
    FITS,
    FITTING,
    HOLE,
    HOLE_ROW,
    HOLE_SURFACE,
    LEVEL,
    SPARE,
    SUMMIT,
    SURFACE,
)
from caseplan.tetris.preparing import outcome_buffer
from caseplan.tetris.shortlist import BEYOND, BURY, CLEAR, COVER, EDGE, LANDING, LEVELS, UNDER
from caseplan_host.tetris.compiled import (
    Pointer,
    bit_length,
    clip,
    count_ones,
    kernel,
    offset,
    raw,
    scratch,
)
from caseplan_host.tetris.engine import (
    BOTTOM,
    CELLS,
    HEIGHT,
    HEIGHTS,
    MIRROR,
    MOST_MOVES,
    TOP,
    WIDTH,
    holes_in,
    legal_moves,
    place,
    shape,
    unpack,
)

PLACEMENT_KEYS = 12  # the room for one placement's keys
OUTCOME_KEYS = 80
_ALL_PLACEMENT_KEYS = MOST_MOVES * PLACEMENT_KEYS
_FITTING = np.array(outcome_buffer()[FITTING:])
_WALL = 8


@kernel
def total(values: Pointer, keys: Pointer, count: int) -> float:
    """The sum of some cases."""
    result = np.float32(0)
    for i in range(count):
        result += values[keys[i]]
    return result  # pyright: ignore[reportReturnType]


@kernel
def placement_key_count(move: int) -> int:
    """How many cases a placement matches."""
    return 8 + shape(move >> 9, WIDTH)


@kernel
def _inner_step(rotation: int) -> int:
    return shape(rotation, TOP + 1) - shape(rotation, TOP) + 2 if rotation != 1 else 5


@kernel
def has_gap(keys: Pointer, index: int) -> bool:
    """Whether a scored placement leaves a cell empty beneath it."""
    return (keys[index * PLACEMENT_KEYS + 1] - UNDER) & 3 != 0


@kernel
def best_flush(keys: Pointer, scores: Pointer, count: int) -> float:
    """The highest score of a placement with no gap."""
    high = -np.inf
    for i in range(count):
        if not has_gap(keys, i):
            high = max(high, scores[i])
    return high


@kernel
def score_placements(
    board: Pointer, moves: Pointer, count: int, values: Pointer, keys: Pointer, scores: Pointer
) -> None:
    """Fill in each move's keys, PLACEMENT_KEYS apart, and its score."""
    heights = offset(board, HEIGHTS)
    full_left, full_right = scratch(11, np.int64), scratch(11, np.int64)
    cover = scratch(10, np.int64)
    full_left[0] = full_right[10] = -1
    lowest, hole_rows = heights[0], 0
    for x in range(10):
        lowest = min(lowest, heights[x])
        hole_rows |= holes_in(board, x)
        full_left[x + 1] = full_left[x] & board[x]
        full_right[9 - x] = full_right[10 - x] & board[9 - x]
    top_lid = bit_length(hole_rows)
    for x in range(10):
        lid = bit_length(holes_in(board, x))
        cover[x] = COVER + (min(heights[x] - lid, 4) + 4 * (lid == top_lid) if lid else 0)
    for m in range(count):
        rotation, x, y = unpack(moves[m])
        width = shape(rotation, WIDTH)
        end = x + width
        own = offset(keys, m * PLACEMENT_KEYS)
        full, gap = full_left[x] & full_right[end], 0
        for i in range(width):
            gap += y + shape(rotation, BOTTOM + i) - heights[x + i]
            full &= board[x + i] | shape(rotation, CELLS + i) << y
            own[8 + i] = cover[x + i]
        left = clip(heights[x - 1] - y - shape(rotation, TOP) + 4, 0, 7) if x else _WALL
        right_top = y + shape(rotation, TOP + width - 1)
        right = clip(heights[end] - right_top + 4, 0, 7) if end < 10 else _WALL
        further_left = clip(heights[x - 2] - heights[x - 1] + 3, 0, 6) if x > 1 else 7
        further_right = clip(heights[end + 1] - heights[end] + 3, 0, 6) if end < 9 else 7
        own[0] = LANDING + min(y - lowest, 15)
        own[1] = UNDER + rotation * 4 + min(gap, 3)
        own[2] = CLEAR + count_ones(full) * 5 + (1 + (hole_rows << 1 >> y & 3) if gap else 0)
        own[3] = EDGE + rotation * 9 + left
        own[4] = EDGE + shape(rotation, MIRROR) * 9 + right
        own[5] = BEYOND + _inner_step(rotation) * 72 + left * 8 + further_left
        own[6] = BEYOND + _inner_step(shape(rotation, MIRROR)) * 72 + right * 8 + further_right
        above = clip(y - top_lid + 4, 0, 8) if top_lid else 9
        own[7] = BURY + (shape(rotation, HEIGHT) - 1) * 10 + above
        scores[m] = total(values, own, 8) + total(values, offset(own, 8), width)


@kernel
def shortlist(scores: Pointer, count: int, most: int, margin: float, best: Pointer) -> int:
    """List the places of the `most` highest scores within `margin` of the first. Earlier wins."""
    high = scores[0]
    for i in range(1, count):
        high = max(high, scores[i])
    used = 0
    for i in range(count):
        if scores[i] < high - margin or (used == most and scores[i] <= scores[best[used - 1]]):
            continue
        used = min(used + 1, most)
        at = used - 1
        while at and scores[best[at - 1]] < scores[i]:
            best[at] = best[at - 1]
            at -= 1
        best[at] = i
    return used


@kernel
def _key(offsets: Pointer, table: int, features: tuple[int, ...]) -> int:
    key = 0
    for i in range(len(features)):
        key += offsets[table + 10 * i + features[i]]
    return key


@kernel
def outcome_keys(board: Pointer, rows: int, offsets: Pointer, keys: Pointer) -> int:
    """List the outcome cases that match a board, and return how many there are."""
    heights = offset(board, HEIGHTS)
    steps = scratch(20, np.int64)
    steps[0] = steps[10] = 0
    lowest, highest, hole_rows, crowded, top_hole, fits, spare = rows, 0, 0, 0, 0, 0, 0
    for x in range(10):
        lowest, highest = min(lowest, heights[x]), max(highest, heights[x])
        holes = holes_in(board, x)
        crowded |= hole_rows & holes
        hole_rows |= holes
        top_hole = max(top_hole, bit_length(holes) << 5 | heights[x])
    for x in range(1, 10):
        steps[x] = clip(heights[x] - heights[x - 1] + 5, 1, 9)
        steps[20 - x] = 10 - steps[x]
        fitting = raw(_FITTING)[steps[x - 1] * 10 + steps[x]]
        spare |= fits & fitting
        fits |= fitting
    top_lid = top_hole >> 5
    top_depth = min((top_hole & 31) - top_lid - 1, 3)
    count = 0
    for half in range(2):
        inward = 1 - 2 * half
        for spot in range(5):
            x = 9 * half + inward * spot
            at = 10 * half + spot
            step, following, height = steps[at], steps[at + 1], heights[x]
            rise, room = min(height - lowest, 9), min(rows - height, 7)
            surface = (spot, step, following, steps[at + 2], steps[at + 3])
            keys[count] = _key(offsets, SURFACE, surface)
            keys[count + 1] = _key(offsets, LEVEL, (spot, rise, room, step, following))
            count += 2
            if top_lid:
                rise = clip(height - top_lid + 3, 0, 7)
                keys[count] = _key(offsets, DIGGING, (top_depth, rise, step, following))
                count += 1
            lid = bit_length(holes_in(board, x))
            if lid:
                depth, rank = min(height - lid - 1, 4), min(count_ones(hole_rows >> lid), 2)
                tall = holes_in(board, x) << 1 >> lid - 1 & 1
                open_sides = ~board[x + inward] >> lid - 1 & 1
                if spot:
                    open_sides += ~board[x - inward] >> lid - 1 & 1
                keys[count] = _key(offsets, HOLE, (depth, rank, tall, open_sides, spot))
                keys[count + 1] = _key(offsets, HOLE_SURFACE, (depth, rank, step, following))
                count += 2
    rank = 0
    while hole_rows:
        row = bit_length(hole_rows) - 1
        hole_rows ^= 1 << row
        unfinished = 1 if row >= lowest else 0
        keys[count] = _key(offsets, HOLE_ROW, (min(rank, 3), crowded >> row & 1, unfinished))
        count += 1
        rank += 1
    room = min(rows - highest, 7)
    keys[count] = _key(offsets, SUMMIT, (room, min(rank, 5)))
    keys[count + 1] = _key(offsets, FITS, (room, fits))
    keys[count + 2] = offsets[SPARE + spare]
    return count + 3


@kernel
def danger(board: Pointer) -> int:
    """A board's level of danger."""
    heights = 0
    for x in range(10):
        heights += board[HEIGHTS + x]
    return min(heights >> 3, LEVELS - 1)


@kernel
def first_look(
    board: Pointer,
    piece: int,
    moves: Pointer,
    count: int,
    values: Pointer,
    settings: Pointer,
    scores: Pointer,
    best: Pointer,
) -> int:
    """Score some legal moves, list the places of the close ones in `best`, and say how many."""
    keys, level = scratch(_ALL_PLACEMENT_KEYS, np.int64), danger(board)
    margin, doubt = settings[1 + level], settings[1 + LEVELS + level]
    score_placements(board, moves, count, values, keys, scores)
    if best_flush(keys, scores, count) >= settings[1 + 2 * LEVELS + piece] + doubt:
        for i in range(count):
            if has_gap(keys, i):
                scores[i] = -np.inf
    return shortlist(scores, count, settings[0] if margin else 1, margin, best)


@kernel
def choose(
    board: Pointer, rows: int, piece: int, values: Pointer, offsets: Pointer, settings: Pointer
) -> int:
    """The move that `SummedPlayer.choose` makes, given its cases as whole 32-bit floats."""
    moves, best = scratch(MOST_MOVES, np.int64), scratch(MOST_MOVES, np.int64)
    keys, scores = scratch(OUTCOME_KEYS, np.int64), scratch(MOST_MOVES, np.float32)
    after = scratch(20, np.int64)
    count = legal_moves(board, rows, piece, moves)
    if count == 0:
        return -1
    count = first_look(board, piece, moves, count, values, settings, scores, best)
    choice, high = best[0], -np.inf
    for i in range(count if count > 1 else 0):
        place(board, moves[best[i]], after)
        value = scores[best[i]] + 2 * total(values, keys, outcome_keys(after, rows, offsets, keys))
        if value > high:
            choice, high = best[i], value
    return moves[choice]
