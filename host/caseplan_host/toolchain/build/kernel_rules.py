"""The subset, for kernels: integers, buffers and frames, in the forms that viper gets right."""

import ast

from caseplan_host.toolchain.build.frames import POINTERS, Kind, Scope
from caseplan_host.toolchain.build.program import BuildError, walk

_LARGEST = (1 << 30) - 1
_OPERATORS = (
    *(ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Mod),
    *(ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor),
)
_RELATIONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_RESERVED = ("int", "uint", "bool", "object", "range", "tuple", "ptr", "ptr8", "ptr16", "ptr32")
_OBJECT = "Any"  # a kind, for what a kernel only passes on or indexes


def check_kernel(node: ast.FunctionDef, scope: Scope) -> None:
    """Raise BuildError unless all of a kernel, with its inline functions written out, is known."""
    _Rules(node, scope).check()


class _Rules:
    def __init__(self, node: ast.FunctionDef, scope: Scope) -> None:
        self.node, self.scope = node, scope
        self.gives = ast.unparse(node.returns) if node.returns else ""
        stored = (n for n in walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        self.kinds: dict[str, Kind] = {n.id: scope.kinds.get(n.id) or "int" for n in stored}
        self.kinds |= {each.arg: scope.kinds[each.arg] or _OBJECT for each in node.args.args}
        for each in walk(node):
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name):
                self.kinds[each.target.id] = _OBJECT
        self.counters: list[str] = []  # of the loops that are open
        self.stale: set[str] = set()  # counters of loops that have ended, which have gone one on
        self.jumps: list[set[str]] = []  # what is stale at any break or continue of each loop

    def check(self) -> None:
        if self.gives not in ("int", "None"):
            raise self._error(self.node, "annotate this kernel `-> int` or `-> None`")
        for each in self.node.args.args:
            if self.kinds[each.arg] == _OBJECT and "Any" not in ast.unparse(
                each.annotation or each
            ):
                raise self._error(each, f"annotate {each.arg} as int, a buffer or a frame")
        for name in self.kinds:
            if name in _RESERVED or (name.endswith("_") and name != "_"):
                raise self._error(self.node, f"the build uses the name {name}: rename it")
        self._block(self.node.body)
        if self.gives == "int" and not _leaves(self.node.body):
            raise self._error(self.node, f"end {self.node.name} with a return")

    def _error(self, node: ast.AST, message: str) -> BuildError:
        return self.scope.module.error(node, message)

    def _block(self, body: list[ast.stmt]) -> None:
        for node in body:
            self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(value=ast.Tuple()):
                raise self._error(node, "a kernel assigns one variable at a time")
            case ast.Assign(targets=targets, value=value):
                kind = self._kind(value)
                for target in targets:
                    self._store(target, kind)
            case ast.AnnAssign(target=ast.Name() as target, value=ast.expr() as value):
                if self._kind(value) != _OBJECT:
                    raise self._error(node, "in a kernel, annotate only an object, as Any")
            case ast.AugAssign(target=target, op=operator, value=value):
                self._kind(ast.copy_location(ast.BinOp(target, operator, value), node))
                self._store(target, "int")
            case ast.If(test=test, body=body, orelse=orelse):
                self._integer(test)
                before = set(self.stale)
                self._block(body)
                after, self.stale = self.stale, before
                self._block(orelse)
                self.stale |= after
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Return(value=value):
                if bool(value) != (self.gives == "int"):
                    raise self._error(node, f"{self.node.name} is to return {self.gives}")
                if value:
                    self._integer(value)
                self.stale = set()
            case ast.Break() | ast.Continue():
                self.jumps[-1] |= self.stale
                self.stale = set()
            case ast.Expr(ast.Call() as call):
                self._call(call, wanted=False)
            case ast.Pass() | ast.Expr(ast.Constant(str())):
                pass
            case _:
                raise self._error(node, "a kernel only assigns, branches, loops, calls and returns")

    def _loop(self, node: ast.While | ast.For) -> None:
        counter = ""
        if isinstance(node, ast.For):
            match node:
                case ast.For(ast.Name(id=counter), ast.Call(ast.Name(id="range"), bounds, [])) if (
                    0 < len(bounds) < 3
                ):
                    if len(bounds) > 1 and any(map(_has_effects, bounds)):
                        raise self._error(node, "work out a range's ends before the loop")
                    for each in bounds:
                        self._integer(each)
                    self._store(node.target, "int")
                case _:
                    raise self._error(node, "a kernel loops over range(a) or range(a, b)")
        self.counters.append(counter)
        self.jumps.append(set())
        for _ in range(2):  # what one pass leaves stale, the next may read
            before = set(self.stale)
            if isinstance(node, ast.While):
                self._integer(node.test)
            self._block(node.body)
            self.stale |= before | self.jumps[-1]
        self.counters.pop()
        left = self.jumps.pop()
        self.stale |= {counter}
        self._block(node.orelse)
        self.stale |= left

    def _store(self, target: ast.expr, kind: Kind) -> None:
        if isinstance(target, ast.Name):
            if target.id in self.counters:
                raise self._error(target, f"{target.id} counts this loop: use another variable")
            self.stale.discard(target.id)
            wanted = self.kinds[target.id]
        elif isinstance(target, ast.Attribute | ast.Subscript):
            wanted = self._kind(target)
            if _has_effects(target) or wanted not in ("int", _OBJECT):
                raise self._error(target, "a kernel sets only numbers, at a place with no call")
        else:
            raise self._error(target, "a kernel assigns one variable at a time")
        if kind != wanted and not (hasattr(kind, "fields") and hasattr(wanted, "fields")):
            raise self._error(target, f"{ast.unparse(target)} holds another kind: use a new name")

    def _integer(self, node: ast.expr) -> None:
        if self._kind(node) != "int":
            raise self._error(
                node, f"{ast.unparse(node)} is no number: keep what you ask in a field"
            )

    def _kind(self, node: ast.expr) -> Kind:
        match node:
            case ast.Constant(int(value)) if value <= _LARGEST:
                parts = []
            case ast.Name(id=name) if name in self.stale:
                raise self._error(node, f"after its loop, {name} is one more on a board: use while")
            case ast.Name(id=name) if name in self.kinds:
                return self.kinds[name]
            case ast.Attribute(value=owner) if (field := self.scope.field(node)) and field.in_array:
                self._kind(owner)
                return field.kind
            case ast.Subscript(value=owner, slice=index) if self._kind(owner) in (
                *POINTERS,
                _OBJECT,
            ):
                if isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub):
                    raise self._error(node, "a kernel's index counts from the start")
                self._integer(index)
                return _OBJECT if self._kind(owner) == _OBJECT else "int"
            case ast.BinOp(left, operator, right) if isinstance(operator, _OPERATORS):
                parts = [left, right]
            case ast.Compare(left, [relation], [right]) if isinstance(relation, _RELATIONS):
                parts = [left, right]
            case ast.UnaryOp(operand=operand):
                parts = [operand]
            case ast.BoolOp(values=values):
                parts = values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                self._integer(test)
                if (kind := self._kind(body)) != self._kind(orelse):
                    raise self._error(node, "give both branches one kind")
                return kind
            case ast.NamedExpr(target=target, value=value):
                self._integer(value)
                self._store(target, "int")
                parts = []
            case ast.Call():
                return self._call(node, wanted=True)
            case _:
                raise self._error(
                    node,
                    f"a kernel cannot use {ast.unparse(node)}: it has integers below 2**30, single "
                    "comparisons, and the buffers and frames that it is given",
                )
        for part in parts:
            self._integer(part)
        return "int"

    def _call(self, node: ast.Call, wanted: bool) -> Kind:
        kinds = [self._kind(argument) for argument in node.args]
        name = ast.unparse(node.func)
        if name == "tuple" and kinds == [_OBJECT]:
            return _OBJECT
        if not self.scope.is_kernel(node.func):
            raise self._error(node, f"a kernel calls only kernels and inline functions, not {name}")
        found = self.scope.frames.program.function(self.scope.module, name, "kernel")
        if wanted and found and ast.unparse(found[1].returns or node) == "None":
            raise self._error(node, f"{name} returns nothing")
        return "int"


def _has_effects(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call | ast.NamedExpr) for each in walk(node))


def _leaves(body: list[ast.stmt]) -> bool:
    # Whether the end of a block cannot be reached.
    match body[-1:]:
        case [ast.If(body=then, orelse=orelse)]:
            return _leaves(then) and _leaves(orelse)
        case [ast.While(test=ast.Constant(value=True)) as loop]:
            return not _breaks(loop.body)
    return bool(body) and isinstance(body[-1], ast.Return)


def _breaks(body: list[ast.stmt]) -> bool:
    return any(
        isinstance(node, ast.Break)
        or (isinstance(node, ast.If) and _breaks(node.body))
        or _breaks(getattr(node, "orelse", []))
        for node in body
    )
