"""The competition's own problems: trained, solved under MicroPython, and checked from outside."""

import os

import pytest

from tools.bench import product
from tools.bench.suite import SUITE, Files, Kind
from tools.bench.validator import Validator

NAMES = [name for name, each in SUITE.items() if each.kind not in (Kind.LARGE, Kind.GROWTH)]
NAMES = NAMES if os.environ.get("CASEPLAN_SEEDS") else NAMES[::2]  # the long run has them all


@pytest.mark.parametrize("name", NAMES)
def test_solved_in_176_kb(ipc, tmp_path, name):
    problem = ipc / SUITE[name].source
    domain, pack = problem.with_name("domain.pddl"), tmp_path / "pack.cpk"
    product.train(Files(domain, [problem], []), pack, 4)
    validator = Validator(domain, problem)
    for options in ((), ("--learn",)):
        (attempt,) = product.plan(pack, [problem], 176, *options)
        assert attempt.status == "solved"
        assert validator.cost(problem, attempt.plan) is not None
    assert validator.cost(problem, attempt.plan[:-1]) is None
