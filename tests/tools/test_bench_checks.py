"""The benchmark's validator and its arithmetic can say no."""

from dataclasses import replace

import pytest

from tools.bench import suite
from tools.bench.attempt import Attempt
from tools.bench.problem import parse
from tools.bench.targets import faults, targets
from tools.bench.trial import CASES, LAMA, LAMA_SAMPLE, NO_CASES, Trial
from tools.bench.validator import Validator

PLAN = ["(mount magnet)", "(unstack plate1 gear1 magnet)", "(place plate1 kit)"]


@pytest.fixture(scope="module")
def arm():
    files = suite.example("arm")
    return Validator(files.domain, files.samples[0]), parse(files.samples[0].read_text())


@pytest.mark.parametrize(
    ("changed", "plan", "cost"),
    [
        ([], PLAN, 8),
        ([], PLAN[:-1], None),
        ([], PLAN[1:], None),
        ([], [*PLAN, "(dance)"], None),
        ([], [*PLAN, "(stow)"], None),
        ([("faulty", "magnet")], PLAN, None),
        ([("clear", "plate1")], PLAN, None),
    ],
)
def test_the_validator_judges_the_problem_and_not_the_sample(arm, tmp_path, changed, plan, cost):
    validator, sample = arm
    problem = replace(sample, init=sample.init ^ set(changed), goal=(("in", "plate1", "kit"),))
    path = tmp_path / "problem.pddl"
    path.write_text(problem.text("problem"))
    assert validator.cost(path, plan) == cost


def trial(name, runs):
    return Trial(name, suite.SUITE[name].kind, settings=None, files=None, runs=runs)


def attempt(us, steps=10, valid=True):
    return Attempt("000.pddl", "solved", us, ["(step)"] * steps, valid=valid)


def test_targets_take_the_geometric_mean_or_the_worst_instance():
    trials = [
        trial("gripper", {CASES: [attempt(100)], NO_CASES: [attempt(3200)]}),
        trial("rovers", {CASES: [attempt(100)], NO_CASES: [attempt(50)]}),
    ]
    found = {target.title: target for target in targets(trials, pico_ms=None)}
    mean = found["Faster than --no-cases, the ten"]
    assert (mean.value, mean.verdict) == (pytest.approx(4), "met, on part of the suite")
    worst = found["Time over --no-cases, any instance"]
    assert (worst.value, worst.worst) == (pytest.approx(2), "rovers")
    assert worst.verdict.startswith("MISSED")
    assert found["Heap on 32 bits, the ten"].verdict == "not measured"


def test_an_invalid_plan_and_easy_problems_are_faults():
    sound = {CASES: [attempt(1)], LAMA: [attempt(1, 10)], LAMA_SAMPLE: [attempt(1, 20)]}
    assert faults(trial("gripper", sound)) == []
    (invalid,) = faults(trial("gripper", sound | {CASES: [attempt(1, valid=False)]}))
    assert "invalid plan" in invalid
    (easy,) = faults(trial("gripper", sound | {LAMA: [attempt(1, 9)]}))
    assert "too easy" in easy
