"""Updates and new names in the warehouse, on any interpreter: PACK SCRATCH."""

# ruff: noqa: RUF005 (MicroPython has no starred displays)

import gc
import sys

from checking import locked, refusal, run_checks

from caseplan import Planner

START = ["robot-at w0-2", "battery = 50", "load = 0", "open d1"]
THERE = ["robot-at w1-2"]
STRETCH = [("drive", "w0-2", "w1-2")]


def load(learn=False):
    with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as copy:
        copy.write(source.read())
    return Planner(sys.argv[2], learn)


def check_a_closed_aisle():
    for planner in (load(), load(True)):
        assert planner.plan(START, THERE).steps == STRETCH
        planner.update({"edge w0-2 w1-2": False})
        assert "no problem" in refusal(planner.improve)
        assert planner.check(STRETCH, START, THERE) == (0, "edge w0-2 w1-2")
        planner.start(START, THERE, ["drive w0-0 *"])
        assert len(locked(planner).steps) == 5
        assert not planner.holds(STRETCH, START, THERE)  # which lifts the caller's bars only
        planner.update({("edge", "w0-2", "w0-1"): False, "(EDGE w0-2 w0-3)": False})
        assert planner.plan(START, THERE).unreachable == THERE
        assert len(planner.update(None)) == 3
        assert planner.plan(START, THERE).steps == STRETCH


def check_a_new_distance():
    planner = load(True)
    planner.update({"dist w0-2 w1-2": 3.25})
    assert planner.plan(START, THERE).cost == 3.25
    assert planner.plan(START, THERE + ["battery >= 46.75"]).steps == STRETCH
    assert planner.plan(START, THERE + ["battery > 46.75"]).steps[0][0] == "charge"
    low = ["robot-at w0-2", "battery = 3", "load = 0"]
    assert planner.check(STRETCH, low, THERE) == (0, "battery >= 3.25")
    planner.update({"dist w0-2 w1-2": 40})
    assert len(planner.plan(START, THERE).steps) == 5
    assert planner.update(None) == {"dist w0-2 w1-2": 40}


def check_a_bad_update_changes_nothing():
    planner = load()
    planner.plan(START, THERE)
    for name, value, cause in (
        ("edge w0-2 w7-4", True, "none of the samples"),
        ("edge w0-1", True, "none of the samples"),
        ("edge w0-2 w0-1 w0-0", True, "none of the samples"),
        ("edge w0-2 moon", True, "none of the samples"),
        ("charger w0-2", False, "--editable charger"),
        ("edge w0-2 w0-1", 0, "True or False"),
        ("dist w0-2 w0-1", True, "a number"),
        ("dist w0-2 w0-1", None, "a decimal"),
        ("dist w0-2 w0-1", "1/3", "a decimal"),
        ("dist w0-2 w0-1", -1, "not negative"),
        ("dist w0-2 w0-1", 10**18, "17 digits"),
    ):
        assert cause in refusal(planner.update, {"edge w0-2 w1-2": False, name: value}), name
    assert "is a dict" in refusal(planner.update, ["edge w0-2 w1-2"])
    assert planner.improve().steps == STRETCH and not planner.save()


def check_updates_are_saved_whether_or_not_it_learns():
    for first in (False, True):
        planner = load(first)
        planner.update({"edge w0-2 w1-2": False, "dist w0-2 w0-1": "3/2"})
        assert planner.save() and not planner.save()
        planner = Planner(sys.argv[2], not first)
        assert not planner.holds(STRETCH, START, THERE)
        assert planner.plan(START, ["robot-at w0-1"]).cost == 1.5
        planner.update({"dist w0-2 w0-3": 9})
        assert planner.save()
        undone = {"edge w0-2 w1-2": False, "dist w0-2 w0-1": "15/10", "dist w0-2 w0-3": 9}
        assert Planner(sys.argv[2]).update(None) == undone


def check_new_names():
    planner = load(True)
    assert planner.bind("SKU4711", "item") == planner.bind("sku4711", "item") == "sku4711"
    state = START + ["at sku4711 w1-1", "at o0 w1-1"]
    for goal in (
        ["at sku4711 w1-3"],
        {"(AT Sku4711 w1-3)": True},
        [planner.fact("at sku4711 w1-3")],
    ):
        steps = planner.plan(state, goal).steps
        assert steps[-1] == ("drop", "sku4711", "w1-3") and planner.holds(steps, state, goal)
    assert planner.check(steps, START, goal) == (2, "at sku4711 w1-1")
    assert planner.plan(state, goal, ["pick sku4711 *"]).status == "unsolvable"
    assert planner.bind("sku", "item") == "sku"
    assert "all 2 spares of type item" in refusal(planner.bind, "third", "item")
    assert "already an object" in refusal(planner.bind, "o1", "item")
    assert "--spare door" in refusal(planner.bind, "d9", "door")
    for name in ("two words", "", "a*", "x=1", 7):
        assert "not a name" in refusal(planner.bind, name, "item")
    planner.release("sku4711")
    assert "not bound" in refusal(planner.release, "sku4711")
    assert "not bound" in refusal(planner.release, "o1")
    assert "no object named 'sku4711'" in refusal(planner.plan, state, [])
    planner.bind("third", "item")
    assert planner.plan(START + ["carrying third"], ["at third w1-1"]).steps[-1][1] == "third"


def check_wishes_on_numbers():
    planner = load()
    want = ["battery >= 99", "battery >= 40", "load >= 1", "battery < 45"]
    planner.start(START, THERE + ["battery >= 10"], ["charge *"], want=want)
    result = locked(planner)
    assert result.dropped == [want[0], want[2]]
    assert planner.holds(result.steps, START, THERE + [want[1], want[3]])


def check_the_heap_is_flat_over_orders():
    planner, levels, state = load(), [], ["robot-at w1-1"] + START[1:]
    for order in range(int(sys.argv[3])):
        name = planner.bind(f"sku{order:06}", "item")
        result = planner.plan(state + [f"at {name} w1-1"], ["carrying " + name], effort=0)
        assert result.steps[-1][1] == name
        planner.release(name)
        if hasattr(gc, "mem_alloc") and order in (9, int(sys.argv[3]) - 1):
            gc.collect()
            levels.append(gc.mem_alloc())
    assert not levels or levels[1] - levels[0] < 512, levels


run_checks(globals())
