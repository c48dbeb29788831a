"""Durative actions, run one after another, and their plans before an outside validator."""

import re
from fractions import Fraction

import pytest
from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader

from caseplan_host.errors import InputError
from caseplan_host.pddl import write_timed_plan
from caseplan_host.pddl.writer import in_turn
from tests.host.pddl.courier import build, edit, refused_slips
from tests.host.task_semantics import shortest_plan

pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")

FILL = "(= ?duration (/ (- 10 (level)) 4))"
DOMAIN = f"""(define (domain pump)
  (:requirements :typing :fluents :durative-actions :duration-inequalities)
  (:types bed)
  (:predicates (idle) (running) (wet ?b - bed) (logged))
  (:functions (level) (thirst ?b - bed))
  (:durative-action fill :parameters () :duration {FILL}
    :condition (at start (idle))
    :effect (and (at start (not (idle))) (at end (idle))
      (at end (increase (level) (* 4 ?duration)))))
  (:durative-action water :parameters (?b - bed) :duration (= ?duration (/ (thirst ?b) 8))
    :condition (and (at start (idle)) (over all (running)) (over all (>= (level) 0)))
    :effect (and (at start (not (idle))) (at start (running)) (at end (not (running)))
      (at start (decrease (level) (thirst ?b))) (at end (wet ?b)) (at end (idle))))
  (:action log :parameters () :precondition (idle) :effect (logged)))"""
PROBLEM = """(define (problem noon) (:domain pump) (:objects a b - bed)
  (:init (idle) (= (level) 7.5) (= (thirst a) 7) (= (thirst b) 8.1))
  (:goal (and (wet a) (wet b) (logged))))"""
WATER = "(= ?duration (/ (thirst ?b) 8))"


def accepted(domain, plan):
    """The validator cannot read ?duration in an effect, so it is given the greatest one."""
    greatest = "(/ (- 10 (level)) 4)" if FILL in domain else "(- 3 (level))"
    domain = edit(domain, "(* 4 ?duration)", f"(* 4 {greatest})")
    reader = PDDLReader()
    problem = reader.parse_problem_string(domain, PROBLEM)
    result = TimeTriggeredPlanValidator().validate(problem, reader.parse_plan_string(problem, plan))
    return result.status == ValidationResultStatus.VALID


@pytest.mark.parametrize(
    ("changes", "time"),
    [
        ((), "4.2625"),
        ((WATER, "(and (>= ?duration 2) (<= ?duration (thirst ?b)))"), "6.375"),
        ((WATER, "(and (>= ?duration 0) (<= ?duration 3))"), "8.375"),
        ((FILL, "(and (>= ?duration 1) (<= ?duration (- 3 (level))))"), "4.3875"),
    ],
)
def test_a_timed_plan_passes_the_validator(changes, time):
    domain = edit(DOMAIN, *changes)
    task = build(domain, PROBLEM)
    steps, moves = zip(*shortest_plan(task, task.samples[0]), strict=True)
    durations = [move.duration for move in moves]
    assert sum(move.cost for move in moves) == sum(filter(None, durations)) == Fraction(time)
    assert accepted(domain, write_timed_plan(steps, in_turn(durations), durations))


def test_the_validator_rejects_a_wrong_duration():
    steps = [("water", "a"), ("fill",), ("water", "b"), ("log",)]
    durations = [*map(Fraction, ("0.875", "2.375", "1.0125")), None]
    plan = write_timed_plan(steps, in_turn(durations), durations)
    assert plan == (
        "0.000: (water a) [0.875]\n0.885: (fill) [2.375]\n"
        "3.270: (water b) [1.0125]\n4.2925: (log)\n"
    )
    assert accepted(DOMAIN, plan)
    assert not accepted(DOMAIN, plan.replace("2.375", "2.37"))


def test_a_duration_that_no_decimal_gives_is_rounded():
    assert write_timed_plan([("go",)], [0], [Fraction(2, 3)]) == "0.000: (go) [0.666666667]\n"


def test_what_holds_only_while_an_action_runs_is_no_fact():
    assert ("running",) not in build(DOMAIN, PROBLEM).facts


@pytest.mark.parametrize(
    ("changes", "complete"),
    [
        ((), True),
        ((":precondition (idle)", ":precondition (running)"), False),
        (("(at start (not (idle))) (at end (idle))", ""), False),
        ((FILL, "(<= ?duration 1)"), False),
        ((WATER, "(<= ?duration 1)"), True),
    ],
)
def test_whether_overlap_or_another_duration_could_matter(changes, complete):
    assert build(edit(DOMAIN, *changes), PROBLEM).sequential_is_complete == complete


@pytest.mark.parametrize(
    ("condition", "effect", "complete"),
    [
        ("(at start (p))", "(at start (not (p)))", True),
        ("(at end (p))", "(at end (not (p)))", True),
        ("(at start (p))", "(at end (not (p)))", False),
        ("(over all (p))", "(at end (not (p)))", False),
        ("(at end (p))", "(at start (not (p)))", False),
    ],
)
def test_an_action_that_does_all_at_one_moment_needs_no_overlap(condition, effect, complete):
    domain = f"""(define (domain d) (:predicates (p))
      (:durative-action a :duration (= ?duration 1) :condition {condition} :effect {effect}))"""
    task = build(domain, "(define (problem p) (:init (p)) (:goal (not (p))))")
    assert task.sequential_is_complete == complete


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "(at end (increase (level) (* 4 ?duration)))",
            "(increase (level) (+ #t 4))",
            "uses of #t",
        ),
        ("(* 4 ?duration)", "(* (level) ?duration)", "non-linear"),
        (":condition (at start (idle))", ":condition (idle)", "expected at start, over all or"),
        ("(at end (wet ?b))", "(wet ?b)", "expected at start or at end around (wet ?b)"),
        ("(at end (wet ?b))", "(when (at end (idle)) (at start (wet ?b)))", "tested later"),
        (WATER, "(> ?duration 1)", "expected (= ?duration ...)"),
        (WATER, "(at end (<= ?duration 1))", "taken after its start"),
    ],
)
def test_a_fault_is_named(old, new, cause):
    with pytest.raises(InputError, match=rf"^domain.pddl:\d+: .*{re.escape(cause)}"):
        build(edit(DOMAIN, old, new), PROBLEM)


def test_no_slip_of_the_hand_gives_a_traceback():
    rule = "(:derived (dry ?b - bed) (and (not (wet ?b)) (> (thirst ?b) 0))) (:action log"
    domain = edit(DOMAIN, "(:action log", rule, "(over all (running))", "(at start (dry ?b))")
    metric = "(preference p (idle)))) (:metric minimize (+ total-time (* 2 (is-violated p)))))"
    problem = edit(PROBLEM, "(logged))))", metric)
    build(domain, problem)
    assert 400 < refused_slips(domain, problem, 600) < 600
