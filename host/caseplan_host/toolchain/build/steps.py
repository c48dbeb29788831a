"""The build from end to end: check, fold, lower, strip, link, write."""

import ast
import functools
from collections.abc import Mapping

from caseplan_host.toolchain.build.bytecode import Lowering
from caseplan_host.toolchain.build.folding import Folder
from caseplan_host.toolchain.build.frame_rules import FrameRules
from caseplan_host.toolchain.build.frames import Frames, Scope
from caseplan_host.toolchain.build.linking import Linker
from caseplan_host.toolchain.build.program import Module, Program
from caseplan_host.toolchain.build.subset import TETRIS, check_module
from caseplan_host.toolchain.build.text import Stripper, write

_HELPERS = ("new_frame", "bind_field", "link_kernel")  # that the lowering calls
_ONLY_MARKS = ("kernel", "inline")


def build_core(sources: Mapping[str, bytes], bits: int) -> dict[str, bytes]:
    """The text for mpy-cross, by path. `bits` is the size of an address, or 0 for no kernels."""
    return dict(_Build.of(tuple(sources.items()), bits).files)


def build_script(sources: Mapping[str, bytes], bits: int, name: str, script: bytes) -> bytes:
    """The same for a test or a tool that reaches inside the core. A user's program needs none."""
    build = _Build.of(tuple(sources.items()), bits)
    module = Module.parse(name, script)
    return write([(0, build.linker.link(module, lower(build.frames, module, bool(bits))))]).encode()


class _Build:
    def __init__(self, sources: Mapping[str, bytes], bits: int) -> None:
        self.program = Program(sources)
        self.frames = Frames(self.program, int(bits == 64))
        trees = {}
        for name, module in self.program.modules.items():
            tree = trees[name] = lower(self.frames, module, bool(bits))
            tree.body = [s for s in tree.body if getattr(s, "name", "") not in _ONLY_MARKS]
        self.linker = Linker(self.program, trees)
        self.files = [
            (path, write(pieces).encode()) for path, pieces in self.linker.files().items()
        ]

    @staticmethod
    @functools.lru_cache(8)
    def of(sources: tuple[tuple[str, bytes], ...], bits: int) -> "_Build":
        return _Build(dict(sources), bits)


def lower(frames: Frames, module: Module, native: bool) -> ast.Module:
    """One module without its frames, constants and annotations. Raises BuildError if it cannot."""
    program = frames.program
    check_module(frames, module)
    folder = Folder(program, module, {"WIDE": frames.wide, "LINKS": native * frames.links})
    tree = folder.visit(ast.parse(module.source))
    if module.name != "caseplan.frame":
        fields = frames.field_names
        if module.name not in program.modules or module.name.startswith(TETRIS):
            fields = fields & {*dir(list)}  # a script that asks a frame for any other one fails
        FrameRules(Scope(frames, module, tree, {}), tree, fields).check()
    tree = Lowering(frames, module, tree, native).visit(tree)
    if module.name != "caseplan.frame":
        tree.body.insert(0, ast.ImportFrom("caseplan.frame", list(map(ast.alias, _HELPERS)), 0))
    return Stripper(native).visit(tree)
