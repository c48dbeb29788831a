"""Dellacherie's player in viper, for MicroPython: the peer that the core's speed is held against.

`Rescanning` scores the whole board that each placement leaves, as the player is usually written.
`Incremental` makes the same moves, but rescans only when a line clears. Otherwise it scores just
the columns that the piece changes.
"""

# pyright: reportInvalidTypeForm=false

from array import array

from caseplan.compat import const, micropython, ptr8, ptr32
from caseplan.tetris.pieces import FIRST, SHAPES

# `work` holds the columns between two walls, a copy to clear lines in, and three running values.
_COPY = const(12)
_FULL_LEFT = const(24)
_FULL_RIGHT = const(36)
_COSTS = const(48)  # the row transitions and wells of the columns up to each one


def _ones() -> bytearray:
    ones = bytearray(1024)
    for bits in range(1, 1024):
        ones[bits] = ones[bits >> 1] + (bits & 1)
    return ones


@micropython.viper
def _choose(player, board, piece: int) -> int:  # noqa: ANN001
    work = ptr32(player.work)
    ones = ptr8(player.ones)
    rescan = int(player.rescan)
    columns = ptr32(board.columns)
    tops = ptr8(board.tops)
    rows = tops[20]
    shapes = ptr8(SHAPES)
    wall = (1 << rows) - 1
    work[0] = work[11] = work[_COPY] = work[_COPY + 11] = wall
    work[_FULL_LEFT] = work[_FULL_RIGHT + 10] = wall
    work[_COSTS] = 0
    x = 0
    while x < 10:
        work[x + 1] = columns[x]
        work[_FULL_LEFT + 1 + x] = work[_FULL_LEFT + x] & columns[x]
        work[_FULL_RIGHT + 9 - x] = work[_FULL_RIGHT + 10 - x] & columns[9 - x]
        x += 1
    standing = 0  # the cost of the board as it is
    if not rescan:
        x = 1
        while x < 11:
            cells = work[x]
            bits = cells ^ work[x - 1]
            cost = ones[bits & 1023] + ones[bits >> 10]
            bits = work[x - 1] & work[x + 1] & (cells ^ wall)
            while bits:
                cost += ones[bits & 1023] + ones[bits >> 10]
                bits = bits >> 1 & (cells ^ wall)
            work[_COSTS + x] = work[_COSTS + x - 1] + cost
            bits = cells ^ ((1 << tops[x - 1]) - 1)
            if bits:
                standing += (ones[bits & 1023] + ones[bits >> 10]) << 2
                bits &= cells >> 1
                standing += (ones[bits & 1023] + ones[bits >> 10]) << 1
            x += 1
        bits = work[10] ^ wall
        work[_COSTS + 11] = work[_COSTS + 10] + ones[bits & 1023] + ones[bits >> 10]
        standing += work[_COSTS + 11]

    choice = -1
    least = 0x10000
    rotation = ptr8(FIRST)[piece]
    end = ptr8(FIRST)[piece + 1]
    while rotation < end:
        shape = rotation << 4
        width = shapes[shape]
        tall = shapes[shape + 1]
        bottom0 = shapes[shape + 8]
        bottom1 = shapes[shape + 9]
        bottom2 = shapes[shape + 10]
        right = width - 1
        while right < 10:
            right += 1
            left = right - width
            y = tops[left] - bottom0
            if width > 1:
                bits = tops[left + 1] - bottom1
                if bits > y:
                    y = bits
                if width > 2:
                    bits = tops[left + 2] - bottom2
                    if bits > y:
                        y = bits
                    if width > 3 and tops[left + 3] > y:
                        y = tops[left + 3]
            if y + tall > rows:
                continue
            full = work[_FULL_LEFT + left] & work[_FULL_RIGHT + right]
            cost = standing
            x = left
            at = shape
            while x < right:
                bits = y + shapes[at + 8] - tops[x]
                if bits:
                    cost += 2 + (bits << 2)
                x += 1
                cells = work[x] | shapes[at + 4] << y
                work[x] = cells
                full &= cells
                at += 1
            if full or rescan:
                cost = 0
                x = 1
                while x < 11:
                    work[_COPY + x] = work[x]
                    x += 1
                if full:
                    for x in range(width):
                        cost -= ones[full >> y & shapes[shape + 4 + x]] * ones[full >> y]
                    at = y + tall
                    while at > y:
                        at -= 1
                        if full >> at & 1:
                            for x in range(_COPY + 1, _COPY + 11):
                                cells = work[x]
                                work[x] = cells & ((1 << at) - 1) | cells >> (at + 1) << at
                x = _COPY + 1
                while x < _COPY + 11:
                    cells = work[x]
                    if cells & (cells + 1):  # the column has holes
                        bits = cells >> 1 & (cells ^ wall)
                        cost += (ones[bits & 1023] + ones[bits >> 10]) << 1
                        while bits:
                            cost += (ones[bits & 1023] + ones[bits >> 10]) << 2
                            bits = bits >> 1 & (cells ^ wall)
                    x += 1
                x = _COPY + 1
                last = _COPY + 11
            else:
                x = left if left else 1
                last = right + 2 if right < 9 else 11
                cost -= work[_COSTS + (last - 1 if last < 11 else 11)] - work[_COSTS + x - 1]
            before = work[x - 1]
            cells = work[x]
            while x < last:
                x += 1
                after = work[x]
                bits = cells ^ before
                cost += ones[bits & 1023] + ones[bits >> 10]
                bits = before & after & (cells ^ wall)
                while bits:
                    cost += ones[bits & 1023] + ones[bits >> 10]
                    bits = bits >> 1 & (cells ^ wall)
                before = cells
                cells = after
            if last >= 11:
                bits = before ^ wall
                cost += ones[bits & 1023] + ones[bits >> 10]
            x = left
            while x < right:
                work[x + 1] = columns[x]
                x += 1
            cost = ((cost + y) << 1) + tall
            if cost < least:
                least = cost
                choice = rotation << 9 | left << 5 | y
        rotation += 1
    return choice


class Incremental:
    """Has the core's players' `choose`."""

    rescan = 0
    choose = _choose

    def __init__(self) -> None:
        self.work = array("I", range(_COSTS + 12))
        self.ones = _ones()


class Rescanning(Incremental):
    """The same player, written the usual way."""

    rescan = 1
