"""What becomes of unsaved learning when a command stops a board's program."""

import json
import shutil
from pathlib import Path

import pytest
import serial

from caseplan.pack import Pack
from caseplan_host import packs
from caseplan_host.board.pulling import pull
from caseplan_host.errors import InputError
from caseplan_host.resources import bundled
from caseplan_host.shipping.uploading import upload
from tests.host.board.test_upload import board, learn, pack, put, variant  # noqa: F401

# ruff: noqa: F811 (the fixtures are imported)

WARNING = "did not say that it saved"
OWN = """
import time
from caseplan import Planner
def main():
    planner = Planner("cart.cpk", learn=%s)
    print("running")
    while True:
        time.sleep(0.01)
main()
"""


def pulled_sections(board, tmp_path):
    pull(None, tmp_path / "pulled.cpk", board.port)
    return Pack(str(tmp_path / "pulled.cpk")).sections


def test_the_service_saves_when_it_is_stopped(board, pack, tmp_path, capsys):
    upload(pack, board.port, "service")
    board.reset(until=b'{"ready"')
    state, goal = packs.load(pack).sample()
    with serial.Serial(board.port, timeout=60) as line:
        line.write(json.dumps({"state": state, "goal": goal}).encode() + b"\n")
        assert line.read_until(b'"solved"').endswith(b'"solved"')
    (tmp_path / "other").mkdir()
    with pytest.raises(InputError, match="has learned"):
        upload(variant(Path(shutil.copy(pack, tmp_path / "other"))), board.port)
    assert b"LRND" in pulled_sections(board, tmp_path)
    assert WARNING not in capsys.readouterr().err


def test_the_cart_saves_when_it_is_stopped_away_from_its_dock(board, pack, tmp_path, capsys):
    program = tmp_path / "slow_cart.py"
    source = (bundled("firmware") / "cart.py").read_text()
    program.write_text(source.replace("asyncio.sleep(0.05)", "asyncio.sleep(print('away') or 600)"))
    upload(pack, board.port, str(program))
    board.reset(until=b"away")
    assert b"LRND" in pulled_sections(board, tmp_path)
    assert WARNING not in capsys.readouterr().err


@pytest.mark.parametrize("learns", [True, False])
def test_another_program_gets_a_warning_only_if_it_learns(board, tmp_path, capsys, learns):
    put(board, "/main.py", (OWN % learns).encode())
    board.reset(until=b"running")
    assert b"LRND" not in pulled_sections(board, tmp_path)
    assert capsys.readouterr().err.count(WARNING) == learns


def test_the_commands_own_learning_leaves_no_warning(board, pack, tmp_path, capsys):
    learn(board, pack)
    assert b"LRND" in pulled_sections(board, tmp_path)
    assert WARNING not in capsys.readouterr().err


def test_pull_leaves_the_program_running_if_it_could_not_write(pack):
    pack.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        pull(pack, None, str(pack.with_name("no-port")))
