"""The summed player's second look: score the board that a placement leaves."""

from caseplan.compat import const, micropython, ptr8, ptr16, ptr32

# Where each table's features begin in the offsets of `layout.index`. They are ten apart.
SURFACE = const(0)
LEVEL = const(50)
DIGGING = const(100)
HOLE = const(140)
HOLE_SURFACE = const(190)
HOLE_ROW = const(230)
SUMMIT = const(260)
FITS = const(280)
SPARE = const(360)

# Bytes of `steps`. A step is a column's height less that of the one before it, from -4 to 4,
# plus 5. The step from a wall is 0. The ten from the left wall come first.
_FROM_RIGHT = const(10)
FITTING = const(20)  # for two steps in a row, the pieces but I that rest there without a gap


@micropython.viper
def outcome(offsets: ptr16, cases: ptr8, steps: ptr8, columns: ptr32, tops: ptr8) -> int:
    """The sum of the outcome cases that match a board."""
    rows = lowest = tops[20]
    highest = hole_rows = crowded = top_lid = top_depth = fits = spare = step = 0
    x = 0
    while x < 10:
        height = tops[x]
        if height < lowest:
            lowest = height
        if height > highest:
            highest = height
        lid = tops[10 + x]
        if lid:
            holes = columns[x] ^ ((1 << height) - 1)
            crowded |= hole_rows & holes
            hole_rows |= holes
            if lid > top_lid or (lid == top_lid and height - lid > top_depth):
                top_lid = lid
                top_depth = height - lid
        if x:
            pair = step * 10
            step = height - tops[x - 1] + 5
            if step < 1:
                step = 1
            elif step > 9:
                step = 9
            steps[x] = step
            steps[_FROM_RIGHT + 10 - x] = 10 - step
            fitting = steps[FITTING + pair + step]
            spare |= fits & fitting
            fits |= fitting
        x += 1

    total = -23 * 128  # for the cases that every board has: each is stored plus 128
    digging = 0
    if top_lid:
        total -= 10 * 128
        digging = offsets[DIGGING + (top_depth - 1 if top_depth < 4 else 3)]
    # Each half is read from its wall inward, so that one case serves a pattern and its mirror.
    x = at = place = 0
    inward = 1
    while at < _FROM_RIGHT + 5:
        if place == 5:
            x = 9
            at = _FROM_RIGHT
            place = 0
            inward = -1
        step = steps[at]
        following = steps[at + 1]
        height = tops[x]
        rise = height - lowest
        if rise > 9:
            rise = 9
        room = rows - height
        if room > 7:
            room = 7
        total += cases[
            offsets[place]
            + offsets[SURFACE + 10 + step]
            + offsets[SURFACE + 20 + following]
            + offsets[SURFACE + 30 + steps[at + 2]]
            + offsets[SURFACE + 40 + steps[at + 3]]
        ]
        total += cases[
            offsets[LEVEL + place]
            + offsets[LEVEL + 10 + rise]
            + offsets[LEVEL + 20 + room]
            + offsets[LEVEL + 30 + step]
            + offsets[LEVEL + 40 + following]
        ]
        if top_lid:
            rise = height - top_lid + 3
            if rise < 0:
                rise = 0
            elif rise > 7:
                rise = 7
            total += cases[
                digging
                + offsets[DIGGING + 10 + rise]
                + offsets[DIGGING + 20 + step]
                + offsets[DIGGING + 30 + following]
            ]
            lid = tops[10 + x]
            if lid:
                depth = height - lid - 1
                if depth > 4:
                    depth = 4
                holes = hole_rows >> lid
                rank = 0
                if holes:
                    rank = 2 if holes & (holes - 1) else 1
                lid -= 1
                tall = (columns[x] << 1 | 1) >> lid & 1 ^ 1
                open_sides = columns[x + inward] >> lid & 1 ^ 1
                if place:
                    open_sides += columns[x - inward] >> lid & 1 ^ 1
                total += cases[
                    offsets[HOLE + depth]
                    + offsets[HOLE + 10 + rank]
                    + offsets[HOLE + 20 + tall]
                    + offsets[HOLE + 30 + open_sides]
                    + offsets[HOLE + 40 + place]
                ]
                total += cases[
                    offsets[HOLE_SURFACE + depth]
                    + offsets[HOLE_SURFACE + 10 + rank]
                    + offsets[HOLE_SURFACE + 20 + step]
                    + offsets[HOLE_SURFACE + 30 + following]
                ]
                total -= 2 * 128
        x += inward
        at += 1
        place += 1

    rank = 0
    while top_lid:
        top_lid -= 1
        if hole_rows >> top_lid & 1:
            total += cases[
                offsets[HOLE_ROW + (rank if rank < 3 else 3)]
                + offsets[HOLE_ROW + 10 + (crowded >> top_lid & 1)]
                + offsets[HOLE_ROW + 20 + (1 if top_lid >= lowest else 0)]
            ]
            total -= 128
            rank += 1
    room = rows - highest
    if room > 7:
        room = 7
    total += cases[offsets[SUMMIT + room] + offsets[SUMMIT + 10 + (rank if rank < 5 else 5)]]
    total += cases[offsets[FITS + room] + offsets[FITS + 10 + fits]]
    return total + cases[offsets[SPARE + spare]]
