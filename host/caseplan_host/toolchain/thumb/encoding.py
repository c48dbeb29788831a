"""From a list of `Op` to machine code, with each jump as short as it can be."""

import struct

from caseplan_host.toolchain.thumb.instructions import (
    COMMUTATIVE,
    EQUAL,
    LESS,
    MEMORY,
    NOT_LESS,
    SHIFTS,
    TWO_ADDRESS,
    UNARY,
    UNEQUAL,
    Op,
    Operand,
    is_register,
    is_slot,
)

_SETS_FLAGS = ("add", "sub", *TWO_ADDRESS, *UNARY)
_BY_FLAGS = {EQUAL: EQUAL, UNEQUAL: UNEQUAL, LESS: 4, NOT_LESS: 5}  # minus and plus


def encode(op: Op) -> tuple[int, ...] | None:
    """The words of `op`, or None if the processor has no such instruction. Jumps come later."""
    name, d = op.name, _number(op.result)
    shape = "".join("r" if is_register(x) else "s" if is_slot(x) else "k" for x in op.operands)
    a, b, c = [*map(_number, op.operands), 0, 0, 0][:3]
    if name == "mov" and is_slot(op.result):
        return (0x9000 | a << 8 | d,) if shape == "r" else None
    if is_slot(op.result):
        return None
    match name, shape:
        case "mov", "r":
            return (0x4600 | a << 3 | d,)
        case "mov", "s":
            return (0x9800 | d << 8 | a,)
        case "mov", "k":
            return _constant(d, a)
        case "add" | "sub", "rr":
            return (0x1800 | (name == "sub") << 9 | b << 6 | a << 3 | d,)
        case "add" | "sub", "rk" if 0 <= b < 8:
            return (0x1C00 | (name == "sub") << 9 | b << 6 | a << 3 | d,)
        case "add" | "sub", "rk" if 0 <= b < 256 and a == d:
            return (0x3000 | (name == "sub") << 11 | d << 8 | b,)
        case _, "rk" if name in SHIFTS and 0 < b < 32:
            return (SHIFTS.index(name) << 11 | b << 6 | a << 3 | d,)
        case "and", "rk" if b in (0xFF, 0xFFFF):
            return ((0xB2C0 if b == 0xFF else 0xB280) | a << 3 | d,)
        case _, "rr" if name in TWO_ADDRESS and (a == d or (b == d and name in COMMUTATIVE)):
            return (0x4000 | TWO_ADDRESS[name] << 6 | (b if a == d else a) << 3 | d,)
        case _, "r" if name in UNARY:
            return (0x4000 | UNARY[name] << 6 | a << 3 | d,)
        case _, "rr" | "rrr" if name in MEMORY:
            return (MEMORY[name][1] | b << 6 | a << 3 | (d if op.result else c),)
        case _, "rk" | "rkr" if name in MEMORY and b in range(
            0, 32 * MEMORY[name][2], MEMORY[name][2]
        ):
            return (MEMORY[name][0] | b // MEMORY[name][2] << 6 | a << 3 | (d if op.result else c),)
        case "branch", "rr":
            return (0x4280 | b << 3 | a,)
        case "branch", "rk" if 0 <= b < 256:
            return (0x2800 | a << 8 | b,)
        case "address", _:
            return (0xA800 | d << 8 | a,)
        case "call", _:
            return (0x4780 | _number(op.operands[-1]) << 3,)
        case "raw" | "return", _:
            return (op.detail,)
        case "label" | "jump", _:
            return ()
    return None


def assemble(ops: list[Op]) -> bytes:
    """The function's code. It has no literals, so it may lie at any even address."""
    ops = [_with_flags(ops, i) for i in range(len(ops))]
    heads = [encode(op) or () if op.name != "branch" or op.operands else () for op in ops]
    jumps = [int(op.name in ("jump", "branch")) for op in ops]  # the words that each takes
    while True:
        places, at = {}, 0
        for op, head, jump in zip(ops, heads, jumps, strict=True):
            at += len(head) + jump
            if op.name == "label":
                places[op.label] = at
        words: list[int] = []
        grown = False
        for i, op in enumerate(ops):
            words += heads[i]
            if jumps[i]:
                jump = _jump(op, places[op.label] - len(words), jumps[i])
                grown |= jump is None
                words += jump or [0] * jumps[i]
                jumps[i] += jump is None
        if not grown:
            return struct.pack(f"<{len(words)}H", *words)


def _with_flags(ops: list[Op], at: int) -> Op:
    # A branch has no operands to compare, if the last sum has left the flags as it needs them.
    op = ops[at]
    if op.name != "branch" or op.operands[1] != 0 or op.detail not in _BY_FLAGS:
        return op
    at -= 1
    while ops[at].name in ("mov", "str", "strh", "strb") and is_register(ops[at].operands[0]):
        if ops[at].result == op.operands[0]:
            return op
        at -= 1
    before = ops[at]
    extends = before.name == "and" and not is_register(before.operands[1])
    if before.result == op.operands[0] and before.name in _SETS_FLAGS and not extends:
        return op._replace(operands=(), detail=_BY_FLAGS[op.detail])
    return op


def _jump(op: Op, distance: int, size: int) -> list[int] | None:
    # In exactly `size` words, if it can be done.
    if op.name == "branch":
        if size == 1:
            return (
                [0xD000 | op.detail << 8 | distance - 2 & 255] if -126 <= distance < 130 else None
            )
        rest = _jump(Op("jump"), distance - 1, size - 1)
        return rest and [0xD000 | (op.detail ^ 1) << 8 | size - 2, *rest]
    distance -= 2
    if size == 1:
        return [0xE000 | distance & 0x7FF] if -1024 <= distance < 1024 else None
    return [0xF000 | distance >> 11 & 0x7FF, 0xF800 | distance & 0x7FF]  # lr is saved already


def _constant(register: int, value: int) -> tuple[int, ...]:
    value &= 0xFFFFFFFF
    if value < 256:
        return (0x2000 | register << 8 | value,)
    if value > 1 << 31:
        return (*_constant(register, ~value), 0x43C0 | register << 3 | register)
    if not value & 1:
        zeros = (value & -value).bit_length() - 1
        if zeros >= 8 or value >> zeros < 256:
            return (*_constant(register, value >> zeros), zeros << 6 | register << 3 | register)
    low = value & 255
    up = (*_constant(register, value - low), 0x3000 | register << 8 | low)
    down = (*_constant(register, value + 256 - low), 0x3800 | register << 8 | 256 - low)
    return min(up, down, key=len)


def _number(operand: Operand) -> int:
    return operand if isinstance(operand, int) else int(operand[1:]) if operand[1:].isdigit() else 0
