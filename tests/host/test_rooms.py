"""Each room of the host imports only from those below it."""

from graphlib import TopologicalSorter

import caseplan_host
from tests.layers import imports, upward

LAYERS = [
    "__main__",
    "cli",
    "commands",
    "__init__",
    "api",
    "demo shipping unified explaining",
    "carrying tetris",
    "memory",
    "training",
    "running",
    "board",
    "packs toolchain",
    "grounding",
    "pddl",
    "outputs",
    "sizes terminal resources task",
    "errors",
]


def test_each_room_imports_only_from_below():
    graph = imports(caseplan_host)
    assert "board.fit" in graph["training.arena"]
    assert upward(graph, LAYERS) == []


def test_there_is_no_circle():
    graph = imports(caseplan_host)
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()
