"""The heap that a planner needs on a board, reckoned from its code and its workspace."""

from collections.abc import Container
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, NamedTuple

from caseplan import Planner
from caseplan.frame import Frame
from caseplan_host.packs.buffers import held, is_buffer
from caseplan_host.toolchain import mpy

if TYPE_CHECKING:
    from caseplan_host.board import Board

LEAST_ARENA = 4096
_BLOCK = 16  # the heap is handed out in these

# These were fitted to the emulated Pico: `python -m tools.footprint --uf2` checks them.
_FUNCTION = 44  # its object, its texts and its place among the globals
_COMMON = 9700  # names, modules, and the holes that loading leaves
_FOR_SAVING = 3600  # what a planner that can save holds ready for it
_IN_HOLES = 80  # less a frame's headers: the more frames, the more of those holes they fill
_GAPS = 20  # one byte in so many of the tables is lost between them
_LONG_NAMES = 12000  # the most that they add to a problem
_PER_FACT = 22  # for the names of a problem and its plan, on their way in and out
_PER_FLUENT = 175  # likewise


class Need(NamedTuple):
    """Bytes."""

    bytecode: int
    machine_code: int
    """Less what lies in memory that only code can use."""
    data: int
    """Tables, cases and working memory."""
    arena: int

    @property
    def least(self) -> int:
        """The least heap in which the planner loads and plans."""
        return self.bytecode + self.machine_code + self.data + self.arena

    def largest_arena(self, heap: int) -> int:
        """The arena that would just fit in `heap`, or 0 if none would."""
        room = heap - self._replace(arena=0).least
        return room if room >= LEAST_ARENA else 0


class Reckoning:
    """What a planner, as it has been loaded here, would need on a board."""

    def __init__(self, planner: Planner, board: "Board") -> None:
        objects = [value for _, value in held(planner)]
        table = _sizes(mpy.for_processor(board.arch))
        found = ["caseplan.planner"]
        found += {value.__module__ for value in objects if isinstance(value, FunctionType)}
        for module in found:
            found += set(table[module][0]) - set(found)
        self.modules = sorted(set(found))
        definitions = [each for module in self.modules for each in table[module][1]]
        self.kernels = {name: (hot[1], cold[0]) for name, hot, cold in definitions if hot[1]}
        """The size of each as machine code, and as bytecode."""
        self._bytecode = sum(hot[0] + _FUNCTION for _, hot, _ in definitions) + _COMMON
        self._arena = 2 * planner.parts.w.arena_words
        self._data = sum(map(_size, objects)) - self._arena + _PER_FACT * planner.parts.w.facts
        self._data += _PER_FLUENT * planner.parts.w.fluents
        self._data += self._data // _GAPS + min(planner.pack.size(b"WORD"), _LONG_NAMES)
        self._data += _FOR_SAVING * bool(planner.parts.save)
        self._free = board.code_memory

    def need(self, cold: Container[str]) -> Need:
        """With those kernels as bytecode."""
        machine = sum(size for name, (size, _) in self.kernels.items() if name not in cold)
        bytecode = sum(size for name, (_, size) in self.kernels.items() if name in cold)
        return Need(
            self._bytecode + bytecode, max(0, machine - self._free), self._data, self._arena
        )


_sizes = cache(mpy.code_sizes)


def _size(value: object) -> int:
    if is_buffer(value):
        return _BLOCK + _blocks(memoryview(value).nbytes)  # pyright: ignore[reportArgumentType]
    if isinstance(value, str):
        return _BLOCK + _blocks(len(value.encode()) + 1)
    if isinstance(value, list | tuple):
        return _BLOCK + _blocks(4 * len(value))
    if isinstance(value, Frame):
        numbers = sum(isinstance(field, int) for field in vars(value).values())
        generator = 6 * _BLOCK * hasattr(value, "running")
        return _blocks(12 * len(vars(value)) - 8 * numbers) + generator - _IN_HOLES
    return 0


def _blocks(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
