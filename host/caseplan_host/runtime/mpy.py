"""Compiling Python to `.mpy` files with mpy-cross."""

import hashlib
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import mpy_cross

import caseplan
from caseplan_host.errors import InputError
from caseplan_host.runtime.cache import cached

FORMAT = (6, 3)
"""The `.mpy` version that mpy-cross writes, which MicroPython reads from 1.23 on."""

BYTECODE = "bytecode"
"""In place of an architecture: for 64-bit Arm, for which MicroPython emits no machine code."""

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


def core_sources() -> dict[str, bytes]:
    """The modules that a board may need, by paths such as `caseplan/pack.py`."""
    package = Path(caseplan.__file__).parent
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
        if path != package / "desktop.py"
    }


def compile_module(name: str, source: bytes, arch: str) -> bytes:
    """Compile one module. `name` is what its tracebacks will show."""
    options = [f"-march={arch}"]
    if arch == BYTECODE:  # the kernels become plain Python, as they do on CPython
        options = []
        source = re.sub(rb"@micropython\.(viper|native)\b", b"", source)
        source = source.replace(b"ptr16 = ptr32 = None", b"ptr16 = ptr32 = lambda buffer: buffer")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in.py").write_bytes(source)
        arguments = (*options, "-s", name, "-o", "out.mpy", "in.py")
        process = mpy_cross.run(*arguments, cwd=scratch, stderr=subprocess.PIPE, errors="replace")
        message = process.communicate()[1].replace("in.py", name)
        if process.returncode:
            raise CompileError(f"{name} does not compile for {arch}:\n{message.strip()}")
        return Path(scratch, "out.mpy").read_bytes()


def compile_tree(sources: Mapping[str, bytes], arch: str, strict: bool = True) -> Path:
    """Return a cached folder with a `.mpy` file for each source.

    Unless `strict`, a module that does not compile raises its error when it is imported.
    """
    compiler = Path(mpy_cross.mpy_cross).stat()
    key = (arch, strict, compiler.st_size, compiler.st_mtime_ns, sorted(sources.items()))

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

    return cached("mpy/" + hashlib.sha256(repr(key).encode()).hexdigest()[:20], fill)


def compiled_files(sources: Mapping[str, bytes], arch: str) -> dict[str, bytes]:
    """The contents of each compiled module, by paths such as `caseplan/pack.mpy`."""
    folder = compile_tree(sources, arch)
    names = [name.removesuffix(".py") + ".mpy" for name in sources]
    return {name: (folder / name).read_bytes() for name in names}
