"""The subset, for code that handles frames: the build must know each one, and know it rightly.

A frame becomes a list, and `frame.field` an index. Annotations are taken at their word.
"""

import ast
import builtins
from collections import defaultdict

from caseplan_host.toolchain.build.frames import POINTERS, Kind, Layout, Scope
from caseplan_host.toolchain.build.kernel_rules import check_kernel
from caseplan_host.toolchain.build.program import marked, walk
from caseplan_host.toolchain.build.text import ONLY_ON

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_NO_FRAMES = (ast.Constant, ast.JoinedStr, ast.BinOp, ast.Compare, ast.Lambda, ast.Dict, ast.Set)
_SEQUENCES = (ast.List, ast.Tuple, ast.ListComp, ast.GeneratorExp)
_TYPES = ("None", "array", "BinaryIO", "Callable", "Iterable", "Iterator", "Sequence", *POINTERS)
_PASS_ON = ("next", "min", "max", "getattr", "object")  # built in, and may give anything
_RESIZING = ("append", "extend", "clear", "insert", "pop", "remove", "frombytes", "fromlist")
_MAKERS = {"bytearray": "Bytes", "words": "Words", "room": "Words"}
_TYPECODES = {"B": "Bytes", "H": "Words", "i": "Ints"}


class FrameRules(ast.NodeVisitor):
    """Checks one function or module. `fields` are the attributes that only a frame may be asked."""

    def __init__(
        self, scope: Scope, node: ast.AST, fields: set[str], outer: "FrameRules | None" = None
    ) -> None:
        self.scope, self.module, self.frames = scope, scope.module, scope.frames
        self.node, self.fields, self.outer = node, fields, outer
        self.declared: dict[str, ast.expr | None] = {}
        self.values: dict[str, list[ast.expr | None]] = defaultdict(list)  # None is unknown
        self.held: set[str] = set()  # variables whose buffer a frame has been given
        if isinstance(node, _Function):
            self.declared = {each.arg: each.annotation for each in node.args.args}
        self._collect(node)

    def check(self) -> None:
        for name, values in self.values.items():
            if isinstance(kind := self.scope.kinds.get(name), Layout):
                for value in values:
                    self._check_binding(name, kind, value)
        for each in self.node.body:  # pyright: ignore[reportAttributeAccessIssue]
            self.visit(each)
        if isinstance(self.node, ast.FunctionDef) and marked(self.node, "kernel"):
            check_kernel(self.node, self.scope)

    def _collect(self, parent: ast.AST) -> None:
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    continue
                case ast.AnnAssign(target=ast.Name(id=name)):
                    self.declared[name] = node.annotation
                    self.values[name] += [node.value] * bool(node.value)
                case ast.Assign(targets=targets, value=value):
                    for target in targets:
                        self._bind(target, value)
                    if any(self.scope.kind(t) in POINTERS for t in targets):
                        names = (each for each in (*targets, value) if isinstance(each, ast.Name))
                        self.held.update(each.id for each in names)
                case ast.NamedExpr(target=target, value=value):
                    self._bind(target, value)
                case ast.For(target=target):
                    self._bind(target, None)
                case ast.withitem(optional_vars=ast.expr() as target):
                    self._bind(target, ast.Constant(""))
                case ast.comprehension(target=inner) | ast.Lambda(args=inner):
                    for each in walk(inner):
                        name = getattr(each, "id", None) or getattr(each, "arg", "")
                        if self.scope.kinds.get(name) not in (None, "int"):
                            raise self.module.error(each, f"{name} hides another: rename it")
                        self.values[name].append(None)
            self._collect(node)

    def _bind(self, target: ast.expr, value: ast.expr | None) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id].append(value)
        elif isinstance(target, ast.Tuple | ast.List):
            paired = isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts)
            for at, each in enumerate(target.elts):
                self._bind(each, value.elts[at] if paired else None)  # pyright: ignore

    def _check_binding(self, name: str, kind: Layout, value: ast.expr | None) -> None:
        known = value and self.scope.kind(value)
        narrowed = name in self.declared and isinstance(known, Layout) and kind.extends(known)
        if value is not None and not narrowed:
            self._check_fit(value, kind, name)
        none = isinstance(value, ast.Constant) and value.value is None
        if not (name in self.declared or none or known):
            raise self.module.error(
                value or self.node, f"{name} may not always be a {kind.name}: annotate it"
            )

    def _check_fit(self, value: ast.expr, wanted: Kind, what: str) -> None:
        if isinstance(value, ast.IfExp | ast.BoolOp):
            parts = value.values if isinstance(value, ast.BoolOp) else (value.body, value.orelse)
            for part in parts:
                self._check_fit(part, wanted, what)
            return
        kind = self._kind(value)
        if isinstance(wanted, Layout):
            fits = kind is None or (isinstance(kind, Layout) and kind.extends(wanted))
        elif wanted == "Kernel":
            fits = kind == wanted
        elif wanted == "int":
            literal = isinstance(value, ast.Constant) and not isinstance(value.value, int)
            fits = kind in (None, "int") and not literal
        elif wanted:
            fits = kind in (None, wanted) and not isinstance(value, _SEQUENCES)
        else:
            fits = kind != "Kernel"
        if not fits:
            name = getattr(wanted, "name", wanted) or "no Kernel"
            raise self.module.error(
                value, f"{what} is declared as {name}: give it one, or use another name"
            )

    def _kind(self, node: ast.expr) -> Kind:
        match node:
            case ast.Call(ast.Name(id="array"), [ast.Constant(str(code)), *_]):
                return _TYPECODES.get(code, "another array")
            case ast.Call(ast.Name(id=name)) if name in _MAKERS:
                return _MAKERS[name]
        return self.scope.kind(node)

    def _is_no_frame(self, node: ast.expr | None, depth: int = 0) -> bool:
        match node:
            case ast.Name(id=name) if name in self.declared:
                return name == "self" or self._names_no_frame(self.declared[name])
            case ast.Name(id=name) if name in self.values:
                return depth < 4 and all(self._is_no_frame(v, depth + 1) for v in self.values[name])
            case ast.Name(id=name):
                if self.outer:
                    return self.outer._is_no_frame(node, depth)
                found = self.frames.program.lookup(self.module, name)
                return not found or not isinstance(found[1], ast.Assign | ast.AnnAssign)
            case ast.Attribute(value=owner):
                if field := self.scope.field(node):
                    return self._names_no_frame(field.annotation, field.home)
                return isinstance(owner, ast.Name) and owner.id in self.module.libraries
            case ast.Call(func=ast.Name(id=name)) if name not in {*self.values, *self.declared}:
                match self.frames.program.lookup(self.module, name):
                    case home, ast.FunctionDef(returns=returns):
                        return self._names_no_frame(returns, home)
                    case None:
                        return name not in _PASS_ON
                    case _, found:
                        return isinstance(found, ast.ClassDef) and not self.scope.kind(node)
        return isinstance(node, (*_NO_FRAMES, *_SEQUENCES))

    def _names_no_frame(self, annotation: ast.expr | None, home: object = None) -> bool:
        module = home or self.module
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            annotation = ast.parse(annotation.value, mode="eval").body
        if isinstance(annotation, ast.BinOp):
            return all(self._names_no_frame(a, home) for a in (annotation.left, annotation.right))
        name = ast.unparse(annotation).partition("[")[0] if annotation else "object"
        found = self.frames.program.lookup(module, name)  # pyright: ignore[reportArgumentType]
        if found and isinstance(found[1], ast.ClassDef):
            return not self.frames.layout(found[0], found[1].name)
        return name in _TYPES or (name != "object" and hasattr(builtins, name))

    def _check_plain(self, node: ast.expr, use: str) -> None:
        if isinstance(self.scope.kind(node), Layout):
            raise self.module.error(node, f"a frame is a list on a board, so {use}")

    def _is_held(self, node: ast.expr) -> bool:
        return self.scope.kind(node) in POINTERS or getattr(node, "id", "") in self.held

    def visit_FunctionDef(self, node: _Function) -> None:
        scope = Scope(self.frames, self.module, node, self.scope.kinds)
        FrameRules(scope, node, self.fields, self).check()

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        if not self.frames.layout(self.module, node.name):
            scope = Scope(self.frames, self.module, node, self.scope.kinds)
            FrameRules(scope, node, self.fields, self).check()

    def visit_If(self, node: ast.If) -> None:
        kept = ONLY_ON.get(ast.unparse(node.test))
        for each in getattr(node, kept) if kept else ast.iter_child_nodes(node):
            self.visit(each)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.visit_Assign(ast.copy_location(ast.Assign([node.target], node.value), node))
            if self.scope.field(node.target):
                raise self.module.error(node, "a field has its annotation in its frame")

    def visit_Assign(self, node: ast.Assign) -> None:
        for target in node.targets:
            if field := self.scope.field(target):
                assert isinstance(target, ast.Attribute)
                self._check_fit(node.value, field.kind, ast.unparse(target))
                self.visit(target.value)
            else:
                self.visit(target)
        if all(self.scope.kind(target) == "Kernel" for target in node.targets):
            self._visit_kernels(node.value)
        else:
            self.visit(node.value)

    def _visit_kernels(self, node: ast.expr) -> None:
        # Where a kernel may stand.
        if isinstance(node, ast.IfExp):
            self.visit(node.test)
            self._visit_kernels(node.body)
            self._visit_kernels(node.orelse)
        elif not isinstance(node, ast.Name):
            self.visit(node)

    def visit_Return(self, node: ast.Return) -> None:
        if node.value and isinstance(self.node, _Function):
            wanted = self.frames.kind(self.module, self.node.returns)
            self._check_fit(node.value, wanted, f"the result of {self.node.name}")
        self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> None:
        if self.frames.layout(self.module, node.id):
            raise self.module.error(node, f"{node.id} is no class on a board: only call it")
        if self.scope.kind(node) == "Kernel" and isinstance(node.ctx, ast.Load):
            raise self.module.error(node, f"call {node.id}, or put it in a field that is a Kernel")

    def visit_Attribute(self, node: ast.Attribute) -> None:
        field = self.scope.field(node)
        if field and not isinstance(node.ctx, ast.Load):
            if isinstance(node.ctx, ast.Del) or (field.index and field.in_array):
                raise self.module.error(node, f"set {node.attr} by a plain assignment of its own")
        elif not field and node.attr in self.fields and not self._is_no_frame(node.value):
            owner = ast.unparse(node.value)
            raise self.module.error(node, f"{owner} may be a frame: annotate a variable for it")
        if node.attr in _RESIZING and self._is_held(node.value):
            raise self.module.error(node, _MOVES)
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self._check_plain(node.slice, "it cannot be a key: number your frames")
        whole = isinstance(node.slice, ast.Slice) and isinstance(node.ctx, ast.Store)
        if (whole or isinstance(node.ctx, ast.Del)) and self._is_held(node.value):
            raise self.module.error(node, _MOVES)
        self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if self._is_held(node.target):
            raise self.module.error(node, _MOVES)
        self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> None:
        if not all(isinstance(each, ast.Is | ast.IsNot) for each in node.ops):
            for each in (node.left, *node.comparators):
                self._check_plain(each, "compare it with `is`")
        elif self.scope.field(node.left) and ast.unparse(node.comparators[0]) in ("True", "False"):
            raise self.module.error(node, "a field holds True as 1: compare numbers with ==")
        self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict | ast.Set) -> None:
        for key in node.keys if isinstance(node, ast.Dict) else node.elts:
            if key:
                self._check_plain(key, "it cannot be a key: number your frames")
        self.generic_visit(node)

    visit_Set = visit_Dict

    def visit_Call(self, node: ast.Call) -> None:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        found = self.frames.program.lookup(self.module, name)
        to_kernel = self.scope.is_kernel(node.func)
        if self.frames.layout(self.module, name) and (node.args or node.keywords):
            raise self.module.error(node, "a frame takes no arguments: set its fields afterwards")
        if to_kernel and (node.keywords or any(isinstance(a, ast.Starred) for a in node.args)):
            raise self.module.error(node, "give a kernel its arguments one by one, by position")
        if not name:
            self.visit(node.func)
        known: dict[ast.expr, Kind] = {}
        if found and isinstance(found[1], ast.FunctionDef) and name not in self.module.ambiguous:
            kinds = {a.arg: self.frames.kind(found[0], a.annotation) for a in found[1].args.args}
            if to_kernel and len(kinds) != len(node.args):
                raise self.module.error(node, f"{name} takes {len(kinds)} arguments")
            known = dict(zip(node.args, kinds.values(), strict=False))
            known |= {each.value: kinds.get(each.arg or "") for each in node.keywords}
        for value in (*node.args, *(each.value for each in node.keywords)):
            wanted = known.get(value)
            if not found and hasattr(builtins, name) and name != "bool":
                self._check_plain(value, f"{name}() would differ: use its fields")
            if wanted and (to_kernel or wanted not in POINTERS):
                self._check_fit(value, wanted, f"that argument of {name}")
            if to_kernel and isinstance(wanted, Layout) and not self.scope.kind(value):
                raise self.module.error(value, f"annotate a variable for this {wanted.name}")
            (self._visit_kernels if wanted == "Kernel" else self.visit)(value)


_MOVES = "that may move a buffer from under its frame: make it at its full size, and set its items"
