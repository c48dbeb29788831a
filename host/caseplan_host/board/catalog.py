"""The boards that caseplan knows, from the data files in `boards/`."""

import re
import tomllib
from dataclasses import dataclass

from caseplan_host.errors import InputError
from caseplan_host.resources import bundled


@dataclass(frozen=True)
class Board:
    """One file of `boards/`. Sizes are in bytes."""

    name: str
    title: str
    heap: int
    """Free on stock firmware, before any import."""
    largest_buffer: int
    """The largest single allocation to count on."""
    arch: str
    """What mpy-cross calls the processor."""
    chip: str
    port: str
    firmware: str
    """The board's name in MicroPython's downloads."""
    firmware_offset: int
    filesystem: int
    unit_us: float
    """The microseconds that a unit of work takes."""
    code_memory: int = 0
    """What machine code can use and the heap cannot. Any more of it comes out of `heap`."""

    @property
    def virtual_heap(self) -> int:
        """What stands in for `heap` on this computer, where every object takes twice the bytes."""
        return self.heap * 3 // 2


def board_names() -> list[str]:
    """The names that `--board` takes."""
    return sorted(path.stem for path in bundled("boards").glob("*.toml"))


def load_board(name: str) -> Board:
    """Find a board by its name, however that is spaced: `pico-w`, `Pico W` or `pico_w`."""
    for known in board_names():
        if _letters(known) == _letters(name):
            text = (bundled("boards") / f"{known}.toml").read_text(encoding="utf-8")
            return Board(name=known, **tomllib.loads(text))
    raise InputError(f"{name!r} is not a known board: choose from {', '.join(board_names())}")


def recognise(machine: str) -> Board | None:
    """The known board that is most like the one whose `sys.implementation._machine` this is."""
    boards = [load_board(name) for name in board_names()]
    named = [board for board in boards if _letters(board.title) in _letters(machine)]
    chip = _letters(machine.rpartition(" with ")[2])
    # The longest title wins, since a Pico W's has a Pico's in it.
    alike = [board for board in boards if board.chip == chip] or named
    return max(alike, key=lambda board: len(board.title) * (board in named), default=None)


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower().replace(" with ", "."))
