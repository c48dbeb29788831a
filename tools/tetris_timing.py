"""Runs under MicroPython: time the players' moves. Arguments: pack, rows, moves, block.

The players take turns, a block of moves each, so that all meet the same load. Each line printed is
a player's name, its total microseconds, and those of its slowest block.
"""

# pyright: reportMissingImports=false

import sys

from tetris_dellacherie import Incremental, Rescanning

from caseplan.compat import ticks_diff, ticks_us
from caseplan.tetris import Board, Pieces, load


def main() -> None:
    rows, moves, block = (int(argument) for argument in sys.argv[2:])
    names = ("cases", "rescanning", "incremental")
    players = (load(sys.argv[1]), Rescanning(), Incremental())
    games = [(player, Board(rows), Pieces()) for player in players]
    spent, slowest = [0, 0, 0], [0, 0, 0]
    for _ in range(moves // block):
        for i, (player, board, pieces) in enumerate(games):
            elapsed = 0
            for _ in range(block):
                piece = pieces.draw()
                started = ticks_us()
                move = player.choose(board, piece)
                elapsed += ticks_diff(ticks_us(), started)
                if move < 0:
                    board.clear()
                else:
                    board.play(move)
            spent[i] += elapsed
            slowest[i] = max(slowest[i], elapsed)
    for i, name in enumerate(names):
        print(name, spent[i], slowest[i])


main()
