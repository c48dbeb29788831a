"""`caseplan teach`, and what becomes of a taught job."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan_host.cli import app
from caseplan_host.errors import InputError
from tests.core.planning.worlds import IMPROVING, ROOMS, build
from tests.host.memory.learned import run

BY_THE_DEAR_WAY = """(go hall store) (take blue store) (go store hall) (put blue hall)
(go hall lab) (take red lab) (go lab hall) (put red hall)""".replace(") (", ")\n(")
CHEAPEST = 16


@pytest.fixture(autouse=True)
def rooms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("domain.pddl").write_text(ROOMS[0], encoding="utf-8")
    Path("job.pddl").write_text(ROOMS[1], encoding="utf-8")
    build(tmp_path / "p.cpk", ROOMS, "whole", **IMPROVING)


def first_plan(pack="p.cpk"):
    return json.loads(run("plan", pack, "job.pddl", "--json", "--effort=0"))


def test_the_host_finds_and_proves_the_cheapest_plan():
    assert "recalled" not in first_plan()
    said = run("teach", "p.cpk", "job.pddl")
    reply = first_plan()
    assert f"job {reply['recalled']}, 10 steps, cost {CHEAPEST}, which is the cheapest" in said
    assert (reply["cost"], reply["expansions"]) == (CHEAPEST, 0)
    assert reply["recalled"] in run("inspect", "p.cpk")
    assert reply["recalled"] in run("explain", "p.cpk", "job.pddl")


def test_a_given_plan_is_stored_without_its_detours():
    Path("plan").write_text(BY_THE_DEAR_WAY)
    run("teach", "p.cpk", "job.pddl", "--plan", "plan")
    assert first_plan()["cost"] == CHEAPEST


def test_an_invalid_plan_is_refused_by_its_step_and_changes_nothing():
    before = Path("p.cpk").read_bytes()
    Path("plan").write_text(BY_THE_DEAR_WAY.replace("(go store hall)\n", ""))
    with pytest.raises(InputError, match=r"\(put blue hall\).*at hall"):
        run("teach", "p.cpk", "job.pddl", "--plan", "plan")
    assert Path("p.cpk").read_bytes() == before


def test_a_job_with_no_plan_is_not_kept():
    Path("pit.pddl").write_text(
        ROOMS[1].replace("(in red hall)", "(in red pit) (at hall)"), "utf-8"
    )
    done = CliRunner().invoke(app, ["teach", "p.cpk", "pit.pddl", "job.pddl"])
    assert done.exit_code == 1 and "pit.pddl: not kept" in done.stdout
    assert "recalled" in first_plan()


def test_a_taught_job_survives_pruning_and_training_anew():
    Path("other.pddl").write_text(ROOMS[1].replace("(in red hall)", "(in red café)"), "utf-8")
    run("teach", "p.cpk", "job.pddl")
    run("prune", "p.cpk", "--budget=512", "-o", "small.cpk")
    run("train", "domain.pddl", "other.pddl", "--empty", "--from=p.cpk", "-o", "new.cpk")
    for reply in map(first_plan, ("small.cpk", "new.cpk")):
        assert reply["recalled"] and (reply["cost"], reply["expansions"]) == (CHEAPEST, 0)
