"""Runs on a board: PACK HEAP plays 50 moves after all but HEAP bytes of the heap are taken away."""

import gc
import sys

gc.collect()
spared, ballast, size = bytearray(int(sys.argv[2])), None, 1 << 16
while size:
    try:
        ballast = (ballast, bytes(size))
    except MemoryError:
        size >>= 2
del spared
gc.collect()

from caseplan.tetris import Board, Pieces, load  # noqa: E402

player, board, pieces = load(sys.argv[1]), Board(), Pieces()
for _ in range(50):
    board.play(player.choose(board, pieces.draw()))
