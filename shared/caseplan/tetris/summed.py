"""The summed player: a placement is worth the sum of the one-byte local cases that it matches."""

import struct

from caseplan.compat import ticks_diff, ticks_us
from caseplan.tetris import layout
from caseplan.tetris.board import Board, place
from caseplan.tetris.outcome import buffer, outcome
from caseplan.tetris.pieces import SHAPES
from caseplan.tetris.shortlist import LONGEST, buffers, shortlist

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


class SummedPlayer:
    """Shortlists placements by their outline, and settles close calls by the board they leave."""

    def __init__(self, pack: "Pack") -> None:
        if pack.size(b"SUMS") != 16 + 2 * layout.FEATURES:
            raise pack.damaged("its layout has a wrong size")
        settings = pack.read(b"SUMS")
        self.most = settings[0]
        self.margin = settings[1]
        self.enough = struct.unpack_from("<7H", settings, 2)
        self.windows = settings[16:]
        try:
            self._offsets, count = layout.index(self.windows)
        except ValueError:
            count = -1
        if not 1 <= self.most <= LONGEST or count != pack.size(b"CASE"):
            raise pack.damaged("its layout does not fit its cases")
        self.cases = pack.read(b"CASE")
        self._ask = self.margin << 14 | self.most << 8
        self._sides, self._list = buffers(self.enough)
        self._steps = buffer()
        self._after = Board()

    def choose(self, board: Board, piece: int, timeout_us: int = 0) -> int:
        """The move for a piece, or -1 if it fits nowhere.

        Once `timeout_us` has passed, no further placement gets a second look.
        """
        if not 0 <= piece < 7:
            raise ValueError("a piece is a number from 0 to 6")
        started = timeout_us and ticks_us()
        best = self._list
        ask = self._ask | piece << 5 | board.rows
        count = shortlist(self._sides, self.cases, best, board.columns, board.tops, ask)
        if count < 2:
            return ~best[0] & 0x3FFF if count else -1
        return self._settle(board, count, started, timeout_us)

    def _settle(self, board: Board, count: int, started: int, timeout_us: int) -> int:
        best = self._list
        columns = self._after.columns
        tops = self._after.tops
        choice = best[0]
        high = -0x100000
        for i in range(count):
            if timeout_us and ticks_diff(ticks_us(), started) >= timeout_us:
                break
            listed = best[i]
            place(board.columns, board.tops, ~listed & 0x3FFF, columns, tops, SHAPES)
            value = outcome(self._offsets, self.cases, self._steps, columns, tops, board.rows)
            value += value + (listed >> 14)
            if value > high:
                high = value
                choice = listed
        return ~choice & 0x3FFF
