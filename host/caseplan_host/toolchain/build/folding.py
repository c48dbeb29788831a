"""Writing constants and `@inline` accessors out where they are used, across modules."""

import ast
from collections.abc import Iterator

from caseplan_host.toolchain.build.program import Module, Program, clone, marked, walk

_PURE = ("abs", "bool", "int", "len", "max", "min")


def is_constant(node: ast.AST) -> bool:
    """Whether a statement is `NAME = const(...)`."""
    match node:
        case ast.Assign(value=ast.Call(func=ast.Name(id="const"))):
            return True
    return False


class Folder(ast.NodeTransformer):
    """Folds one module. `given` sets the constants of frame.py."""

    def __init__(self, program: Program, module: Module, given: dict[str, int]) -> None:
        self.program, self.module, self.given = program, module, given
        self.statement: ast.AST | None = None  # the last call whose value is not wanted
        self.locals: set[str] = set()
        self.implied: dict[str, ast.stmt] = {}  # imports of what the inline functions name

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = [s for s in node.body if not is_constant(s) and not marked(s, "inline")]
        self.generic_visit(node)
        node.body[:0] = (
            s for name, s in self.implied.items() if name not in self.module.definitions
        )
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, parts = self.locals, list(walk(node))
        self.locals = outer | {each.arg for each in parts if isinstance(each, ast.arg)}
        self.locals |= {n.id for n in parts if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
        self.generic_visit(node)
        self.locals = outer
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        match self.program.lookup(self.module, node.id):
            case home, ast.Assign(value=ast.Call(args=[value])) as found if is_constant(found):
                if not isinstance(node.ctx, ast.Load):
                    raise self.module.error(node, f"{node.id} is a constant")
                if home.name == "caseplan.frame" and node.id in self.given:
                    return ast.copy_location(ast.Constant(self.given[node.id]), node)
                return _located(self._within(home, value), node)
            case _, found if marked(found, "inline"):
                raise self.module.error(node, f"{node.id} is inline, so it can only be called")
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(node) if node.value else node  # a field may have any name

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.statement = node.value
        value = self.visit(node.value)
        return ast.copy_location(value if isinstance(value, ast.stmt) else ast.Expr(value), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        found = self.program.function(self.module, name, "inline")
        if not found:
            return self.generic_visit(node)
        home, function = found
        *_, line = function.body
        if not isinstance(line, ast.Return) and node is not self.statement:
            raise self.module.error(node, f"{name} returns nothing: call it on a line of its own")
        body = self._within(home, line.value if isinstance(line, ast.Return) else line)
        names = [argument.arg for argument in function.args.args]
        if len(node.args) != len(names) or node.keywords:
            raise self.module.error(node, f"{name} takes {len(names)} arguments, by position")
        values = dict(zip(names, map(self.visit, node.args), strict=True))
        used = [n.id for n in walk(body) if isinstance(n, ast.Name)]
        self._check_order(node, body, values)
        if hidden := sorted(self.locals.intersection(used) - values.keys()):
            raise self.module.error(node, f"{name} needs the global {hidden[0]}: rename this one")
        _located(body, node)
        for other in (n for n in used if n not in values and self.program.lookup(home, n)):
            if other not in self.module.definitions:
                self.module.imports.setdefault(other, (home.name, other))
            if self.program.lookup(self.module, other) != self.program.lookup(home, other):
                raise self.module.error(node, f"{name} needs another {other} than this module's")
            self.implied[other] = ast.ImportFrom(home.name, [ast.alias(other)], 0)

        class Substitute(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                return clone(values.get(node.id, node))

        return Substitute().visit(body)

    def _check_order(self, call: ast.Call, body: ast.AST, values: dict[str, ast.expr]) -> None:
        # An argument is evaluated wherever the body names it. That must make no difference.
        changed = False
        for part in _in_order(body):
            changed |= _may_change(part)
            value = values.get(part.id) if isinstance(part, ast.Name) else None
            if changed and value and not isinstance(value, ast.Name | ast.Constant):
                raise self.module.error(call, f"put {ast.unparse(value)} in a variable first")
        for value in values.values():
            if any(map(_may_change, walk(value))):
                raise self.module.error(call, f"put {ast.unparse(value)} in a variable first")

    def _within(self, home: Module, node: ast.AST | None) -> ast.expr:
        assert node
        return Folder(self.program, home, self.given).visit(clone(node))


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    # Roughly as it is evaluated: a call comes after its arguments.
    children = list(ast.iter_child_nodes(node))
    for child in reversed(children) if isinstance(node, ast.Assign) else children:
        yield from _in_order(child)
    yield node


def _may_change(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) not in _PURE
    return isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await)


def _located(tree: ast.expr, at: ast.AST) -> ast.expr:
    for node in walk(tree):
        ast.copy_location(node, at)
    return tree
