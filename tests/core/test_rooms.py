"""Each room of the core imports only from those below it, and a pack loads only what it uses."""

import ast
import json
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import caseplan
from caseplan.model.strategy import DROP, HOIST, MERGE
from caseplan_host.planning import packs
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build

CORE = Path(caseplan.__file__).parent
ROWS = [
    {
        "__init__",
        "planner",
        "aio",
        "assembly",
        "route_assembly",
        "field_assembly",
        "extras",
        "reading",
        "checks",
    },
    {"field"},
    {"parts"},
    {"cycle"},
    {"learn"},
    {"improve"},
    {"reuse"},
    {"cases", "search"},
    {"model"},
    {"memory", "pack", "saving", "compat", "frame", "desktop"},
]


def imports():
    """Each module, such as `learn.probes`, with all that it imports anywhere in its text."""
    files = {".".join(p.relative_to(CORE).with_suffix("").parts): p for p in CORE.rglob("*.py")}

    def module(name):
        inner = name.removeprefix("caseplan").strip(".")
        return next((m for m in (inner, f"{inner}.__init__".strip(".")) if m in files), None)

    def imported(node):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "the build step knows absolute imports only"
            if node.module.split(".")[0] == "caseplan":
                return [
                    module(f"{node.module}.{a.name}") or module(node.module) for a in node.names
                ]
        if isinstance(node, ast.Import):
            return [module(a.name) for a in node.names if a.name.split(".")[0] == "caseplan"]
        return []

    trees = {name: ast.parse(path.read_bytes()) for name, path in files.items()}
    return {name: {m for n in ast.walk(tree) for m in imported(n)} for name, tree in trees.items()}


def allowed(room):
    if room == "tetris":
        return {room} | ROWS[-1]
    (row,) = (number for number, rooms in enumerate(ROWS) if room in rooms)
    own = ROWS[row] if row in (0, len(ROWS) - 1) else {room}
    return own.union(*ROWS[row + 1 :])


def test_each_room_imports_only_from_below():
    graph = imports()
    assert "memory.admission" in graph["learn.learner"]
    pairs = [(user, used) for user in graph for used in graph[user]]
    assert [(a, b) for a, b in pairs if b.split(".")[0] not in allowed(a.split(".")[0])] == []


def test_there_is_no_circle_even_for_type_checking():
    graph = imports()
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()


LOADING = """import json, sys
from caseplan import Planner
planner = Planner(sys.argv[1], sys.argv[2] == "learn", sys.argv[2] != "search")
assert planner.plan(*json.loads(sys.stdin.read())).status == "solved"
print(*sys.modules)
"""
OPTIONAL = {
    "cases.whole": lambda world, kind, use, polish: kind == "whole" and use != "search",
    "reuse.recall": lambda world, kind, use, polish: kind == "whole" and use != "search",
    "cases.ground": lambda world, kind, use, polish: kind == "ground" and use != "search",
    "cases.lifted": lambda world, kind, use, polish: kind == "lifted" and use != "search",
    "reuse.chain": lambda world, kind, use, polish: kind != "whole" and use != "search",
    "learn.learner": lambda world, kind, use, polish: use == "learn",
    "saving": lambda world, kind, use, polish: use == "learn",
    "cases.write_lifted": lambda world, kind, use, polish: (kind, use) == ("lifted", "learn"),
    "cases.write_ground": lambda world, kind, use, polish: kind != "lifted" and use == "learn",
    "model.rules": lambda world, kind, use, polish: world is BAG,
    "search.cheapest": lambda world, kind, use, polish: world is ROOMS,
    "search.breadth": lambda world, kind, use, polish: world is not ROOMS,
    "improve.hoist": lambda world, kind, use, polish: polish == HOIST,
    "improve.merge": lambda world, kind, use, polish: polish == MERGE,
    **dict.fromkeys(("improve.reroute", "route_assembly"), lambda *_: False),
    **dict.fromkeys(
        (
            "model.mistakes",
            "model.numbers",
            "model.readings",
            "improve.vary",
            "search.novelty",
            "field.wishes",
            "field.avoiding",
            "field.replay",
            "field.edits",
            "field.spares",
            "field.shortage",
            "aio",
            "tetris",
        ),
        lambda *_: False,
    ),
}


@pytest.mark.parametrize("name", ["cpython", "unix64"])
@pytest.mark.parametrize(
    ("world", "kind", "use", "polish"),
    [
        (TOWERS, "lifted", "plan", MERGE),
        (TOWERS, "lifted", "learn", HOIST),
        (TOWERS, "lifted", "search", DROP),
        (ROOMS, "whole", "plan", DROP),
        (ROOMS, "whole", "learn", DROP),
        (BAG, "ground", "plan", DROP),
    ],
    ids=lambda value: "" if isinstance(value, tuple) else None,
)
def test_a_pack_loads_only_what_it_uses(rung, tmp_path, name, world, kind, use, polish):
    sensed = ["shut"] * (world is ROOMS)
    pack = build(tmp_path / "p.cpk", world, kind, sensed, polish=polish, search_polish=polish)
    (tmp_path / "job.py").write_text(LOADING)
    given = json.dumps(packs.load(pack).sample(), ensure_ascii=False)
    # The build step writes `cases.whole` as `cases_whole`.
    loaded = rung(name).run(tmp_path / "job.py", [pack, use], stdin=given).replace("_", ".").split()
    found = {module for module in OPTIONAL if f"caseplan.{module.replace('_', '.')}" in loaded}
    assert found == {module for module, used in OPTIONAL.items() if used(world, kind, use, polish)}
