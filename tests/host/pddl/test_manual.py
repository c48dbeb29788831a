"""The examples and limits in docs/pddl.md."""

import re
from pathlib import Path

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import compile_task, read_problem, signature
from caseplan_host.pddl import Source, limits
from tests.host.pddl.courier import DOMAIN, PROBLEM, build, edit
from tests.host.task_semantics import shortest_plan_length

PAGE = (Path(__file__).parents[3] / "docs/pddl.md").read_text(encoding="utf-8")


def test_the_garden():
    names = ("garden.pddl", "monday.pddl", "tuesday.pddl")
    domain, monday, tuesday = map(Source, names, re.findall(r"```lisp\n(.*?)```", PAGE, re.S))
    with pytest.raises(InputError) as error:
        read_problem(tuesday, signature(compile_task(domain, [monday])))
    assert f"\n{error.value}\n" in PAGE
    task = compile_task(domain, [monday], ["dry", "valve-open"])
    assert shortest_plan_length(task, read_problem(tuesday, signature(task))) == 1


def test_the_message():
    with pytest.raises(InputError) as error:
        build(DOMAIN, edit(PROBLEM, "(at box café)", "(at boxx café)"))
    assert f"\n{error.value}\n" in PAGE


def test_the_limits():
    stated = re.findall(r"\| ([\d,]+) \|\n", PAGE)
    assert stated == [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]
