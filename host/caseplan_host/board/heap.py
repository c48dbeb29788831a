"""The heap that a planner needs on a board, reckoned from its code and its workspace."""

import ast
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, NamedTuple

from caseplan import Planner
from caseplan.frame import Frame
from caseplan.routes.shortest_paths import Routes
from caseplan_host.packs.buffers import held, is_buffer
from caseplan_host.toolchain import mpy
from caseplan_host.toolchain.thumb.container import machine_code

if TYPE_CHECKING:
    from caseplan_host.board import Board

LEAST_ARENA = 4096
_BLOCK = 16  # the heap is handed out in these

# These were fitted to the emulated Pico: `python -m tools.footprint --uf2` checks them.
_FILE = 250  # a module, its path and its globals
_FUNCTION = 72  # its objects, its name and its place among the globals
_SAVER = 2200  # what it sets aside
_READING = 3500  # holes where the tables were read, unless code fills them: see assembly.py
_LOOSE = 1500  # holes between objects
_LARGE = 1024  # a buffer above this fits no hole that the loader leaves
_ALL_HOLES = 25_000


_PASSING = {"caseplan/loading_assembly.py", "caseplan/pack.py"}


class Need(NamedTuple):
    """Bytes."""

    code: int
    """Less the machine code that lies in memory which only code can use."""
    data: int
    """Tables, cases and working memory."""
    arena: int
    passing: int
    """The code that loads the pack. Its place is left in small pieces for the user's program."""

    @property
    def least(self) -> int:
        """The least heap in which the planner loads and plans."""
        return self.code + self.data + self.arena + self.passing

    def largest_arena(self, heap: int) -> int:
        """The arena that would just fit in `heap`, or 0 if none would."""
        room = heap - self.least + self.arena
        return room if room >= LEAST_ARENA else 0


def reckon(planner: Planner, board: "Board") -> Need:
    """What `planner`, as it has been loaded here, would need on `board`."""
    objects = [value for _, value in held(planner)]
    modules = {value.__module__ for value in objects if isinstance(value, FunctionType)}
    saves = "caseplan.saving" in {type(value).__module__ for value in objects}
    paths = {f"caseplan/{name.partition('.')[2].replace('.', '_')}.py" for name in modules}
    files = _loaded(board.arch, paths | {"caseplan/__init__.py", "caseplan/planner.py"})
    code = sum(_file(board.arch, path).heap for path in files)
    code -= min(sum(_file(board.arch, path).machine for path in files), board.code_memory)
    passing = sum(_file(board.arch, path).heap for path in _PASSING - files)
    passing += _READING * (board.port != "rp2")
    passing += max(_LOOSE, _holes(planner, objects))
    arena = 2 * planner.parts.w.arena_words
    return Need(code, sum(map(_size, objects)) - arena + _SAVER * saves, arena, passing)


def _holes(planner: Planner, objects: list[object]) -> int:
    # The code for routes is imported before the tables are read, so it cannot fill the holes that
    # reading leaves. Only small buffers can, so the more of a pack is large, the more stay open.
    if not any(isinstance(value, Routes) for value in objects):
        return 0
    arena = planner.parts.w.arena
    sizes = (_size(value) for value in objects if is_buffer(value) and value is not arena)
    return min(sum(size for size in sizes if size > _LARGE) // 2, _ALL_HOLES)


class _File(NamedTuple):
    heap: int
    machine: int
    imports: set[str]


def _loaded(arch: str, paths: set[str]) -> set[str]:
    # Those of `paths` that are files of their own, and all that they import.
    found = list(paths & _core(arch)[0].keys())
    for path in found:
        found += _file(arch, path).imports - set(found)
    return set(found)


@cache
def _core(arch: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
    sources = mpy.core_sources(arch)
    return sources, mpy.compiled_files(sources, arch)


@cache
def _file(arch: str, path: str) -> _File:
    sources, compiled = _core(arch)
    tree, module = ast.parse(sources[path]), compiled[path.removesuffix(".py") + ".mpy"]
    functions = sum(isinstance(node, ast.FunctionDef | ast.Lambda) for node in ast.walk(tree))
    names = (node.module or "" for node in tree.body if isinstance(node, ast.ImportFrom))
    imports = {name.replace(".", "/") + ".py" for name in names} & sources.keys()
    return _File(len(module) + _FILE + _FUNCTION * functions, machine_code(module), imports)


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
        return 3 * _BLOCK + _blocks(12 * len(vars(value)) - 8 * numbers) + generator
    return 0


def _blocks(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
