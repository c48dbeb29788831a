"""Making kernels count the operations that they would take as bytecode."""

import ast
from collections.abc import Mapping

from caseplan_host.toolchain.build.folding import Folder
from caseplan_host.toolchain.build.program import Program, kernel_name, marked, walk

TALLY = "caseplan/tally.py"
_TEXT = """from array import array
from caseplan.compat import micropython, ptr32
NAMES = {names!r}.split()
COUNTS = array("i", bytes(4 * len(NAMES)))
@micropython.viper
def count_(kernel: int, operations: int):
    counts = ptr32(COUNTS)
    counts[kernel] = counts[kernel] + operations
"""
_CALL = 20  # operations that a call of bytecode takes as long as


def kernels(program: Program) -> list[str]:
    """The name of each."""
    modules = program.modules.values()
    return [kernel_name(module, node) for module in modules for node in _kernels(module.tree)]


def with_counts(sources: Mapping[str, bytes]) -> dict[str, bytes]:
    """The core as it is written, but each block of a kernel adds its size to the kernel's count.

    So the counts are the same on any interpreter.
    """
    program = Program(sources)
    names = kernels(program)
    counted = {TALLY: _TEXT.format(names=" ".join(names)).encode()}
    for module in program.modules.values():
        tree = ast.parse(module.source)
        folded = Folder(program, module, {}).visit(ast.parse(module.source))
        own, same = _kernels(tree), _kernels(folded)
        for kernel, model in zip(own, same, strict=True):
            number = names.index(kernel_name(module, kernel))
            for (_, block), (node, like) in zip(_blocks(kernel), _blocks(model), strict=True):
                size = sum(map(_size, like)) + _CALL * (node is model)
                size += _size(node) * isinstance(node, ast.While | ast.For)
                block.insert(0, ast.parse(f"count_({number}, {size})").body[0])
        tree.body[1:1] = ast.parse("from caseplan.tally import count_").body
        counted[module.path] = ast.unparse(tree).encode() if own else module.source
    return counted


def _kernels(tree: ast.Module) -> list[ast.FunctionDef]:
    return [s for s in tree.body if isinstance(s, ast.FunctionDef) and marked(s, "kernel")]


def _blocks(kernel: ast.stmt) -> list[tuple[ast.stmt, list[ast.stmt]]]:
    found = [(kernel, getattr(kernel, "body", []))]
    for _, block in found:
        for node in block:
            found += [(node, b) for part in ("body", "orelse") if (b := getattr(node, part, None))]
    return found


def _size(statement: ast.AST) -> int:
    # Of what is evaluated before any block inside it. A field takes two subscripts.
    head = getattr(statement, "test", None) or getattr(statement, "iter", statement)
    return sum(1 + isinstance(node, ast.Attribute) for node in walk(head))
