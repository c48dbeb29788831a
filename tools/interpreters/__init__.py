"""The tests' 32-bit builds of MicroPython: `python -m tools.interpreters` installs them.

They are Debian's, or built from Debian's source, and are kept in the user's cache. All but
`unix32` run under qemu, and are given the very `.mpy` files that a board gets.
"""

import dataclasses
import functools
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.toolchain import Interpreter
from tools.interpreters import bare, debian
from tools.interpreters.debian import MissingInterpreter

_PACKAGES = (
    *("micropython", "libc6", "libgcc-s1", "libffi8"),
    *("libmbedcrypto16", "libmbedtls21", "libmbedx509-7"),
)
_EMULATED = ("arm", "i386", "riscv32", "xtensa")


@functools.cache
def unix32() -> Interpreter:
    """The i386 build: a board's word size and heap blocks, at the host's speed."""
    loader = _loader("i386", "i386-linux-gnu", "ld-linux.so.2")
    try:
        return Interpreter.probe(*loader)
    except InputError:  # the processor or the kernel does not run i386 programs
        return _probe(_qemu("i386"), *loader)


@functools.cache
def armv6m() -> Interpreter:
    """The armhf build, running the code of a Pico and a Pico 2."""
    loader = _loader("armhf", "arm-linux-gnueabihf", "ld-linux-armhf.so.3")
    return dataclasses.replace(_probe(_qemu("arm"), *loader), arch="armv6m")


@functools.cache
def xtensawin() -> Interpreter:
    """The bare port, running an ESP32's code."""
    return _probe(_qemu("xtensa"), "-cpu", "dc233c", str(bare.program("xtensawin")))


@functools.cache
def rv32imc() -> Interpreter:
    """The bare port, running an ESP32-C3's code."""
    return _probe(_qemu("riscv32"), str(bare.program("rv32imc")))


INTERPRETERS = {rung.__name__: rung for rung in (unix32, armv6m, xtensawin, rv32imc)}


def _probe(*command: str) -> Interpreter:
    try:
        return Interpreter.probe(*command)
    except InputError as error:
        raise MissingInterpreter(str(error)) from error


def _loader(arch: str, triplet: str, loader: str) -> tuple[str, ...]:
    root = debian.once(f"micropython-{arch}", lambda root: debian.unpack(root, arch, _PACKAGES))
    libraries = root / "usr/lib" / triplet
    program = root / "usr/bin/micropython"
    return str(libraries / loader), "--library-path", str(libraries), str(program)


def _qemu(processor: str) -> str:
    def fill(root: Path) -> None:
        programs = [f"./usr/bin/qemu-{name}" for name in _EMULATED]  # statically linked
        debian.unpack(root, debian.own_architecture(), ["qemu-user"], programs)

    return str(debian.once("qemu-user", fill) / f"usr/bin/qemu-{processor}")
