"""Instruction selection: making each operation one that the processor has, given registers."""

from collections.abc import Iterator

from caseplan_host.toolchain.thumb.encoding import encode
from caseplan_host.toolchain.thumb.flow import Live, live_after
from caseplan_host.toolchain.thumb.instructions import (
    CALLER_SAVED,
    COMMUTATIVE,
    EQUAL,
    TWO_ADDRESS,
    UNEQUAL,
    Op,
    fresh,
    is_register,
    is_slot,
    move,
)


def selected(ops: list[Op]) -> list[Op]:
    """Calls and returns take their values in r0 to r2, and all else is as `encode` needs it."""
    new = fresh(ops)

    def select(op: Op, live: Live) -> Iterator[Op]:
        operands = list(op.operands)
        match op.name, operands:
            case "call", [*given, target]:
                slots = list(filter(is_slot, given))
                places = dict(zip(CALLER_SAVED, given[len(slots) :], strict=False))
                yield from (move(place, x) for place, x in places.items())
                yield op._replace(result="r0", operands=(*slots, *places, target))
                yield move(op.result, "r0")
            case "return", [value]:
                yield from (move("r0", value), op._replace(operands=("r0",)))
            case "add", [a, int(b)] if -256 < b < 0:
                yield from select(Op("sub", op.result, (a, -b)), live)
            case _ if encode(op) is not None:
                yield op
            case "and", [a, int(b)] if b > 0 and not b & b + 1 and (b > 255 or a in live):
                unwanted, top = 32 - b.bit_length(), new()
                yield from select(Op("lsl", top, (a, unwanted)), live)
                yield Op("lsr", op.result, (top, unwanted))
            case "branch", [a, int(b)] if -8 < b < 0 and op.detail in (EQUAL, UNEQUAL):
                yield from select(Op("add", total := new(), (a, -b)), live)
                yield op._replace(operands=(total, 0))
            case "add" | "sub", [str(a), int(b)] if 0 < b < 256 and is_register(a):
                yield from (move(t := new(), a), Op(op.name, t, (t, b)), move(op.result, t))
            case _ if others := [i for i, x in enumerate(operands) if not is_register(x)]:
                at = others[-1 if len(operands) == 3 else 0]  # what is stored, before an offset
                yield move(loaded := new(), operands[at])
                operands[at] = loaded
                yield from select(op._replace(operands=tuple(operands)), live)
            case _, [a, b] if op.name in TWO_ADDRESS:
                if op.name in COMMUTATIVE and a in live and b not in live:
                    a, b = b, a
                yield from (move(t := new(), a), Op(op.name, t, (t, b)), move(op.result, t))
            case _:
                raise AssertionError(op)

    pairs = zip(ops, live_after(ops), strict=True)
    return [each for op, live in pairs for each in select(op, live)]
