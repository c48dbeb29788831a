"""The summed player: a placement is worth the sum of the one-byte local cases that it matches."""

from caseplan.compat import const, micropython, ptr8, ptr32
from caseplan.tetris.board import Board, place
from caseplan.tetris.outcome import outcome
from caseplan.tetris.shortlist import choose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

WINDOWS_AT = const(31)  # after the list's length, the margins, the doubts and what is enough


class SummedPlayer:
    """Shortlists placements by their outline, and settles close calls by the board they leave."""

    def __init__(
        self,
        settings: bytearray,
        cases: bytearray,
        offsets: "array[int]",
        sides: bytearray,
        sets: "array[int]",
        steps: bytearray,
    ) -> None:
        self.settings, self.cases = settings, cases
        self.buffers = sides, cases, sets
        self._offsets, self._steps = offsets, steps
        self._after = Board()

    choose = choose

    @micropython.viper
    def settle(self, board, count: int) -> int:  # noqa: ANN001
        """The best of the first `count` listed placements, by both looks together."""
        after = self._after
        columns = ptr32(after.columns)
        tops = ptr8(after.tops)
        old_columns = ptr32(board.columns)
        old_tops = ptr8(board.tops)
        listed = ptr32(self.buffers[2])
        tops[20] = old_tops[20]
        choice = 0
        high = -0x100000
        for i in range(count):
            x = 10
            while x:
                x -= 1
                columns[x] = old_columns[x]
                tops[x] = old_tops[x]
                tops[10 + x] = old_tops[10 + x]
            move = (listed[i] ^ 0x3FFF) & 0x3FFF
            place(after.columns, after.tops, move)
            value = int(outcome(self._offsets, self.cases, self._steps, after.columns, after.tops))
            value += value + (listed[i] >> 14)
            if value > high:
                high = value
                choice = move
        return choice
