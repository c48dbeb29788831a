"""Checks, patterns in `avoid`, wishes and shortages, through the API and the command line."""

import asyncio
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan import Planner, aio
from caseplan.model.strategy import LOCAL_SEARCH
from caseplan_host.cli import app
from tests.core.field.interrupting import interruptions
from tests.core.planning.worlds import build

HERE = Path(__file__).parent
FILES = HERE / "greenhouse"
SHORT = (FILES / "short-of-water.pddl").read_text()
STATE = ["dry b0", "dry b1", "dry b2", "tank l2"]
WET = [f"not {fact}" for fact in STATE[:3]]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    world = [(FILES / f"{name}.pddl").read_text() for name in ("domain", "sample0")]
    sensed = ["mains-water", "raining", "dark", "dry", "hungry"]
    passes = {"passes": LOCAL_SEARCH, "effort": 20_000}
    return build(tmp_path_factory.mktemp("greenhouse") / "p.cpk", world, "lifted", sensed, **passes)


def caseplan(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def test_behaviour(interpreter, pack):
    script = HERE / "greenhouse_checks.py"
    output = interpreter.run(script, [pack], modules=[HERE / "checking.py"])
    assert output.count("passed") == script.read_text().count("def check_")


def test_wishes_under_asyncio(pack):
    result = asyncio.run(aio.plan(Planner(pack), STATE, WET[:1], want=WET[1:]))
    assert (result.dropped, result.cost) == (WET[2:], 10)


def test_an_exception_at_every_line_of_wishing(pack):
    planner = Planner(pack)
    for cut in interruptions("wishes"):
        planner.plan([], [], effort=0)
        planner.start([*STATE[:2], "tank l1"], [], effort=0, want=WET[:2])
        with cut:
            planner.finish()
        result = planner.finish()
        assert (result.dropped, result.given_up, result.cost) == (WET[1:2], [], 6)


def test_preferences_are_wishes(pack, tmp_path):
    path = tmp_path / "wishes.pddl"
    goal = "(:goal (and (preference a (not (humid))) (preference b (not (dry b1)))))"
    metric = "(:metric minimize (+ (total-cost) (is-violated a) (* 9 (is-violated b)))))"
    path.write_text(
        SHORT.partition("(:goal")[0].replace("(tank", "(raining) (tank") + goal + metric
    )
    reply = json.loads(caseplan("plan", pack, path, "--json").stdout)
    assert (reply["cost"], reply["dropped"], reply["given_up"]) == (6, ["not humid"], [])
    assert "; dropped (not (humid)): no plan exists" in caseplan("plan", pack, path).stdout
    reply = json.loads(caseplan("plan", pack, path, "--json", "--avoid", "water b1 *").stdout)
    assert (reply["plan"], reply["dropped"]) == ([], ["not dry b1"])


def test_the_check_command(pack, tmp_path):
    plan = tmp_path / "plan.txt"
    plan.write_text(caseplan("plan", pack, FILES / "sample0.pddl").stdout)
    assert caseplan("check", pack, FILES / "sample0.pddl", plan).stdout == "the plan holds\n"
    plan.write_text("(start-pump) ; first\n\n(water b0 l3 l2)\n")
    done = caseplan("check", pack, FILES / "short-of-water.pddl", plan)
    assert (done.exit_code, done.stdout) == (1, "step 2, (water b0 l3 l2), lacks: valve-open b0\n")
