"""The examples and tables in docs/boards.md and docs/robot.md."""

import json
import re
import shlex
import shutil
import subprocess
from glob import glob
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan_host.board import board_names, flashing, load_board, ports
from caseplan_host.cli import app
from caseplan_host.toolchain.mpy import for_processor
from tests.test_manual import blocks, page

ROOT = Path(__file__).parents[3]


@pytest.fixture
def clone(trained, tmp_path, monkeypatch):
    shutil.copy(trained("cart"), tmp_path)
    for name in ("examples", "shared"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_commands(clone, start_board, uploaded_flash, trained, monkeypatch):
    board = start_board(shutil.copy(uploaded_flash, clone))
    flashed = []
    monkeypatch.setattr(ports, "usb_ports", lambda: [board.port])
    monkeypatch.setattr(flashing, "MOUNTS", [])
    monkeypatch.setattr(flashing.importlib.util, "find_spec", bool)
    monkeypatch.setattr(flashing.Job, "run", lambda job: flashed.append(job.target))
    for line in "".join(blocks("docs/boards.md", "sh", before="## Other ways")).splitlines():
        program, *words = shlex.split(line)
        arguments = [name for word in words for name in sorted(glob(word)) or [word]]
        if program == "caseplan":
            done = CliRunner().invoke(app, arguments, input="y\n", catch_exceptions=False)
            assert done.exit_code == 0, done.output
    assert flashed == [board.port]
    assert (clone / "cart.cpk").read_bytes() != trained("cart").read_bytes(), "nothing was pulled"


def test_the_table_of_boards():
    rows = re.findall(r"\| `([\w-]+)` \| ([\d,]+) \| .*? \| (\w+) \|", page("docs/boards.md"))
    boards = map(load_board, board_names())
    assert sorted(rows) == sorted(
        (board.name, f"{board.heap:,}", for_processor(board.arch)) for board in boards
    )


def test_the_control_loops_print_what_their_comments_say(clone, rung):
    source = "\n".join(blocks("docs/robot.md", "python", before="## A site that changes"))
    (clone / "example.py").write_text(source)
    printed = rung("unix32").run(clone / "example.py", heap=300_000)
    assert printed.splitlines() == re.findall(r"^print\(.*  # (.*)", source, re.M)


def test_the_conversation_with_the_service(clone, rung):
    lines = blocks("docs/robot.md", "json")[0].splitlines()
    command, environment = rung("unix64").micropython.invocation(ROOT / "firmware/service.py")
    requests = "".join(line + "\n" for line in lines[::2])
    printed = subprocess.check_output(command, env=environment, input=requests, text=True)
    for reply, stated in zip(printed.splitlines()[1:], lines[1::2], strict=True):
        assert json.loads(reply) | {"expansions": 0} == json.loads(stated) | {"expansions": 0}
