"""Making the tables that the summed player works with. A board unloads this afterwards."""

from array import array

from caseplan.tetris.layout import index
from caseplan.tetris.outcome import FITTING
from caseplan.tetris.pieces import FIRST, SHAPES
from caseplan.tetris.shortlist import (
    ABOVE,
    DOUBT,
    ENOUGH,
    FIRST_AT,
    FULL_LEFT,
    FULL_RIGHT,
    LEFT,
    LEVELS,
    LOG,
    LONGEST,
    MARGIN,
    MOST,
    REACH,
    RIGHT,
    RISE,
    SHAPES_AT,
    STEP,
    STEPS,
    WALL,
)
from caseplan.tetris.summed import WINDOWS_AT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def prepare(settings: bytearray, cases: bytearray) -> "tuple[Any, ...]":
    """The other arguments of `SummedPlayer`. Raises ValueError if these two do not agree."""
    offsets, count = index(settings[WINDOWS_AT:])
    if not 1 <= settings[0] <= LONGEST or count != len(cases):
        raise ValueError
    sides, sets = shortlist_buffers(settings)
    return offsets, sides, sets, outcome_buffer()


def shortlist_buffers(settings: bytearray) -> "tuple[bytearray, array[int]]":
    """The `sides` and `sets` that `choose` works in, for a pack's settings."""
    sides = bytearray(SHAPES_AT + len(SHAPES))
    sides[0] = sides[11] = WALL
    sides[LEFT] = sides[LEFT + 1] = sides[RIGHT + 10] = sides[RIGHT + 11] = 7
    for x in range(10):
        sides[LOG + (0x9AF << x >> 12 & 15)] = x
    for i in range(-20, WALL + 1):
        sides[REACH + i] = 8 if i > 20 else min(max(i + 4, 0), 7)
    for i in range(-20, 21):
        sides[STEP + i] = min(max(i + 3, 0), 6)
    for i in range(20):
        sides[RISE + i] = min(i, 15)
        sides[ABOVE - 20 + i] = max(i - 16, 0)
        sides[ABOVE + i] = min(i + 4, 8)
        sides[ABOVE + 20 + i] = 9
    sides[FIRST_AT:MOST] = FIRST
    for danger in range(26):
        level = min(danger, LEVELS - 1)
        sides[MOST + danger] = settings[0] if settings[1 + level] else 1
        sides[MARGIN + danger] = settings[1 + level]
        sides[DOUBT + danger] = settings[1 + LEVELS + level]
    sides[SHAPES_AT:] = SHAPES
    for shape in range(0, len(SHAPES), 16):
        at = SHAPES_AT + shape
        width = SHAPES[shape]
        for i in range(3):
            step = SHAPES[shape + 9 + i] - SHAPES[shape + 8 + i] + 3
            sides[at + 12 + i] = STEPS + (step if i + 1 < width else 7)
        sides[at + 15] = SHAPES[shape + 12]
        sides[at + 3] = SHAPES[shape + 13] - SHAPES[shape + 12] + 2 if width > 1 else 5
    sets = array("I", range(ENOUGH + 7))
    sets[STEPS + 7] = sets[FULL_LEFT] = sets[FULL_RIGHT + 10] = 0xFFFFF
    for piece in range(7):
        at = 1 + 2 * (LEVELS + piece)
        sets[ENOUGH + piece] = settings[at] | settings[at + 1] << 8
    return sides, sets


def outcome_buffer() -> bytearray:
    """The `steps` that `outcome` works in."""
    steps = bytearray(FITTING + 100)
    for piece in range(1, 7):
        for shape in range(FIRST[piece] << 4, FIRST[piece + 1] << 4, 16):
            first = SHAPES[shape + 9] - SHAPES[shape + 8] + 5
            second = SHAPES[shape + 10] - SHAPES[shape + 9] + 5
            for before in range(10):
                pair = before * 10 + first if SHAPES[shape] == 2 else first * 10 + second
                steps[FITTING + pair] |= 1 << (piece - 1)
    return steps
