"""The Tetris program, under MicroPython with its real `framebuf`."""

import shutil
from pathlib import Path

import pytest

from caseplan.tetris import Board, Pieces, load
from caseplan_host.tetris import SHIPPED
from firmware import tetris

ON_A_DISPLAY = """
import sys
from framebuf import FrameBuffer
import framebuf, tetris

class Panel(FrameBuffer):
    shown = 0

    def show(self):
        self.shown += 1

width, height = int(sys.argv[1]), int(sys.argv[2])
panel = Panel(bytearray(2 * width * height), width, height, getattr(framebuf, sys.argv[3]))
tetris.run(tetris.Display(panel, width, height), pause=0, turns=40, seed=3)
print(panel.shown)
for y in range(height):
    print("".join("#" if panel.pixel(x, y) else "." for x in range(width)))
"""


@pytest.fixture
def run(rung, tmp_path, monkeypatch):
    shutil.copy(SHIPPED, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run_source(source, *arguments):
        (script := tmp_path / "main.py").write_text(source)
        return rung("unix32").run(script, arguments, modules=[Path(tetris.__file__)])

    return run_source


@pytest.fixture(scope="module")
def played():
    """The rows from the top, as lists of bits, and the lines, after 40 turns from seed 3."""
    player, board, pieces = load(str(SHIPPED)), Board(), Pieces(3)
    lines = sum(board.play(player.choose(board, pieces.draw())) for _ in range(40))
    return [[column >> y & 1 for column in board.columns] for y in reversed(range(20))], lines


def test_it_draws_over_serial(run, played):
    frames = run("import tetris\ntetris.run(tetris.Serial(), 0, 40, 3)").split("\x1b[H")
    *rows, _, score = frames[-1].splitlines()
    assert [[int(cell == "[") for cell in row[1:-1:2]] for row in rows] == played[0]
    assert len(frames) == 41 and score.split() == ["lines", str(played[1])]


@pytest.mark.parametrize(
    ("width", "height", "layout", "cell"),
    [(128, 64, "MONO_VLSB", 3), (128, 32, "MONO_HLSB", 1), (128, 160, "RGB565", 7)],
)
def test_it_draws_into_a_frame_buffer(run, played, width, height, layout, cell):
    shown, *pixels = run(ON_A_DISPLAY, width, height, layout).split()
    drawn = [[int(pixels[y * cell][1 + x * cell] == "#") for x in range(10)] for y in range(20)]
    assert drawn == played[0] and shown == "40"
    assert pixels[20 * cell].startswith("#" * (10 * cell + 2))


def test_a_lost_game_is_followed_by_another(run):
    output = run("import tetris\ntetris.ROWS = 4\ntetris.run(tetris.Serial(), 0, 300)")
    assert output.count("\x1b[H") == 300 and ("|" + " ." * 10 + "|\n") * 4 in output
