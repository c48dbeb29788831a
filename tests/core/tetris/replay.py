"""For any interpreter: play with each pack named on standard input, and print the turns.

A line of input is PACK ROWS GAMES MAX_MOVES. Under MicroPython, the heap is locked for each move.
"""

import sys

from caseplan.pack import PackError
from caseplan.tetris import Board, Pieces, load

try:
    from micropython import heap_lock, heap_unlock
except ImportError:
    heap_lock = heap_unlock = int


def turns(player, board, games, max_moves):
    log, pieces = [], Pieces()
    for game in range(games):
        for turn in range(max_moves):
            heap_lock()
            if turn == 0:
                board.clear()
                pieces.start(7, game)
            piece = pieces.draw()
            move = player.choose(board, piece)
            if move >= 0:
                board.play(move)
            heap_unlock()
            log.append(move << 3 | piece)
            if move < 0:
                break
    return log


if __name__ == "__main__":
    while line := sys.stdin.readline():
        path, rows, games, max_moves = line.split()
        try:
            print(turns(load(path), Board(int(rows)), int(games), int(max_moves)))
        except PackError:
            print("null")
