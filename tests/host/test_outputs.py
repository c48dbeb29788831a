"""What a command may write over."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.tetris import SHIPPED
from tests.core.planning.worlds import ROOMS, build


def run(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == 0


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(("domain.pddl", "sample.pddl"), ROOMS, strict=True):
        Path(name).write_text(text, encoding="utf-8")
    Path("main.py").write_text("print('mine')")
    Path("run.csv").write_text("speed,current")
    shutil.copy(SHIPPED, "player.cpk")
    shutil.copy(build(Path("rooms.cpk"), ROOMS, "lifted"), "learned.cpk")
    planner = Planner("learned.cpk", learn=True)
    planner.plan(["at hall"], ["at store"])
    assert planner.save()


@pytest.mark.parametrize(
    "line",
    [
        "train domain.pddl sample.pddl -o main.py",
        "train domain.pddl sample.pddl -o player.cpk",
        "prune learned.cpk --budget 1KB -o player.cpk",
        "profile learned.cpk -o run.png",
        "tetris train -o learned.cpk",
        "tetris train -o new.cpk --curve run.png",
        "tetris prune player.cpk --budget 4KB -o main.py",
        "tetris play --trace learned.cpk",
        "tetris play --trace main.py",
    ],
)
def test_a_file_of_another_kind_is_never_replaced(line):
    before = files()
    with pytest.raises(InputError, match="would be lost"):
        run(line)
    assert files() == before


@pytest.mark.parametrize("line", ["train domain.pddl sample.pddl", "prune rooms.cpk --budget 1KB"])
def test_a_pack_that_has_learned_is_kept_aside_and_one_that_has_not_is_replaced(line):
    before = files()
    run(line + " -o learned.cpk")
    run(line + " -o learned.cpk")
    after = files()
    assert after.keys() - before.keys() == {"learned-learned-1.cpk"}
    assert after["learned-learned-1.cpk"] == before["learned.cpk"] != after["learned.cpk"]
