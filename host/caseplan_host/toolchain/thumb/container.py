"""The viper functions inside a `.mpy` file of version 6."""

import io
from collections.abc import Callable
from typing import NamedTuple

_VIPER = 2
_TUPLE = 10
_BLOCK = 16


Sizes = tuple[int, int]
"""Of a function and those inside it: the heap for their bytecode and their machine code."""


class _Function(NamedTuple):
    header: int
    code: bytes
    scope: int  # a viper function's, or a native one's prelude
    children: int


def rewrite_kernels(module: bytes, change: Callable[[bytes], bytes]) -> bytes:
    """`module`, with `change` applied to the machine code of each viper function."""
    output, functions = _read(module)
    for header, code, scope, children in functions:
        code = change(code) if header & 3 == _VIPER else code
        output += _number(len(code) << 3 | header & 7) + code
        output += _number(scope) * bool(header & 3) + _number(children) * bool(header & 4)
    return output


def definitions(module: bytes) -> list[Sizes]:
    """Those of each function and class at the top of `module`."""
    found, left = [], 0
    for function in _read(module)[1][1:]:
        if not left:
            found.append([0, 0])
        left += function.children - bool(left)
        found[-1][function.header & 3 == _VIPER] += -(-len(function.code) // _BLOCK) * _BLOCK
    return [(bytecode, machine) for bytecode, machine in found]


def _read(module: bytes) -> tuple[bytes, list[_Function]]:
    # The names and the constants, and then each function before those inside it.
    file = io.BytesIO(module)

    def number() -> int:
        value = 0
        while (byte := file.read(1)[0]) & 128:
            value = value << 7 | byte & 127
        return value << 7 | byte

    file.seek(4)
    names, constants = number(), number()
    for _ in range(names):
        if not (size := number()) & 1:  # else it is built in
            file.read(size // 2 + 1)
    while constants:
        kind = file.read(1)[0]
        constants -= 1
        if kind == _TUPLE:
            constants += number()
        elif kind >= 5:  # text, bytes or a number; the first two end in a NUL
            file.read(number() + (kind <= 6))
    head, functions, left = module[: file.tell()], [], 1
    while left:
        header = number()
        code = file.read(header >> 3)
        functions.append(_Function(header, code, header & 3 and number(), header & 4 and number()))
        left += functions[-1].children - 1
    if file.read():
        raise ValueError("this is not the .mpy format that was expected")
    return head, functions


def machine_code(module: bytes) -> int:
    """The bytes of viper code in `module`."""
    sizes: list[int] = []
    rewrite_kernels(module, lambda code: sizes.append(len(code)) or code)
    return sum(sizes)


def _number(value: int) -> bytes:
    groups = [value >> shift & 127 | 128 for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*groups[:0:-1], value & 127])
