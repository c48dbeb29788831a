"""Many places are covered with little waste, and a tour in hand is mended at once."""

from functools import partial
from random import Random

import pytest

from caseplan import Planner
from caseplan.model.events import PLANNED
from caseplan.model.strategy import TOURS
from caseplan.pack import Pack
from tests.core.planning.worlds import build
from tests.machines import drawn, sweeper, train, vacuum


def prepared(path, machine, count, **options):
    sensed = ["blocked", "dusty" if machine is sweeper else "dirty"]
    options = {"effort": 300_000, "most_steps": 512, "rival": 0} | options
    build(path, machine(Random("sample"))[:2], "whole", sensed, passes=TOURS, **options)
    return list(drawn(path, machine, count))


def work_for(planner, *problem):
    planner.start(*problem)
    work = 0
    while not planner.step(2000):
        work += 2000
    return work


@pytest.mark.parametrize("machine", [vacuum, sweeper])
def test_a_tour_is_near_its_bound_and_needs_no_other_search(tmp_path, machine):
    for problem, bound in prepared(tmp_path / "p.cpk", machine, 2):
        result = Planner(tmp_path / "p.cpk").plan(*problem)
        assert result.cost <= 1.35 * bound and not result.expansions


def test_a_map_may_have_more_places_than_the_arena_has_nodes(tmp_path):
    ((problem, bound),) = prepared(tmp_path / "p.cpk", partial(vacuum, side=11), 1)
    result = Planner(tmp_path / "p.cpk", arena=3072).plan(*problem, effort=0)
    assert result.cost <= 1.35 * bound and not result.expansions


def test_a_new_obstacle_costs_a_short_detour_and_little_work(tmp_path):
    (((state, goal), _),) = prepared(tmp_path / "p.cpk", sweeper, 1)
    planner = Planner(tmp_path / "p.cpk")
    first, before = work_for(planner, state, goal), planner.result()
    for step in before.steps[:20]:
        state = planner.apply(state, step)
    planner.plan(state, goal, effort=0)
    rest = planner.plan(state, goal).cost
    cell = next(c for c in ("c3-3", "c4-4", "c3-4") if not state.get(f"swept {c}"))
    goal = [fact for fact in goal if fact != f"swept {cell}"]
    assert work_for(planner, state | {f"blocked {cell}": True}, goal) < first / 4
    assert planner.result().cost <= rest + 16


def test_a_way_that_opens_gets_the_whole_effort(tmp_path):
    (((state, goal), _),) = prepared(tmp_path / "p.cpk", sweeper, 1)
    planner = Planner(tmp_path / "p.cpk")
    first = work_for(planner, state, goal)
    assert work_for(planner, state, goal) < first / 4
    assert work_for(planner, [f for f in state if "blocked" not in f], goal) > first / 2


def test_a_mark_out_of_reach_is_named(tmp_path):
    (((state, goal), _),) = prepared(tmp_path / "p.cpk", sweeper, 1)
    result = Planner(tmp_path / "p.cpk").plan([*state, "blocked c7-7"], [*goal, "swept c7-7"])
    assert (result.status, set(result.unreachable)) == ("unsolvable", {"swept c7-7"})


def test_many_wishes_are_tried_together_and_only_the_one_at_odds_is_dropped(tmp_path):
    (((state, goal), _),) = prepared(tmp_path / "p.cpk", sweeper, 1)
    planner, plans = Planner(tmp_path / "p.cpk"), []
    planner.observe(lambda event, *_: plans.append(event == PLANNED))
    want = ["facing north", *goal[:30], "facing south", *goal[30:]]
    result = planner.plan(state, [], effort=0, want=want)
    assert (result.dropped, result.given_up) == (["facing south"], [])
    assert planner.holds(result.steps, state, ["facing north", *goal])
    assert 0 < sum(plans) < len(want) / 2


@pytest.mark.slow
def test_training_chooses_tours(tmp_path):
    train(tmp_path / "p.cpk", vacuum)
    assert b"TOUR" in Pack(str(tmp_path / "p.cpk")).sections
