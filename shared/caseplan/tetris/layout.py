"""Which patterns the summed player's outcome cases tell apart.

A table has a case for each combination of its features' values. A pack keeps a window of each
feature, from a lowest value to a highest, and a value outside counts as the nearer end. Narrowing a
window forgets cases: their patterns fall back to a coarser one, and the table shrinks.
"""

from caseplan.compat import words
from caseplan.tetris.shortlist import PLACEMENT_CASES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

# How many values each feature of each table has. docs/tetris.md says what they mean.
TABLES = (
    b"\x05\x0a\x0a\x0a\x0a",  # surface: place, steps 0 to 3
    b"\x05\x0a\x08\x0a\x0a",  # level: place, rise, room, steps 0 and 1
    b"\x04\x08\x0a\x0a",  # digging: depth of the highest hole, height above it, steps 0 and 1
    b"\x05\x03\x02\x03\x05",  # hole: depth, rank, tall, open sides, place
    b"\x05\x03\x0a\x0a",  # hole surface: depth, rank, steps 0 and 1
    b"\x04\x02\x02",  # hole row: rank, several holes, unfinished
    b"\x08\x06",  # summit: room, rows with holes
    b"\x08\x40",  # fits: room, the pieces that have a place
    b"\x40",  # spare: the pieces that have two
)
FEATURES = 31


def index(windows: "bytes | bytearray") -> "tuple[array[int], int]":
    """Return what each value of each feature adds to a case's offset, and the number of cases.

    `windows` holds a lowest and a highest value for each feature. A feature's values start at the
    next multiple of ten in the result. Raises ValueError for windows that make no sense.
    """
    if len(windows) != 2 * FEATURES:
        raise ValueError
    offsets = words(430)
    total = PLACEMENT_CASES
    at = feature = 0
    for table in TABLES:
        start = total
        stride = 1
        for values in table:
            low = windows[feature]
            high = windows[feature + 1]
            if not low <= high < values or total + stride * (high - low + 1) > 0x10000:
                raise ValueError
            for value in range(values):
                offsets[at + value] = start + (min(max(value, low), high) - low) * stride
            start = 0
            stride *= high - low + 1
            at += (values + 9) // 10 * 10
            feature += 2
        total += stride
    return offsets, total
