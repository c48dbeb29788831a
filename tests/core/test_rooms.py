"""Each room of the core imports only from those below it, and a pack loads only what it uses."""

import json
from graphlib import TopologicalSorter

import pytest

import caseplan
from caseplan_host import packs
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build
from tests.layers import imports, upward

LAYERS = [
    "__init__",
    "executor",
    "aio",
    "planner tetris",
    "loading",
    "field",
    "parts",
    "cycle",
    "learn",
    "routes tours",
    "reuse schedule",
    "improve",
    "numbers",
    "cases search",
    "model",
    "memory saving",
    "desktop",
    "pack frame",
    "compat",
]


def test_each_room_imports_only_from_below():
    graph = imports(caseplan)
    assert "memory.admission" in graph["learn.learner"]
    assert upward(graph, LAYERS) == []
    assert all("model" not in used for name in graph if "tetris" in name for used in graph[name])


def test_there_is_no_circle_even_for_type_checking():
    graph = imports(caseplan)
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()


LOADING = """import json, sys
from caseplan import Planner
planner = Planner(sys.argv[1], sys.argv[2] == "learn", sys.argv[2] != "search")
assert planner.plan(*json.loads(sys.stdin.read())).status == "solved"
print(*sys.modules)
"""
OPTIONAL = {
    "reuse.recall": lambda world, kind, use, merges: use == "learn" or kind == "whole",
    "cases.ground": lambda world, kind, use, merges: kind == "ground" and use != "search",
    "cases.lifted": lambda world, kind, use, merges: kind == "lifted" and use != "search",
    "reuse.goal_by_goal": lambda world, kind, use, merges: kind != "whole" and use != "search",
    "learn.learner": lambda world, kind, use, merges: use == "learn",
    "saving": lambda world, kind, use, merges: use == "learn",
    "cases.write_lifted": lambda world, kind, use, merges: (kind, use) == ("lifted", "learn"),
    "cases.write_ground": lambda world, kind, use, merges: (kind, use) == ("ground", "learn"),
    "model.rules": lambda world, kind, use, merges: world is BAG,
    "search.relaxed_additive": lambda world, kind, use, merges: world is ROOMS,
    "search.relaxed_breadth": lambda world, kind, use, merges: world is not ROOMS,
    "improve.merging": lambda world, kind, use, merges: merges,
    **dict.fromkeys(
        (
            "model.errors",
            "numbers.state",
            "numbers.parsing",
            "improve.local_search",
            "routes.local_search",
            "search.novelty",
            "search.uniform_cost",
            "improve.layers",
            "tours.local_search",
            "schedule.times",
            "executor",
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
    ("world", "kind", "use", "merges"),
    [
        (TOWERS, "lifted", "plan", True),
        (TOWERS, "lifted", "learn", False),
        (TOWERS, "lifted", "search", False),
        (ROOMS, "whole", "plan", False),
        (ROOMS, "whole", "learn", False),
        (BAG, "ground", "plan", False),
    ],
    ids=lambda value: "" if isinstance(value, tuple) else None,
)
def test_a_pack_loads_only_what_it_uses(rung, tmp_path, name, world, kind, use, merges):
    sensed = ["shut"] * (world is ROOMS)
    pack = build(tmp_path / "p.cpk", world, kind, sensed, merging=merges)
    (tmp_path / "job.py").write_text(LOADING)
    given = json.dumps(packs.load(pack).sample(), ensure_ascii=False)
    # The build step writes `cases.ground` as `cases_ground`.
    loaded = rung(name).run(tmp_path / "job.py", [pack, use], stdin=given).replace("_", ".").split()
    found = {module for module in OPTIONAL if f"caseplan.{module.replace('_', '.')}" in loaded}
    assert found == {module for module, used in OPTIONAL.items() if used(world, kind, use, merges)}
