"""The executor, on CPython and MicroPython."""

from pathlib import Path

import pytest

from tests.core.planning.worlds import ROOMS, build
from tests.core.schedule.machines import BOTS, LAUNDRY, OVENS, overlapping


@pytest.mark.parametrize("name", ["cpython", "unix64"])
def test_behaviour(rung, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    overlapping(tmp_path / "bots.cpk", BOTS, timed=["open"], effort=40_000)
    overlapping(tmp_path / "ovens.cpk", OVENS, sensed=["supply"])
    overlapping(tmp_path / "laundry.cpk", LAUNDRY, effort=40_000)
    build(tmp_path / "rooms.cpk", ROOMS, "whole")
    rung(name).run_tests(Path(__file__).with_name("executor_checks.py"))
