"""`caseplan explain`, judged by a plain search of the task."""

import json
from dataclasses import replace
from itertools import combinations

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.cli import app
from tests.core.planning.worlds import TOWERS, build, problems
from tests.host.routed import routed
from tests.host.task_semantics import shortest_plan

# a -d1- b -d2- c -d3- e, with d4 from a to c. A step takes two units of fuel.
DOMAIN = """(define (domain hall) (:types room door box)
  (:predicates (at ?r - room) (in ?b - box ?r - room) (held ?b - box) (open ?d - door)
               (joins ?d - door ?a ?b - room) (pump ?r - room))
  (:functions (fuel))
  (:action go :parameters (?d - door ?a ?b - room)
    :precondition (and (at ?a) (joins ?d ?a ?b) (open ?d) (>= (fuel) 2))
    :effect (and (not (at ?a)) (at ?b) (decrease (fuel) 2)))
  (:action fill :parameters (?r - room) :precondition (and (at ?r) (pump ?r))
    :effect (assign (fuel) 10))
  (:action take :parameters (?b - box ?r - room) :precondition (and (at ?r) (in ?b ?r))
    :effect (and (held ?b) (not (in ?b ?r))))
  (:action put :parameters (?b - box ?r - room) :precondition (and (at ?r) (held ?b))
    :effect (and (in ?b ?r) (not (held ?b)))))"""
DOORS = {"d1": "ab", "d2": "bc", "d3": "ce", "d4": "ac"}
JOINS = " ".join(f"(joins {d} {a} {b}) (joins {d} {b} {a})" for d, (a, b) in DOORS.items())


def problem(doors="d1 d2 d3 d4", state="(at a) (in red e)", fuel=10, goal="(in red a)"):
    opened = " ".join(f"(open {door})" for door in doors.split())
    return f"""(define (problem p) (:domain hall)
      (:objects a b c e - room d1 d2 d3 d4 - door red - box)
      (:init {JOINS} (pump c) {opened} {state} (= (fuel) {fuel})) (:goal (and {goal})))"""


def explain(pack, text, *options):
    path = pack.with_name("problem.pddl")
    path.write_text(text)
    done = CliRunner().invoke(
        app, ["explain", str(pack), str(path), *options], catch_exceptions=False
    )
    assert done.exit_code == (0 if "solved" in done.stdout else 1)
    return json.loads(done.stdout) if options else done.stdout.splitlines()


@pytest.fixture
def hall(tmp_path):
    return build(tmp_path / "hall.cpk", (DOMAIN, problem()), "lifted", ["open"])


def test_each_step_has_its_goal_and_what_it_gives(hall):
    assert explain(hall, problem("d3 d4", fuel=2, goal="(in red c) (at a)")) == [
        "solved: 7 steps, cost 7",
        "1  (go d4 a c)   search  for (in red c): gives (at c) to step 2",
        "2  (fill c)      search  for (in red c): gives (>= (fuel) 2) to step 3",
        "3  (go d3 c e)   search  for (in red c): gives (at e) to step 4",
        "4  (take red e)  search  for (in red c): gives (held red) to step 6",
        "5  (go d3 e c)   search  for (in red c): gives (at c) to step 6",
        "6  (put red c)   search  meets (in red c)",
        "7  (go d4 c a)   search  meets (at a)",
    ]


@pytest.mark.parametrize("kind", ["whole", "ground", "lifted"])
def test_a_step_that_is_put_down_to_a_case_is_among_its_steps(tmp_path, kind):
    pack = build(tmp_path / "towers.cpk", TOWERS, kind, rival=0)
    state, goal = problems(TOWERS, 1)[0]
    init, wanted = (" ".join(f"({fact})" for fact in facts) for facts in (state, goal))
    text = f"""(define (problem p) (:domain towers) (:objects a b c d e f)
        (:init {init}) (:goal (and {wanted})))"""
    before = explain(pack, text, "--json")
    assert not before["cases"] and {step["source"] for step in before["steps"]} == {"search"}
    planner = Planner(str(pack), learn=True)
    for _ in range(3):
        planner.plan(state, goal)
    planner.save()
    after = explain(pack, text, "--json")
    from_cases = [step for step in after["steps"] if step["source"] == "case"]
    assert 2 * len(from_cases) > len(after["steps"])
    for step in from_cases:
        steps = after["cases"][step["case"] - 1]["steps"]
        name = step["step"].split()[0] if kind == "lifted" else step["step"]
        assert any(each.startswith(name) for each in steps)
    assert all(step["goals"] for step in after["steps"])


def test_the_doors_named_are_the_fewest_that_give_a_plan(hall):
    loaded = packs.load(hall)
    for size in range(len(DOORS)):
        for doors in combinations(DOORS, size):
            facts = explain(hall, problem(" ".join(doors)), "--json")
            read = loaded.read_problem(hall.with_name("problem.pddl"))
            enough = [
                {f"(open {door})" for door in more}
                for count in range(3)
                for more in combinations(DOORS, count)
                if shortest_plan(
                    loaded.task, replace(read, state=(*read.state, *(("open", d) for d in more)))
                )
            ]
            assert (facts["status"] == "solved") == (not enough[0])
            if enough[0]:
                best = facts["remedies"][0]
                assert best["smallest"] and set(best["changes"]) in enough
                assert len(best["changes"]) == len(enough[0])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (problem(fuel=1), "solvable if (= (fuel) 2)"),
        (problem("d3", fuel=1), "solvable if (open d4) and (= (fuel) 2)"),
        (problem(state="(in red e)"), "the state has no at fact"),
        (problem(state="(at a)"), "the state has no held or in fact for red"),
        (problem("d4", goal="(in red a) (at c)"), "solvable without the goal (in red a)"),
        (
            problem(state="(at a) (at e) (in red e)"),
            "broken invariant: the state has (at a) and (at e), which exclude each other",
        ),
        (
            problem(goal="(at b) (at c)"),
            "broken invariant: the goal has (at b) and (at c), which exclude each other",
        ),
        (problem(goal="(at a)"), "the goal already holds"),
    ],
)
def test_what_is_said(hall, text, said):
    assert said in explain(hall, text)


def test_a_fact_that_the_pack_takes_as_constant_is_named_too(tmp_path):
    shut = problem("d1 d2 d4")
    pack = build(tmp_path / "shut.cpk", (DOMAIN, shut), "lifted")
    said = "solvable if (open d3); the pack takes open as constant, so train with --sensed open"
    assert said in explain(pack, shut)


def test_where_routes_are_made_apart_from_cases(tmp_path):
    text = problem(goal="(in red b) (at a)")
    pack = routed(tmp_path / "routed.cpk", (DOMAIN, text), ["open"])
    planner = Planner(str(pack), learn=True)
    planner.plan(*packs.load(pack).sample())
    planner.save()
    sources = {s["step"].split()[0]: s["source"] for s in explain(pack, text, "--json")["steps"]}
    assert sources == {"(go": "route", "(take": "case", "(put": "case"}


def test_a_wish_that_is_met_is_a_goal_and_one_that_is_not_is_named(hall):
    wishes = "(preference near (in red c)) (preference far (at b)) (at a)"
    facts = explain(hall, problem("d3 d4", goal=wishes), "--json")
    assert {step["source"] for step in facts["steps"]} == {"search"}
    assert {goal for step in facts["steps"] for goal in step["goals"]} == {"(in red c)", "(at a)"}
    assert facts["dropped"] == ["(at b)"]


def test_with_an_edited_map_and_a_new_object(tmp_path):
    pack = build(tmp_path / "p.cpk", (DOMAIN, problem()), "lifted", (), None, ["open"], {"box": 2})
    planner = Planner(str(pack))
    planner.update({"open d4": False})
    planner.save()

    def order(doors, state="(at a) (in sku e)"):
        text = problem(doors, state, goal="(in sku a)")
        return explain(pack, text.replace("red - box", "sku - box"))

    assert order("d3 d4")[0] == "solved: 6 steps, cost 6"
    assert order("d3 d4")[-1] == "6  (put sku a)   search  meets (in sku a)"
    assert "solvable if (open d3)" in order("d1 d2")
    assert "the state has no held or in fact for sku" in order("d3 d4", "(at a)")
