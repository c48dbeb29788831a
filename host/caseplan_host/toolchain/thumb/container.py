"""The viper functions inside a `.mpy` file of version 6."""

import io
from collections.abc import Callable

_VIPER = 2
_TUPLE = 10


def rewrite_kernels(module: bytes, change: Callable[[bytes], bytes]) -> bytes:
    """`module`, with `change` applied to the machine code of each viper function."""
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
    output = bytearray(module[: file.tell()])
    functions = 1
    while functions:
        header = number()
        code = file.read(header >> 3)
        if header & 3 == _VIPER:
            code = change(code)
        output += _number(len(code) << 3 | header & 7) + code
        if header & 3:
            output += _number(number())  # a viper function's scope, or a native one's prelude
        children = number() if header & 4 else 0
        output += _number(children) if header & 4 else b""
        functions += children - 1
    if file.read():
        raise ValueError("this is not the .mpy format that was expected")
    return bytes(output)


def machine_code(module: bytes) -> int:
    """The bytes of viper code in `module`."""
    sizes: list[int] = []
    rewrite_kernels(module, lambda code: sizes.append(len(code)) or code)
    return sum(sizes)


def _number(value: int) -> bytes:
    groups = [value >> shift & 127 | 128 for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*groups[:0:-1], value & 127])
