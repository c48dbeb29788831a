"""From a viper function's machine code to a list of `Op`."""

import struct

from caseplan_host.toolchain.thumb.instructions import (
    MEMORY,
    REGISTERS,
    SHIFTS,
    TWO_ADDRESS,
    UNARY,
    Op,
    is_slot,
    move,
)

_NOP = 0xBF00
_ADD_PC_R1 = 0x448F


class UnknownCodeError(Exception):
    """The function is not made of the instructions that are known here."""


def decode(code: bytes) -> list[Op]:
    """Those that can be reached, each after a label that is its address."""
    words = struct.unpack(f"<{len(code) // 2}H", code)
    found: dict[int, list[Op]] = {}
    waiting = [0]
    while waiting:
        at = waiting.pop()
        if at in found:
            continue
        if not 0 <= at < len(words):
            raise UnknownCodeError
        ops, size = _decode_one(words, at)
        found[at] = ops
        waiting += [op.label for op in ops if op.label >= 0]
        if not ops or ops[-1].name not in ("jump", "return"):
            waiting.append(at + size)
    return _without_pushes(
        [op for at in sorted(found) for op in (Op("label", label=at), *found[at])]
    )


def _without_pushes(ops: list[Op]) -> list[Op]:
    # To borrow a register, viper pushes it for a moment. Each such word becomes one of r8 and up.
    result, top = [], len(REGISTERS)
    for op in ops:
        if op.name == "push":
            op, top = move(f"r{top}", op.operands[0]), top + 1
        elif op.name == "pop":
            op, top = move(op.result, f"r{top - 1}"), top - 1
        elif top > len(REGISTERS) and any(map(is_slot, (op.result, *op.operands))):
            raise UnknownCodeError  # a push has moved the slots
        result.append(op)
    return result


def _decode_one(words: tuple[int, ...], at: int) -> tuple[list[Op], int]:
    word, following = words[at], words[at + 1] if at + 1 < len(words) else 0
    low, middle, high, top = (f"r{word >> shift & 7}" for shift in (0, 3, 6, 8))
    byte, five = word & 255, word >> 6 & 31
    if word >> 11 == 5 or word >> 6 == 0x10A:  # cmp, which a conditional jump must follow
        if following >> 12 != 13 or following >> 8 & 15 >= 14:
            raise UnknownCodeError
        operands = (top, byte) if word >> 11 == 5 else (low, middle)
        target = at + 3 + _signed(following, 8)
        return [Op("branch", "", operands, target, following >> 8 & 15)], 2
    if word >> 11 == 9:  # a literal, which may be the distance of a long jump
        literal = (at + 2 & ~1) + 2 * byte
        value = _signed(words[literal] | words[literal + 1] << 16, 32)
        if following == _ADD_PC_R1 and top == "r1":
            return [Op("jump", label=at + 3 + (value >> 1))], 2
        return [Op("mov", top, (value,))], 1
    if word == _NOP or word >> 8 in (0xB0, 0xB5):  # the frame is made anew
        return [], 1
    if word >> 11 < 3 and (five or word >> 11 == 0):
        op = Op(SHIFTS[word >> 11], low, (middle, five)) if five else Op("mov", low, (middle,))
    elif word >> 11 == 3:
        op = Op(
            ("add", "sub")[word >> 9 & 1], low, (middle, word >> 6 & 7 if word & 0x400 else high)
        )
    elif word >> 11 == 4:
        op = Op("mov", top, (byte,))
    elif word >> 12 == 3:
        op = Op(("add", "sub")[word >> 11 & 1], top, (top, byte))
    elif word >> 10 == 0x10 and (name := _named(TWO_ADDRESS | UNARY, word >> 6 & 15)):
        op = Op(name, low, (middle,) if name in UNARY else (low, middle))
    elif word >> 6 == 0x118:
        op = Op("mov", low, (middle,))
    elif word == 0x4798:
        op = Op("call", "r0", ("r0", "r1", "r2", "r3"))
    elif word >> 12 == 9:
        op = Op("mov", top, (f"s{byte}",)) if word & 0x800 else Op("mov", f"s{byte}", (top,))
    elif word >> 11 == 0x15:
        op = Op("address", top, (byte,))
    elif word >> 11 == 0x1C:
        op = Op("jump", label=at + 2 + _signed(word, 11))
    elif word >> 8 in (0xB4, 0xBC) and byte.bit_count() == 1:
        register = f"r{byte.bit_length() - 1}"
        op = Op("pop", register) if word & 0x800 else Op("push", "", (register,))
    elif word >> 8 == 0xBD:
        op = Op("return", "", ("r0",))
    else:
        op = _memory(word, low, middle, high, five)
    return [op], 1


def _memory(word: int, value: str, base: str, index: str, five: int) -> Op:
    for name, (constant, indexed, size) in MEMORY.items():
        if word & 0xF800 == constant or word & 0xFE00 == indexed:
            place = (base, index if word & 0xFE00 == indexed else five * size)
            return Op(name, value, place) if name[0] == "l" else Op(name, "", (*place, value))
    raise UnknownCodeError


def _named(codes: dict[str, int], code: int) -> str | None:
    return next((name for name in codes if codes[name] == code), None)


def _signed(value: int, bits: int) -> int:
    return (value & (1 << bits) - 1 ^ 1 << bits - 1) - (1 << bits - 1)
