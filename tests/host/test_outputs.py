"""What a command may write over."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan.pack import Pack, PackError
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.tetris import SHIPPED
from caseplan_host.toolchain import Interpreter
from tests.core.planning.worlds import ROOMS, build


def run(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == 0


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(("domain.pddl", "sample.pddl"), ROOMS, strict=True):
        Path(name).write_text(text, encoding="utf-8")
    Path("main.py").write_text("print('mine')")
    Path("run.csv").write_text("speed,current")
    for name in ("notes.md", "photo.png", "settings.new"):
        Path(name).write_text("my own work")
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
        "tetris play --trace notes.md",
        "tetris play --trace run.csv",
        "tetris profile -o photo.png",
        "tetris train -o new.cpk --curve photo.png",
        "profile learned.cpk -o photo.png",
        "train domain.pddl sample.pddl -o settings",
        "train domain.pddl sample.pddl -o player.cpk.new",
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


def test_learning_in_a_pack_that_cannot_be_read_is_kept_aside_too():
    damaged = Path("learned.cpk").read_bytes() + b"!"
    Path("learned.cpk").write_bytes(damaged)
    run("prune rooms.cpk --budget 1KB -o learned.cpk")
    assert Path("learned-learned-1.cpk").read_bytes() == damaged


def test_a_trace_replaces_an_earlier_one():
    for moves in (9, 3):
        run(f"tetris play --heap 100KB --max-moves {moves} --trace moves.txt")
        assert len(Path("moves.txt").read_text().splitlines()) == moves


@pytest.mark.parametrize("locked", ["rooms.cpk", "."])
@pytest.mark.parametrize(
    "line",
    [
        "plan rooms.cpk sample.pddl --learn",
        "plan rooms.cpk sample.pddl --learn --heap 1MB",
        "train domain.pddl sample.pddl -o rooms.cpk",
        "prune learned.cpk --budget 1KB -o rooms.cpk",
        "pull -o rooms.cpk --force --port no-port",
    ],
)
def test_a_read_only_pack_or_folder_is_refused_before_the_work(line, locked):
    before = files()
    Path(locked).chmod(0o555)
    try:
        with pytest.raises(InputError, match="read-only"):
            run(line)
        run("plan rooms.cpk sample.pddl")
    finally:
        Path(locked).chmod(0o755)
    assert files() == before


def test_a_pack_does_not_take_the_place_of_a_pipe():
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="not a regular file"):
        run("prune rooms.cpk --budget 1KB -o pipe")
    assert Path("pipe").is_fifo()


def status_with_output(line, output):
    command = [sys.executable, "-m", "caseplan_host", *line.split()]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_learning_is_saved_when_nobody_reads_the_plans(closed_pipe):
    twin = shutil.copy("rooms.cpk", "twin.cpk")
    run(f"plan {twin} sample.pddl sample.pddl --learn")
    line = "plan rooms.cpk sample.pddl sample.pddl --learn"
    assert status_with_output(line, closed_pipe) == (0, "")
    assert b"LRND" in Pack(twin).sections and files()["rooms.cpk"] == files()[twin]


def test_learning_is_saved_when_the_plans_cannot_be_written():
    with open(os.devnull, "rb") as unwritable:
        status, said = status_with_output("plan rooms.cpk sample.pddl --learn", unwritable)
    assert status == 2 and said.startswith("error:") and said.count("\n") == 1
    assert b"LRND" in Pack("rooms.cpk").sections


def test_a_trace_ends_quietly_when_its_reader_does(closed_pipe):
    line = "tetris play --heap 100KB --max-moves 9 --trace /dev/stdout"
    assert status_with_output(line, closed_pipe) == (0, "")


def test_learning_under_micropython_yields_to_a_rival_that_saved_first(monkeypatch):
    solve = Interpreter.run

    def slowly(*arguments):
        shutil.copy("learned.cpk", "rooms.cpk")
        return solve(*arguments)

    monkeypatch.setattr(Interpreter, "run", slowly)
    with pytest.raises(PackError, match="was replaced"):
        run("plan rooms.cpk sample.pddl --learn --heap 1MB")
    assert files()["rooms.cpk"] == files()["learned.cpk"]
