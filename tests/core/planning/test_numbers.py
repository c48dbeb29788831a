"""Numbers, costs and durations through the API, on packs that are not trained."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.model.events import LOOKED_UP
from caseplan_host.errors import InputError
from caseplan_host.running.inspection import describe
from tests.core.planning.worlds import GARDEN, build, per_goal

READINGS = Path(__file__).with_name("readings.py")
DRY = ["at tap", "can = 0", "wet a = 0", "wet b = 0", "wet tap = 0"]


def counter(action, init="(= (x) 1)", goal="(>= (x) 2)", more=""):
    return (
        f"(define (domain d) (:predicates (done)) (:functions (x) (y) (total-cost)) {action})",
        f"(define (problem p) (:domain d) (:init {init}) (:goal {goal}) {more})",
    )


def planner_for(tmp_path, world, kind="whole", learn=False, **strategy):
    return Planner(build(tmp_path / "p.cpk", world, kind, **strategy), learn=learn)


@pytest.fixture(scope="module")
def garden_pack(tmp_path_factory):
    return build(tmp_path_factory.mktemp("garden") / "garden.cpk", GARDEN, "lifted")


@pytest.fixture
def garden(garden_pack):
    return Planner(garden_pack)


def test_every_way_of_writing_a_number_on_every_interpreter(rung, garden_pack):
    checked, native = (rung(name).run(READINGS, [garden_pack]) for name in ("cpython", "unix64"))
    assert checked == native
    steps = [["go", "tap", "a"], ["pour", "a"]]
    assert [json.loads(line) for line in native.splitlines()] == 9 * [[steps, 2.75, [2.5, 0.25]]]


@pytest.mark.parametrize(
    ("goal", "pours"),
    [
        ("wet a >= 1.5", 3),
        ("wet a > 1.5", 4),
        ("wet a >= 1.5000000001", 4),
        ("wet a > 1.4999999999", 3),
        ("wet a = 3/2", 3),
        ("wet a>=15e-1", 3),
        ("wet a < 0.0000000001", 0),
        ("wet a >= -99999999999999", 0),
        ("wet a - wet b >= 1", 2),
    ],
)
def test_a_bound_is_met_exactly(garden, goal, pours):
    result = garden.plan([*DRY, "battery = 9"], [goal])
    assert result.status == "solved"
    assert result.steps.count(("pour", "a")) == pours
    assert garden.holds(result.steps, [*DRY, "battery = 9"], [goal])
    assert not pours or not garden.holds(result.steps[:-1], [*DRY, "battery = 9"], [goal])


@pytest.mark.parametrize(
    ("state", "goal", "message"),
    [
        ([], [], "no value for 'battery'"),
        (["battery = 1", "battery = 2"], [], "another value"),
        (["battery >= 1"], [], "a state gives each number its value"),
        (["battery = full"], [], "is not like"),
        (["battery = 1/0"], [], "is not like"),
        (["battery = 1e999"], [], "is not like"),
        ([("battery", float("nan"))], [], "is not like"),
        (["battery = 99999999999"], [], "holds battery from"),
        (["batery = 1"], [], "no such number"),
        (["at a = 1"], [], "is a fact"),
        (["battery = 1", "far tap a = 2"], [], "--sensed far"),
        (["battery = 1"], ["poured >= 1"], "--sensed"),
        (["battery = 1"], ["wet a + wet b > 1"], "the pack has 'wet a - wet b'"),
    ],
)
def test_what_a_pack_cannot_hold_is_refused_by_name(garden, state, goal, message):
    with pytest.raises(ValueError, match=message):
        garden.plan([*DRY, *state], goal)
    assert garden.plan([*DRY, "battery = 1", "poured = 7"], []).status == "solved"


SPEND = "(:action spend :precondition (>= (x) 2) :effect (and (done) (decrease (x) 2)))"


@pytest.mark.parametrize(
    ("x", "status"),
    [
        ("2.0000000001", "solved"),
        ("2", "solved"),
        ("1.9999999999", "no_plan_found"),
        ("1.5", "unsolvable"),
    ],
)
def test_rounding_is_safe_and_proves_nothing(tmp_path, x, status):
    planner = planner_for(tmp_path, counter(SPEND, "(= (x) 5)", "(done)"))
    result = planner.plan([f"x = {x}"], ["done"])
    assert result.status == status
    assert ("rounded" in result.reason) == (status == "no_plan_found")


def test_a_constant_with_too_many_digits_is_rounded_safely(tmp_path):
    third = "(:action use :precondition (>= (x) 0) :effect (decrease (x) 0.333333333333333))"
    planner = planner_for(tmp_path, counter(third + SPEND, "(= (x) 100)", "(done)"))
    assert planner.holds([("use",)] * 2 + [("spend",)], ["x = 3"], ["done"])
    assert not planner.holds([("use",)] * 3 + [("spend",)], ["x = 2.999"], ["done"])
    planner = planner_for(
        tmp_path, counter(third + SPEND.replace(">=", "="), "(= (x) 100)", "(done)")
    )
    assert not planner.holds([("use",)] * 3 + [("spend",)], ["x = 3"], ["done"])


def test_a_number_beyond_any_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot hold x: .* larger unit"):
        planner_for(tmp_path, counter(SPEND, "(= (x) 1700000000)", "(done)"))


@pytest.mark.parametrize(
    ("effect", "goal", "cause"),
    [("(scale-up (x) 2)", "x >= 1e15", "range"), ("(scale-down (x) 2)", "x <= 1e-15", "rounded")],
)
def test_leaving_the_range_or_the_precision_proves_nothing(tmp_path, effect, goal, cause):
    result = planner_for(tmp_path, counter(f"(:action a :effect {effect})")).plan(["x = 1"], [goal])
    assert result.status == "no_plan_found" and cause in result.reason


def test_an_unreachable_bound_is_named(tmp_path):
    planner = planner_for(tmp_path, counter(SPEND, "(= (x) 5)", "(done)"))
    result = planner.plan({"x": 5}, ["done", "x > 5"])
    assert (result.status, result.unreachable) == ("unsolvable", ["x > 5"])


def test_assignments_read_the_state_before_the_action(tmp_path):
    swap = "(:action swap :effect (and (assign (x) (y)) (when (< (x) 2) (assign (y) (x)))))"
    planner = planner_for(tmp_path, counter(swap, "(= (x) 1) (= (y) 2)"))
    assert planner.holds(["swap"], {"x": 1, "y": 7}, {"x": 7, "y": 1})
    assert planner.holds(["swap"], {"x": 3, "y": 7}, {"x": 7, "y": 7})


@pytest.mark.parametrize("price", ["0.001", "224040", "123456789.123456789"])
def test_a_cost_is_reported_exactly(tmp_path, price):
    action = f"(:action a :effect (and (done) (increase (total-cost) {price})))"
    result = planner_for(tmp_path, counter(action, "", "(done)")).plan([], ["done"])
    assert Fraction(*result.exact[0]) == Fraction(price)
    assert result.cost == float(price)


def test_search_counts_without_a_state_for_each_step(tmp_path):
    actions = "".join(f"(:action up-{f} :effect (increase ({f}) 1))" for f in "xy")
    planner = planner_for(tmp_path, counter(actions, "(= (x) 0) (= (y) 0)", "(> (x) (y))"))
    result = planner.plan({"x": 0, "y": 0}, ["x >= 100", "y >= 100"], effort=0)
    assert len(result.steps) == 200 and result.expansions < 5


def test_search_charges_before_it_is_stranded(garden):
    result = garden.plan([*DRY, "battery = 2.5"], ["wet a >= 1", "wet b >= 1"], effort=0)
    assert result.steps.index(("charge",)) < result.steps.index(("pour", "a"))
    assert result.expansions < 20


def test_a_case_serves_any_charge_that_is_enough(tmp_path):
    path = build(tmp_path / "p.cpk", GARDEN, "ground")
    planner = per_goal(Planner(path, learn=True))
    planner.plan([*DRY, "battery = 9"], ["at a"])
    planner.save()
    (case,) = (case for case in describe(path)["stored"] if case["wf"] == ["(at a)"])
    assert (case["wi"], case["steps"]) == (["(at tap)", "(battery >= 2.5)"], ["(go tap a)"])
    for charge, steps in ((2.5, 1), (7.25, 1), (2.499, 2)):
        result = planner.plan([*DRY, ("battery", charge)], ["at a"], effort=0)
        assert len(result.steps) == steps and (result.expansions == 0) == (steps == 1)


def test_a_case_that_covers_a_probe_is_retrieved_though_its_numbers_fall_short(tmp_path):
    planner = per_goal(planner_for(tmp_path, GARDEN, "ground", learn=True))
    planner.plan([*DRY, "battery = 9"], ["at a"])
    found = []
    planner.observe(lambda event, record, _: event == LOOKED_UP and found.append(record))
    assert planner.plan([*DRY, "battery = 0"], ["at a"]).steps[0] == ("charge",)
    assert found[0] == 0
