"""Choices over time slots are optimal where the layers fit, and near to it where they do not."""

from random import Random
from statistics import mean

import pytest

from caseplan import Planner
from caseplan.model.strategy import BRANCH_AND_BOUND
from caseplan.pack import Pack
from tests.core.planning.worlds import TOWERS, build
from tests.machines import drawn, heater, kiln, pump, shower, train

SENSED = {pump: ["tariff", "demand"], kiln: ["tariff", "ready"]}


def prepared(path, machine, count, **options):
    options = {"effort": 1_000_000, "arena_words": 8192, "rival": 0} | options
    sensed = SENSED.get(machine, ["tariff"])
    build(path, machine(Random("sample"))[:2], "whole", sensed, passes=BRANCH_AND_BOUND, **options)
    return list(drawn(path, machine, count))


@pytest.mark.parametrize("machine", [pump, kiln, shower])
def test_each_kind_of_clock_gives_the_optimum_and_its_proof(tmp_path, machine):
    problems = prepared(tmp_path / "p.cpk", machine, 3)
    results = [Planner(tmp_path / "p.cpk").plan(*problem) for problem, _ in problems]
    assert [(each.cost, each.optimal) for each in results] == [(best, True) for _, best in problems]


def test_a_beam_comes_near_and_claims_no_proof(tmp_path):
    problems = prepared(tmp_path / "p.cpk", heater, 3, arena_words=4096)
    results = [(Planner(tmp_path / "p.cpk").plan(*problem), best) for problem, best in problems]
    assert mean(result.cost / best for result, best in results) <= 1.03
    assert not any(result.optimal for result, _ in results)


def test_a_goal_about_the_past_is_not_forgotten(tmp_path):
    (((state, goal), best),) = prepared(tmp_path / "p.cpk", shower, 1)
    result = Planner(tmp_path / "p.cpk").plan(state, [*goal, "used s0", "not used s6"])
    assert result.optimal and result.cost > best and ("warm", "s0", "s1") in result.steps
    assert ("warm", "s6", "s7") not in result.steps


def test_a_task_without_a_clock_has_no_layers(tmp_path):
    pack = build(tmp_path / "p.cpk", TOWERS, "whole", passes=BRANCH_AND_BOUND)
    assert b"LAYR" not in Pack(str(pack)).sections


@pytest.mark.slow
def test_training_chooses_layers(tmp_path):
    train(tmp_path / "p.cpk", pump)
    for problem, best in drawn(tmp_path / "p.cpk", pump, 3):
        assert Planner(tmp_path / "p.cpk").plan(*problem).cost == best
