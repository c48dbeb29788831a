"""The seven pieces, their 19 rotations, and the seeded order in which they fall."""

from caseplan.compat import micropython, ptr16, words

NAMES = "IOTSZLJ"
FIRST = b"\x00\x02\x03\x07\x09\x0b\x0f\x13"  # piece p has rotations FIRST[p] to FIRST[p + 1] - 1

# A hex digit is a column of the piece, from the left. Its lowest bit is the bottom row.
_DRAWINGS = "1111 f 33 131 232 72 27 132 63 231 36 113 71 322 47 311 17 223 74"


def _shapes() -> bytearray:
    drawings: list[str] = list(_DRAWINGS.split())
    shapes = bytearray(16 * len(drawings))
    at = 0
    for drawing in drawings:
        shapes[at] = len(drawing)
        shapes[at + 2] = drawings.index("".join(reversed(drawing)))
        for i in range(len(drawing)):
            cells = int(drawing[i], 16)
            rows = [row for row in range(4) if cells >> row & 1]
            shapes[at + 1] = max(shapes[at + 1], rows[-1] + 1)
            shapes[at + 4 + i] = cells
            shapes[at + 8 + i] = rows[0]
            shapes[at + 12 + i] = rows[-1] + 1
        at += 16
    return shapes


# Sixteen bytes a rotation: width, height, its mirror image and a spare byte; then, four
# bytes each, every column's cells, its bottom (lowest row) and its top (highest row plus one).
SHAPES = _shapes()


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
        """Begin the sequence of another game. Both numbers are below 2**30."""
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
