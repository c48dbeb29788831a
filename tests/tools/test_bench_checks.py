"""The benchmark's validator and its arithmetic can say no."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tools.bench import report, suite
from tools.bench.attempt import Attempt
from tools.bench.figures import faults
from tools.bench.problem import parse
from tools.bench.trial import CASES, DEFAULT, LAMA, LAMA_SAMPLE, NO_CASES, Trial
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
    return Trial(name, suite.SUITE[name].kind, SimpleNamespace(parts=()), None, runs=runs)


def attempt(us, steps=10, valid=True):
    return Attempt("000.pddl", "solved", us, ["(step)"] * steps, cost=steps, valid=valid)


def test_the_report_takes_speed_from_first_plans_and_cost_from_default_ones():
    common = {CASES: [attempt(100, 20)], LAMA: [attempt(800)], LAMA_SAMPLE: [attempt(1)]}
    trials = [
        trial("gripper", common | {NO_CASES: [attempt(3200)], DEFAULT: [attempt(900, 9)]}),
        trial("rovers", common | {NO_CASES: [attempt(50)], DEFAULT: [attempt(900, 4)]}),
    ]
    text = report.markdown(trials, [])
    assert "| rovers | 0.9 | 0.1 | 0.05 | 0.8 |  | 0.5x | 8x |" in text
    assert "| rovers | 2x | 0.4x |  | 0.4x | 4 | 1 |" in text
    assert "| 2 | 4x | 8x | 2x | 0.6x |  |" in text


def test_an_invalid_plan_and_easy_problems_are_faults():
    sound = {CASES: [attempt(1)], LAMA: [attempt(1, 10)], LAMA_SAMPLE: [attempt(1, 20)]}
    assert faults(trial("gripper", sound)) == []
    (invalid,) = faults(trial("gripper", sound | {CASES: [attempt(1, valid=False)]}))
    assert "invalid plan" in invalid
    (easy,) = faults(trial("gripper", sound | {LAMA: [attempt(1, 9)]}))
    assert "too easy" in easy
