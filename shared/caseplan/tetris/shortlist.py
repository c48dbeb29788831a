"""The summed player's first look: score every placement by the cases along the piece's outline."""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr32
from caseplan.tetris.pieces import FIRST, SHAPES

# Where each table of placement cases begins, and what picks a case from it.
LANDING = const(0)  # rows above the lowest column: 16
UNDER = const(16)  # rotation x cells left empty beneath: 19 x 4
EDGE = const(92)  # rotation x how far the neighbour reaches past that side of the piece: 19 x 9
BEYOND = const(263)  # the piece's own step at that side x that reach x the next step out: 6 x 9 x 8
CLEAR = const(695)  # lines cleared x no gap beneath, or which rows near it have holes: 5 x 5
COVER = const(720)  # the hole in a column that the piece lands on: 9
BURY = const(729)  # the piece's height x rows above the highest hole, -4 to 4 or no hole: 4 x 10
PLACEMENT_CASES = const(769)

LONGEST = const(4)
LEVELS = const(8)  # of danger: the sum of the columns' heights, over eight

# A comparison costs viper as much as three lookups, so the kernel clips and counts by table.
# Bytes of `sides`, where the columns are numbered from 1, between walls at 0 and 11:
_LEFT = const(12)  # the step outward from each column, going left
_RIGHT = const(24)
_LOG = const(36)  # a bit's number, by its de Bruijn hash
_REACH = const(72)  # a neighbour's height less the piece's, -20 to 44, as -4 to 3 or a wall
_STEP = const(137)  # a difference in height, -20 to 20, as -3 to 3
_RISE = const(158)  # 0 to 19, as 0 to 15
_ABOVE = const(198)  # rows above the highest hole, -20 to 19, as -4 to 4; then 20 for no hole
_FIRST = const(238)
_MOST = const(246)  # by danger, as are the next two
_MARGIN = const(272)
_DOUBT = const(298)
_SHAPES = const(324)  # SHAPES, with each rotation's steps in place of its tops
_WALL = const(44)

# Words of `sets`. The list comes first.
_STEPS = const(4)  # for each step, -3 to 3, the columns where it begins; then all columns
_FULL_LEFT = const(12)  # the rows that are full in the first so many columns
_FULL_RIGHT = const(23)  # and in all but those
_ENOUGH = const(34)  # by piece


def buffers(settings: bytearray) -> "tuple[bytearray, array[int]]":
    """The `sides` and `sets` that `choose` works in, for a pack's settings."""
    sides = bytearray(_SHAPES + len(SHAPES))
    sides[0] = sides[11] = _WALL
    sides[_LEFT] = sides[_LEFT + 1] = sides[_RIGHT + 10] = sides[_RIGHT + 11] = 7
    for x in range(10):
        sides[_LOG + (0x9AF << x >> 12 & 15)] = x
    for i in range(-20, _WALL + 1):
        sides[_REACH + i] = 8 if i > 20 else min(max(i + 4, 0), 7)
    for i in range(-20, 21):
        sides[_STEP + i] = min(max(i + 3, 0), 6)
    for i in range(20):
        sides[_RISE + i] = min(i, 15)
        sides[_ABOVE - 20 + i] = max(i - 16, 0)
        sides[_ABOVE + i] = min(i + 4, 8)
        sides[_ABOVE + 20 + i] = 9
    sides[_FIRST:_MOST] = FIRST
    for danger in range(26):
        level = min(danger, LEVELS - 1)
        sides[_MOST + danger] = settings[0] if settings[1 + level] else 1
        sides[_MARGIN + danger] = settings[1 + level]
        sides[_DOUBT + danger] = settings[1 + LEVELS + level]
    sides[_SHAPES:] = SHAPES
    for shape in range(0, len(SHAPES), 16):
        at = _SHAPES + shape
        width = SHAPES[shape]
        for i in range(3):
            step = SHAPES[shape + 9 + i] - SHAPES[shape + 8 + i] + 3
            sides[at + 12 + i] = _STEPS + (step if i + 1 < width else 7)
        sides[at + 15] = SHAPES[shape + 12]
        sides[at + 3] = SHAPES[shape + 13] - SHAPES[shape + 12] + 2 if width > 1 else 5
    sets = array("I", range(_ENOUGH + 7))
    sets[_STEPS + 7] = sets[_FULL_LEFT] = sets[_FULL_RIGHT + 10] = 0xFFFFF
    for piece in range(7):
        at = 1 + 2 * (LEVELS + piece)
        sets[_ENOUGH + piece] = settings[at] | settings[at + 1] << 8
    return sides, sets


@micropython.viper
def choose(player, board, piece: int) -> int:  # noqa: ANN001
    """The move for a piece, or -1 if it fits nowhere.

    Placements that lie flush are scored first, and the others only if none of those scores enough.
    The best few are listed in `sets`, each as `score << 14 | move ^ 0x3FFF`, so that of equal
    scores the lower move ranks higher. If more than one is within the margin, `settle` decides.
    This is the method itself, because a wrapper in bytecode would add a quarter to the time.
    """
    if piece < 0 or piece > 6:
        raise ValueError("a piece is a number from 0 to 6")
    sides = ptr8(player.sides)
    cases = ptr8(player.cases)
    sets = ptr32(player.sets)
    columns = ptr32(board.columns)
    tops = ptr8(board.tops)
    sets[4] = sets[5] = sets[6] = sets[7] = sets[8] = sets[9] = sets[10] = 0  # _STEPS
    danger = height = tops[0]
    sides[1] = height
    levels = 1 << height
    full = columns[0]
    sets[_FULL_LEFT + 1] = full
    hole_rows = full ^ (levels - 1)
    suffix = columns[9]
    x = 0
    while x ^ 9:
        step = sides[tops[x + 1] + _STEP - height]
        sets[_STEPS + step] |= 1 << x
        sets[_FULL_RIGHT + 9 - x] = suffix
        suffix &= columns[8 - x]
        x += 1
        height = tops[x]
        sides[x + 1] = height
        danger += height
        sides[_RIGHT + x] = step
        sides[_LEFT + 1 + x] = 6 - step
        cells = columns[x]
        levels |= 1 << height
        hole_rows |= cells ^ ((1 << height) - 1)
        full &= cells
        sets[_FULL_LEFT + 1 + x] = full
    rise = _RISE
    while levels & 1 ^ 1:
        levels >>= 1
        rise -= 1
    top_lid = 0
    while hole_rows >> top_lid:
        top_lid += 1
    above = _ABOVE - top_lid if top_lid else _ABOVE + 20

    danger >>= 3
    most = sides[_MOST + danger]
    margin = sides[_MARGIN + danger]
    i = COVER  # as a constant index, it would be miscompiled for an ESP32
    no_hole = cases[i]
    used = least = gaps = 0  # `least` is what a placement must beat to get on the list
    rotation = sides[_FIRST + piece]
    end = sides[_FIRST + 1 + piece]
    while True:
        if rotation == end:
            if gaps or (used and sets[0] >> 14 >= sets[_ENOUGH + piece] + sides[_DOUBT + danger]):
                break
            gaps = 0x3FF
            rotation = sides[_FIRST + piece]
        shape = _SHAPES + (rotation << 4)
        width = sides[shape]
        spots = (
            sets[sides[shape + 12]] & sets[sides[shape + 13]] >> 1 & sets[sides[shape + 14]] >> 2
        )
        spots = (spots ^ gaps) & 0x7FF >> width
        if not spots:
            rotation += 1
            continue
        tall = sides[shape + 1]
        highest = tops[20] - tall
        mirror = sides[shape + 2]
        left_edge = EDGE + rotation * 9
        right_edge = EDGE + mirror * 9
        mirror = _SHAPES + (mirror << 4)
        left_top = _REACH - sides[shape + 15]
        right_top = _REACH - sides[mirror + 15]
        left_beyond = BEYOND + sides[shape + 3] * 72
        right_beyond = BEYOND + sides[mirror + 3] * 72
        bottom = sides[shape + 8]
        under = UNDER + (rotation << 2)
        bury = BURY - 10 + tall * 10
        # Every score is a sum of twelve, each stored plus 128.
        base = ((4 - width) << 7) + width * no_hole
        while spots:
            x = sides[_LOG + ((spots & (0 - spots)) * 0x9AF >> 12 & 15)]
            spots &= spots - 1
            right = x + width
            y = tops[x] - bottom
            clear = CLEAR
            gap = 0
            if gaps:
                gap = y
                i = width - 1
                while i:
                    height = tops[x + i] - sides[shape + 8 + i]
                    gap += height
                    if height > y:
                        y = height
                    i -= 1
                gap = y * width - gap
                if gap >> 2:
                    gap = 3
                clear += 1 + (hole_rows << 1 >> y & 3)
            if y > highest:
                continue
            full = (sets[_FULL_LEFT + x] & sets[_FULL_RIGHT + right]) >> y
            if full:
                i = width
                while i:
                    i -= 1
                    full &= columns[x + i] >> y | sides[shape + 4 + i]
                while full:
                    full &= full - 1
                    clear += 5
            score = cases[sides[rise + y]] + cases[bury + sides[above + y]] + base
            score += cases[under + gap] + cases[clear]
            reach = sides[sides[x] + left_top - y]
            score += cases[left_edge + reach] + cases[sides[_LEFT + x] + left_beyond + (reach << 3)]
            reach = sides[sides[right + 1] + right_top - y]
            score += cases[right_edge + reach]
            score += cases[sides[_RIGHT + 1 + right] + right_beyond + (reach << 3)]
            if top_lid:
                while right ^ x:
                    right -= 1
                    lid = tops[10 + right]
                    if lid:
                        i = tops[right] - lid
                        if i >> 2:
                            i = 4
                        score += cases[COVER + (i if lid ^ top_lid else i + 4)] - no_hole
            score = score << 14 | (rotation << 9 | x << 5 | y) ^ 0x3FFF
            if score > least:
                if used ^ most:
                    used += 1
                i = used - 1
                while i and sets[i - 1] < score:
                    sets[i] = sets[i - 1]
                    i -= 1
                sets[i] = score
                least = ((sets[0] >> 14) - margin) << 14
                while sets[used - 1] < least:
                    used -= 1
                if used == most:
                    least = sets[used - 1]
        rotation += 1
    if used > 1:
        return int(player.settle(board, used))
    return (sets[0] ^ 0x3FFF) & 0x3FFF if used else -1
