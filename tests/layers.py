"""The imports within a package, for the tests of its layers."""

import ast
from pathlib import Path


def imports(package):
    """Each module, such as `learn.probes`, with all that it imports anywhere in its text."""
    top, root = package.__name__, Path(package.__file__).parent
    files = {".".join(p.relative_to(root).with_suffix("").parts): p for p in root.rglob("*.py")}

    def module(name):
        inner = name.removeprefix(top).strip(".")
        return next((m for m in (inner, f"{inner}.__init__".strip(".")) if m in files), None)

    def imported(node):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == top:
            return [module(f"{node.module}.{a.name}") or module(node.module) for a in node.names]
        if isinstance(node, ast.Import):
            return [module(a.name) for a in node.names if a.name.split(".")[0] == top]
        return []

    trees = {name: ast.parse(path.read_bytes()) for name, path in files.items()}
    return {name: {m for n in ast.walk(tree) for m in imported(n)} for name, tree in trees.items()}


def upward(graph, layers):
    """The imports of a room from any but itself and the `layers` below, the highest first."""
    depth = {room: at for at, rooms in enumerate(layers) for room in rooms.split()}
    pairs = [(user, used) for user in graph for used in graph[user]]
    rooms = [[name.split(".")[0] for name in pair] for pair in pairs]
    return [
        pair
        for pair, (user, used) in zip(pairs, rooms, strict=True)
        if user != used and depth[user] >= depth[used]
    ]
