"""Giving a kernel's two registers to its busiest variables.

Viper keeps a function's first two variables in registers, and they are usually arguments. A cast
between integers and pointers costs nothing, so those two can be made to hold any others.
"""

import ast
from collections import Counter

from caseplan_host.toolchain.build.program import assign, template, walk

_REGISTERS = 2
_LOOP_WEIGHT = 3  # how much more a use counts for each loop around it
_NOT_VARIABLES = ("int", "object", "ptr8", "ptr16", "ptr32")


def use_registers(node: ast.FunctionDef, types: dict[str, str]) -> None:
    """Rewrite a viper function. A variable that is not in `types` is an integer."""
    arguments = node.args.args
    declared = {each.arg: ast.unparse(each.annotation or ast.Name("object")) for each in arguments}
    types = types | declared
    uses = _uses(node.body, 1)
    variables = set(declared) | {
        n.id for n in walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    busiest = [n for n, _ in uses.most_common() if n in variables and types.get(n) != "object"]
    held = [each.arg for each in arguments[:_REGISTERS]]
    usable = [i for i in range(_REGISTERS) if i >= len(held) or types[held[i]] != "object"]
    busiest = busiest[: len(usable)]
    free = [i for i in usable if i >= len(held) or held[i] not in busiest]
    saves, loads, places = [], [], {}
    for i, name in zip(free, (n for n in busiest if n not in held), strict=False):
        register, own = f"r{i}_", types.get(name, "int")
        kind = types[held[i]] if i < len(held) else own
        places[name] = register, own, kind
        if i < len(held):
            arguments[i].arg = register
            saves.append(assign(held[i], template(register), node))
        else:  # it must be the first to be named
            saves.insert(i - len(held), assign(register, template(f"{kind}(0)"), node))
        if name in declared:
            loads.append(assign(register, _cast(template(name), own, kind), node))
    _Move(places).generic_visit(node)
    node.body[:0] = saves + loads


def _uses(nodes: list[ast.stmt] | list[ast.AST], weight: int) -> Counter[str]:
    uses: Counter[str] = Counter()
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in _NOT_VARIABLES:
            uses[node.id] += weight
        inner = weight * _LOOP_WEIGHT if isinstance(node, ast.While) else weight
        uses += _uses(list(ast.iter_child_nodes(node)), inner)
    return uses


def _cast(value: ast.expr, old: str, new: str) -> ast.expr:
    return value if old == new else template(f"{new}(value)", value=value)


class _Move(ast.NodeTransformer):
    def __init__(self, places: dict[str, tuple[str, str, str]]) -> None:
        self.places = places  # a variable's register, its own type, and the register's

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.places:
            return node
        register, own, kind = self.places[node.id]
        return _cast(template(register), kind, own)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = self.visit(node.value)
        if node.target.id not in self.places:
            return node
        register, own, kind = self.places[node.target.id]
        stored = ast.NamedExpr(ast.Name(register), _cast(node.value, own, kind))
        return _cast(stored, kind, own)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        value = ast.BinOp(template(node.target.id), node.op, node.value)
        return self.visit(assign(node.target.id, value, node))

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        moved = [t.id for t in node.targets if isinstance(t, ast.Name) and t.id in self.places]
        if not moved:
            return self.generic_visit(node)
        value = self.visit(node.value)
        branches = any(isinstance(n, ast.IfExp | ast.BoolOp) for n in walk(value))
        before: list[ast.stmt] = []
        if branches or len(node.targets) > 1:  # a jump inside a cast is slow
            node.targets = [t if ast.unparse(t) in moved else self.visit(t) for t in node.targets]
            node.value, value = value, template(moved[0])
            before.append(node)
        places = map(self.places.__getitem__, moved)
        return before + [assign(r, _cast(value, own, kind), node) for r, own, kind in places]
