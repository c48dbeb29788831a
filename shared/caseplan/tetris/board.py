"""The rules: ten columns, pieces dropped straight down, and none may stick out at the top.

A move is the small integer `rotation << 9 | column << 5 | row`, where the column and the row are
those of the lower left corner of the piece's box. No move is -1.
"""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr32
from caseplan.tetris.pieces import SHAPES

LEAST_ROWS = const(4)
MOST_ROWS = const(20)


@micropython.viper
def place(columns: ptr32, tops: ptr8, move: int) -> int:
    """Make a move that is known to be legal, and return the lines cleared."""
    shapes = ptr8(SHAPES)
    shape = move >> 9 << 4
    x = move >> 5 & 15
    y = move & 31
    end = x + shapes[shape]
    while x ^ end:
        columns[x] |= shapes[shape + 4] << y
        lid = y + shapes[shape + 8]
        if lid ^ tops[x]:
            tops[10 + x] = lid
        tops[x] = y + shapes[shape + 12]
        shape += 1
        x += 1
    full = columns[0] & columns[1] & columns[2] & columns[3] & columns[4]
    full &= columns[5] & columns[6] & columns[7] & columns[8] & columns[9]
    lines = 0
    while full:
        if full >> y & 1:
            under = (1 << y) - 1
            full = full >> (y + 1) << y
            lines += 1
            x = 10
            while x:
                x -= 1
                cells = columns[x]
                cells = cells & under | cells >> (y + 1) << y
                columns[x] = cells
                height = tops[x] - 1
                lid = tops[10 + x]
                if lid > y:
                    lid -= 1
                elif lid == height:  # the row was all that covered a hole, which now lies open
                    while height and cells >> (height - 1) == 0:
                        height -= 1
                    lid = height
                    while lid and cells >> (lid - 1) & 1:
                        lid -= 1
                tops[x] = height
                tops[10 + x] = lid
        else:
            y += 1
    return lines


def cells(move: int) -> "list[tuple[int, int]]":
    """The (column, row) of each cell that a move fills, before any line clears."""
    shape = move >> 9 << 4
    x = move >> 5 & 15
    y = move & 31
    if not 0 <= shape < len(SHAPES) or x + SHAPES[shape] > 10 or y + SHAPES[shape + 1] > MOST_ROWS:
        raise ValueError("not a legal move")
    return [
        (x + i, y + row)
        for i in range(SHAPES[shape])
        for row in range(4)
        if SHAPES[shape + 4 + i] >> row & 1
    ]


class Board:
    """A playing field. Read `columns` freely, but change it only through the methods."""

    def __init__(self, rows: int = MOST_ROWS) -> None:
        if not LEAST_ROWS <= rows <= MOST_ROWS:
            raise ValueError("a board has 4 to 20 rows")
        self.columns = array("I", range(10))  # bit 0 is the bottom row
        # Each column's height; then its lid, the row just above its highest hole, or 0; then
        # the number of rows, which the kernels trust.
        self.tops = bytearray(21)
        self.tops[20] = rows
        self.clear()

    @property
    def rows(self) -> int:
        """The board's height."""
        return self.tops[20]

    def clear(self) -> None:
        """Empty the board."""
        for x in range(10):
            self.columns[x] = self.tops[x] = self.tops[10 + x] = 0

    def fill(self, columns: "list[int]") -> None:
        """Take over a position from a game played elsewhere, as ten bit sets."""
        full = -1
        for column in columns:
            full &= column
        if len(columns) != 10 or full or min(columns) < 0 or max(columns) >> self.rows:
            raise ValueError("a position is ten columns that fit the board, with no full row")
        for x in range(10):
            self.columns[x] = columns[x]
            y = 0
            while columns[x] >> y:
                y += 1
            self.tops[x] = y
            while y and columns[x] >> (y - 1) & 1:
                y -= 1
            self.tops[10 + x] = y

    def drop(self, rotation: int, column: int) -> int:
        """The move that drops a rotation with its left side in `column`, or -1 if it won't fit."""
        shape = rotation << 4
        if not (0 <= rotation < 19 and 0 <= column <= 10 - SHAPES[shape]):
            return -1
        y = 0
        for i in range(SHAPES[shape]):
            y = max(y, self.tops[column + i] - SHAPES[shape + 8 + i])
        return rotation << 9 | column << 5 | y if y + SHAPES[shape + 1] <= self.rows else -1

    def play(self, move: int) -> int:
        """Make a move and return the number of lines that it clears."""
        if move < 0 or move != self.drop(move >> 9, move >> 5 & 15):
            raise ValueError("not a legal move")
        return place(self.columns, self.tops, move)
