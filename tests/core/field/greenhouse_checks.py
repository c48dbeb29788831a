"""Checks, patterns, wishes and shortages in the greenhouse, on any interpreter: PACK."""

# ruff: noqa: RUF005 (MicroPython has no starred displays)

import sys

from checking import locked, refusal, run_checks

from caseplan import Planner

DRY = [f"dry b{bed}" for bed in range(6)]
WET = ["not " + fact for fact in DRY]
SHORT = DRY + ["tank l3"]
PLENTY = DRY + ["tank l6"]


def planners():
    return (Planner(sys.argv[1], learn) for learn in (False, True))


def check_the_first_failing_step_and_fact():
    planner = Planner(sys.argv[1])
    steps = ["open-valve b0", "start-pump", "water b0 l6 l5"]
    assert planner.check(steps, PLENTY, WET[:1]) is None
    assert planner.check(steps, SHORT, WET[:1]) == (2, "tank l6")
    assert planner.check(steps, PLENTY + ["heater-on"], WET[:1]) == (1, "not heater-on")
    assert planner.check(steps, PLENTY, WET[:2]) == (3, "not dry b1")
    assert planner.check(steps, PLENTY, {"dry b0": False, "pump-on": False}) == (3, "not pump-on")
    assert planner.check(["water b0 l6 l1"], PLENTY, []) == (0, "next l1 l6")
    assert "no action named" in refusal(planner.check, ["fly"], PLENTY, [])
    planned = planner.plan(PLENTY, WET[:2]).steps
    assert planner.check(planned, PLENTY, WET[:2]) is None
    index, fact = planner.check(planned, PLENTY + ["valve-open b1"], WET[:2])
    assert (planned[index], fact) == (("open-valve", "b1"), "not valve-open b1")


def check_patterns():
    planner = Planner(sys.argv[1])
    for pattern in ("water b0 *", "water b0 * *", "(WATER * l6 *)", ("water", "*"), "start-pump *"):
        assert planner.plan(PLENTY, WET[:1], [pattern]).status == "unsolvable", pattern
    for pattern in ("water b1 *", "water * * l4", "water b0 * l3", "water * l6 l1", "feed *"):
        assert planner.plan(PLENTY, WET[:1], [pattern]).cost == 6, pattern
    steps = planner.plan(DRY + ["tank l3", "mains-water"], WET[:1], ["water * l3 *"]).steps
    assert ("water", "b0", "l6", "l5") in steps
    assert "no object named 'b9'" in refusal(planner.plan, PLENTY, WET, ["water b9 *"])
    assert "wrong type" in refusal(planner.plan, PLENTY, WET, ["water l1 *"])
    assert "takes 3" in refusal(planner.plan, PLENTY, WET, ["water * l1"])
    assert "takes 3" in refusal(planner.plan, PLENTY, WET, ["water b0 l6 l5 l4 *"])
    assert "no action named" in refusal(planner.plan, PLENTY, WET, ["* b0"])


def check_wishes_are_met_in_order():
    for planner in planners():
        want = WET[::-1]
        planner.start(DRY + ["tank l1"], ["not pump-on"], want=want[:1] + ["not dry b5"])
        result = locked(planner)
        assert (result.status, result.dropped, result.cost) == ("solved", [], 7)
        result = planner.plan(PLENTY + ["raining"], WET[:1], want=["not humid", WET[1]])
        assert (result.dropped, result.given_up) == (["not humid"], [])
        assert planner.holds(result.steps, PLENTY + ["raining"], WET[:2])
        # Either can be had, and the first wins.
        for want in (["lamp-on", "heater-on"], ["heater-on", "lamp-on"]):
            assert planner.plan(["dark", "tank l0"], [], want=want).dropped == want[1:]
        both = ["lamp-on", "heater-on"]
        assert planner.plan(["dark", "tank l0"], [], want=[both, "cold"]).dropped == [both]
        assert not planner.plan(["dark", "tank l0"], ["lamp-on"]).dropped


def check_a_shortage_is_proved_without_search():
    for planner in planners():
        hungry = ["dry b0", "dry b1", "hungry b0", "hungry b1", "tank l3"]
        for state, goal, avoid in (
            (SHORT, WET, ()),
            (SHORT, WET[:4], ()),
            (SHORT, WET[:2] + ["tank l2"], ()),
            (SHORT + ["mains-water"], WET, ["refill *"]),
            (hungry, ["not hungry b0", "not hungry b1"], ()),  # a bed must be wet to be fed
            (PLENTY + ["raining"], WET[:1] + ["not humid"], ()),
        ):
            planner.start(state, goal, avoid)
            result = locked(planner)
            assert (result.status, result.expansions, result.unreachable) == ("unsolvable", 0, [])
        assert planner.plan(SHORT, WET[:3]).status == "solved"
        assert planner.plan(SHORT + ["mains-water"], WET).status == "solved"
        planner.start(SHORT, [], want=WET[::-1])
        result = locked(planner)
        assert (result.dropped, result.given_up, result.cost) == (WET[2::-1], [], 14)


def check_a_robot_that_plans_after_each_step_keeps_to_its_plan():
    planner = Planner(sys.argv[1])
    steps = planner.plan(SHORT, [], want=WET).steps
    state = SHORT + [" ".join(("valve-open",) + steps[0][1:]) if steps[0][1:] else "pump-on"]
    assert planner.plan(state, [], want=WET).steps == steps[1:]


def check_the_pack_has_no_edits_or_spares():
    planner = Planner(sys.argv[1])
    assert "without --editable" in refusal(planner.update, {"next l0 l1": False})
    assert "without --spare" in refusal(planner.bind, "b9", "bed")
    assert "without --spare" in refusal(planner.release, "b9")


def check_hard_goals_and_bars_outrank_wishes():
    planner = Planner(sys.argv[1])
    result = planner.plan(DRY + ["tank l0"], WET[:1], want=["cold"])
    assert (result.status, result.unreachable, result.steps) == ("unsolvable", WET[:1], [])
    result = planner.plan(PLENTY, [], ["water b0 *"], want=WET[:2])
    assert (result.dropped, result.cost) == (WET[:1], 6)
    assert "no object named" in refusal(planner.plan, PLENTY, [], want=["dry b9"])
    assert "list of goals" in refusal(planner.plan, PLENTY, [], want="cold")


def check_wishes_can_be_stopped_at_any_time():
    planner = Planner(sys.argv[1])
    planner.start(PLENTY, WET[:1], want=WET[1:])
    left = []
    while not planner.step(1000):
        result = planner.result()
        if result.status == "solved":
            assert result.dropped == result.given_up
            left.append((result.steps, [wish for wish in WET if wish not in result.dropped]))
    assert planner.result().dropped == [] and len({len(goal) for _, goal in left}) > 3
    assert all(planner.holds(steps, PLENTY, goal) for steps, goal in left)


def check_improving_goes_on_with_wishes():
    planner = Planner(sys.argv[1])
    planner.start(PLENTY, WET[:1], want=WET[1:])
    while planner.result().status != "solved" or len(planner.result().dropped) > 3:
        planner.step(1000)
    planner.step(1000)
    planner.hurry()
    first = planner.result().steps[:1]
    result = planner.improve(done=1)
    assert result.dropped == [] and planner.holds(first + result.steps, PLENTY, WET)


def check_resuming_in_the_middle_of_a_wish_that_fails():
    planner, state = Planner(sys.argv[1]), DRY + ["tank l1"]
    for slices in range(1, 14):
        planner.plan(state, [])
        planner.start(state, WET[:1], want=WET[1:4])
        for _ in range(slices):
            planner.step(1000)
        planner.resume()
        for _ in range(30):
            planner.step()
        result = planner.result()
        assert (result.dropped, result.given_up, result.cost) == (WET[1:4], [], 6)


run_checks(globals())
