"""Frames in ordinary functions: a list of objects, headed by an array of numbers."""

import ast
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
                self._enter(node)
                return [_given_numbers(node, scope), *link]
        return self._enter(node)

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

    def _enter(self, node: ast.AST) -> ast.AST:
        outer = self.scope
        self.scope = Scope(self.frames, self.module, node, outer.kinds)
        self.generic_visit(node)
        self.scope = outer
        return node


def _given_numbers(kernel: ast.FunctionDef, scope: Scope) -> ast.FunctionDef:
    # Its callers cannot tell it from machine code, so they pass a frame's array and not its list.
    frames = [each for each in kernel.args.args if isinstance(scope.kinds[each.arg], Layout)]
    names = {each.arg for each in frames}

    class Numbers(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            match node:
                case ast.Subscript(ast.Name(name), ast.Constant(0)) if name in names:
                    return ast.Name(f"{name}_")
            return self.generic_visit(node)

    used = {node.id for node in walk(Numbers().visit(kernel)) if isinstance(node, ast.Name)}
    for each in frames:
        if each.arg in used:
            kernel.body.insert(0, assign(each.arg, template(f"frame_of({each.arg}_)"), kernel))
        each.arg += "_"
    return kernel
