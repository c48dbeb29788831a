"""Runs on a board: PACK HEAP plays 50 moves after all but HEAP bytes of the heap are taken away."""

import gc
import sys

gc.collect()
ballast = None
for _ in range((gc.mem_free() - int(sys.argv[2])) // 16):  # pyright: ignore
    ballast = (ballast,)  # one block each, which plug the gaps and leave the rest in one piece

from caseplan.tetris import Board, Pieces, load  # noqa: E402

player, board, pieces = load(sys.argv[1]), Board(), Pieces()
for _ in range(50):
    board.play(player.choose(board, pieces.draw()))
