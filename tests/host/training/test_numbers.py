"""A pack with numbers and durations, through the commands and the serial service."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner
from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader

from caseplan import Planner
from caseplan.pack import Pack
from caseplan_host import grounding, packs, pddl
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.packs import tables
from tests.core.planning.worlds import GARDEN, TOWERS, build

pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")

ROOT = Path(__file__).parents[3]
WAREHOUSE = ROOT / "examples/warehouse"
PROBLEMS = sorted(WAREHOUSE.glob("problems/*.pddl"))


def run(*arguments, status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


@pytest.fixture
def garden(tmp_path):
    (tmp_path / "problem.pddl").write_text(GARDEN[1])
    return build(tmp_path / "garden.cpk", GARDEN, "lifted"), tmp_path / "problem.pddl"


def test_the_examples_timed_plans_pass_an_outside_validator(trained):
    reader = PDDLReader()
    for path in PROBLEMS:
        problem = reader.parse_problem(str(WAREHOUSE / "domain.pddl"), str(path))
        *lines, cost = run("plan", trained("warehouse"), path).splitlines()
        validator = TimeTriggeredPlanValidator()
        validator.skip_checks = True  # places that are no neighbours have no distance
        for steps, valid in ((lines, True), (lines[:-1], False)):
            result = validator.validate(
                problem, reader.parse_plan_string(problem, "\n".join(steps))
            )
            assert (result.status == ValidationResultStatus.VALID) == valid
        ends = (float(line.split(":")[0]) + float(line.split("[")[1][:-1]) for line in lines)
        assert float(cost.split()[-1]) == pytest.approx(max(ends))


def test_micropython_prints_the_same_exact_plan(garden):
    printed = run("plan", *garden)
    assert printed.startswith("0.000: (fill) [1.333333333]\n")
    assert run("plan", *garden, "--heap", "300KB") == printed


def test_json_has_the_durations(garden):
    reply = json.loads(run("plan", *garden, "--json"))
    assert len(reply["durations"]) == len(reply["plan"]) and reply["durations"][0] == 4 / 3
    assert reply["cost"] == pytest.approx(sum(reply["durations"]))


def test_where_overlap_might_help_there_is_no_proof(garden):
    pack, problem = garden
    problem.write_text(
        GARDEN[1].replace("(at tap)", "(at a)").replace("(battery) 10", "(battery) 2")
    )
    reply = json.loads(run("plan", pack, problem, "--json", status=1))
    assert reply["status"] == "no_plan_found" and "inside another" in reply["reason"]


def test_a_file_with_a_number_out_of_range_is_refused_by_name(garden):
    pack, problem = garden
    problem.write_text(GARDEN[1].replace("(battery) 10", "(battery) 1000000000000"))
    with pytest.raises(InputError, match=r"problem.pddl: 'battery = 10+': this pack holds"):
        packs.load(pack).read_problem(problem)


def test_inspect_and_prune(trained, tmp_path):
    shown = run("inspect", trained("warehouse"))
    assert "Number     battery: in steps of" in shown
    assert "(payload <= 7)" in shown  # 25 less the heaviest crate
    pruned = tmp_path / "pruned.cpk"
    run("prune", trained("warehouse"), "--budget", "1KB", "-o", pruned)
    assert Pack(str(pruned)).version == 3
    assert run("plan", pruned, *PROBLEMS).count("; cost") == len(PROBLEMS)


def test_upload_tests_the_pack_on_the_board(garden, start_board, uploaded_flash, tmp_path):
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    assert re.search(r"a plan of \d+ steps", run("upload", garden[0], "--port", board.port))


def test_the_serial_service(garden, rung, tmp_path):
    garden[0].rename(tmp_path / "cart.cpk")
    state = {"at tap": True, "battery": 2.5, "can": 1, "wet a": 0, "wet b": 0, "wet tap": 0}
    problem = {"state": state, "goal": ["wet a >= 0.5"]}
    steps = ["(go tap a)", "(pour a)"]
    flat = {"state": state | {"battery": 2.4}}
    requests = [problem, {"op": "holds", "plan": steps} | problem | flat, problem | {"state": {}}]
    command, environment = rung("unix64").micropython.invocation(ROOT / "firmware/service.py")
    lines = "".join(json.dumps(each) + "\n" for each in requests).encode()
    done = subprocess.run(command, env=environment, cwd=tmp_path, input=lines, capture_output=True)
    _, planned, checked, refused = map(json.loads, done.stdout.splitlines())
    assert (planned["plan"], planned["durations"], planned["cost"]) == (steps, [2.5, 0.25], 2.75)
    assert checked == {"holds": False}
    assert "no value for 'battery'" in refused["error"]


def blocks(count):
    names = [f"b{number}" for number in range(count)]
    init = " ".join(f"(low {name}) (top {name})" for name in names)
    objects = f"(:objects {' '.join(names)})"
    sample = f"(define (problem p) (:domain towers) {objects} (:init (idle) {init}) (:goal (idle)))"
    return TOWERS[0], sample


def test_a_domain_of_6000_actions_fits_a_pack(tmp_path):
    path = build(tmp_path / "p.cpk", blocks(56), "whole")
    assert Pack(str(path)).size(b"FRST") and Pack(str(path)).version == 3
    state = ["idle", "low b55", "on b54 b55", "top b54", "low b0", "top b0"]
    assert len(Planner(path).plan(state, ["on b55 b0"], effort=0).steps) == 4


def test_too_many_conditions_are_refused_before_any_table_is_made(monkeypatch):
    monkeypatch.setattr(tables, "MOST_WORDS", 200)
    domain, sample = (pddl.Source("text", text) for text in TOWERS)
    with pytest.raises(InputError, match="its actions and their conditions"):
        tables.Layout(grounding.compile_task(domain, [sample], ()))
