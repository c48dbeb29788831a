"""The summed player's first look: score every placement by the cases along the piece's outline."""

from caseplan.compat import const, micropython, ptr8, ptr32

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
LEFT = const(12)  # the step outward from each column, going left
RIGHT = const(24)
LOG = const(36)  # a bit's number, by its de Bruijn hash
REACH = const(72)  # a neighbour's height less the piece's, -20 to 44, as -4 to 3 or a wall
STEP = const(137)  # a difference in height, -20 to 20, as -3 to 3
RISE = const(158)  # 0 to 19, as 0 to 15
ABOVE = const(198)  # rows above the highest hole, -20 to 19, as -4 to 4; then 20 for no hole
FIRST_AT = const(238)
MOST = const(246)  # by danger, as are the next two
MARGIN = const(272)
DOUBT = const(298)
SHAPES_AT = const(324)  # SHAPES, with each rotation's steps in place of its tops
WALL = const(44)

# Words of `sets`. The list comes first.
STEPS = const(4)  # for each step, -3 to 3, the columns where it begins; then all columns
FULL_LEFT = const(12)  # the rows that are full in the first so many columns
FULL_RIGHT = const(23)  # and in all but those
ENOUGH = const(34)  # by piece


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
    sides_, cases_, sets_ = player.buffers  # which is quicker than three attributes
    sides = ptr8(sides_)
    cases = ptr8(cases_)
    sets = ptr32(sets_)
    columns = ptr32(board.columns)
    tops = ptr8(board.tops)
    sets[4] = sets[5] = sets[6] = sets[7] = sets[8] = sets[9] = sets[10] = 0  # STEPS
    danger = height = tops[0]
    sides[1] = height
    levels = 1 << height
    full = columns[0]
    sets[FULL_LEFT + 1] = full
    hole_rows = full ^ (levels - 1)
    suffix = columns[9]
    x = 0
    while x ^ 9:
        step = sides[tops[x + 1] + STEP - height]
        sets[STEPS + step] |= 1 << x
        sets[FULL_RIGHT + 9 - x] = suffix
        suffix &= columns[8 - x]
        x += 1
        height = tops[x]
        sides[x + 1] = height
        danger += height
        sides[RIGHT + x] = step
        sides[LEFT + 1 + x] = 6 - step
        cells = columns[x]
        levels |= 1 << height
        hole_rows |= cells ^ ((1 << height) - 1)
        full &= cells
        sets[FULL_LEFT + 1 + x] = full
    rise = RISE
    while levels & 1 ^ 1:
        levels >>= 1
        rise -= 1
    top_lid = 0
    while hole_rows >> top_lid:
        top_lid += 1
    above = ABOVE - top_lid if top_lid else ABOVE + 20

    danger >>= 3
    most = sides[MOST + danger]
    margin = sides[MARGIN + danger]
    i = COVER  # as a constant index, it would be miscompiled for an ESP32
    no_hole = cases[i]
    used = least = gaps = 0  # `least` is what a placement must beat to get on the list
    rotation = sides[FIRST_AT + piece]
    end = sides[FIRST_AT + 1 + piece]
    while True:
        if rotation == end:
            if gaps or (used and sets[0] >> 14 >= sets[ENOUGH + piece] + sides[DOUBT + danger]):
                break
            gaps = 0x3FF
            rotation = sides[FIRST_AT + piece]
        shape = SHAPES_AT + (rotation << 4)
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
        mirror = SHAPES_AT + (mirror << 4)
        left_top = REACH - sides[shape + 15]
        right_top = REACH - sides[mirror + 15]
        left_beyond = BEYOND + sides[shape + 3] * 72
        right_beyond = BEYOND + sides[mirror + 3] * 72
        bottom = sides[shape + 8]
        under = UNDER + (rotation << 2)
        bury = BURY - 10 + tall * 10
        # Every score is a sum of twelve, each stored plus 128.
        base = ((4 - width) << 7) + width * no_hole
        while spots:
            x = sides[LOG + ((spots & (0 - spots)) * 0x9AF >> 12 & 15)]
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
            full = (sets[FULL_LEFT + x] & sets[FULL_RIGHT + right]) >> y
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
            score += cases[left_edge + reach] + cases[sides[LEFT + x] + left_beyond + (reach << 3)]
            reach = sides[sides[right + 1] + right_top - y]
            score += cases[right_edge + reach]
            score += cases[sides[RIGHT + 1 + right] + right_beyond + (reach << 3)]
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
