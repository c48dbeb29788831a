"""The Tetris paper's player: retrieve the nearest column patterns, and reuse the best-valued one.

A case is four bytes. The first two are a word, `pattern << 4 | turn << 2 | shift`: the heights of
four columns above the lowest of them, three bits each from the left; which of the piece's rotations
to use; and how far into the pattern to drop it. Then come its value, plus 128, and its usage.
"""

from array import array

from caseplan.compat import collect, const, micropython, ptr8, ptr32, ticks_diff, ticks_us
from caseplan.tetris.pieces import FIRST, SHAPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack
    from caseplan.tetris.board import Board

MOST_NEIGHBOURS = const(32)
WINDOWS = const(7)  # places where four columns lie side by side
_BATCH = const(16)  # cases between two looks at the clock
_NOBODY = const(0x1FFFFFFF)


@micropython.viper
def _begin(costs: ptr8, tops: ptr8, found: ptr32, k: int):  # noqa: ANN202
    """Tabulate how far each height of a pattern would be from each window's."""
    at = 0
    for window in range(WINDOWS):
        lowest = tops[window]
        for x in range(window + 1, window + 4):
            if tops[x] < lowest:
                lowest = tops[x]
        for x in range(window, window + 4):
            height = tops[x] - lowest
            if height > 7:
                height = 7
            for other in range(8):
                costs[at] = height - other if height > other else other - height
                at += 1
    for at in range(WINDOWS * k):
        found[at] = _NOBODY


@micropython.viper
def _retrieve(costs: ptr8, found: ptr32, cases: ptr8, at: int, end: int, k: int):  # noqa: ANN202
    """Keep each window's `k` nearest, as `distance << 24 | word << 8 | value`, in order.

    Equal distances are thus settled by what a case says, and never by where it is stored.
    """
    while at < end:
        word = cases[at] | cases[at + 1] << 8
        case = word << 8 | cases[at + 2]
        first = word >> 13
        second = 8 + (word >> 10 & 7)
        third = 16 + (word >> 7 & 7)
        fourth = 24 + (word >> 4 & 7)
        window = 0
        last = k - 1
        while window < WINDOWS * 32:
            near = costs[window + first] + costs[window + second]
            near = (near + costs[window + third] + costs[window + fourth]) << 24 | case
            if near < found[last]:
                i = last
                while i > last - k + 1 and found[i - 1] > near:
                    found[i] = found[i - 1]
                    i -= 1
                found[i] = near
            window += 32
            last += k
        at += 4


@micropython.viper
def _reuse(found: ptr32, tops: ptr8, k: int, first: int, penalty: int, distrust: int) -> int:
    """Rotate and translate each neighbour's move to its window, and return the best that fits."""
    shapes = ptr8(SHAPES)
    choice = -1
    high = -0x10000
    for window in range(WINDOWS):
        for at in range(window * k, window * k + k):
            near = found[at]
            if near == _NOBODY:
                break
            rotation = first + (near >> 10 & 3)
            shape = rotation << 4
            x = window + (near >> 8 & 3)
            y = 0
            for i in range(shapes[shape]):
                rest = tops[x + i] - shapes[shape + 8 + i]
                if rest > y:
                    y = rest
            score = (near & 255) - penalty * y - distrust * (near >> 24)
            if score > high and y + shapes[shape + 1] <= tops[20]:
                high = score
                choice = rotation << 9 | x << 5 | y
    return choice


@micropython.viper
def _all_moves_exist(cases: ptr8, at: int, end: int, piece: int) -> bool:
    while at < end:
        rotation = ptr8(FIRST)[piece] + (cases[at] >> 2 & 3)
        if rotation >= ptr8(FIRST)[piece + 1] or (cases[at] & 3) + ptr8(SHAPES)[rotation << 4] > 4:
            return False
        at += 4
    return True


class NearestPlayer:
    """Plays by k-nearest retrieval. Each piece's cases are stored with the most used first."""

    def __init__(self, pack: "Pack") -> None:
        if pack.size(b"NEAR") != 17:
            raise pack.damaged("its settings have a wrong size")
        settings = pack.read(b"NEAR")
        self.neighbours = settings[0]
        self.penalty = settings[1]
        self.distrust = settings[2]
        self.starts = [0]  # of each piece's cases, in bytes
        for at in range(3, 17, 2):
            self.starts.append(self.starts[-1] + 4 * (settings[at] | settings[at + 1] << 8))
        if not 1 <= self.neighbours <= MOST_NEIGHBOURS or self.starts[7] != pack.size(b"CASE"):
            raise pack.damaged("its settings do not fit its cases")
        collect()
        self.cases = pack.read(b"CASE")
        for piece in range(7):
            if not _all_moves_exist(self.cases, self.starts[piece], self.starts[piece + 1], piece):
                raise pack.damaged("a case has a move that does not exist")
        self.timeout_us = 0
        self._costs = bytearray(WINDOWS * 32)
        self._found = array("I", range(WINDOWS * self.neighbours))

    def choose(self, board: "Board", piece: int) -> int:
        """The move for a piece, or -1 if it fits nowhere.

        Once `timeout_us` has passed, unless it is 0, retrieval stops. The cases seen by then give
        the move.
        """
        if not 0 <= piece < 7:
            raise ValueError("a piece is a number from 0 to 6")
        started = ticks_us()
        timeout_us = self.timeout_us
        k = self.neighbours
        at = self.starts[piece]
        end = self.starts[piece + 1]
        _begin(self._costs, board.tops, self._found, k)
        while at < end:
            stop = min(at + 4 * _BATCH, end) if timeout_us else end
            _retrieve(self._costs, self._found, self.cases, at, stop, k)
            at = stop
            if timeout_us and ticks_diff(ticks_us(), started) >= timeout_us:
                break
        choice = _reuse(self._found, board.tops, k, FIRST[piece], self.penalty, self.distrust)
        if choice < 0:  # no neighbour's move fits, but the game lasts as long as any move does
            for rotation in range(FIRST[piece], FIRST[piece + 1]):
                for x in range(10):
                    move = board.drop(rotation, x)
                    if move >= 0 and (choice < 0 or move & 31 < choice & 31):
                        choice = move
        return choice
