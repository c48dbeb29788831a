"""A problem file against what a pack was compiled from."""

import os
import re
import subprocess
import sys

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import Signature, read_problem, signature
from caseplan_host.pddl import Source
from tests.host.pddl.courier import DOMAIN, GOAL, PROBLEM, build, edit


def read(*changes, task=None):
    known = Signature.from_json(signature(task or build()).to_json())
    return read_problem(Source("new.pddl", edit(PROBLEM, *changes)), known)


@pytest.mark.parametrize(
    ("old", "new", "fact"),
    [
        ("(painted hall)", "(blocked hall)", "(blocked hall)"),
        ("(door hall café)", "", "(door hall café)"),
        ("(at bag hall)", "(at bag attic)", "(at bag attic)"),
    ],
)
def test_a_difference_is_refused_with_remedies_that_work(old, new, fact):
    predicate = fact[1:].split()[0]
    message = rf"^new.pddl:4: {re.escape(fact)} .*--sensed {predicate}, or add this file"
    with pytest.raises(InputError, match=message):
        read(old, new)
    read(old, new, task=build(sensed=[predicate]))
    read(old, new, task=build(DOMAIN, PROBLEM, edit(PROBLEM, old, new)))


def test_a_constant_that_no_action_tests_may_differ_and_the_goal_follows_the_file():
    goal = "(:goal (and (painted attic) (rung)))"
    assert read("(painted hall)", "(painted attic)", GOAL, goal).goals == (((("rung",), True),),)


def test_a_goal_that_constants_rule_out():
    problem = read(GOAL, "(:goal (and (rung) (painted attic) (not (door base hall))))")
    assert problem.goals == ()
    assert problem.impossible == ((("door", "base", "hall"), False), (("painted", "attic"), True))


def test_a_goal_outside_the_facts_is_passed_on():
    assert read(GOAL, "(:goal (at box attic))").goals == (((("at", "box", "attic"), True),),)


def test_quantified_and_disjunctive_goals():
    every = read(GOAL, "(:goal (forall (?p - parcel) (at ?p base)))")
    assert every.goals == (((("at", "bag", "base"), True), (("at", "box", "base"), True)),)
    some = read(GOAL, "(:goal (exists (?r - room) (and (door hall ?r) (at box ?r))))")
    assert [goal[0][0][2] for goal in some.goals] == ["base", "café"]


def test_an_object_that_no_plan_could_use_may_be_left_out():
    every = "(:goal (forall (?p - parcel) (at ?p base)))"
    problem = read("box bag", "box", "(at bag hall)", "", " attic", "", GOAL, every)
    assert problem.goals == (((("at", "box", "base"), True),),)


def test_an_object_that_sways_a_quantifier_may_not_be_left_out():
    task = build(edit(DOMAIN, "(and)", "(forall (?p - parcel) (at ?p base))"))
    with pytest.raises(InputError, match="the object bag is missing"):
        read("box bag", "box", "(at bag hall)", "", task=task)


def test_an_object_that_plans_could_use_may_not_be_left_out():
    task = build(edit(DOMAIN, ":parameters ()", ":parameters (?r - room)"))
    with pytest.raises(InputError, match="the object attic is missing"):
        read(" attic", "", task=task)


def test_a_new_object_is_refused_until_its_file_is_a_sample():
    changes = ("box bag", "box bag tin", "(at bag hall)", "(at tin hall)")
    with pytest.raises(InputError, match="object tin; add this file to the samples"):
        read(*changes)
    task = build(DOMAIN, PROBLEM, edit(PROBLEM, *changes))
    assert ("at", "tin", "hall") in read(*changes, task=task).state


def test_an_object_of_another_type():
    with pytest.raises(InputError, match="attic is of type dock here, but of type room"):
        read("attic - room", "- room attic - dock")


@pytest.mark.parametrize(("new", "value"), [("(= (length hall café) 4)", "4"), ("", "undefined")])
def test_another_cost_is_refused_until_its_file_is_a_sample(new, value):
    message = rf"\(length hall café\) is {value} here, but 3"
    with pytest.raises(InputError, match=message):
        read("(= (length hall café) 3)", new)
    task = build(DOMAIN, PROBLEM, edit(PROBLEM, "(= (length hall café) 3)", new))
    assert ("length", "hall", "café") in task.fluents
    assert read("(= (length hall café) 3)", new, task=task) == task.samples[1]


def test_the_cost_of_a_sensed_door_matters_only_where_the_door_is():
    task = build(sensed=["door"])
    read("(door hall café)", "", "(= (length hall café) 3)", "", task=task)
    with pytest.raises(InputError, match=r"\(length hall attic\) is 1 here, but undefined"):
        read("(painted hall)", "(door hall attic) (= (length hall attic) 1)", task=task)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"vocabulary": 1}', b"\xff\xff\xff"])
def test_a_damaged_signature(text):
    with pytest.raises(InputError, match="damaged"):
        Signature.from_json(text)


def test_reading_a_problem_does_not_load_the_translator():
    script = """
import sys
from caseplan_host.grounding import Signature, read_problem
from caseplan_host.pddl import Source
read_problem(Source("p", sys.argv[2]), Signature.from_json(sys.argv[1]))
sys.exit("fast_downward" in sys.modules)
"""
    command = [sys.executable, "-c", script, signature(build()).to_json(), PROBLEM]
    assert subprocess.run(command, env={**os.environ, "PYTHONUTF8": "1"}).returncode == 0
