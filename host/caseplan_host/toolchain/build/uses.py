"""How often the core's kernels use each field and call each other, which decides the layout."""

import ast
from collections import Counter
from typing import NamedTuple

from caseplan_host.toolchain.build.folding import Folder
from caseplan_host.toolchain.build.program import Program, Symbol, clone, marked, walk


class Uses(NamedTuple):
    """Fields are counted by their names, whichever frame has them."""

    read: Counter[str]
    passed: Counter[str]
    """As an argument of a call, or as what is called."""
    forwarded: Counter[str]
    """Put into a variable that is an argument."""
    calls: Counter[Symbol]


def count_uses(program: Program) -> Uses:
    """Those in all the kernels, with their inline functions written out."""
    uses = Uses(Counter(), Counter(), Counter(), Counter())
    for module in program.modules.values():
        for kernel in (node for node in module.tree.body if marked(node, "kernel")):
            nodes = walk(Folder(program, module, {}).visit(clone(kernel)))
            calls = [node for node in nodes if isinstance(node, ast.Call)]
            given = {node for call in calls for node in (call.func, *call.args)}
            names = {node.id for node in given if isinstance(node, ast.Name)}
            for node in nodes:
                match node:
                    case ast.Attribute(attr=field):
                        (uses.passed if node in given else uses.read)[field] += 1
                    case ast.Assign([ast.Name(name)], ast.Attribute(attr=field)) if name in names:
                        uses.forwarded[field] += 1
                    case ast.Name(name) if found := program.function(module, name, "kernel"):
                        uses.calls[found[0].name, found[1].name] += 1
    return uses
