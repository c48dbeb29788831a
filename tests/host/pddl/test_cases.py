"""Small files in the forms that people write, each with the answer that its author expects."""

from fractions import Fraction
from pathlib import Path

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import Signature, compile_task, read_problem, signature
from caseplan_host.pddl import Source, read_source, write_problem
from tests.host.pddl.courier import PROBLEM, build, edit
from tests.host.task_semantics import meets, shortest_plan, start_of, successors

CASES = Path(__file__).with_name("cases")


def load(name, pattern="problem*.pddl"):
    samples = [read_source(path) for path in sorted((CASES / name).glob(pattern))]
    return compile_task(read_source(CASES / name / "domain.pddl"), samples)


def steps(task, problem):
    return [" ".join(name) for name, _ in shortest_plan(task, problem)]


@pytest.mark.parametrize(
    ("name", "plan", "cost"),
    [
        ("integer-counter", ["store e1", "store e2", "take e1", "take e2"], 4),
        ("fractional-distance", ["roll shed lawn"], Fraction("4.25")),
        ("dash-glued-to-name", ["roll shed lawn"], 1),
        ("exists-over-constant-facts", ["lay-run t0 t1 t2"], 1),
        ("domain-names-problem-object", ["charge", "roll lawn socket"], 2),
        ("durative-fixed-duration", ["roll shed lawn"], 4),
        ("type-listed-under-itself", ["wipe s1", "wipe t1"], 2),
    ],
)
def test_a_case_has_its_plan_and_is_written_back(name, plan, cost):
    task = load(name)
    (problem,) = task.samples
    assert sorted(steps(task, problem)) == plan
    assert sum(move.cost for _, move in shortest_plan(task, problem)) == cost
    written = Source("written", write_problem(task, problem))
    again = compile_task(read_source(CASES / name / "domain.pddl"), [written])
    assert (again.actions, again.samples) == (task.actions, task.samples)


def test_an_exists_over_constant_facts_is_a_join():
    assert len(load("exists-over-constant-facts").actions) == 14


def test_a_sensing_action_is_refused_by_name():
    with pytest.raises(InputError, match=r"sensing actions \(:observe\) .*; see --sensed"):
        load("sensing-action-not-named")


def test_samples_with_different_objects_each_keep_to_their_own():
    alone = signature(load("retrain-advice-dead-end", "problem.pddl"))
    with pytest.raises(InputError, match="object attic; add this file to the samples"):
        read_problem(read_source(CASES / "retrain-advice-dead-end/problem2.pddl"), alone)
    task = load("retrain-advice-dead-end")
    for problem, lamp in zip(task.samples, ("porch", "attic"), strict=True):
        assert steps(task, problem) == [f"light {lamp}"]
        assert list(successors(task, start_of(problem))) == [("light", lamp)]
        assert read_problem(Source("p", write_problem(task, problem)), signature(task)) == problem
    assert len(successors(task, frozenset())) == 2


def test_a_goal_of_several_ors_is_one_conjunction():
    task = load("goal-of-several-ors")
    (problem,) = task.samples
    assert (len(problem.goals), len(task.actions)) == (1, 25)
    state = start_of(problem)
    for seed, pot in zip("12345", "31524", strict=True):
        assert not meets(problem, state)
        state = successors(task, state)["sow", f"s{seed}", f"p{pot}"]
    assert meets(problem, state)
    assert read_problem(Source("p", write_problem(task, problem)), signature(task)) == problem


def test_a_goal_of_several_ors_that_no_sample_has_is_refused_with_a_remedy():
    domain, problem = map(read_source, sorted((CASES / "goal-of-several-ors").iterdir()))
    other = Source("other", edit(problem.text, "(exists (?p - pot) (in ?s ?p))", "(in ?s p1)"))
    with pytest.raises(InputError, match=r"2,048 alternatives.*add this file to the samples"):
        read_problem(problem, signature(compile_task(domain, [other])))
    assert len(read_problem(problem, signature(compile_task(domain, [other, problem]))).goals) == 1


def test_a_type_above_object():
    domain = """(define (domain d) (:types robot object - thing) (:predicates (seen ?t))
      (:action look :parameters (?t - thing) :effect (seen ?t))
      (:action grasp :parameters (?o - object) :effect (seen ?o)))"""
    task = build(domain, "(define (problem p) (:objects r - robot cup - object) (:goal (seen r)))")
    assert [" ".join(each.name) for each in task.actions] == ["grasp cup", "look cup", "look r"]


def test_the_signature_in_a_pack_of_format_1_still_serves():
    old = Signature.from_json((CASES / "courier-format-1.json").read_text())
    assert old == signature(build())
    assert read_problem(Source("p", PROBLEM), old) == build().samples[0]
