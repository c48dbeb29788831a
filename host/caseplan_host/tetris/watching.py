"""A game, animated in the terminal."""

import contextlib
import time
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from caseplan.tetris import NAMES, cells
from caseplan_host.tetris.playing import Listener

_COLOURS = dict(
    zip(NAMES, ("cyan", "yellow", "magenta", "green", "red", "dark_orange", "blue"), strict=True)
)
_FRAMES = 5  # of each piece's fall


@contextlib.contextmanager
def watching(rows: int, speed: float) -> Iterator[Listener]:
    """A listener that shows the turns on standard error, at `speed` pieces a second."""
    console = Console(stderr=True, force_terminal=True, force_interactive=True)
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        yield _Screen(live, rows, speed).turn


class _Screen:
    def __init__(self, live: Live, rows: int, speed: float) -> None:
        self._live, self._rows, self._pause = live, rows, 1 / speed / _FRAMES
        self._start(0)

    def turn(self, game: int, piece: int, move: int) -> None:
        """Let a piece fall, and clear the lines that it fills."""
        if game != self._game:
            self._start(game)
        name = NAMES[piece]
        if move < 0:
            self._show({}, f"no room for {name}", 4 * _FRAMES)
            return
        landed = cells(move)
        fall = self._rows - 1 - max(y for _, y in landed)
        for frame in reversed(range(_FRAMES)):
            self._show({(x, y + fall * frame // (_FRAMES - 1)): name for x, y in landed})
        for x, y in landed:
            self._field[y][x] = name
        kept = [row for row in self._field if not all(row)]
        cleared = self._rows - len(kept)
        self._field = kept + [[""] * 10 for _ in range(cleared)]
        self._moves += 1
        self._lines += cleared
        self._show({}, frames=cleared)

    def _start(self, game: int) -> None:
        self._game, self._moves, self._lines = game, 0, 0
        self._field = [[""] * 10 for _ in range(self._rows)]

    def _show(self, falling: dict[tuple[int, int], str], ending: str = "", frames: int = 1) -> None:
        side = [
            f"game  {self._game + 1}",
            f"moves {self._moves:,}",
            f"lines {self._lines:,}",
            ending,
        ]
        picture = Text()
        for y in reversed(range(self._rows)):
            picture.append("|")
            for x, name in enumerate(self._field[y]):
                name = falling.get((x, y), name)
                picture.append(*(("[]", f"reverse {_COLOURS[name]}") if name else (" .", "dim")))
            picture.append(f"| {side.pop(0) if side else ''}\n")
        picture.append(f"+{'--' * 10}+")
        self._live.update(picture, refresh=True)
        time.sleep(self._pause * frames)
