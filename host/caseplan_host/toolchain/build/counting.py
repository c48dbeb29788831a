"""Making kernels count the operations that they would take as bytecode."""

import ast

from caseplan_host.toolchain.build.program import Module, Program, kernel_name, marked, walk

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
    return [
        kernel_name(module, node)
        for module in program.modules.values()
        for node in module.tree.body
        if isinstance(node, ast.FunctionDef) and marked(node, "kernel")
    ]


def tally_source(names: list[str]) -> bytes:
    """The module that holds the counts."""
    return _TEXT.format(names=" ".join(names)).encode()


def add_counts(module: Module, tree: ast.Module, names: list[str]) -> None:
    """Have each block of each kernel in a lowered module add its size to the kernel's count."""
    for kernel in tree.body:
        if isinstance(kernel, ast.FunctionDef) and kernel_name(module, kernel) in names:
            number = names.index(kernel_name(module, kernel))
            for node in walk(kernel):
                for block in filter(
                    None, (getattr(node, part, None) for part in ("body", "orelse"))
                ):
                    if isinstance(block, list):
                        size = sum(map(_size, block)) + _CALL * (node is kernel)
                        size += _size(node) * isinstance(node, ast.While | ast.For)
                        count = ast.parse(f"count_({number}, {size})").body[0]
                        block.insert(0, ast.copy_location(count, block[0]))
    tree.body.insert(0, ast.ImportFrom("caseplan.tally", [ast.alias("count_")], 0))


def _size(statement: ast.AST) -> int:
    # Of what is evaluated before any block inside it. The casts of viper are left out.
    head = getattr(statement, "test", None) or getattr(statement, "iter", statement)
    nodes = walk(head)
    return len(nodes) - 2 * sum(isinstance(node, ast.Call) for node in nodes)
