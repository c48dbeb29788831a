"""The subset of Python that the build carries over: modules, frames, constants, inline functions.

Only what is known to mean the same on a board is accepted. frame_rules.py and kernel_rules.py go
on from here, and docs/core.md says it all in words.
"""

import ast
from collections.abc import Iterator

from caseplan_host.toolchain.build.folding import is_constant
from caseplan_host.toolchain.build.frames import Frames
from caseplan_host.toolchain.build.program import Module, Program, defined, marked, walk
from caseplan_host.toolchain.build.text import CPYTHON_ONLY, ONLY_ON

TETRIS = "caseplan.tetris"
"""It has no frames, and its modules stay apart."""

_MARKS = ("kernel", "inline")
_STATEMENTS = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Delete, ast.Expr, ast.Pass, ast.Assert),
    *(ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.Try, ast.Raise, ast.With),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Return, ast.Nonlocal),
    *(ast.Import, ast.ImportFrom),
)
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Constant)
_REFLECTION = ("globals", "locals", "vars", "eval", "exec", "dir", "__name__", "__file__")
_OWN_SCOPE = (ast.Lambda, ast.comprehension, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)


def on_a_board(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk`, less annotations and the branches that only CPython takes."""
    yield node
    test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns") or ONLY_ON.get(test, field) != field:
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from on_a_board(child)


def check_module(frames: Frames, module: Module) -> None:
    """Raise BuildError at the first thing in a module that is outside the subset."""
    program, top = frames.program, module.tree.body
    joined = module.name in program.modules and not module.name.startswith(TETRIS)
    for node in top:
        _check_top(program, module, node, joined)
    frame_classes = (
        n for n in top if isinstance(n, ast.ClassDef) and frames.layout(module, n.name)
    )
    gone = {part for each in frame_classes for part in walk(each) if part is not each}
    unknown = (*CPYTHON_ONLY, *_REFLECTION * joined)
    methods = {each for node in top if isinstance(node, ast.ClassDef) for each in node.body}
    for node in on_a_board(module.tree):
        if node in gone:
            continue
        if joined and isinstance(node, ast.stmt) and not isinstance(node, _STATEMENTS):
            kind = type(node).__name__.lower()
            raise module.error(node, f"`{kind}` is not carried over: use `if`, `for` or a frame")
        if node not in top and (is_constant(node) or any(marked(node, m) for m in _MARKS)):
            raise module.error(node, "put constants, kernels and inline functions at the top level")
        match node:
            case ast.ImportFrom(level=level, names=[ast.alias(name=name), *_]) if (
                level or name == "*"
            ):
                raise module.error(node, "import each name, from the module's full name")
            case ast.Import(names=names) if joined and any("caseplan" in a.name for a in names):
                raise module.error(node, "modules are joined: write `from caseplan... import name`")
            case ast.Name(id=name, ctx=ast.Load()) if name in unknown:
                raise module.error(node, f"{name} is not the same on a board: do without it here")
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                _check_unhidden(frames, module, node, name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) if node not in top:
                if node not in methods:
                    _check_unhidden(frames, module, node, name)
            case ast.ClassDef() if frames.layout(module, node.name):
                _check_frame(frames, module, node)
            case ast.ClassDef() if joined:
                _check_class(frames, module, node)
            case ast.FunctionDef() if marked(node, "inline"):
                _check_inline(module, node)
    for name in module.ambiguous:
        found = [program.lookup(program.modules[m], n) for m, n in module.ambiguous[name]]
        plain = {marked(each[1], "kernel") for each in found if each}
        if len(plain) > 1 or any(_is_written_out(frames, each) for each in found):
            raise module.error(top[0], f"{name} is imported with two meanings: rename one")


def _is_written_out(frames: Frames, found: tuple[Module, ast.stmt] | None) -> bool:
    if not found:
        return False
    home, node = found
    is_frame = isinstance(node, ast.ClassDef) and frames.layout(home, node.name)
    return is_constant(node) or marked(node, "inline") or bool(is_frame)


def _check_top(program: Program, module: Module, node: ast.stmt, joined: bool) -> None:
    # Modules are joined, and one that is not needed is not run. So each only defines its names.
    match node:
        case ast.Assign(value=ast.Call(args=arguments)) if is_constant(node):
            parts = [part for each in arguments for part in walk(each)]
            names = [program.lookup(module, n.id) for n in parts if isinstance(n, ast.Name)]
            if not (
                len(arguments) == len(node.targets) == 1
                and all(isinstance(part, _ARITHMETIC) for part in parts)
                and all(type(n.value) is int for n in parts if isinstance(n, ast.Constant))
                and not any(
                    type(getattr(n, "op", "")) in (ast.Div, ast.Pow, ast.Not) for n in parts
                )
                and all(each and is_constant(each[1]) for each in names)
            ):
                raise module.error(node, "a constant is one integer: leave out const() for others")
        case ast.Assign(targets=targets) if all(isinstance(t, ast.Name) for t in targets):
            pass
        case ast.If(test=test, body=body, orelse=orelse) if ast.unparse(test) in ONLY_ON:
            kept = orelse if ONLY_ON[ast.unparse(test)] == "orelse" else body
            if any(map(is_constant, kept)):
                raise module.error(node, "put constants outside any `if`")
        case ast.Expr(ast.Constant()) | ast.AnnAssign(target=ast.Name()):
            pass
        case ast.Import() | ast.ImportFrom() | ast.ClassDef():
            pass
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            if any(marked(node, mark) for mark in _MARKS):
                given = node.args
                odd = given.defaults or given.vararg or given.kwarg or given.kwonlyargs
                if odd or given.posonlyargs or len(node.decorator_list) > 1:
                    raise module.error(node, f"give {node.name} plain arguments and one decorator")
        case _ if joined:
            raise module.error(node, "a module only imports and defines: put this in a function")
    for name in defined(node) if joined else ():
        if module.definitions[name] is not node or name in module.imports:
            raise module.error(node, f"{name} is defined twice: rename one")


def _check_unhidden(frames: Frames, module: Module, node: ast.AST, name: str) -> None:
    found = frames.program.lookup(module, name)
    if _is_written_out(frames, found) or (found and marked(found[1], "kernel")):
        raise module.error(node, f"{name} hides a global of the core: rename it")


def _check_class(frames: Frames, module: Module, node: ast.ClassDef) -> None:
    if any(frames.layout(module, ast.unparse(base)) for base in node.bases):
        raise module.error(node, "a frame has one base: put the other's fields in a frame it holds")
    for each in node.body:
        for name in defined(each) if getattr(each, "value", None) else ():
            if frames.program.lookup(module, name):
                raise module.error(each, f"{name} is also a global, which is renamed: rename it")


def _check_frame(frames: Frames, module: Module, node: ast.ClassDef) -> None:
    if module.name == "caseplan.frame":
        return
    if len(node.bases) > 1 or node.keywords or node.decorator_list:
        raise module.error(node, "a frame has one base, and no decorator")
    base = frames.layout(module, ast.unparse(node.bases[0]))
    taken = set(base.fields if base else ())
    for each in node.body:
        match each:
            case ast.AnnAssign(target=ast.Name(id=name), value=None) if name not in taken:
                taken.add(name)
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case _:
                raise module.error(
                    each, "a frame only declares new fields: do the rest in a function"
                )


def _check_inline(module: Module, node: ast.FunctionDef) -> None:
    *others, line = node.body
    if len(others) != bool(ast.get_docstring(node)) or not (
        isinstance(line, ast.Assign | ast.AugAssign)
        or (isinstance(line, ast.Return) and line.value)
    ):
        raise module.error(node, "an inline function is one `return`, or one assignment")
    for part in walk(line):
        if isinstance(part, _OWN_SCOPE) or (
            isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        ):
            raise module.error(line, "an inline function binds no name: make it an ordinary one")
