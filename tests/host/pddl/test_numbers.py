"""Which numbers become fluents, constants and costs, and what problem files may do with them."""

from fractions import Fraction

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import Signature, read_problem, signature
from caseplan_host.pddl import Source, write_problem
from caseplan_host.task import Bound, Comparison, Linear
from tests.host.pddl.courier import build, edit
from tests.host.task_semantics import shortest_plan_length

DOMAIN = """(define (domain rover) (:types spot)
  (:predicates (at ?s - spot) (seen ?s - spot))
  (:functions (charge) (metres ?a ?b - spot) (drain) (odometer) (photos) (full))
  (:action roll :parameters (?a ?b - spot)
    :precondition (and (at ?a) (>= (charge) (* (drain) (metres ?a ?b))))
    :effect (and (not (at ?a)) (at ?b) (decrease (charge) (* (drain) (metres ?a ?b)))
      (increase (odometer) (metres ?a ?b))))
  (:action look :parameters (?s - spot) :precondition (at ?s)
    :effect (and (seen ?s) (increase (photos) 1)))
  (:action plug :parameters () :effect (assign (charge) (full))))"""
GOAL = "(:goal (seen rock))"
METRIC = "(:metric minimize (odometer))"
PROBLEM = f"""(define (problem trip) (:domain rover) (:objects base rock - spot)
  (:init (at base) (= (charge) 1) (= (drain) 0.1) (= (metres base rock) 12.5) (= (full) 10)
    (= (odometer) 0) (= (photos) 0))
  {GOAL} {METRIC})"""
CHARGE = ("charge",)


def rover(*changes, sensed=()):
    return build(DOMAIN, edit(PROBLEM, *changes), sensed=sensed)


def read(task, *changes):
    known = Signature.from_json(signature(task).to_json())
    return read_problem(Source("new.pddl", edit(PROBLEM, *changes)), known)


def costs(task):
    return {action.name[0]: action.cost for action in task.actions}


def test_constants_are_folded_exactly_and_unread_numbers_go():
    task = rover()
    assert (task.fluents, task.ignored) == ((CHARGE,), {"odometer", "photos"})
    roll, left = task.actions[-1], Linear(((0, 1),), Fraction(-5, 4))
    assert (roll.comparisons, roll.assignments) == ((Comparison(left, ">="),), ((0, left),))
    assert task.samples[0].values == ((CHARGE, 1),)
    assert shortest_plan_length(task, task.samples[0]) == 3


@pytest.mark.parametrize(
    ("metric", "roll", "look", "plug"),
    [
        (METRIC, "12.5", 0, 0),
        ("", 1, 1, 1),
        ("(:metric minimize total-time)", 1, 1, 1),
        (
            "(:metric minimize (+ (* 1e5 (odometer)) (/ (photos) 3) (total-time)))",
            1250001,
            "4/3",
            1,
        ),
        ("(:metric maximize (- 100 (* (drain) (odometer))))", "1.25", 0, 0),
    ],
)
def test_a_metric_becomes_costs(metric, roll, look, plug):
    task = rover(METRIC, metric)
    assert costs(task) == {"roll": Fraction(roll), "look": Fraction(look), "plug": plug}
    assert build(DOMAIN, write_problem(task, task.samples[0])).actions == task.actions


def test_a_domain_may_keep_its_own_total_time():
    task = build(*(text.replace("odometer", "total-time") for text in (DOMAIN, PROBLEM)))
    assert costs(task) == costs(rover())


@pytest.mark.parametrize("metric", ["maximize (odometer)", "maximize (charge)"])
def test_a_metric_that_an_action_improves_is_refused(metric):
    with pytest.raises(InputError, match=r"the metric counts .*negative costs"):
        rover("minimize (odometer)", metric)


def test_another_metric_is_refused_and_none_is_accepted():
    with pytest.raises(InputError, match=r"which minimizes \(odometer\); train a separate"):
        read(rover(), "minimize (odometer)", "minimize (photos)")
    assert read(rover(), METRIC, "") == rover().samples[0]


def test_a_goal_on_a_dropped_number_is_refused_with_remedies_that_work():
    change = (GOAL, "(:goal (not (= (* 2 (photos)) (full))))")
    with pytest.raises(InputError, match=r"tests \(photos\).*--sensed photos, or add this file"):
        read(rover(), *change)
    terms = ((("photos",), 2),)
    for task in (rover(sensed=["photos"]), build(DOMAIN, PROBLEM, edit(PROBLEM, *change))):
        assert read(task, *change).bounds == ((Bound(terms, "<", 10),), (Bound(terms, ">", 10),))


def test_another_constant_is_refused_with_remedies_that_work():
    change = ("(full) 10", "(full) 1.2")
    with pytest.raises(InputError, match=r"\(full\) is 1.2 here, but 10 .*--sensed full, or add"):
        read(rover(), *change)
    for task in (rover(sensed=["full"]), build(DOMAIN, PROBLEM, edit(PROBLEM, *change))):
        assert task.fluents == (CHARGE, ("full",))
        assert shortest_plan_length(task, read(task, *change)) is None


def test_a_factor_is_not_offered_for_sensing():
    with pytest.raises(InputError, match=r"\(drain\) is 2 here.*samples; train a separate pack"):
        read(rover(), "(drain) 0.1", "(drain) 2")
    with pytest.raises(InputError, match=r"roll multiplies \(drain\) by \(metres.*non-linear"):
        rover(sensed=["drain", "metres"])


def test_a_missing_value_is_refused_until_a_sample_lacks_it():
    change = ("(= (charge) 1)", "", "12.5", "0")
    with pytest.raises(InputError, match=r"\(charge\) has no value here"):
        read(rover("12.5", "0"), *change)
    task = rover(*change)
    assert shortest_plan_length(task, task.samples[0]) == 3
    assert shortest_plan_length(task, read(task, "12.5", "0")) == 2


def test_a_counter_that_never_gets_a_value_is_named():
    with pytest.raises(InputError, match=r"change photos, but no sample gives it a value"):
        build(edit(DOMAIN, "(at ?s)\n", "(< (photos) 3)\n"), edit(PROBLEM, "(= (photos) 0)", ""))


def test_dividing_by_zero_rules_an_action_out():
    task = build(edit(DOMAIN, "(full))))", "(/ 1 (full)))))"), edit(PROBLEM, "l) 10", "l) 0"))
    assert "plug" not in costs(task)


def test_preferences_become_wishes_by_weight():
    goal = """(:goal (and (seen rock) (preference home (and (at base) (not (at rock))))
      (forall (?s - spot) (preference all (seen ?s))) (preference (at rock))))"""
    metric = "(:metric minimize (+ (odometer) (is-violated home) (* 5 (is-violated all))))"
    task = rover()
    problem = read(task, GOAL, goal, METRIC, metric)
    assert problem.goals == task.samples[0].goals
    assert problem.wishes == (
        ((("seen", "base"), True),),
        ((("seen", "rock"), True),),
        ((("at", "base"), True), (("at", "rock"), False)),
        ((("at", "rock"), True),),
    )
    assert read_problem(Source("p", write_problem(task, problem)), signature(task)) == problem
    with pytest.raises(InputError, match="rewards for violating"):
        read(task, GOAL, goal, METRIC, metric.replace("5", "-5"))
