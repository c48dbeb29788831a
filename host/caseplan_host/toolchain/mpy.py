"""Compiling Python to `.mpy` files with mpy-cross."""

import functools
import gc
import hashlib
import marshal
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import mpy_cross

import caseplan
from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain import build, thumb
from caseplan_host.toolchain.build import GENERAL, Tailoring
from caseplan_host.toolchain.build.counting import with_counts
from caseplan_host.toolchain.cache import cached
from caseplan_host.toolchain.thumb.container import Sizes, definitions, rewrite_kernels

FORMAT = (6, 3)
"""The `.mpy` version that mpy-cross writes, which MicroPython reads from 1.23 on."""

BYTECODE = "bytecode"
"""In place of an architecture: for 64-bit Arm, for which MicroPython emits no machine code."""

_LEAN = b"# Compile without line numbers.\n"

# In the order of their numbers in `sys.implementation._mpy`.
_ARCHITECTURES = (
    *(BYTECODE, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc", "rv64imc"),
)


class CompileError(InputError):
    """mpy-cross refused a module."""


def decode_abi(abi: int) -> tuple[tuple[int, int], str]:
    """Split `sys.implementation._mpy` into the format and the architecture of machine code."""
    number = abi >> 10 & 15
    return (abi & 255, abi >> 8 & 3), _ARCHITECTURES[number if number < len(_ARCHITECTURES) else 0]


def written_sources() -> dict[str, bytes]:
    """The modules that a board may need, as they are written, by paths like `caseplan/pack.py`."""
    package = Path(caseplan.__file__).parent
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
        if path != package / "desktop.py"
    }


def counting_package() -> Path:
    """A cached folder from which CPython can import a core whose kernels count what they do."""
    sources = written_sources()
    desktop = Path(caseplan.__file__).with_name("desktop.py").read_bytes()

    def fill(folder: Path) -> None:
        for name, text in (with_counts(sources) | {"caseplan/desktop.py": desktop}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)

    return cached("counting/" + _digest((sources, desktop, _own_code("build"))), fill)


def for_processor(arch: str) -> str:
    """What to compile for. Every Thumb processor runs a Pico's code, which is far shorter."""
    return "armv6m" if arch.startswith("armv7") else arch


def core_sources(arch: str, tailoring: Tailoring = GENERAL) -> dict[str, bytes]:
    """The same after the build step, ready for mpy-cross."""
    files = _built(arch, tailoring, functools.partial(build.build_core, tailoring=tailoring))
    return {path: _LEAN * bool(tailoring.modules) + text for path, text in files.items()}


def built_script(path: Path, arch: str, tailoring: Tailoring = GENERAL) -> bytes:
    """A test or a tool, made ready for mpy-cross in the same way if it reaches inside the core."""
    script = path.read_bytes()
    if not re.search(rb"from caseplan\.(?!(tetris|aio|executor) |compat import ticks)", script):
        return script

    def make(sources: Mapping[str, bytes], bits: int) -> dict[str, bytes]:
        return {path.name: build.build_script(sources, bits, path.name, script, tailoring)}

    return _built(arch, (path.name, script, tailoring), make)[path.name]


def code_sizes(arch: str) -> dict[str, tuple[list[str], list[tuple[str, Sizes, Sizes]]]]:
    """For each module: those that it needs, and the sizes of each definition, hot and cold."""

    def make(sources: Mapping[str, bytes], bits: int) -> dict[str, Any]:
        parts = build.build_parts(sources, bits)
        every = [each for part in parts.values() for each in part.definitions]
        hot, cold = (
            iter(
                definitions(
                    compile_module("caseplan/all.py", _LEAN + "".join(texts).encode(), arch)
                )
            )
            for texts in list(zip(*every, strict=True))[1:]
        )
        return {
            module: (part.needs, [(name, next(hot), next(cold)) for name, *_ in part.definitions])
            for module, part in parts.items()
        }

    return _built(arch, ("sizes", arch, arch == "armv6m" and _relaxes()), make)


def _built(
    arch: str, what: object, make: Callable[[Mapping[str, bytes], int], dict[str, Any]]
) -> dict[str, Any]:
    bits = 0 if arch == BYTECODE else 64 if "64" in arch else 32
    sources = written_sources()

    def fill(folder: Path) -> None:
        gc.disable()  # a million nodes are made, and collecting them takes as long
        try:
            (folder / "files").write_bytes(marshal.dumps(make(sources, bits)))
        finally:
            gc.enable()

    folder = cached(
        "built/" + _digest((bits, what, sources, _own_code("build"), _own_code("thumb"))), fill
    )
    return marshal.loads((folder / "files").read_bytes())


@functools.cache
def _own_code(package: str) -> str:
    folder = Path(__file__).with_name(package)
    return _digest([path.read_bytes() for path in sorted(folder.glob("*.py"))])


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:20]


def _relaxes() -> bool:
    return os.environ.get("CASEPLAN_THUMB") != "plain" and _knows_compiler()


@functools.cache
def _knows_compiler() -> bool:
    process = mpy_cross.run("--version", stdout=subprocess.PIPE, errors="replace")
    version = process.communicate()[0].partition(";")[0]
    if not version.startswith(thumb.COMPILER):
        note(f"This mpy-cross is {version}, so a Pico's code is left as it is, and twice as large.")
    return version.startswith(thumb.COMPILER)


def compile_module(name: str, source: bytes, arch: str) -> bytes:
    """Compile one module. `name` is what its tracebacks will show."""
    options = [f"-march={arch}"]
    if arch == BYTECODE:  # the kernels become plain Python, as they do on CPython
        options = []
        source = re.sub(rb"@micropython\.(viper|native)\b", b"", source)
    shown = name
    if source.startswith(_LEAN):  # a board holds the module's name anyway
        options, shown = [*options, "-O3"], name.removesuffix(".py").replace("/", ".")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in.py").write_bytes(source)
        arguments = (*options, "-X", "heapsize=64m", "-s", shown, "-o", "out.mpy", "in.py")
        process = mpy_cross.run(*arguments, cwd=scratch, stderr=subprocess.PIPE, errors="replace")
        message = process.communicate()[1].replace("in.py", name)
        if process.returncode:
            raise CompileError(f"{name} does not compile for {arch}:\n{message.strip()}")
        module = Path(scratch, "out.mpy").read_bytes()
    inner = name.startswith("caseplan/") and not name.startswith("caseplan/tetris/")
    if arch != "armv6m" or not _relaxes():
        return module

    def relax(code: bytes) -> bytes:
        def fill(folder: Path) -> None:
            (folder / "code").write_bytes(thumb.relax_function(code, inner))

        return (
            cached("thumb/" + _digest((code, inner, _own_code("thumb"))), fill) / "code"
        ).read_bytes()

    return rewrite_kernels(module, relax)


def compile_tree(sources: Mapping[str, bytes], arch: str, strict: bool = True) -> Path:
    """Return a cached folder with a `.mpy` file for each source.

    Unless `strict`, a module that does not compile raises its error when it is imported.
    """
    compiler = Path(mpy_cross.mpy_cross).stat()
    key = (
        arch,
        strict,
        compiler.st_size,
        compiler.st_mtime_ns,
        arch == "armv6m" and _relaxes(),
        _own_code("thumb"),
        sorted(sources.items()),
    )

    def fill(folder: Path) -> None:
        for name, source in sources.items():
            try:
                code = compile_module(name, source, arch)
            except CompileError as error:
                if strict:
                    raise
                code = compile_module(name, f"raise SyntaxError({str(error)!a})".encode(), arch)
            target = (folder / name).with_suffix(".mpy")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(code)

    return cached("mpy/" + _digest(key), fill)


def compiled_files(sources: Mapping[str, bytes], arch: str) -> dict[str, bytes]:
    """The contents of each compiled module, by paths such as `caseplan/pack.mpy`."""
    folder = compile_tree(sources, arch)
    names = [name.removesuffix(".py") + ".mpy" for name in sources]
    return {name: (folder / name).read_bytes() for name in names}
