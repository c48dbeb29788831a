"""What the core may cost a board: code, heap and stack."""

import builtins
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.pack import Pack
from caseplan_host import packs
from caseplan_host.board import board_names, fit, load_board
from caseplan_host.toolchain import mpy
from tools import footprint
from tools.footprint import KB

ROOT = Path(__file__).parents[2]
ARCHITECTURES = ["x86", "x64", "armv6m", "xtensa", "xtensawin", "rv32imc"]
CODE_KB = {"caseplan": 330, "tetris": 24}
HEAP_KB = {
    **{("cart", False): 75, ("cart", True): 87, ("arm", False): 74, ("arm", True): 85},
    **{("warehouse", False): 110, ("warehouse", True): 121, ("cafe", True): 102},
    **{("arm+lifted", False): 82, ("arm+lifted", True): 102},
}
"""By example and learning: the least heap of the 32-bit unix port, and a Pico's machine code."""
MOST_CALLS = 15  # of the 31 that a Pico's stack holds


def problems_of(example):
    return sorted((ROOT / "examples" / example.split("+")[0] / "problems").glob("*.pddl"))


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_core_and_the_firmware_compile(arch):
    programs = {path.name: path.read_bytes() for path in (ROOT / "firmware").glob("*.py")}
    compiled = mpy.compiled_files(mpy.core_sources(arch) | programs, arch)
    assert mpy.decode_abi(compiled["caseplan/planner.mpy"][2] << 8 | 6) == ((6, 3), arch)


@pytest.mark.parametrize("board", board_names())
def test_code_size(board):
    sizes = footprint.code_sizes(load_board(board).arch)
    assert {room: size for room, size in sizes.items() if size > CODE_KB[room] * KB} == {}


@pytest.mark.parametrize(("example", "learn"), HEAP_KB)
def test_least_heap(rung, trained, example, learn):
    rung("unix32")
    problems = problems_of(example)
    found = footprint.footprint(trained(example), problems, learn)
    needed = found.heap + found.machine_code
    estimate = fit.heap_needed(trained(example), load_board("pico"), learn)
    assert needed <= HEAP_KB[example, learn] * KB
    # Here machine code lies outside the heap, so it cannot fill holes as it does on a Pico.
    assert 0.95 * estimate <= needed <= 1.06 * estimate, "fit board/heap.py to a Pico again"


def test_the_source_as_written_is_refused_by_name(rung):
    command = [*rung("unix64").micropython.command, "-c", "import caseplan"]
    done = subprocess.run(command, cwd=ROOT / "shared", capture_output=True, text=True)
    assert "needs building" in done.stdout + done.stderr


@pytest.mark.parametrize("example", ["cart", "arm+lifted"])
def test_call_depth(trained, tmp_path, example):
    pack = shutil.copy(trained(example), tmp_path)
    problems = problems_of(example)
    requests = [json.loads(line) for line in footprint.requests(pack, problems).splitlines()]
    requests.append(packs.load(pack).sample())
    core = str(Path(mpy.caseplan.__file__).parent) + "/"
    depth = deepest = 0

    def follow(frame, event, _):
        nonlocal depth, deepest
        if frame.f_code.co_filename.startswith(core):
            depth += {"call": 1, "return": -1}.get(event, 0)
            deepest = max(deepest, depth)

    sys.setprofile(follow)
    try:
        planner = Planner(pack, learn=True)
        for state, goal in requests:
            planner.holds(planner.plan(state, goal).steps, state, goal)
        assert planner.save()
    finally:
        sys.setprofile(None)
    assert 4 < deepest <= MOST_CALLS


@pytest.mark.parametrize("example", ["cart", "arm+lifted", "warehouse"])
def test_an_esp32_imports_all_code_that_stays_before_any_table(trained, monkeypatch, example):
    pack, events = trained(example), []
    Planner(pack, learn=True)  # so that the loaders' own imports are over
    read, load = Pack.read_into, builtins.__import__
    monkeypatch.setattr(sys, "platform", "esp32")
    monkeypatch.setattr(Pack, "read_into", lambda *a: events.append(a[1]) or read(*a))
    monkeypatch.setattr(builtins, "__import__", lambda *a: events.append(a[0]) or load(*a))
    Planner(pack, learn=True)
    monkeypatch.undo()
    first = events.index(b"PREC")
    before, after = (
        set(filter(str.__instancecheck__, e)) for e in (events[:first], events[first:])
    )
    assert "caseplan.learn.learner" in before
    late = after - before - {"caseplan.routes.skeleton"}  # which came with routes
    assert {name.split(".")[1] for name in late} <= {"loading"}
