"""The bundled programs that run on the executor."""

import shutil
from pathlib import Path

from caseplan_host.board.remote import run_on_board
from caseplan_host.shipping.uploading import upload

FIRMWARE = Path(__file__).parents[2] / "firmware"


def run(name, rung, trained, folder, monkeypatch):
    shutil.copy(trained(name), folder)
    monkeypatch.chdir(folder)
    return rung("unix32").run(FIRMWARE / f"{name}.py", heap=200_000).splitlines()


def test_the_carts_bad_day_ends_with_every_order_delivered(rung, trained, tmp_path, monkeypatch):
    log = run("cart", rung, trained, tmp_path, monkeypatch)
    assert "failed: load box1 stores" in log and "at rest, with 2 orders left" in log
    assert {"unload box1 lab", "unload box2 office", "unload box3 stores"} <= set(log)
    assert log[-1] == "at rest, with 0 orders left"


def test_the_cafe_grinds_while_it_heats_and_learns_the_order(rung, trained, tmp_path, monkeypatch):
    log = run("cafe", rung, trained, tmp_path, monkeypatch)
    assert log.index("begin heat") < log.index("end grind") < log.index("end heat")
    assert sum(line.startswith("end serve") for line in log) == 3 and log[-1] == "achieved"
    assert (tmp_path / "cafe.cpk").read_bytes() != trained("cafe").read_bytes()


def test_five_hundred_jobs_with_failures_leave_the_heap_as_it_was(virtual_board, trained):
    upload(trained("cafe"), virtual_board.port)
    script = Path(__file__).with_name("long_run.py")
    output = run_on_board(virtual_board.port, script, [trained("cafe"), 500, 0], "")
    achieved, failures, first, *later = map(int, output.split())
    assert achieved == 500 and failures > 300
    early = max(first, *later[:2])  # a stale word may hold some, at any time
    assert max(later) < first + 4096 and min(later[-3:]) < early + 512
