"""The layout of frames, and which expressions are frames (see `caseplan.frame`)."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from caseplan_host.toolchain.build.program import Module, Program, marked, walk

POINTERS = {"Bytes": "ptr8", "Words": "ptr16", "Ints": "ptr32"}


@dataclass(frozen=True)
class Field:
    """`index` is its place in the list, and `slot` in the array. Each is 0 if it has none."""

    kind: "Kind"
    index: int
    slot: int
    annotation: ast.expr
    home: Module


@dataclass(eq=False)
class Layout:
    """The first three slots say where the frame's array is, the table of kernels, and its list."""

    name: str
    fields: dict[str, Field]
    objects: int
    slots: int
    base: "Layout | None" = None

    def extends(self, other: "Layout") -> bool:
        """Whether this is `other`, or begins with its fields."""
        return self is other or bool(self.base and self.base.extends(other))


Kind = Layout | str | None
"""A frame; "int", "Kernel" or one of POINTERS; or None for any other object."""


class Frames:
    """Lays frames out as they are asked for. An address takes `1 + wide` slots."""

    def __init__(self, program: Program, wide: int) -> None:
        self.program, self.wide = program, wide
        self._called = sorted(
            {
                (found[0].name, found[1].name)
                for module in program.modules.values()
                for caller in module.tree.body
                if marked(caller, "kernel")
                for node in walk(caller)
                if isinstance(node, ast.Name)
                for found in _kernels(program, module, node.id)
            }
        )
        self._read = {
            node.attr
            for module in program.modules.values()
            for function in module.tree.body
            if marked(function, "kernel") or marked(function, "inline")
            for node in walk(function)
            if isinstance(node, ast.Attribute)
        }
        self.links = len(self._called) << wide  # slots in the table of kernels
        self._layouts: dict[tuple[str, str], Layout | None] = {}

    def link(self, module: Module, name: str) -> int:
        """A kernel's slot in the table of those that other kernels call, or -1."""
        keys = [(home.name, node.name) for home, node in _kernels(self.program, module, name)]
        return self._called.index(keys[0]) << self.wide if keys[0] in self._called else -1

    def kind(self, module: Module, annotation: ast.expr | None) -> Kind:
        """What an annotation says. `| None` makes no difference."""
        name = ast.unparse(annotation).strip("'").removesuffix(" | None") if annotation else ""
        return name if name in ("int", "Kernel", *POINTERS) else self.layout(module, name)

    def layout(self, module: Module, name: str) -> Layout | None:
        """The frame that `module` knows by `name`, if it is one."""
        match self.program.lookup(module, name):
            case home, ast.ClassDef() as node:
                if (home.name, node.name) not in self._layouts:
                    self._lay_out(home, node)
                return self._layouts[home.name, node.name]
        return None

    @cached_property
    def field_names(self) -> set[str]:
        """Those of all the frames."""
        modules = self.program.modules.values()
        layouts = (self.layout(module, name) for module in modules for name in module.definitions)
        return {name for layout in layouts if layout for name in layout.fields}

    def _lay_out(self, home: Module, node: ast.ClassDef) -> None:
        pair = 2 + 2 * self.wide  # an identity and an address
        key = home.name, node.name
        base = self.layout(home, ast.unparse(node.bases[0])) if node.bases else None
        if key == ("caseplan.frame", "Frame"):
            base = Layout("", {}, 1, 3 << self.wide)
        layout = base and Layout(node.name, dict(base.fields), base.objects, base.slots, base)
        self._layouts[key] = layout
        if not layout:
            return
        declared = [s for s in node.body if isinstance(s, ast.AnnAssign)]
        # Numbers come first, since the nearest slots take the least code to reach.
        for each in sorted(declared, key=lambda s: ast.unparse(s.annotation) != "int"):
            kind = self.kind(home, each.annotation)
            optional = "| None" in ast.unparse(each.annotation)
            kind = None if optional and kind == "int" else kind
            index = layout.objects if kind != "int" else 0
            read = ast.unparse(each.target) in self._read or home.name not in self.program.modules
            slots = pair >> (kind == "Kernel") if kind and read and not optional else 0
            slots = 1 if kind == "int" else slots
            layout.fields[ast.unparse(each.target)] = Field(
                kind, index, slots and layout.slots, each.annotation, home
            )
            layout.objects += kind != "int"
            layout.slots += slots


def _kernels(
    program: Program, module: Module, name: str
) -> Iterator[tuple[Module, ast.FunctionDef]]:
    # The kernel of that name, or those that an inline function of that name calls.
    if found := program.function(module, name, "kernel"):
        yield found
    elif found := program.function(module, name, "inline"):
        for node in walk(found[1].body[-1]):
            if isinstance(node, ast.Name):
                yield from _kernels(program, found[0], node.id)


class Scope:
    """The kinds of one function's variables: as annotated, or as first assigned."""

    def __init__(
        self, frames: Frames, module: Module, node: ast.AST, outer: dict[str, Kind]
    ) -> None:
        self.frames, self.module = frames, module
        self.kinds = dict(outer)
        self.sources: dict[str, list[str]] = {}
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            self.kinds |= {a.arg: frames.kind(module, a.annotation) for a in node.args.args}
        self._learn(node)

    def field(self, node: ast.AST) -> Field | None:
        """The field that `node` names, if it is `frame.field`."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self.kind(node.value), Layout):
            if node.attr not in owner.fields:
                raise self.module.error(node, f"{owner.name} has no field {node.attr}")
            return owner.fields[node.attr]
        return None

    def kind(self, node: ast.AST) -> Kind:
        """The kind of an expression."""
        match node:
            case ast.Name(id=name):
                is_kernel = self.frames.program.function(self.module, name, "kernel")
                return self.kinds.get(name) or (is_kernel and "Kernel")
            case ast.Attribute():
                return (
                    found.kind if (found := self.field(node)) else self.kinds.get(ast.unparse(node))
                )
            case ast.IfExp(body=body, orelse=orelse):
                one, other = self.kind(body), self.kind(orelse)
                if isinstance(one, Layout) and isinstance(other, Layout):
                    while one.base and not other.extends(one):
                        one = one.base
                    return one
                return one if one == other or ast.unparse(orelse) == "None" else None
            case ast.NamedExpr(value=value):
                return self.kind(value)
            case ast.Call(func=ast.Name(id=name)) if name not in self.module.ambiguous:
                match self.frames.program.lookup(self.module, name):
                    case home, ast.FunctionDef(returns=returns):
                        return self.frames.kind(home, returns)
                return self.frames.layout(self.module, name)
        return None

    def is_kernel(self, function: ast.expr) -> bool:
        """Whether calling `function` runs machine code that takes frames."""
        return self.kind(function) == "Kernel"

    def _learn(self, parent: ast.AST) -> None:
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    continue
                case ast.AnnAssign(target=ast.Name(id=name)):
                    name = f"self.{name}" if isinstance(parent, ast.ClassDef) else name
                    self.kinds[name] = self.frames.kind(self.module, node.annotation)
                case ast.Assign([ast.Tuple(elts=names)], ast.Tuple(elts=values)):
                    for target, value in zip(names, values, strict=True):
                        if isinstance(target, ast.Name):
                            self.kinds[target.id] = self.kinds.get(target.id) or self.kind(value)
                case ast.NamedExpr(target=ast.Name(id=name), value=value):
                    self.kinds[name] = self.kinds.get(name) or self.kind(value)
                case ast.Assign(targets=targets, value=value):
                    for name in (t.id for t in targets if isinstance(t, ast.Name)):
                        self.kinds[name] = self.kinds.get(name) or self.kind(value)
                        self.sources.setdefault(name, []).append(ast.unparse(value))
            self._learn(node)
