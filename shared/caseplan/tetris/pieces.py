"""The seven pieces, their 19 rotations, and the seeded order in which they fall."""

from caseplan.compat import micropython, ptr16, words

NAMES = "IOTSZLJ"
FIRST = b"\x00\x02\x03\x07\x09\x0b\x0f\x13"  # piece p has rotations FIRST[p] to FIRST[p + 1] - 1

# A hex digit is a column of the piece, from the left. Its lowest bit is the bottom row.
_DRAWINGS = (
    0x1111, 0xF, 0x33, 0x131, 0x232, 0x72, 0x27, 0x132, 0x63, 0x231, 0x36,
    0x113, 0x71, 0x322, 0x47, 0x311, 0x17, 0x223, 0x74,
)  # fmt: skip


def _shapes() -> bytearray:
    shapes = bytearray(16 * len(_DRAWINGS))
    at = 0
    for drawing in _DRAWINGS:
        width = mirror = 0
        while cells := drawing >> 4 * width & 15:
            mirror = mirror << 4 | cells
            width += 1
        shapes[at] = width
        shapes[at + 2] = _DRAWINGS.index(mirror)
        for i in range(at, at + width):
            cells = shapes[i + 4] = mirror >> 4 * (i - at) & 15
            while not cells >> shapes[i + 8] & 1:
                shapes[i + 8] += 1
            while cells >> shapes[i + 12]:
                shapes[i + 12] += 1
            shapes[at + 1] = max(shapes[at + 1], shapes[i + 12])
        at += 16
    return shapes


# Sixteen bytes a rotation: width, height, its mirror image and a spare byte; then, four
# bytes each, every column's cells, its bottom (lowest row) and its top (highest row plus one).
SHAPES = _shapes()
del _shapes  # which frees its code


@micropython.viper
def _draw(state: ptr16) -> int:
    # Doty-Humphrey's SFC generator on 16-bit words, whose sums never leave a small integer.
    piece = 7
    while piece == 7:
        b = state[1]
        c = state[2]
        drawn = (state[0] + b + state[3]) & 0xFFFF
        state[0] = b ^ (b >> 5)
        state[1] = (c + (c << 3)) & 0xFFFF
        state[2] = ((c << 6 | c >> 10) + drawn) & 0xFFFF
        state[3] = (state[3] + 1) & 0xFFFF
        piece = drawn >> 13
    return piece


class Pieces:
    """Uniformly random pieces. A seed and a game number give the same ones everywhere."""

    def __init__(self, seed: int = 0, game: int = 0) -> None:
        self.state = words(4)
        self.start(seed, game)

    def start(self, seed: int, game: int = 0) -> None:
        """Begin the sequence of another game."""
        if (seed | game) >> 30:
            raise ValueError("a seed and a game are numbers from 0 to 2**30 - 1")
        state = self.state
        state[0] = seed & 0xFFFF
        state[1] = game & 0xFFFF
        state[2] = seed >> 16
        state[3] = game >> 16
        for _ in range(16):
            _draw(state)

    def draw(self) -> int:
        """The next piece, as an index into NAMES."""
        return _draw(self.state)
