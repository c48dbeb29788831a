"""Whole games with the core. This is the script that `caseplan tetris play` gives MicroPython:

    session.py PACK ROWS SEED GAMES MAX_MOVES TIMEOUT_US LOG

It prints its runtime; then for each game every turn as `move << 3 | piece`, if LOG is 1, and the
game's moves, lines and whether it was lost.
"""

import sys

from caseplan.tetris import Board, Pieces, load


def main() -> None:
    """Play the games that the arguments ask for."""
    player = load(sys.argv[1])
    rows, seed, games, max_moves, timeout_us, log = (int(number) for number in sys.argv[2:])
    print(sys.implementation.name, "%d.%d.%d" % sys.implementation.version[:3])  # noqa: UP031
    if timeout_us:
        player.timeout_us = timeout_us  # pyright: ignore[reportAttributeAccessIssue]
    board, pieces = Board(rows), Pieces()
    for game in range(games):
        board.clear()
        pieces.start(seed, game)
        moves = lines = move = 0
        while move >= 0 and moves < max_moves:
            piece = pieces.draw()
            move = player.choose(board, piece)
            if log:
                print(move << 3 | piece)
            if move >= 0:
                lines += board.play(move)
                moves += 1
        print(moves, lines, int(move < 0))


if __name__ == "__main__":
    main()
