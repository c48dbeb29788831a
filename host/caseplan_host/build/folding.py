"""Writing constants and `@inline` accessors out where they are used, across modules."""

import ast
import copy

from caseplan_host.build.program import Module, Program, marked


def is_constant(node: ast.AST) -> bool:
    """Whether a statement is `NAME = const(...)`."""
    match node:
        case ast.Assign(value=ast.Call(func=ast.Name(id="const"))):
            return True
    return False


class Folder(ast.NodeTransformer):
    """Folds one module. `given` overrides constants by name."""

    def __init__(self, program: Program, module: Module, given: dict[str, int]) -> None:
        self.program, self.module, self.given = program, module, given
        self.implied: dict[str, ast.stmt] = {}  # imports of what the inline functions name

    def visit_Module(self, node: ast.Module) -> ast.Module:
        node.body = [s for s in node.body if not is_constant(s) and not marked(s, "inline")]
        self.generic_visit(node)
        node.body[:0] = (
            s for name, s in self.implied.items() if name not in self.module.definitions
        )
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        match self.program.lookup(self.module, node.id):
            case home, ast.Assign(value=ast.Call(args=[value])) as found if is_constant(found):
                if not isinstance(node.ctx, ast.Load):
                    raise self.module.error(node, f"{node.id} is a constant")
                if node.id in self.given:
                    return ast.Constant(self.given[node.id])
                return self._within(home, value)
            case _, found if marked(found, "inline"):
                raise self.module.error(node, f"{node.id} is inline, so it can only be called")
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(node) if node.value else node  # a field may have any name

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        value = self.visit(node.value)
        return ast.copy_location(value if isinstance(value, ast.stmt) else ast.Expr(value), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        found = self.program.function(self.module, name, "inline")
        if not found:
            return self.generic_visit(node)
        home, function = found
        *_, line = function.body
        if len(function.body) > 1 + bool(ast.get_docstring(function)):
            raise home.error(function, "an inline function has one statement")
        body = self._within(home, line.value if isinstance(line, ast.Return) else line)
        names = [argument.arg for argument in function.args.args]
        if len(node.args) != len(names) or node.keywords:
            raise self.module.error(node, f"{name} takes {len(names)} arguments, by position")
        values = dict(zip(names, map(self.visit, node.args), strict=True))
        used = [n.id for n in ast.walk(body) if isinstance(n, ast.Name)]
        for each, value in values.items():
            calls = any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(value))
            if calls and used.count(each) != 1:
                raise self.module.error(node, f"{name} would not evaluate {each} just once")
        for other in (n for n in used if n not in values and self.program.lookup(home, n)):
            self.module.imports.setdefault(other, (home.name, other))
            if self.program.lookup(self.module, other) != self.program.lookup(home, other):
                raise self.module.error(node, f"{name} needs another {other} than this module's")
            self.implied[other] = ast.ImportFrom(home.name, [ast.alias(other)], 0)

        class Substitute(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                return copy.deepcopy(values.get(node.id, node))

        return Substitute().visit(body)

    def _within(self, home: Module, node: ast.AST | None) -> ast.expr:
        assert node
        return Folder(self.program, home, self.given).visit(copy.deepcopy(node))
