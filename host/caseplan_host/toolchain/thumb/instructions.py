"""The few Thumb instructions that viper emits, in a form that is easy to change."""

from typing import NamedTuple

Operand = str | int
"""A register such as "r4", a stack slot such as "s12", or a constant."""

CALLER_SAVED = ("r0", "r1", "r2", "r3")
PUSHED = "pushed"  # stands for the word that a lone `push` puts on the stack

SHIFTS = ("lsl", "lsr", "asr")
TWO_ADDRESS = {"and": 0, "eor": 1, "lsl": 2, "lsr": 3, "asr": 4, "orr": 12, "mul": 13}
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


class Op(NamedTuple):
    """`result = name(*operands)`. Beyond those above, the names are:

    mov, push, pop; address, of a slot; call, of the last operand; return; raw, which is `detail`;
    label and jump, to `label`; and branch, which compares two operands and has a condition code
    in `detail`. No flags are live anywhere else.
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
