"""The build from end to end: check, fold, lower, strip, link, write."""

import ast
import functools
from collections.abc import Collection, Mapping
from typing import NamedTuple

from caseplan_host.toolchain.build.bytecode import Lowering
from caseplan_host.toolchain.build.counting import kernels, with_counts
from caseplan_host.toolchain.build.folding import Folder
from caseplan_host.toolchain.build.frame_rules import FrameRules
from caseplan_host.toolchain.build.frames import Frames, Scope
from caseplan_host.toolchain.build.linking import Linker
from caseplan_host.toolchain.build.program import Module, Program, kernel_name
from caseplan_host.toolchain.build.shrinking import rename_imports
from caseplan_host.toolchain.build.subset import TETRIS, check_module
from caseplan_host.toolchain.build.tailoring import GENERAL, Tailoring
from caseplan_host.toolchain.build.text import Stripper, write

_HELPERS = ("new_frame", "bind_field", "link_kernel", "frame_of")  # that the lowering calls
_ONLY_MARKS = ("kernel", "inline")


class Parts(NamedTuple):
    """Of one module."""

    needs: list[str]
    """The modules that it imports."""
    definitions: list[tuple[str, str, str]]
    """Each one's name, and its text with kernels as machine code and as bytecode."""


def build_core(
    sources: Mapping[str, bytes], bits: int, tailoring: Tailoring = GENERAL
) -> dict[str, bytes]:
    """The text for mpy-cross, by path. `bits` is the size of an address, or 0 for no kernels."""
    return dict(_Build.of(tuple(sources.items()), bits, tailoring).files)


def build_script(
    sources: Mapping[str, bytes],
    bits: int,
    name: str,
    script: bytes,
    tailoring: Tailoring = GENERAL,
) -> bytes:
    """The same for a test or a tool that reaches inside the core. A user's program needs none."""
    build = _Build.of(tuple(sources.items()), bits, tailoring)
    module = Module.parse(name, script)
    linked = build.linker.link(module, lower(build.frames, module, bool(bits)))
    rename_imports([(0, linked)], build.linker.short_names)
    return write([(0, linked)]).encode()


def build_parts(sources: Mapping[str, bytes], bits: int) -> dict[str, Parts]:
    """Each module's definitions, so that the size of any tailored core can be reckoned."""
    build = _Build.of(tuple(sources.items()), bits, GENERAL)
    cold, parts = frozenset(kernels(build.program)), {}
    for name, module in build.program.modules.items():
        trees = (lower(build.frames, module, bool(bits), each, False) for each in ((), cold))
        hot, plain = ([s for s in tree.body if hasattr(s, "name")] for tree in trees)
        names = (kernel_name(module, s) for s in hot if isinstance(s, ast.FunctionDef))
        texts = ([write([(-s.lineno, [s])]) for s in each] for each in (hot, plain))
        labels = [next(names) if isinstance(s, ast.FunctionDef) else "" for s in hot]
        parts[name] = Parts(build.linker.needs[name], list(zip(labels, *texts, strict=True)))
    return parts


class _Build:
    def __init__(self, sources: Mapping[str, bytes], bits: int, tailoring: Tailoring) -> None:
        self.program = Program(with_counts(sources) if tailoring.counted else sources)
        self.frames = Frames(self.program, int(bits == 64))
        trees = {}
        for name, module in self.program.modules.items():
            tree = lower(self.frames, module, bool(bits), tailoring.cold, tailoring == GENERAL)
            tree.body = [s for s in tree.body if getattr(s, "name", "") not in _ONLY_MARKS]
            trees[name] = tree
        self.linker = Linker(self.program, trees, tailoring)
        self.files = [
            (path, write(pieces).encode()) for path, pieces in self.linker.files().items()
        ]

    @staticmethod
    @functools.lru_cache(8)
    def of(sources: tuple[tuple[str, bytes], ...], bits: int, tailoring: Tailoring) -> "_Build":
        return _Build(dict(sources), bits, tailoring)


def lower(
    frames: Frames, module: Module, native: bool, cold: Collection[str] = (), checked: bool = True
) -> ast.Module:
    """One module without its frames, constants and annotations. Raises BuildError if it cannot."""
    program = frames.program
    if checked:
        check_module(frames, module)
    folder = Folder(program, module, {"WIDE": frames.wide, "LINKS": native * frames.links})
    tree = folder.visit(ast.parse(module.source))
    if checked and module.name != "caseplan.frame":
        fields = frames.field_names
        if module.name not in program.modules or module.name.startswith(TETRIS):
            fields = fields & {*dir(list)}  # a script that asks a frame for any other one fails
        FrameRules(Scope(frames, module, tree, {}), tree, fields).check()
    tree = Lowering(frames, module, tree, native, cold).visit(tree)
    if module.name != "caseplan.frame":
        tree.body.insert(0, ast.ImportFrom("caseplan.frame", list(map(ast.alias, _HELPERS)), 0))
    return Stripper(native).visit(tree)
