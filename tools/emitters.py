"""Finds what MicroPython's emitters miscompile, in the text that is given to mpy-cross.

- `p[K]`, with K a constant that does not fit in the instruction, may overwrite the register that
  holds `p`. That is a K outside 0 to 255 on xtensawin, and a byte offset from 2,048 on rv32imc,
  which the first rule covers. Put the index in a local.
- Before 1.29, `-a` and `~a` may change `a`. Write `0 - a` and `a ^ mask`.
"""

import ast
from collections.abc import Iterator

_INDICES = range(256)


def faults(name: str, source: bytes) -> list[str]:
    """A line for each place in a module's viper functions that would be miscompiled."""
    module = ast.parse(source)
    constants = _constants(module)
    return [
        f"{name}:{node.lineno}: {ast.unparse(node)}: {fault}"
        for node in _viper_expressions(module)
        if (fault := _fault(node, constants))
    ]


def _fault(node: ast.expr, constants: dict[str, int]) -> str | None:
    match node:
        case ast.Subscript(slice=index):
            if (value := _fold(index, constants)) is not None and value not in _INDICES:
                return f"put the constant index {value} in a local"
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Invert()):
            if _fold(node, constants) is None:
                return "write 0 - a or a ^ mask in place of a unary operator"
    return None


def _viper_expressions(module: ast.Module) -> Iterator[ast.expr]:
    for function in ast.walk(module):
        match function:
            case ast.FunctionDef(decorator_list=decorators):
                if "micropython.viper" in map(ast.unparse, decorators):
                    yield from (node for node in ast.walk(function) if isinstance(node, ast.expr))


def _constants(module: ast.Module) -> dict[str, int]:
    constants: dict[str, int] = {}
    for statement in ast.walk(module):
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("const"), [argument])):
                if (value := _fold(argument, constants)) is not None:
                    constants[name] = value
    return constants


def _fold(node: ast.expr, constants: dict[str, int]) -> int | None:
    """The value of an expression of integers, constants and casts, or None for any other."""
    casts = {"int": int, "uint": int}
    try:
        value = eval(ast.unparse(node), {"__builtins__": casts}, constants)
    except (NameError, TypeError, SyntaxError):  # it needs a variable, or is a slice
        return None
    return value if isinstance(value, int) else None
