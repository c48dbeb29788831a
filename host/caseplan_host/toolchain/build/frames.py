"""The layout of frames, and which expressions are frames (see `caseplan.frame`)."""

import ast
from dataclasses import dataclass
from functools import cached_property

from caseplan_host.toolchain.build.program import Module, Program
from caseplan_host.toolchain.build.uses import count_uses

POINTERS = {"Bytes": "ptr8", "Words": "ptr16", "Ints": "ptr32"}


@dataclass(frozen=True)
class Field:
    """Its places, each 0 if it has none."""

    kind: "Kind"
    index: int
    """In the list."""
    slot: int
    """In the array: a number, or the address of the contents."""
    identity: int
    """In the array too: the object itself, for a kernel to call or to pass on."""
    annotation: ast.expr
    home: Module

    @property
    def in_array(self) -> bool:
        return bool(self.slot or self.identity)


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
        self._uses = count_uses(program)
        self._called = [kernel for kernel, _ in self._uses.calls.most_common()]
        self.links = len(self._called) << wide  # slots in the table of kernels
        self._layouts: dict[tuple[str, str], Layout | None] = {}

    def link(self, module: Module, name: str) -> int:
        """A kernel's slot in the table of those that other kernels call, or -1."""
        found = self.program.function(module, name, "kernel")
        key = found and (found[0].name, found[1].name)
        return self._called.index(key) << self.wide if key and key in self._called else -1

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
        key = home.name, node.name
        base = self.layout(home, ast.unparse(node.bases[0])) if node.bases else None
        if key == ("caseplan.frame", "Frame"):
            base = Layout("", {}, 1, 3 << self.wide)
        layout = base and Layout(node.name, dict(base.fields), base.objects, base.slots, base)
        self._layouts[key] = layout
        if not layout:
            return
        declared = {ast.unparse(s.target): s for s in node.body if isinstance(s, ast.AnnAssign)}
        kinds: dict[str, Kind] = {}
        wanted: dict[tuple[str, bool], int] = {}  # the uses of each slot, and of each identity
        foreign = home.name not in self.program.modules
        for name, each in declared.items():
            kind = self.kind(home, each.annotation)
            optional = "| None" in ast.unparse(each.annotation)
            kind = kinds[name] = None if optional and kind == "int" else kind
            read, passed = self._uses.read[name] + foreign, self._uses.passed[name] + foreign
            if kind == "int":
                wanted[name, False] = read + passed + 1
            elif kind and not optional:
                wanted[name, False] = read * (kind != "Kernel")
                wanted[name, True] = passed + self._uses.forwarded[name] * (kind in POINTERS)
        places: dict[tuple[str, bool], int] = {}
        # The nearest slots take the least code to reach.
        for name, identity in sorted(filter(wanted.get, wanted), key=lambda key: -wanted[key]):
            places[name, identity] = layout.slots
            layout.slots += 1 + self.wide * (kinds[name] != "int")
        for name, kind in kinds.items():
            index = layout.objects * (kind != "int")
            slot, identity = (places.get((name, each), 0) for each in (False, True))
            layout.fields[name] = Field(
                kind, index, slot, identity, declared[name].annotation, home
            )
            layout.objects += kind != "int"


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
