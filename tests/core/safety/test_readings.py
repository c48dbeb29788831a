"""Any reading in range is accepted, and the plan is valid for that very reading."""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from caseplan import Planner
from caseplan_host import packs
from tests.core.planning.worlds import GARDEN, build
from tests.core.safety.robots import INPUTS, request
from tests.host.task_semantics import moves


def pack_of(name, folder, sensed=(), sample="problem"):
    world = [(INPUTS / name / f"{each}.pddl").read_text() for each in ("domain", sample)]
    return build(folder / "p.cpk", world, "ground", sensed)


def replay(pack, facts, values, steps):
    """The state after the steps, and their cost, in exact arithmetic."""
    task = packs.load(pack).task
    state = {tuple(fact.split()) for fact in facts}
    state |= {("=", tuple(name.split()), Fraction(str(value))) for name, value in values.items()}
    cost = 0
    for step in steps:
        move = moves(task, state)[step]
        state, cost = move.state, cost + move.cost
    return state, cost


def test_a_thermostat_plans_for_any_temperature(tmp_path):
    pack, draw = pack_of("sensor-reading", tmp_path), Random(0)
    near = [mark + sign * 1e-11 for mark in (20.5, 21, 24, 24.5) for sign in (1, -1)]
    for heat in (22.8654321, 1e-300, *near, *(draw.uniform(-10, 50) for _ in range(50))):
        steps = Planner(pack).plan({"temp": heat}, ["ok"]).steps
        assert ("ok",) in replay(pack, [], {"temp": heat}, steps)[0]


def test_a_sensed_cost_has_any_digits_and_is_reported_exactly(tmp_path):
    pack = pack_of("sensed-cost-factor", tmp_path, ["a", "b"], "sample")
    for a, b, step in ((10.123456789, 14.1742, "buy-a"), (10.123456789, 14.1712345678, "buy-b")):
        result = Planner(pack).plan({"a": a, "b": b}, ["done"])
        assert result.steps == [(step,)]
        assert Fraction(*result.exact[0]) == replay(pack, [], {"a": a, "b": b}, result.steps)[1]


def test_readings_that_actions_and_durations_use(tmp_path):
    pack, draw = build(tmp_path / "p.cpk", GARDEN, "lifted"), Random(1)
    planner = Planner(pack, learn=True)
    for _ in range(40):
        names = ("battery", "can", "wet a", "wet b", "wet tap")
        values = {name: draw.uniform(0, 2.9) for name in names}
        result = planner.plan({"at tap": True} | values, ["wet b >= 4"], effort=0)
        state, cost = replay(pack, ["at tap"], values, result.steps)
        assert any(atom[:2] == ("=", ("wet", "b")) and atom[2] >= 4 for atom in state)
        assert Fraction(*result.exact[0]) == cost


def test_distances_that_a_program_printed(tmp_path):
    pack = pack_of("computed-distances", tmp_path)
    result = Planner(pack).plan(*request(pack, INPUTS / "computed-distances/problem.pddl"))
    assert result.steps == [("fly", "a", "b"), ("fly", "b", "c")]
    distance = Fraction("14.142135623730951") + Fraction("22.360679774997898")
    assert Fraction(*result.exact[0]) == distance / Fraction("0.7")


def test_a_float_meets_the_threshold_that_it_was_typed_as(interpreter, tmp_path):
    domain = """(define (domain d) (:predicates (ok)) (:functions (level) (mark))
      (:action pass :precondition (= (level) (mark)) :effect (ok)))"""
    sample = """(define (problem p) (:domain d) (:init (= (level) 0.5) (= (mark) 0.5))
      (:goal (ok)))"""
    pack = build(tmp_path / "p.cpk", (domain, sample), "whole", ["level", "mark"])
    missed = interpreter.run(Path(__file__).with_name("thresholds.py"), [pack])
    assert json.loads(missed) == []


@pytest.mark.parametrize("reading", [float("nan"), float("inf"), 1e30])
def test_what_is_no_reading_in_range_is_refused(tmp_path, reading):
    with pytest.raises(ValueError, match="temp"):
        Planner(pack_of("sensor-reading", tmp_path)).plan({"temp": reading}, ["ok"])
