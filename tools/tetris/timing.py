"""Runs under MicroPython: time the players' moves. Arguments: PACK ROWS BLOCKS MOVES.

Each plays a game of its own. They take turns, a block of MOVES moves each, so that all meet the
same load. Only `choose` is timed. A line is printed for each block: the microseconds that each
player took, and those that reading the clock as often took.
"""

# pyright: reportMissingImports=false

import sys

from dellacherie import Incremental, Rescanning

from caseplan.compat import ticks_diff, ticks_us
from caseplan.tetris import Board, Pieces, load


def main() -> None:
    rows, blocks, moves = (int(argument) for argument in sys.argv[2:])
    games = [(p, Board(rows), Pieces()) for p in (load(sys.argv[1]), Incremental(), Rescanning())]
    for _ in range(blocks):
        for player, board, pieces in games:
            elapsed = 0
            for _ in range(moves):
                piece = pieces.draw()
                started = ticks_us()
                move = player.choose(board, piece)
                elapsed += ticks_diff(ticks_us(), started)
                if move < 0:
                    board.clear()
                else:
                    board.play(move)
            print(elapsed, end=" ")
        elapsed = 0
        for _ in range(moves):
            started = ticks_us()
            elapsed += ticks_diff(ticks_us(), started)
        print(elapsed)


main()
