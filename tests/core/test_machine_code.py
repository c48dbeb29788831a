"""The very `.mpy` files that each board gets, executed, against CPython."""

import json
import random
import runpy
import shutil
from pathlib import Path

import pytest

from caseplan.pack import Pack
from caseplan_host.board import board_names, load_board
from caseplan_host.runtime import mpy
from caseplan_host.tetris import SHIPPED
from tools import footprint

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
ARCHITECTURES = ["armv6m", "armv7emsp", "xtensawin", "rv32imc"]


def sections(path):
    pack = Pack(str(path))
    return {tag: pack.read(tag) for tag in pack.sections}


@pytest.fixture(scope="module")
def session(trained, tmp_path_factory):
    """Run on_board.py on a rung, with fresh packs. Returns its answers and the packs it saved."""
    nearest = tmp_path_factory.mktemp("nearest") / "nearest.cpk"
    packs = runpy.run_path(str(HERE / "tetris/packs.py"))
    packs["write"](nearest, packs["random_nearest_sections"](random.Random(3)))

    def run(interpreter):
        folder, robots = tmp_path_factory.mktemp(interpreter.name), []
        for name in ("cart", "arm"):
            pack = shutil.copy(trained(name), folder)
            lines = footprint.requests(pack, sorted((EXAMPLES / name).glob("problems/*.pddl")))
            robots.append([pack, [json.loads(line) for line in lines.splitlines()]])
        given = json.dumps([robots, [str(SHIPPED), str(nearest)]])
        output = interpreter.run(HERE / "on_board.py", stdin=given)
        answers = [json.loads(line) for line in output.splitlines()]
        return answers, {path.stem: sections(path) for path in folder.glob("*.cpk")}

    return run


@pytest.fixture(scope="module")
def expected(session, rung, trained):
    answers, saved = session(rung("cpython"))
    kinds = [answer[0] for answer in answers]
    assert kinds.count("solved") >= 20 and kinds.count("played") >= 400
    assert all(saved[name] != sections(trained(name)) for name in ("cart", "arm"))
    return answers, saved


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_the_examples_plan_and_learn_and_tetris_plays(session, expected, rung, arch):
    assert rung(arch).micropython.arch == arch
    assert session(rung(arch)) == expected


def test_every_board_is_given_code_that_was_executed():
    def code(arch):  # the header names the architecture
        return [data[4:] for data in mpy.compiled_files(mpy.core_sources(arch), arch).values()]

    executed = [code(arch) for arch in ARCHITECTURES]
    assert [name for name in board_names() if code(load_board(name).arch) not in executed] == []
