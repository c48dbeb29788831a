"""The summed player: a placement is worth the sum of the one-byte local cases that it matches."""

from caseplan.compat import collect, const, micropython, ptr8, ptr32
from caseplan.tetris import layout, shortlist
from caseplan.tetris.board import Board, place
from caseplan.tetris.outcome import buffer, outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

WINDOWS_AT = const(31)  # after the list's length, the margins, the doubts and what is enough


class SummedPlayer:
    """Shortlists placements by their outline, and settles close calls by the board they leave."""

    def __init__(self, pack: "Pack") -> None:
        collect()
        if pack.size(b"SUMS") != WINDOWS_AT + 2 * layout.FEATURES:
            raise pack.damaged("its layout has a wrong size")
        self.settings = pack.read(b"SUMS")
        try:
            self._offsets, count = layout.index(self.settings[WINDOWS_AT:])
        except ValueError:
            count = -1
        if not 1 <= self.settings[0] <= shortlist.LONGEST or count != pack.size(b"CASE"):
            raise pack.damaged("its layout does not fit its cases")
        collect()
        self.cases = pack.read(b"CASE")
        collect()
        self.sides, self.sets = shortlist.buffers(self.settings)
        self._steps = buffer()
        self._after = Board()

    choose = shortlist.choose

    @micropython.viper
    def settle(self, board, count: int) -> int:  # noqa: ANN001
        """The best of the first `count` listed placements, by both looks together."""
        after = self._after
        columns = ptr32(after.columns)
        tops = ptr8(after.tops)
        old_columns = ptr32(board.columns)
        old_tops = ptr8(board.tops)
        listed = ptr32(self.sets)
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
