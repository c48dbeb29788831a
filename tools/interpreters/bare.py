"""Building the port in `port/`, for the processors that no packaged MicroPython serves."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from tools.interpreters import debian

_PORT = Path(__file__).with_name("port")
_COMPILERS_SUITE = "bookworm"  # the oldest that the tests run on: its programs run on later ones
_TARGETS = {
    "xtensawin": ("xtensa-lx106", "xtensa-lx106-elf"),
    "rv32imc": ("riscv64-unknown-elf", "riscv64-unknown-elf"),
}
"""For each architecture, how its compiler's package ends, and how its programs begin."""
_LIBRARIES = ("libgmp10", "libisl23", "libmpc3", "libmpfr6")  # that the compilers run on
# Only its headers are used, so it serves both. RISC-V's own would unpack to a gigabyte.
_LIBC = "picolibc-xtensa-lx106-elf"


def program(arch: str) -> Path:
    """The built program, which is cached until a file of the port changes."""
    files = [(path.name, path.read_bytes()) for path in sorted(_PORT.iterdir())]
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return debian.once(f"{arch}-{version}", lambda folder: _build(arch, folder)) / "micropython"


def _build(arch: str, folder: Path) -> None:
    package, prefix = _TARGETS[arch]
    packages = (f"gcc-{package}", f"binutils-{package}", _LIBC, *_LIBRARIES)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        debian.unpack(root, debian.own_architecture(), packages, suite=_COMPILERS_SUITE)
        shutil.copytree(debian.micropython_source(), root / "source")
        port = shutil.copytree(_PORT, root / "source/ports/bare")
        (libraries,) = root.glob("usr/lib/*-linux-*")
        debian.call(
            *("env", f"LD_LIBRARY_PATH={libraries}", "make", f"--jobs={os.cpu_count()}"),
            f"ARCH={arch}",
            f"CROSS_COMPILE={root}/usr/bin/{prefix}-",
            f"LIBC_HEADERS={root}/usr/lib/xtensa-lx106-elf/include",
            "BUILD=build",
            cwd=port,
        )
        shutil.copy(port / "build/micropython", folder)
