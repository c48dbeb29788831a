"""Overlap, windows, borrowed numbers and ranges give the right times."""

import shutil
from fractions import Fraction
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan.model.strategy import ROUTES
from caseplan_host import packs
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from tests.core.planning.worlds import build
from tests.core.schedule.machines import (
    BOTS,
    EXAMPLE,
    LAUNDRY,
    OVENS,
    ROVER,
    VANS,
    overlapping,
    solve,
)
from tests.host.memory.learned import run

IDLE = ["idle r1", "idle r2", *(f"{fact} {job}" for fact in ("todo", "open") for job in "abcd")]
DONE = [f"done {job}" for job in "abcd"]


def near(time):
    return pytest.approx(time, abs=0.05)  # the separations


@pytest.fixture
def bots(tmp_path):
    return Planner(overlapping(tmp_path / "bots.cpk", BOTS, timed=["open"]), learn=True)


@pytest.mark.parametrize(
    ("world", "cost"), [(BOTS, 20), (OVENS, 20), (ROVER, 2 * 17.5 + 3.75), (VANS, 11)]
)
def test_the_shortest_schedule_is_found_and_is_valid(tmp_path, world, cost):
    solved = solve(overlapping(tmp_path / "p.cpk", world), world[1])
    assert solved.fault is None and solved.reply["cost"] == near(cost)
    assert solved.reply["starts"] == sorted(solved.reply["starts"])


@pytest.mark.parametrize(("name", "end"), [("breakfast", 166), ("rush", 144)])
def test_the_cafe(trained, tmp_path, name, end):
    pack = Path(shutil.copy(trained("cafe"), tmp_path))
    solved = solve(pack, (EXAMPLE / f"problems/{name}.pddl").read_text())
    assert solved.fault is None and solved.reply["cost"] == near(end)


def test_the_cost_is_the_end_and_the_steps_can_be_taken_in_turn(bots):
    result = bots.plan(IDLE, DONE)
    assert result.cost == pytest.approx(result.starts[-1] + result.durations[-1])
    state = IDLE
    for step in result.steps:
        state = bots.apply(state, step)
    assert all(state[fact] for fact in DONE) and "todo a" not in state
    with pytest.raises(ValueError, match="lacks: todo a"):
        bots.apply(state, "fetch r1 a")


def test_a_sequential_pack_takes_its_steps_in_turn(tmp_path):
    result = Planner(build(tmp_path / "p.cpk", BOTS, "whole")).plan(IDLE[:6], DONE)
    assert (result.cost, result.starts[-1] + result.durations[-1]) == (40, 40)
    planner = Planner(build(tmp_path / "p.cpk", BOTS, "whole", timed=["open"]))
    assert planner.plan(IDLE, DONE).cost == near(40)
    assert planner.plan(IDLE[:6], DONE[:1], events=[(30, "open a")]).cost == 36


def test_a_job_keeps_its_schedule(bots):
    first = bots.plan(IDLE, DONE)
    bots.plan(IDLE, [])
    again = bots.plan(IDLE, DONE, effort=0)
    assert again.recalled and (again.starts, again.cost) == (first.starts, first.cost)


@pytest.mark.parametrize("effort", [0, 1])
def test_deadlines_decide_the_order(bots, effort):
    for urgent in ("ab", "cd", "ad"):
        events = [(10.5, f"not open {job}") for job in urgent]
        result = bots.plan(IDLE, DONE, effort=effort, events=events)
        assert {step[2] for step in result.steps[:4]} == set(urgent)
        assert bots.holds(result.steps, IDLE, DONE, events)


def test_a_step_waits_for_the_first_window_that_is_long_enough(bots):
    events = [(10, "open a"), (15, "not open a"), (30.0005, "open a"), (90, "not open a")]
    result = bots.plan(IDLE[:6], DONE[:1], events=events)
    assert result.starts == [0, 30.001]
    assert bots.improve(done=1).starts == [near(26)]


def test_a_missed_deadline_is_named_and_is_unsolvable_only_if_that_is_proved(bots):
    result = bots.plan(IDLE, DONE, events=[(9, "not open c")])
    assert (result.status, result.steps) == ("unsolvable", [])
    assert "needs (open c), which ends at 9" in result.reason
    result = bots.plan(IDLE, DONE, events=[(11, f"not open {job}") for job in "abc"])
    assert result.status == "no_plan_found" and "misses its deadline" in result.reason
    steps = ["fetch r1 a", "work r1 a"]
    assert bots.check(steps, IDLE, [], [(9, "not open a")]) == (1, "open a in time")


def test_a_wish_that_would_be_late_is_given_up(bots):
    events = [(11, f"not open {job}") for job in "abc"]
    result = bots.plan(IDLE, DONE[3:], want=DONE[:3], events=events)
    assert (result.status, result.dropped) == ("solved", ["done c"])


@pytest.mark.parametrize(
    ("goal", "events", "cause"),
    [
        (DONE, [(1, "todo a")], "train with --timed todo"),
        (DONE, [(-1, "open a")], "is no event"),
        (DONE, ["open a"], "is no event"),
        (DONE, [(1, "open a"), (1, "not open a")], "contradict"),
        (DONE, [(time, "open a") for time in range(33)], "room for 32"),
        (["open a"], [(1, "not open a")], "no goal may ask for it"),
    ],
)
def test_wrong_events_are_refused(bots, goal, events, cause):
    with pytest.raises(ValueError, match=cause):
        bots.plan(IDLE, goal, events=events)


def test_a_pack_without_timed_facts_says_how_to_get_them(tmp_path):
    for pack in (overlapping(tmp_path / "a.cpk", BOTS), build(tmp_path / "b.cpk", BOTS, "whole")):
        with pytest.raises(ValueError, match="--timed"):
            Planner(pack).plan(IDLE[:6], DONE, events=[(1, "open a")])
    with pytest.raises(InputError, match="--timed open"):
        solve(pack, BOTS[1].replace("(open a)", "(open a) (at 5 (not (open a)))"))


@pytest.mark.parametrize(("supply", "end"), [(3, 40), (4.5, 30), (5, 20), (10, 10)])
def test_as_many_borrow_at_once_as_there_is_room_for(tmp_path, supply, end):
    pack = overlapping(tmp_path / "p.cpk", OVENS, sensed=["supply"])
    solved = solve(pack, OVENS[1].replace("(supply) 5", f"(supply) {supply}"))
    assert solved.fault is None and solved.reply["cost"] == near(end)


@pytest.mark.parametrize(("charge", "plugged"), [(20, 7.5), (34.5, 1), (0.12345, 17.439), (35, 0)])
def test_it_charges_for_as_long_as_it_must(tmp_path, charge, plugged):
    pack = overlapping(tmp_path / "p.cpk", ROVER)
    solved = solve(pack, ROVER[1].replace("(charge) 20", f"(charge) {charge}"))
    assert solved.fault is None
    assert sum(solved.reply["durations"]) == pytest.approx(10 + plugged, abs=0.005)


def test_what_follows_a_short_charge_knows_that_it_was_short(tmp_path):
    planner = Planner(overlapping(tmp_path / "p.cpk", ROVER))
    assert planner.apply(["charge = 20"], "plug", 7.5) == {"charge": 35}
    assert planner.plan(["charge = 20"], ["back", "charge >= 10"]).durations == [10, 10]
    assert planner.improve(done=1).durations == [10]
    assert planner.apply(["charge = 40"], "go") == {"out": True, "back": True, "charge": 10}


@pytest.mark.parametrize("passes", [ROUTES, None])
def test_vans_share_the_stops_and_keep_their_windows(tmp_path, passes):
    options = {"passes": passes} if passes else {}
    pack = overlapping(tmp_path / "p.cpk", VANS, "lifted", timed=["open"], **options)
    problem = VANS[1].replace("(served s0)", "(served s0) (served s1) (served s4)")
    assert solve(pack, problem).reply["cost"] == near(12)
    solved = solve(pack, problem.replace("(open s1)", "(at 15 (open s1)) (at 12 (not (open s0)))"))
    assert solved.fault is None and solved.reply["cost"] == near(17)


def test_an_edited_duration_is_heeded(tmp_path):
    for metric, weight in (("(total-time)", 1), ("(+ (* 2 (total-time)) (total-cost))", 2)):
        domain = VANS[0].replace(
            "(at end (served ?s))", "(at end (and (served ?s) (increase (total-cost) 0)))"
        )
        world = (
            domain.replace("(:functions", "(:functions (total-cost)"),
            f"{VANS[1][:-1]} (:metric minimize {metric}))",
        )
        planner = Planner(overlapping(tmp_path / "p.cpk", world, editable=["far"]))
        planner.update({"far s2 s1": 50, "far s3 s4": 2.5})
        result = planner.plan(["at v s2", "at w s3"], ["served s1", "served s4"])
        assert result.cost == near(51 * weight)


def test_the_commands_know_the_times(tmp_path):
    files = [tmp_path / name for name in ("domain.pddl", "problem.pddl", "p.cpk", "p.plan")]
    files[0].write_text(BOTS[0])
    files[1].write_text(BOTS[1].replace("(open a)", "(at 30 (open a))"))
    assert "Timed      open" in run("train", *files[:2], "-o", files[2])
    chart = tmp_path / "p.svg"
    files[3].write_text(run("plan", files[2], files[1], "--chart", chart))
    assert "30.000: (work r" in files[3].read_text() and "open a" in chart.read_text()
    assert "holds" in run("check", files[2], files[1], files[3])
    assert "30 to 36: (work r" in run("explain", files[2], files[1])
    assert packs.load(files[2]).read_problem(files[1]).events[0][0] == Fraction(30)


def test_deadlines_that_only_one_schedule_meets(tmp_path):
    pack = overlapping(tmp_path / "p.cpk", LAUNDRY)
    solved = solve(pack, LAUNDRY[1])
    assert solved.fault is None and round(solved.reply["cost"]) == 125


def test_explain_says_which_goal_a_deadline_rules_out(tmp_path):
    pack = overlapping(tmp_path / "p.cpk", LAUNDRY)
    (late := tmp_path / "late.pddl").write_text(LAUNDRY[1].replace("at 56", "at 50"))
    done = CliRunner().invoke(app, ["explain", str(pack), str(late)])
    assert "solvable without the goal (dry a)" in done.stdout
