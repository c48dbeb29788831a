"""The few Thumb instructions that viper emits, in a form that is easy to change."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

Operand = str | int
"""A register such as "r4", a stack slot such as "s12", or a constant.

Until they are allocated there are any number of registers, from "r8" on.
"""

REGISTERS = ("r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7")
CALLER_SAVED = REGISTERS[:4]

SHIFTS = ("lsl", "lsr", "asr")
TWO_ADDRESS = {"and": 0, "eor": 1, "lsl": 2, "lsr": 3, "asr": 4, "orr": 12, "mul": 13, "bic": 14}
UNARY = {"neg": 9, "mvn": 15}
COMMUTATIVE = ("add", "and", "eor", "orr", "mul")
# The opcodes with a constant offset and with a register, and the bytes that are moved.
MEMORY = {
    "str": (0x6000, 0x5000, 4),
    "ldr": (0x6800, 0x5800, 4),
    "strb": (0x7000, 0x5400, 1),
    "ldrb": (0x7800, 0x5C00, 1),
    "strh": (0x8000, 0x5200, 2),
    "ldrh": (0x8800, 0x5A00, 2),
}

EQUAL, UNEQUAL, NOT_LESS, LESS = 0, 1, 10, 11  # conditions. Each one's opposite differs in bit 0
ANY_SLOT, PURE = 1, 2  # of a call: it may read or write any slot; it only makes its result


class Op(NamedTuple):
    """`result = name(*operands)`. Beyond those above, the names are:

    mov; address, of a slot; call, of the last operand; return; raw, which is the word `detail`;
    label and jump, to `label`; and branch, which compares two operands and has a condition in
    `detail`. No flags are live anywhere else.
    """

    name: str
    result: str = ""
    operands: tuple[Operand, ...] = ()
    label: int = -1
    detail: int = 0


def is_register(operand: Operand) -> bool:
    return isinstance(operand, str) and operand[:1] == "r"


def is_slot(operand: Operand) -> bool:
    return isinstance(operand, str) and operand[:1] == "s"


def move(result: str, source: Operand) -> Op:
    return Op("mov", result, (source,))


def renamed(op: Op, names: Mapping[Operand, str]) -> Op:
    operands = tuple(names.get(each, each) for each in op.operands)
    return Op(op.name, names.get(op.result, op.result), operands, op.label, op.detail)


def fresh(ops: list[Op], kind: str = "r") -> Callable[[], str]:
    """Makes registers, or slots, that are beyond all those in `ops`."""
    used = (int(x[1:]) for x in variables(ops) if x[0] == kind)
    first = max([len(REGISTERS) - 1 if kind == "r" else -1, *used]) + 1
    return (f"{kind}{number}" for number in count(first)).__next__


def variables(ops: list[Op]) -> Iterator[str]:
    """Each mention of a register or a slot."""
    return (x for op in ops for x in (op.result, *op.operands) if x and isinstance(x, str))
