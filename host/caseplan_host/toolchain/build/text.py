"""Dropping what only CPython and type checkers read, and writing a tree out line for line."""

import ast
import copy
from collections.abc import Iterable, Iterator

from caseplan_host.toolchain.build.program import marked, walk

CPYTHON_ONLY = ("TYPE_CHECKING", "AS_WRITTEN")
ONLY_ON = dict.fromkeys((*CPYTHON_ONLY, "sys.implementation.name != 'micropython'"), "orelse") | {
    "sys.implementation.name == 'micropython'": "body"
}
"""The tests that the build decides, and the branch of each that a board takes."""
_BLOCKS = {"body": "", "handlers": "", "orelse": "else:", "finalbody": "finally:"}


class Stripper(ast.NodeTransformer):
    """Drops docstrings, annotations and the branches that MicroPython never takes."""

    def __init__(self, native: bool) -> None:
        self.native = native

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt] | None:
        kept = ONLY_ON.get(ast.unparse(node.test))
        self.generic_visit(node)
        return getattr(node, kept) if kept else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node.targets[0]) in (*CPYTHON_ONLY, "__all__") else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        viper = marked(node, "micropython.viper")
        if viper and not self.native:
            node.decorator_list = []
            _Uncast().visit(node)
        if not (viper and self.native):
            node.returns = None
            for argument in walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self.generic_visit(node)


class _Uncast(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return node.args[0] if ast.unparse(node.func) in ("ptr8", "ptr16", "ptr32") else node


def write(pieces: Iterable[tuple[int, list[ast.stmt]]]) -> str:
    """Source text in which each statement is on its own line number, plus its piece's offset.

    So a traceback points into the source. Statements that the build step added to a kernel may
    push its later ones down, but a kernel has no traceback.
    """
    lines: list[str] = []
    for offset, body in pieces:
        joinable = None  # the indentation of the last line, if a `;` may follow it
        for number, depth, text, simple in _lines(body, 0):
            if simple and joinable == depth and offset + number <= len(lines):
                lines[-1] += "; " + text
                continue
            lines += [""] * (offset + number - 1 - len(lines)) + ["    " * depth + text]
            joinable = depth if simple else None
    return "\n".join(lines) + "\n"


def _placed(node: ast.stmt) -> ast.stmt:
    node.lineno = getattr(node, "lineno", 0)  # `unparse` asks a statement for it
    return node


def _simple(node: ast.stmt) -> str:
    # MicroPython makes no tuple for `a, b = c, d`, unless there are brackets around `c, d`.
    # It does for four or more, so plain variables that do not depend on each other go one by one.
    match node:
        case ast.Assign([ast.Tuple() as names], ast.Tuple() as values):
            read = {each.id for each in walk(values) if isinstance(each, ast.Name)}
            free = all(isinstance(each, ast.Name) and each.id not in read for each in names.elts)
            if free and len(names.elts) == len(values.elts) > 3:
                pairs = zip(names.elts, values.elts, strict=True)
                return "; ".join(f"{ast.unparse(a)} = {ast.unparse(b)}" for a, b in pairs)
            return f"{ast.unparse(names)[1:-1]} = {ast.unparse(values)[1:-1]}"
    return ast.unparse(node)


def _lines(body: list[ast.stmt], depth: int) -> Iterator[tuple[int, int, str, bool]]:
    for node in body:
        number = getattr(node, "lineno", 0)
        if not hasattr(node, "body"):
            yield number, depth, _simple(_placed(node)), True
            continue
        head = copy.copy(node)
        for block in _BLOCKS:
            if hasattr(head, block):
                setattr(head, block, [])
        headings = ast.unparse(_placed(head)).strip().splitlines()
        for i, heading in enumerate(headings, 1 - len(headings)):
            yield number + i, depth, heading, False
        yield from _lines(node.body or [ast.Pass()], depth + 1)  # pyright: ignore
        yield from _lines(getattr(node, "handlers", []), depth)
        for block in ("orelse", "finalbody"):
            rest = getattr(node, block, [])
            if isinstance(node, ast.If) and len(rest) == 1 and isinstance(rest[0], ast.If):
                (number, _, heading, _), *others = _lines(rest, depth)
                yield from [(number, depth, "el" + heading, False), *others]
            elif rest:
                yield 0, depth, _BLOCKS[block], False
                yield from _lines(rest, depth + 1)
