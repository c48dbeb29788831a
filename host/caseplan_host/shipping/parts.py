"""Which of the core's modules planning needs, and which Tetris does."""

import ast
from collections.abc import Iterator, Mapping

Sources = Mapping[str, bytes]

ROOT = "caseplan/__init__.py"
_TETRIS = "caseplan/tetris/"


def split(sources: Sources) -> dict[str, Sources]:
    """The two parts, by name. What both need is in both."""
    own = {path for path in sources if path.startswith(_TETRIS)}
    tetris = {ROOT}  # whose imports are not followed: it fetches the planner only if asked to
    waiting = set(own)
    while waiting:
        path = waiting.pop()
        tetris.add(path)
        waiting |= (sources.keys() & _imported(sources[path])) - tetris
    return {
        "planning": {path: text for path, text in sources.items() if path not in own},
        "tetris": {path: text for path, text in sources.items() if path in tetris},
    }


def compiled_name(path: str) -> str:
    return path.removesuffix(".py") + ".mpy"


def _imported(source: bytes) -> Iterator[str]:
    """Every path that a module's imports could stand for."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                names = (prefix + alias.name).split(".")
                for length in range(1, len(names) + 1):
                    stem = "/".join(names[:length])
                    yield from (f"{stem}.py", f"{stem}/__init__.py")
