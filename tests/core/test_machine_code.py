"""The very `.mpy` files that each board gets, executed, against CPython."""

import json
import random
import re
import runpy
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from caseplan.pack import Pack
from caseplan_host.board import board_names, fit, load_board
from caseplan_host.board.installed import core_files
from caseplan_host.tetris import SHIPPED
from caseplan_host.toolchain import ScriptError
from tests.conftest import TIMEOUT
from tests.core.scenarios import SCENARIOS
from tools.interpreters import coverage

HERE = Path(__file__).parent
SCRIPT = HERE / "on_board.py"
ARCHITECTURES = ["armv6m", "xtensawin", "rv32imc"]
LEAST_SHARE = 0.95  # of the kernels' statements


def sections(path):
    pack = Pack(str(path))
    return {tag: pack.read(tag) for tag in pack.sections}


def nearly(text):
    return pytest.approx(float(text), rel=1e-6)  # a board's floats have seven digits


def require_all(ran):
    # Only kernels that are left as bytecode call frame_of, so the tailored core's test runs it.
    idle = "\n".join(sorted(n for n in coverage.kernels() - ran if not n.endswith(" frame_of")))
    assert not idle, f"No scenario ran these kernels. Add one to tests/core/scenarios.py.\n{idle}"


@pytest.fixture(scope="module")
def prepare(trained, tmp_path_factory):
    """Copy the scenarios' packs into a folder, and return the input for on_board.py."""
    originals = tmp_path_factory.mktemp("packs")
    planners = [
        (f"{scenario.__name__}.cpk", *planner)
        for scenario in SCENARIOS
        for planner in scenario(originals / f"{scenario.__name__}.cpk", trained)
    ]
    nearest = tmp_path_factory.mktemp("nearest") / "nearest.cpk"
    tetris = runpy.run_path(str(HERE / "tetris/packs.py"))
    tetris["write"](nearest, tetris["random_nearest_sections"](random.Random(3)))

    def copy(folder):
        shutil.copytree(originals, folder, dirs_exist_ok=True)
        placed = [(str(folder / name), *rest) for name, *rest in planners]
        return repr([placed, [str(SHIPPED), str(nearest)]])

    return copy


@pytest.fixture(scope="module")
def on_cpython(prepare, tmp_path_factory):
    """The answers, the packs as they were saved, and which of the kernels' statements ran."""
    folder = tmp_path_factory.mktemp("cpython")
    output, statements = coverage.run_source(SCRIPT, prepare(folder))
    answers = [json.loads(line, parse_float=nearly) for line in output.splitlines()]
    return answers, {path.name: sections(path) for path in folder.iterdir()}, statements


def test_the_scenarios_plan_and_save_and_reach_most_statements(on_cpython, prepare, tmp_path):
    answers, saved, statements = on_cpython
    prepare(tmp_path)
    solved = Counter(pack for pack, _, answer in answers if answer.get("status") == "solved")
    refused = Counter(pack for pack, _, answer in answers if "refused" in answer)
    assert [pack for pack in saved if solved[pack] <= refused[pack]] == []
    assert [method for _, method, _ in answers].count("play") >= 400
    for pack in ("cart.cpk", "arm.cpk", "warehouse.cpk"):
        assert saved[pack] != sections(tmp_path / pack)
    missed = {name: [n for n in lines if not lines[n]] for name, lines in statements.items()}
    total, left = sum(map(len, statements.values())), sum(map(len, missed.values()))
    print(f"{total - left} of {total} statements in {len(missed)} kernels ran. These did not:")
    print(*(f"{name}: {lines}" for name, lines in missed.items() if lines), sep="\n")
    assert left <= (1 - LEAST_SHARE) * total


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_every_kernel_runs_and_the_answers_are_cpythons(prepare, on_cpython, rung, arch, tmp_path):
    board = rung(arch).micropython
    assert board.arch == arch
    answers, saved, _ = on_cpython
    try:
        output, ran = coverage.run_machine_code(board, SCRIPT, prepare(tmp_path), TIMEOUT)
    except ScriptError as error:
        done = error.stdout.count("\n")
        pytest.fail(f"Answer {done} never came: {answers[done : done + 1]}\n{error}")
    for number, (line, answer) in enumerate(zip(output.splitlines(), answers, strict=True)):
        assert json.loads(line) == answer, f"answer {number}, from {answer[0]}"
    assert {path.name: sections(path) for path in tmp_path.iterdir()} == saved
    require_all(ran)


@pytest.mark.parametrize("arch", ARCHITECTURES[:1])
def test_a_kernel_that_is_loaded_and_never_called_is_named(rung, trained, arch, tmp_path):
    script = tmp_path / "short.py"
    script.write_text(
        "from caseplan import Planner\n"
        f"planner = Planner({str(trained('warehouse'))!r})\n"
        "planner.plan(['robot-at north1', 'battery = 50', 'payload = 0'], ['robot-at dock'])\n"
    )
    _, statements = coverage.run_source(script, "")
    called = {name for name, lines in statements.items() if any(lines.values())}
    linking = {name for name in statements if re.match(r"caseplan/frame.py\S+ _", name)}
    _, ran = coverage.run_machine_code(rung(arch).micropython, script, "", TIMEOUT)
    assert ran == called | linking  # CPython links no frames
    with pytest.raises(AssertionError, match=r"Add one to [\s\S]* look_ahead"):
        require_all(ran)


def test_every_board_is_given_code_that_was_executed():
    executed = [core_files(arch) for arch in ARCHITECTURES]
    assert [n for n in board_names() if core_files(load_board(n).arch) not in executed] == []


@pytest.mark.parametrize("board", ["pico", "esp32", "esp32-c3"])
def test_a_core_tailored_to_one_pack_runs_them_all(
    prepare, on_cpython, rung, trained, board, tmp_path
):
    board = load_board(board)
    tailoring = fit.core_for(trained("warehouse"), board)
    assert tailoring.cold and tailoring.learning
    answers, saved, _ = on_cpython
    mixed = replace(rung(board.arch).micropython, tailoring=tailoring)
    output = mixed.run(SCRIPT, stdin=prepare(tmp_path), timeout=TIMEOUT)
    assert list(map(json.loads, output.splitlines())) == answers
    assert {path.name: sections(path) for path in tmp_path.iterdir()} == saved
