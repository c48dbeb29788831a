"""The core as syntax trees, and what each name in it stands for."""

import ast
import functools
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from caseplan_host.errors import InputError

Tree = TypeVar("Tree", bound=ast.AST)
Symbol = tuple[str, str]
"""A module, and a name that it defines."""


class BuildError(InputError):
    """The source does something that the build step cannot carry over to MicroPython."""


@dataclass
class Module:
    """One source file. `imports` has the names that it takes from the core, at any depth."""

    name: str
    path: str
    source: bytes
    tree: ast.Module
    definitions: dict[str, ast.stmt] = field(default_factory=dict)
    imports: dict[str, Symbol] = field(default_factory=dict)
    ambiguous: dict[str, set[Symbol]] = field(default_factory=dict)
    """Those of them that stand for different things in different functions or branches."""
    libraries: set[str] = field(default_factory=set)
    """The modules that it imports whole."""
    linked: set[str] = field(default_factory=set)
    """The kernels that its own call, once the lowering has taken their names out."""

    @classmethod
    def parse(cls, path: str, source: bytes) -> "Module":
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = cls(name, path, source, ast.parse(source, path))
        for node in module.tree.body:
            module.definitions |= dict.fromkeys(defined(node), node)
        for node in walk(module.tree):
            if origin := core_import(node):
                assert isinstance(node, ast.ImportFrom)
                for alias in node.names:
                    local, symbol = alias.asname or alias.name, (origin, alias.name)
                    if (other := module.imports.setdefault(local, symbol)) != symbol:
                        module.ambiguous.setdefault(local, {other}).add(symbol)
            elif isinstance(node, ast.Import):
                module.libraries |= {alias.asname or alias.name for alias in node.names}
        return module

    def error(self, node: ast.AST, message: str) -> BuildError:
        return BuildError(f"{self.path}:{getattr(node, 'lineno', 1)}: {message}")


class Program:
    """The modules of the core, as they were written."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.modules: dict[str, Module] = {}
        for path, source in sources.items():
            self.add(path, source)

    def add(self, path: str, source: bytes) -> None:
        module = Module.parse(path, source)
        self.modules[module.name] = module

    def lookup(self, module: Module, name: str) -> tuple[Module, ast.stmt] | None:
        """Where a global name of `module` is defined, and by what statement."""
        while name not in module.definitions:
            origin, name = module.imports.get(name, ("", ""))
            if origin not in self.modules:
                return None
            module = self.modules[origin]
        return module, module.definitions[name]

    def function(
        self, module: Module, name: str, mark: str
    ) -> tuple[Module, ast.FunctionDef] | None:
        """The function of that name, if it has the decorator `mark`."""
        match self.lookup(module, name):
            case home, ast.FunctionDef() as node if marked(node, mark):
                return home, node
        return None


def walk(tree: ast.AST) -> list[ast.AST]:
    """`ast.walk`, less the operators and contexts, in a quarter of the time."""
    nodes = [tree]
    for node in nodes:
        for name in _children(type(node)):
            child = getattr(node, name, None)
            if type(child) is list:
                nodes += [each for each in child if isinstance(each, ast.AST)]
            elif isinstance(child, ast.AST):
                nodes.append(child)
    return nodes


@functools.cache
def _children(kind: type[ast.AST]) -> list[str]:
    leaves = ("ctx", "op", "ops", "id", "attr", "kind", "type_comment")
    return [name for name in kind._fields if name not in leaves and kind is not ast.Constant]


def core_import(node: ast.AST) -> str | None:
    """The module of the core that a statement takes names from, if it does."""
    if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "caseplan":
        return node.module
    return None


def defined(node: ast.stmt) -> Iterator[str]:
    """The names that a definition or a plain assignment binds."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.Assign(targets=targets):
            yield from (target.id for target in targets if isinstance(target, ast.Name))
        case ast.AnnAssign(target=ast.Name(id=name)):
            yield name


def marked(node: ast.AST, mark: str) -> bool:
    """Whether `node` is a function with that decorator."""
    return isinstance(node, ast.FunctionDef) and any(
        (each.id if isinstance(each, ast.Name) else ast.unparse(each)) == mark
        for each in node.decorator_list
    )


def template(text: str, **holes: ast.expr) -> ast.expr:
    """The expression `text`, with trees in place of some of its names."""

    return Fill(holes).visit(ast.parse(text, mode="eval").body)


class Fill(ast.NodeTransformer):
    """Puts trees in place of names."""

    def __init__(self, holes: Mapping[str, ast.expr]) -> None:
        self.holes = holes

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.holes.get(node.id, node)


def clone(node: Tree) -> Tree:
    """A deep copy."""
    return pickle.loads(pickle.dumps(node))


def assign(name: str, value: ast.expr, at: ast.AST) -> ast.stmt:
    """`name = value`, on the line of `at`."""
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), at)


def kernel_name(module: Module, node: ast.FunctionDef) -> str:
    """Such as `model.states.copy`."""
    return f"{module.name.partition('.')[2]}.{node.name}"
