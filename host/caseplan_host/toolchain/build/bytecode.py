"""Frames in ordinary functions: a list of objects, headed by an array of numbers."""

import ast
from collections import Counter
from collections.abc import Collection

from caseplan_host.toolchain.build.frames import Frames, Kind, Layout, Scope
from caseplan_host.toolchain.build.kernels import lower_kernel
from caseplan_host.toolchain.build.program import (
    Module,
    assign,
    kernel_name,
    marked,
    template,
    walk,
)


class Lowering(ast.NodeTransformer):
    """Rewrites one module. Kernels become ordinary functions too, if `cold` or not `native`."""

    def __init__(
        self, frames: Frames, module: Module, tree: ast.Module, native: bool, cold: Collection[str]
    ) -> None:
        self.frames, self.module, self.native, self.cold = frames, module, native, cold
        self.scope = Scope(frames, module, tree, {})

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST | None:
        return None if self.frames.layout(self.module, node.name) else self._enter(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | list[ast.stmt]:
        if marked(node, "kernel"):
            node.decorator_list = []
            if self.native:
                slot = self.frames.link(self.module, node.name)
                link = [ast.Expr(template(f"link_kernel({slot}, {node.name})"))] * (slot >= 0)
                scope = Scope(self.frames, self.module, node, {})
                if kernel_name(self.module, node) not in self.cold:
                    return [lower_kernel(node, scope), *link]
                return [self._function(node, given_numbers=True), *link]
        return self._function(node, given_numbers=False)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self._enter(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        field = self.scope.field(node)
        if not field:
            return self.generic_visit(node)
        text = f"frame[0][{field.slot}]" if field.kind == "int" else f"frame[{field.index}]"
        return template(text, frame=self.visit(node.value))

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        fields = [self.scope.field(n) for t in node.targets for n in getattr(t, "elts", [t])]
        bound = [field for field in fields if field and field.index and field.in_array]
        if not bound or not self.native:
            return self.generic_visit(node)
        *first, last = node.targets
        names = [target.id for target in first if isinstance(target, ast.Name)]
        if len(names) != len(first) or len(names) > 1 or not isinstance(last, ast.Attribute):
            raise self.module.error(node, "write `frame.field = x` or `name = frame.field = x`")
        value = self.visit(node.value)
        before = [assign(name, value, node) for name in names]
        call = template(
            f"bind_field(frame, {bound[0].index}, {bound[0].slot}, {bound[0].identity}, value)",
            frame=self.visit(last.value),
            value=template(names[0]) if names else value,
        )
        return [*before, ast.copy_location(ast.Expr(call), node)]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and (
            made := self.frames.layout(self.module, node.func.id)
        ):
            return template(f"new_frame({made.objects}, {made.slots})")
        kinds: list[Kind] = [self.scope.kind(argument) for argument in node.args]
        to_kernel = self.native and self.scope.is_kernel(node.func)
        self.generic_visit(node)
        for i, kind in enumerate(kinds):
            if to_kernel and isinstance(kind, Layout):
                node.args[i] = template("frame[0]", frame=node.args[i])
        return node

    def _function(self, node: ast.FunctionDef, given_numbers: bool) -> ast.FunctionDef:
        scope = Scope(self.frames, self.module, node, self.scope.kinds)
        names = _surely_frames(node, scope)
        frames = [a.arg for a in node.args.args if isinstance(scope.kinds[a.arg], Layout)]
        self._enter(node)
        _hold_numbers(node, names, frames * given_numbers)
        return node

    def _enter(self, node: ast.AST) -> ast.AST:
        outer = self.scope
        self.scope = Scope(self.frames, self.module, node, outer.kinds)
        self.generic_visit(node)
        self.scope = outer
        return node


def _hold_numbers(
    function: ast.FunctionDef, names: Collection[str], given: Collection[str]
) -> None:
    # Keep `frame[0]` in the variable `frame_`, for those of `names` where that makes less code.
    # The arguments in `given` arrive as that, since callers cannot tell this from machine code.
    nodes = walk(function)
    uses = Counter(map(_numbers_of, nodes))
    sets = Counter(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    sets.update(each.arg for each in function.args.args)
    lasting = any(isinstance(node, ast.Yield) for node in nodes)  # its variables take heap too
    held = {name for name in names if uses[name] > 2 * (sets[name] + lasting)}.union(given)

    def hold(name: str, at: ast.AST) -> ast.stmt:
        return assign(f"{name}_", template(f"{name}[0]"), at)

    class Numbers(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            name = _numbers_of(node)
            return ast.Name(f"{name}_") if name in held else self.generic_visit(node)

        def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
            targets = [n for t in node.targets for n in getattr(t, "elts", [t])]
            names = (n.id for n in targets if isinstance(n, ast.Name) and n.id in held)
            self.generic_visit(node)
            return [node, *(hold(name, node) for name in names)]

    used = {node.id for node in walk(Numbers().visit(function)) if isinstance(node, ast.Name)}
    for each in function.args.args:
        if each.arg in given:
            frame = assign(each.arg, template(f"frame_of({each.arg}_)"), function)
            function.body[:0] = [frame] * (each.arg in used)
            each.arg += "_"
        elif each.arg in held:
            function.body.insert(0, hold(each.arg, function))


def _numbers_of(node: ast.AST) -> str:
    match node:
        case ast.Subscript(ast.Name(name), ast.Constant(0)):
            return name
    return ""


def _surely_frames(function: ast.FunctionDef, scope: Scope) -> set[str]:
    # The variables that are only ever arguments or copies of fields, and are never None.
    def is_sure(node: ast.AST) -> bool:
        field = scope.field(node)
        return field is not None and "None" not in ast.unparse(field.annotation)

    nodes = walk(function)[1:]
    if any(isinstance(node, ast.Lambda | ast.FunctionDef) for node in nodes):
        return set()
    sure = {
        target
        for node in nodes
        if isinstance(node, ast.Assign)
        for target, value in zip(
            *(getattr(each, "elts", [each]) for each in (node.targets[0], node.value)), strict=False
        )
        if is_sure(value)
    }
    stored = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    unsure = {node.id for node in stored if node not in sure}
    unsure |= {
        n.arg for n in function.args.args if n.annotation and "None" in ast.unparse(n.annotation)
    }
    own = {n.id for n in sure if isinstance(n, ast.Name)} | {n.arg for n in function.args.args}
    return {name for name in own - unsure if isinstance(scope.kinds.get(name), Layout)}
