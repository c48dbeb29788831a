"""Value numbering: constants are folded, and what a variable still holds is not made again."""

import operator
from collections.abc import Callable, Hashable
from typing import Any

from caseplan_host.toolchain.thumb.flow import entries
from caseplan_host.toolchain.thumb.instructions import (
    ANY_SLOT,
    COMMUTATIVE,
    EQUAL,
    LESS,
    MEMORY,
    NOT_LESS,
    REGISTERS,
    Op,
    Operand,
    fresh,
    is_slot,
    move,
)

Value = Hashable
"""A constant; an operation's name and the values that it took; or else a token of its own."""

_FOLDS: dict[str, Callable[..., Any]] = {
    **{"add": operator.add, "sub": operator.sub, "mul": operator.mul, "neg": operator.neg},
    **{"and": operator.and_, "orr": operator.or_, "eor": operator.xor, "mvn": operator.inv},
}
_MIRRORED = {0: 0, 1: 1, 2: 9, 3: 8, 8: 3, 9: 2, 10: 13, 11: 12, 12: 11, 13: 10}  # conditions
_MEMORY = "memory"  # as a variable, which every store changes
_NEAR = 40  # instructions. To keep a value for longer costs more than to make it again


def numbered(ops: list[Op]) -> list[Op]:
    """The same function, in which many instructions have become dead."""
    return _Numbering(ops).result


class _Numbering:
    def __init__(self, ops: list[Op]) -> None:
        self.new = fresh(ops)
        self.result: list[Op] = []
        self.values: dict[Operand, Value] = {}  # oldest first
        self.made: dict[Value, int] = {}  # where, since the last call
        arriving: dict[int, list[dict[Operand, Value]]] = {}
        expected = entries(ops)
        for op in ops:
            if op.name == "label":
                ways = arriving.pop(op.label, [])
                known = len(ways) == expected[op.label]
                ways += [self.values] * (self.result[-1].name not in ("jump", "return"))
                first = ways[0].items() if known and ways else ()
                self.values = {x: v for x, v in first if all(w.get(x) == v for w in ways)}
                self.result.append(op)
            else:
                self._visit(op)
                arriving.setdefault(op.label, []).append(dict(self.values) if op.label >= 0 else {})

    def _visit(self, op: Op) -> None:
        values = [self._value(each) for each in op.operands]
        if op.name == "branch":
            self._branch(op, *values)
        elif op.name == "call":
            operands = (x if is_slot(x) else self._holder(self._value(x)) for x in op.operands)
            self.result.append(op._replace(operands=tuple(operands)))
            lost = [x for x in self.values if is_slot(x) and op.detail == ANY_SLOT]
            for each in (*lost, _MEMORY):
                self.values.pop(each, None)
            self.made.clear()
            self._assign(op.result, object())
        elif op.name in MEMORY:
            size = MEMORY[op.name][2]
            values[:2] = self._address(values[0], values[1], size)
            if op.result:
                memory = self.values.setdefault(_MEMORY, object())
                self._copy(op.result, self._emit(op.name, *values, memory=memory))
            else:
                self.result.append(op._replace(operands=tuple(map(self._holder, values))))
                self.values.pop(_MEMORY, None)
        elif op.name == "mov":
            self._copy(op.result, values[0])
        elif op.result and op.name != "address":
            self._copy(op.result, self._simplest(op.name, *values))
        else:
            self.result.append(op._replace(operands=tuple(map(self._holder, values))))
            self._assign(op.result, object())

    def _simplest(self, name: str, a: Value, b: Value = None) -> Value:
        if name in COMMUTATIVE and isinstance(a, int):
            a, b = b, a
        if isinstance(a, int) and isinstance(b, int | None) and name in _FOLDS:
            return _word(_FOLDS[name](a) if b is None else _FOLDS[name](a, b))
        match name, a, b:
            case "lsl", int(a), int(b) if 0 <= b < 32:
                return _word(a << b)
            case ("add" | "sub" | "orr" | "eor" | "lsl" | "lsr" | "asr", _, 0) | ("mul", _, 1):
                return a
            case "sub", 0, _:
                return self._emit("neg", b)
            case "sub", _, int(b):
                return self._simplest("add", a, _word(-b))
            case "eor", _, -1:
                return self._emit("mvn", a)
            case "mul", _, int(b) if b > 0 and b.bit_count() == 1:
                return self._simplest("lsl", a, b.bit_length() - 1)
            case "add", ("add", x, int(k)), int(b) if self._near(a) and self._held(x):
                return self._simplest("add", x, _word(k + b))
            case "lsl", ("lsl", x, int(k)), int(b) if 0 < k < k + b < 32 and self._held(x):
                return self._emit("lsl", x, k + b)
            case "and", _, ("mvn", x) if self._held(x):
                return self._emit("bic", a, x)
        return self._emit(name, a) if b is None else self._emit(name, a, b)

    def _address(self, base: Value, offset: Value, size: int) -> tuple[Value, Value]:
        # As much as the instruction can add goes into it, so that neighbours share the rest.
        match base, offset:
            case ("add", x, int(k)), int(offset) if k > 0 and self._held(x):
                return x, k + offset
            case _, ("add", x, int(k)) if size == 1 and 0 < k < 32 and self._held(x):
                return self._emit("add", base, x), k
            case _, ("lsl", ("add", x, int(k)), shift) if (
                shift == size // 2 and 0 < k < 32 and self._held(x)
            ):
                return self._emit("add", base, self._simplest("lsl", x, shift)), k * size
        return base, offset

    def _branch(self, op: Op, a: Value, b: Value) -> None:
        condition = op.detail
        if isinstance(a, int) and condition in _MIRRORED:
            a, b, condition = b, a, _MIRRORED[condition]
        if condition < 2:
            match a, b:
                case int(a), int(b):
                    self.result += [Op("jump", label=op.label)] * ((a != b) == condition)
                    return
                case ("eor", x, y), 0 if self._held(x) and self._held(y):
                    a, b = x, y
                case ("mvn", x), 0 if self._held(x):
                    a = self._emit("add", x, 1)
                case ("and", x, int(mask)), 0 if mask > 0 and self._held(x):
                    if not mask & mask + 1:
                        a = self._emit("lsl", x, 32 - mask.bit_length())
                    elif not mask & mask - 1:
                        a = self._emit("lsl", x, 32 - mask.bit_length())
                        condition = NOT_LESS if condition == EQUAL else LESS
        operands = self._holder(a), self._holder(b)
        self.result.append(op._replace(operands=operands, detail=condition))

    def _emit(self, name: str, *values: Value, memory: Value = None) -> Value:
        value = (name, *values, memory) if memory else (name, *values)
        if not (self._near(value) and self._held(value)):
            result = self.new()
            self.result.append(Op(name, result, tuple(map(self._holder, values))))
            self.values = {result: value} | self.values
        self.made[value] = len(self.result)
        return value

    def _near(self, value: Value) -> bool:
        return self.made.get(value, -_NEAR) + _NEAR > len(self.result)

    def _copy(self, variable: str, value: Value) -> None:
        if self.values.get(variable) != value:
            self.result.append(move(variable, self._holder(value)))
            self._assign(variable, value)

    def _assign(self, variable: str, value: Value) -> None:
        self.values.pop(variable, None)
        self.values[variable] = value

    def _value(self, operand: Operand) -> Value:
        return operand if isinstance(operand, int) else self.values.setdefault(operand, object())

    def _held(self, value: Value) -> bool:
        return isinstance(value, int) or value in self.values.values()

    def _holder(self, value: Value) -> Operand:
        if isinstance(value, int):
            return value
        holders = [x for x, v in self.values.items() if v == value]
        return next((x for x in holders if not is_slot(x) and x not in REGISTERS), holders[0])


def _word(value: int) -> int:
    return (value + (1 << 31) & 0xFFFFFFFF) - (1 << 31)
