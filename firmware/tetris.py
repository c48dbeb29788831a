"""Tetris, played by a pack, and drawn over serial or on a display (docs/tetris.md).

    caseplan upload tetris --main tetris

For a display, end this file with `run(Display(oled, 128, 64))`, where `oled` is its driver.
"""

import sys
import time

from caseplan.tetris import Board, Pieces, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# needs a Tetris pack
PACK = "tetris.cpk"  # `caseplan upload` writes the pack's name here
ROWS = 20


class Serial:
    """Draws on a terminal at the other end of the serial port, such as `mpremote`."""

    def __init__(self) -> None:
        sys.stdout.write("\x1b[2J")

    def draw(self, board: Board, lines: int) -> None:
        sys.stdout.write("\x1b[H")
        for y in range(board.rows - 1, -1, -1):
            print("|%s|" % "".join("[]" if column >> y & 1 else " ." for column in board.columns))
        print("+%s+\nlines %-10d" % ("--" * 10, lines))


class Display:
    """Draws into any `framebuf.FrameBuffer`, and calls its `show` if it has one."""

    def __init__(self, frame: "Any", width: int, height: int, ink: int = 0xFFFF) -> None:
        self.frame, self.width, self.height, self.ink = frame, width, height, ink

    def draw(self, board: Board, lines: int) -> None:
        frame, ink = self.frame, self.ink
        # The score, in letters 8 pixels high, goes beside the board on a wide display.
        beside = self.width > self.height
        room = self.height - (1 if beside else 10)
        cell = max(1, min((self.width - 2) // 10, room // board.rows))
        dot = cell - 1 if cell > 3 else cell
        floor = cell * board.rows
        frame.fill(0)
        frame.rect(0, -1, 10 * cell + 2, floor + 2, ink)
        for x in range(10):
            for y in range(board.rows):
                if board.columns[x] >> y & 1:
                    frame.fill_rect(1 + x * cell, floor - (y + 1) * cell, dot, dot, ink)
        frame.text(str(lines), 10 * cell + 6 if beside else 0, 0 if beside else floor + 2, ink)
        if hasattr(frame, "show"):
            frame.show()


def run(screen: "Serial | Display", pause: float = 0.15, turns: int = -1, seed: int = -1) -> None:
    """Play game after game: for ever and from a random seed, unless told otherwise."""
    if seed < 0:
        from random import getrandbits

        seed = getrandbits(30)
    player, board, pieces = load(PACK), Board(ROWS), Pieces(seed)
    lines = 0
    while turns:
        move = player.choose(board, pieces.draw())
        if move < 0:
            time.sleep(10 * pause)
            board.clear()
            lines = 0
        else:
            lines += board.play(move)
        screen.draw(board, lines)
        time.sleep(pause)
        if turns > 0:
            turns -= 1


if __name__ == "__main__":
    run(Serial())
