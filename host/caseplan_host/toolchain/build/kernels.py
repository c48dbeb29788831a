"""From a `@kernel` to a viper function: fields become slots, and truth values integers."""

import ast

from caseplan_host.toolchain.build.frames import POINTERS, Kind, Layout, Scope
from caseplan_host.toolchain.build.program import assign, template, walk
from caseplan_host.toolchain.build.registers import use_registers


def lower_kernel(node: ast.FunctionDef, scope: Scope) -> ast.FunctionDef:
    """Rewrite a kernel whose variables have the kinds in `scope`."""
    kernel = _Kernel(node, scope)
    node.body = [s for each in node.body for s in _listed(kernel.visit(each))]
    types = {name: _viper_type(kind) or "int" for name, kind in scope.kinds.items()}
    for argument in node.args.args:
        name = argument.arg
        kind = types[name] = _viper_type(scope.kinds[name]) or "object"
        if name in kernel.passed_on:
            node.body.insert(0, assign(name, template(f"{kind}({name}_)"), node))
            argument.arg, kind = f"{name}_", "object"
        argument.annotation = template(kind)
    types |= {ast.unparse(n.target): "object" for n in kernel.declared}
    node.returns = template("int") if node.returns and ast.unparse(node.returns) != "None" else None
    node.decorator_list = [template("micropython.viper")]
    use_registers(node, types)
    vars(node)["callees"] = kernel.callees
    return node


def _viper_type(kind: Kind) -> str | None:
    return "ptr32" if isinstance(kind, Layout) else {"int": "int", **POINTERS}.get(kind or "")


def _listed(result: ast.stmt | list[ast.stmt]) -> list[ast.stmt]:
    return result if isinstance(result, list) else [result]


def _continues(body: list[ast.stmt]) -> bool:
    # Whether the loop with this body has a `continue` of its own.
    inner = (s.body * isinstance(s, ast.If) + s.orelse for s in body if hasattr(s, "orelse"))  # pyright: ignore
    return any(isinstance(s, ast.Continue) for s in body) or any(map(_continues, inner))


class _Kernel(ast.NodeTransformer):
    def __init__(self, node: ast.FunctionDef, scope: Scope) -> None:
        self.scope, self.wide = scope, scope.frames.wide
        self.arguments = {argument.arg for argument in node.args.args}
        frames = (a.arg for a in node.args.args if isinstance(scope.kinds[a.arg], Layout))
        self.frame = next(frames, "")
        self.passed_on: set[str] = set()  # buffers that are needed as objects too
        self.declared = [n for n in walk(node) if isinstance(n, ast.AnnAssign)]  # objects
        self.callees: set[int] = set()  # their slots in the table of kernels
        self.depth = 0  # of `for` loops

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        field = self.scope.field(node)
        assert field
        cast = _viper_type(field.kind)
        if not (cast or field.kind == "int"):
            return self._object(node)
        if not field.slot:
            raise self.scope.module.error(node, f"no kernel of the core reads {node.attr}")
        if field.kind == "int":
            # A 64-bit processor reads a slot without its sign.
            signed = " << 32 >> 32" * (self.wide and isinstance(node.ctx, ast.Load))
            return template(f"frame[{field.slot}]{signed}", frame=self.visit(node.value))
        return self._slot(cast or "", node.value, field.slot)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if not self.scope.is_kernel(node.func):
            node.args = [self.visit(argument) for argument in node.args]
            return node
        call = ast.Call(self._callee(node.func), [self._object(each) for each in node.args], [])
        return template("int(call)", call=call)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        is_call = isinstance(node.value, ast.Call) and self.scope.is_kernel(node.value.func)
        value = self.visit(node.value)
        node.value = value.args[0] if is_call else value  # whose result is not wanted
        return node

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        # Viper keeps the counter of a `for` on its stack, and copies it on every pass.
        assert isinstance(node.target, ast.Name) and isinstance(node.iter, ast.Call)
        name, (*first, stop) = node.target.id, node.iter.args
        start = self.visit(first[0]) if first else ast.Constant(0)
        limit = f"stop{self.depth}_"
        # A `continue` would miss a step at the loop's end, so such a loop takes it in its test.
        continues = _continues(node.body)
        setup = [
            assign(limit, self.visit(stop), node),
            assign(name, template("a - 1", a=start) if continues else start, node),
        ]
        self.depth += 1
        loop = ast.While(ast.Constant(True), node.body, node.orelse)
        self.generic_visit(loop)
        self.depth -= 1
        loop.test = template(f"({name} := {name} + 1) < {limit}")
        if not continues:
            loop.test = template(f"{name} < {limit}")
            loop.body.append(assign(name, template(f"{name} + 1"), node))
        return [*setup, ast.copy_location(loop, node)]

    def visit_If(self, node: ast.If | ast.While | ast.IfExp) -> ast.AST:
        test, node.test = self._test(node.test), ast.Constant(1)
        self.generic_visit(node)
        node.test = test
        return node

    visit_While = visit_IfExp = visit_If

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return template("int(test)", test=self.generic_visit(node))  # pyright: ignore

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        operand = self.visit(node.operand)
        if isinstance(node.op, ast.USub) and isinstance(operand, ast.Constant):
            return node
        if isinstance(node.op, ast.UAdd):
            return operand
        # MicroPython before 1.29 corrupts the operand of a unary operator.
        text = {ast.Not: "int(x == 0)", ast.USub: "0 - x", ast.Invert: "x ^ -1"}[type(node.op)]
        return template(text, x=operand)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        signed = self.scope.kind(node.value) == "Ints" and isinstance(node.ctx, ast.Load)
        self.generic_visit(node)
        return template("item << 32 >> 32", item=node) if signed and self.wide else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Constant(int(node.value)) if isinstance(node.value, bool) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        if not self.scope.field(node.target):
            return self.generic_visit(node)  # pyright: ignore[reportReturnType]
        value = ast.BinOp(template(ast.unparse(node.target)), node.op, node.value)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def _test(self, node: ast.expr) -> ast.expr:
        # A comparison is made into 0 or 1 before a jump can test it. A difference needs not be.
        match node:
            case ast.BoolOp():
                return ast.BoolOp(node.op, [self._test(value) for value in node.values])
            case ast.UnaryOp(op=ast.Not()):
                return ast.UnaryOp(ast.Not(), self._test(node.operand))
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as relation], [right]):
                text = "not a ^ b" if isinstance(relation, ast.Eq) else "a ^ b"
                return template(text, a=self.visit(left), b=self.visit(right))
            case ast.Compare():
                return self.generic_visit(node)  # pyright: ignore[reportReturnType]
        return self.visit(node)

    def _slot(self, cast: str, frame: ast.expr, slot: int) -> ast.expr:
        return self._read(cast, self.visit(template(ast.unparse(frame))), slot)

    def _read(self, cast: str, slots: ast.expr, slot: int) -> ast.expr:
        word = f"slots[{slot}]" + f" | slots[{slot + 1}] << 32" * self.wide
        # Viper has no cast to an object, but gives a conditional the type of its last branch.
        text = f"({word}) if int(1) else ''" if cast == "object" else f"{cast}({word})"
        return template(text, slots=slots)

    def _callee(self, node: ast.expr) -> ast.expr:
        # A global costs a lookup, and makes the kernel set up a handler for exceptions.
        if not isinstance(node, ast.Name):
            return self.visit(node)
        if not self.frame:
            raise self.scope.module.error(node, "a kernel that calls another must be given a frame")
        if self.scope.frames.link(self.scope.module, node.id) < 0:
            raise self.scope.module.error(node, f"no kernel of the core calls {node.id}")
        self.scope.module.linked.add(node.id)
        self.callees.add(self.scope.frames.link(self.scope.module, node.id))
        links = self._slot("ptr32", template(self.frame), 1 + self.wide)
        return self._read("object", links, self.scope.frames.link(self.scope.module, node.id))

    def _object(self, node: ast.expr) -> ast.expr:
        # A call takes objects. An address would have to be boxed, which may allocate.
        kind = self.scope.kind(node)
        if kind in (None, "int"):
            return self.visit(node)
        if field := self.scope.field(node):
            assert isinstance(node, ast.Attribute)
            if not field.identity:
                raise self.scope.module.error(node, f"no kernel of the core passes {node.attr} on")
            return self._slot("object", node.value, field.identity)
        if isinstance(kind, Layout):
            return self._slot("object", node, 0)
        name = ast.unparse(node)
        if name in self.arguments:
            self.passed_on.add(name)
            return template(f"{name}_")
        if len(sources := self.scope.sources.get(name, ())) != 1:
            raise self.scope.module.error(node, f"{name} is not always the same buffer")
        return self._object(template(sources[0]))
