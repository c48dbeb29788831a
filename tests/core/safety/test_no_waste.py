"""Whatever the pack, a plan visits no state twice and has no step that could be dropped."""

from random import Random

import pytest

from caseplan import Planner
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options
from tests.core.planning.worlds import BAG, IMPROVING, KINDS, ROOMS, TOWERS, build, problems
from tests.core.safety.robots import INPUTS, Simulator, cart_orders, old_pack, request

WORLDS = {"rooms": ROOMS, "towers": TOWERS, "bag": BAG}


def orders(world, count):
    """Whole goals to learn from, and between them parts of goals, some with negative ones."""
    draw = Random(1)
    for state, goal in problems(world, count):
        yield state, goal
        part = draw.sample(goal, min(len(goal), draw.randint(1, 2)))
        others = [fact for fact in state if fact not in goal and not fact.startswith("shut")]
        yield state, part + [f"not {fact}" for fact in draw.sample(others, draw.random() < 0.5)]


def check_stream(pack, stream, effort):
    planner, simulator, solved = Planner(pack, learn=True), Simulator(pack), 0
    for state, goal in stream:
        result = planner.plan(state, goal, effort=effort)
        if result.steps:
            assert simulator.flaw(state, goal, result.steps) is None, (state, goal, result.steps)
            solved += 1
    assert solved > 15 and planner.parts.store.count


def test_the_simulator_finds_each_flaw(tmp_path):
    simulator = Simulator(build(tmp_path / "p.cpk", ROOMS, "whole"))
    out, back, take = ("go", "hall", "lab"), ("go", "lab", "hall"), ("take", "red", "lab")
    for steps, flaw in (
        ([out], None),
        ([back], f"{back} does not apply"),
        ([], "it misses the goal"),
        ([out, back, out], "it visits a state twice"),
        ([out, take, back, ("put", "red", "hall"), out], "step 0 can be dropped"),
    ):
        found = simulator.flaw(["at hall", "in red lab"], ["at lab"], steps)
        assert found == flaw


@pytest.mark.parametrize(("effort", "polish"), [(0, {"merging": False}), (1, IMPROVING)])
@pytest.mark.parametrize(
    ("name", "kind"), [(n, k) for n in WORLDS for k in KINDS if (n, k) != ("bag", "lifted")]
)
def test_while_a_pack_learns(tmp_path, name, kind, effort, polish):
    world = WORLDS[name]
    pack = build(tmp_path / "p.cpk", world, kind, ["shut"] * (world is ROOMS), **polish)
    check_stream(pack, orders(world, 25), effort)


@pytest.mark.parametrize("effort", [0, 1])
@pytest.mark.parametrize("name", [*KINDS, "cart"])
def test_with_the_cases_of_an_old_pack(tmp_path, name, effort):
    stream = cart_orders(30) if name == "cart" else orders(BAG if name == "whole" else ROOMS, 25)
    check_stream(old_pack(name, tmp_path), stream, effort)


@pytest.mark.parametrize("age", ["old", "new"])
def test_one_box_takes_the_cart_no_longer_than_search_does(tmp_path, trained, age):
    pack = old_pack("cart", tmp_path) if age == "old" else trained("cart")
    state, goal = request(pack, INPUTS / "cart-one-box/problem.pddl")
    reused, searched = (Planner(pack, cases=each).plan(state, goal) for each in (True, False))
    assert 8 <= len(reused.steps) <= len(searched.steps) <= 9  # 8 is the optimum
    assert (
        Simulator(pack).flaw(state, goal, Planner(pack).plan(state, goal, effort=0).steps) is None
    )


@pytest.mark.slow
def test_the_cart_does_no_job_that_nobody_ordered(tmp_path):
    folder, pack = INPUTS / "cart-unordered-jobs", tmp_path / "p.cpk"
    train_pack(folder / "domain.pddl", [folder / "sample.pddl"], pack, Options())
    for effort in (0, 1):
        steps = Planner(pack).plan(*request(pack, folder / "problem.pddl"), effort=effort).steps
        assert {name for step in steps for name in step if name.startswith("box")} == {"box1"}
    assert len(steps) <= 15
