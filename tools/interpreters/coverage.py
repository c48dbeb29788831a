"""Which of the core's kernels a script runs, as a board's machine code or on CPython.

qemu logs each block of instructions when it first comes to it. A kernel has run if the log has an
address at which memory holds that kernel, byte for byte as a board gets it.
"""

import ast
import contextlib
import dataclasses
import functools
import io
import re
import runpy
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any
from unittest import mock

import caseplan
from caseplan_host.toolchain import Interpreter, build, mpy
from caseplan_host.toolchain.build.program import marked
from caseplan_host.toolchain.thumb.container import rewrite_kernels

_PROBE = Path(__file__).with_name("code_probe.py")
_ROOT = Path(caseplan.__file__).parents[1]


def kernels() -> set[str]:
    """Every kernel in the core's source, named like `caseplan/model/states.py:26 copy`."""
    return {name for path, tree in _trees().items() for name, _ in _kernels(path, tree)}


def run_machine_code(
    rung: Interpreter, script: Path, stdin: str, timeout: float
) -> tuple[str, set[str]]:
    """What `script` prints on a rung under qemu, and the kernels that ran there."""
    qemu, *program = rung.command
    with tempfile.TemporaryDirectory() as scratch:
        log, folder = Path(scratch, "log"), Path(scratch, "memory")
        folder.mkdir()
        logged = dataclasses.replace(rung, command=(qemu, "-d", "in_asm", "-D", str(log), *program))
        output = logged.run(_PROBE, [script.stem, folder], None, stdin, [script], timeout)
        executed = {int(at, 16) for at in re.findall(r"^0x(\w+):", log.read_text(), re.MULTILINE)}
        memory = {int(path.name, 16): path.read_bytes() for path in folder.iterdir()}
    ran: set[str] = set()
    for code, names in _machine_code(rung.arch).items():
        copies = sum(not executed.isdisjoint(place) for place in _places(code, memory))
        if copies >= len(names):  # kernels with the same code cannot be told apart
            ran.update(names)
    return output, ran


def run_source(script: Path, stdin: str) -> tuple[str, dict[str, dict[int, bool]]]:
    """What `script` prints on CPython, and by kernel and line, whether each statement ran."""
    waiting: dict[tuple[str, int], set[int]] = {}  # by where each kernel begins
    statements: list[tuple[str, list[int], set[int]]] = []
    for path, tree in _trees().items():
        for name, node in _kernels(path, tree):
            lines = waiting[str(_ROOT / path), node.decorator_list[0].lineno] = _statements(node)
            statements.append((name, sorted(lines), lines))

    def on_call(frame: FrameType, *_: object) -> Any:  # noqa: ANN401
        if lines := waiting.get((frame.f_code.co_filename, frame.f_code.co_firstlineno)):

            def on_line(frame: FrameType, *_: object) -> Any:  # noqa: ANN401
                lines.discard(frame.f_lineno)
                return on_line

            return on_line

    output, earlier = io.StringIO(), sys.gettrace()
    with mock.patch("sys.stdin", io.StringIO(stdin)), contextlib.redirect_stdout(output):
        sys.settrace(on_call)
        try:
            runpy.run_path(str(script))
        finally:
            sys.settrace(earlier)
    return output.getvalue(), {
        name: {line: line not in missed for line in lines} for name, lines, missed in statements
    }


def _trees() -> dict[str, ast.Module]:
    return {path: ast.parse(source) for path, source in mpy.written_sources().items()}


def _kernels(path: str, tree: ast.Module) -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in ast.walk(tree):
        if marked(node, "kernel") or marked(node, "micropython.viper"):
            assert isinstance(node, ast.FunctionDef)
            yield f"{path}:{node.lineno} {node.name}", node


def _statements(kernel: ast.FunctionDef) -> set[int]:
    docstring = kernel.body[0] if ast.get_docstring(kernel) else None
    statements = (node for node in ast.walk(kernel) if isinstance(node, ast.stmt))
    return {node.lineno for node in statements if node not in (kernel, docstring)}


@functools.cache
def _order() -> dict[str, list[str]]:
    # The build moves and renames kernels. So a copy is built in which each one states its number.
    trees = _trees()
    names: list[str] = []
    for path, tree in trees.items():
        for name, node in _kernels(path, tree):
            node.body[:0] = ast.parse(f"label = 987654{len(names):03}").body
            names.append(name)
    labelled = {path: ast.unparse(tree).encode() for path, tree in trees.items()}
    return {
        path.removesuffix(".py") + ".mpy": [
            names[int(n)] for n in re.findall(rb"987654(...)", text)
        ]
        for path, text in build.build_core(labelled, 32).items()
    }


@functools.cache
def _machine_code(arch: str) -> dict[bytes, list[str]]:
    # The code of each kernel that a board gets, with the kernels that compile to it.
    names = defaultdict(list)
    for path, module in mpy.compiled_files(mpy.core_sources(arch), arch).items():
        for code, name in zip(_viper_functions(module), _order()[path], strict=True):
            names[code].append(name)
    return names


def _viper_functions(module: bytes) -> list[bytes]:
    found: list[bytes] = []
    rewrite_kernels(module, lambda code: found.append(code) or code)
    return found


def _places(code: bytes, memory: dict[int, bytes]) -> Iterator[range]:
    for start, contents in memory.items():
        at = -1
        while (at := contents.find(code, at + 1)) >= 0:
            yield range(start + at, start + at + len(code))
