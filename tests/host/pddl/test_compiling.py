"""What the compiler keeps, drops and proves."""

import os
import subprocess
import sys

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import Signature, compile_task, read_problem, signature
from caseplan_host.grounding.mutexes import preserves
from caseplan_host.pddl import Source, read_source, write_problem
from caseplan_host.task import Action, Effect
from tests.host.pddl.courier import DOMAIN, GOAL, PROBLEM, build, edit


def named(task, *name):
    return [action for action in task.actions if action.name == name]


def groups(task):
    return [{task.facts[fact] for fact in group} for group in task.mutexes]


def test_the_goal_plays_no_part():
    task, other = build(), build(DOMAIN, edit(PROBLEM, GOAL, "(:goal (and))"))
    assert (task.facts, task.actions, task.mutexes) == (other.facts, other.actions, other.mutexes)
    assert other.samples[0].goals == ((),)


def test_constants_and_relations():
    task = build()
    assert task.constant == {"door", "blocked", "painted"}
    assert task.relations["go"] == (("door", (1, 2)),)
    assert task.objects["base"] == {"dock", "room", "object"}
    assert task.predicates["at"][0] == {"rob", "box", "bag"}
    assert ("at", "rob", "attic") not in task.facts


def test_a_sensed_predicate_has_all_its_facts_and_stays_in_preconditions():
    task = build(sensed=["BLOCKED"])
    assert sum(fact[0] == "blocked" for fact in task.facts) == 4
    (action,) = named(task, "go", "rob", "base", "hall")
    assert [task.facts[fact] for fact in action.false] == [("blocked", "hall")]


def test_a_static_predicate_that_differs_among_the_samples_is_sensed():
    other = edit(PROBLEM, "(painted hall)", "(painted hall) (blocked attic)")
    task = build(DOMAIN, PROBLEM, other)
    assert task.sensed == {"blocked"}
    assert task.actions == build(sensed=["blocked"]).actions


def test_an_unknown_sensed_predicate():
    with pytest.raises(
        InputError, match=r"--sensed: unknown predicate or function blockd.*blocked"
    ):
        build(sensed=["blockd"])


def test_a_fact_that_is_true_and_never_deleted_is_not_assumed():
    domain = edit(DOMAIN, "(and (at ?b ?r) (at ?p ?r))", "(and (at ?b ?r) (at ?p ?r) (rung))")
    task = build(domain, edit(PROBLEM, "(painted hall)", "(rung)"))
    assert task.facts.index(("rung",)) in named(task, "take", "rob", "box", "hall")[0].true


@pytest.mark.parametrize("effect", ["(rung)", "(and (not (rung)) (rung))", "(when (rung) (rung))"])
def test_an_action_that_changes_nothing_is_dropped(effect):
    domain = edit(DOMAIN, "(and)", "(rung)", ":effect (rung)", f":effect {effect}")
    assert not named(build(domain, sensed=["rung"]), "ring")


def test_disjunction_gives_actions_of_one_name():
    anything = "(exists (?b - robot ?p - parcel) (holds ?b ?p))"
    assert len(named(build(edit(DOMAIN, "(and)", anything)), "ring")) == 2


def test_an_inner_variable_hides_an_outer_one():
    def task(name):
        condition = (
            f"(and (at ?b ?r) (at ?p ?r) (forall ({name} - parcel) (not (holds ?b {name}))))"
        )
        return build(edit(DOMAIN, "(and (at ?b ?r) (at ?p ?r))", condition))

    assert task("?p") == task("?other") != build()


def test_mutex_groups_survive_sensing():
    for sensed, rooms in (([], 3), (["at"], 4)):
        task = build(sensed=sensed)
        assert sorted(map(len, groups(task))) == [rooms, rooms + 1, rooms + 1]
        assert any({("holds", "rob", "box"), ("at", "box", "hall")} < each for each in groups(task))


@pytest.mark.parametrize(
    ("true", "add", "delete", "conditional", "kept"),
    [
        ((0,), (1,), (0,), (), True),
        ((0,), (1,), (), (), False),
        ((), (1,), (0,), (), False),
        ((), (1,), (0, 2), (), True),
        ((0,), (1, 2), (0,), (), False),
        ((0, 1), (2,), (), (), True),
        ((), (), (), (Effect((0,), (), (1,), (0,)), Effect((1,), (), (2,), (1,))), True),
        ((0,), (1,), (), (Effect((9,), (), (), (0,)),), False),
        ((0,), (), (0,), (Effect((9,), (), (1,), ()), Effect((), (9,), (2,), ())), True),
        ((0,), (), (0,), (Effect((9,), (), (1,), ()), Effect((8,), (), (2,), ())), False),
        ((0,), (1,), (0,), (Effect((9,), (), (0,), ()),), False),
    ],
)
def test_the_proof_of_a_group(true, add, delete, conditional, kept):
    action = Action(("act",), true, (), add, delete, conditional, 1)
    assert preserves(action, frozenset([0, 1, 2])) == kept


def test_every_competition_problem_compiles_and_is_written_back(ipc):
    problems = [path for path in sorted(ipc.glob("*/*.pddl")) if path.name != "domain.pddl"]
    assert problems
    for path in problems:
        task = compile_task(read_source(path.with_name("domain.pddl")), [read_source(path)])
        known = Signature.from_json(signature(task).to_json())
        assert known == signature(task)
        written = Source("written", write_problem(task, task.samples[0]))
        assert read_problem(written, known) == task.samples[0]
        assert task.mutexes, path


def test_the_hash_seed_changes_nothing():
    script = """
from random import Random
from caseplan_host.grounding import compile_task, signature
from caseplan_host.pddl import Source, write_problem
from caseplan_host.training.problems import Generator
from tests.host.random_domains import random_setting
for seed in range(12):
    domain, samples, sensed = random_setting(Random(seed))
    sources = [Source("p", domain.problem_pddl(sample)) for sample in samples]
    task = compile_task(Source("d", domain.pddl()), sources, sensed)
    print(task.facts, task.actions, task.mutexes, task.samples, task.relations)
    print(list(task.objects), list(task.predicates), signature(task).to_json())
    generator = Generator(task, 1, lambda problem: None)
    print([write_problem(task, generator.draw()) for _ in range(5)])
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in "123"
    }
    assert len(outputs) == 1
