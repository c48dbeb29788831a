"""Splitting off the functions that loading does not need, to be imported once it is done.

The loader leaves the heap full of small holes. The arena cannot use those, but functions can.
"""

import ast
from collections.abc import Iterable

from caseplan_host.toolchain.build.program import assign, marked, walk
from caseplan_host.toolchain.build.shrinking import Pieces, bound, is_link, statements

_HOOK = "_load_the_rest"  # in planner.py
_AT_LOAD = ("__init__", "_load")  # of its methods


def defer(
    resident: Pieces, home: str, late: str, others: Iterable[Pieces], machine_code: bool
) -> Pieces:
    """Take such functions out of `resident`, the module `home`, and make the module `late`."""
    functions = {s.name: s for s in statements(resident) if isinstance(s, ast.FunctionDef)}
    links = {_linked(s)[0]: _linked(s)[1] for s in statements(resident) if is_link(s)}

    def uses(node: ast.AST) -> set[str]:
        found = {each.id for each in walk(node) if isinstance(each, ast.Name)}
        return found | {links[slot] for slot in getattr(node, "callees", ()) if slot in links}

    early = {_HOOK}
    for statement in (s for pieces in others for s in statements(pieces)):
        early |= {node.name for node in walk(statement) if isinstance(node, ast.alias)}
        early |= {links[slot] for slot in getattr(statement, "callees", ()) if slot in links}
    for statement in statements(resident):
        if isinstance(statement, ast.ClassDef):
            parts = (s for s in statement.body if getattr(s, "name", _AT_LOAD[0]) in _AT_LOAD)
            early = early.union(*map(uses, parts))
        elif not isinstance(statement, ast.FunctionDef):
            early |= uses(statement) - set(links.values())
    waiting = [name for name in early if name in functions]
    for name in waiting:
        if not any(isinstance(node, ast.Yield) for node in walk(functions[name])):
            waiting += uses(functions[name]).intersection(functions).difference(waiting)
    moved = {
        name
        for name, node in functions.items()
        if name not in waiting and (machine_code or not marked(node, "micropython.viper"))
    }

    def moves(statement: ast.stmt) -> bool:
        return (
            _linked(statement)[1] if is_link(statement) else getattr(statement, "name", "")
        ) in moved

    taken = [(at, list(filter(moves, piece))) for at, piece in resident]
    for _, piece in resident:
        piece[:] = [s for s in piece if not moves(s)]
    there, here = (
        {node.id for s in statements(pieces) for node in walk(s) if isinstance(node, ast.Name)}
        for pieces in (resident, taken)
    )
    needed = sorted(here.intersection(name for s in statements(resident) for name in bound(s)))
    taken[0][1].insert(0, ast.ImportFrom(home, list(map(ast.alias, needed)), 0))
    called = sorted(there & moved)
    hook = functions[_HOOK]
    hook.body = [ast.Global(called), ast.ImportFrom(late, list(map(ast.alias, called)), 0)]
    resident[-1][1].extend(assign(name, ast.Constant(None), hook) for name in called)
    return taken


def _linked(statement: ast.stmt) -> tuple[int, str]:
    slot, name = (ast.unparse(each) for each in statement.value.args)  # pyright: ignore
    return int(slot), name
