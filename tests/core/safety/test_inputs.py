"""Dicts have their plain meaning, and what cannot be meant is refused."""

import pytest

from caseplan import Planner
from caseplan_host.board import load_board
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options
from tests.core.planning.worlds import LANE, ROOMS, TOWERS, build

HALL = {"at hall": True, "in red lab": True}


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return build(tmp_path_factory.mktemp("rooms") / "p.cpk", ROOMS, "ground", ["shut"])


@pytest.fixture
def planner(pack):
    return Planner(pack)


@pytest.mark.parametrize(("shut", "cost"), [(True, 9), (False, 4), (1, 9), (0, 4)])
def test_a_dict_as_the_state(planner, shut, cost):
    assert planner.plan(HALL | {"shut lab": shut}, ["at store"]).cost == cost
    ids = {planner.fact(name): value for name, value in (HALL | {"shut lab": shut}).items()}
    assert planner.plan(ids, ["at store"]).cost == cost
    way = [("go", "hall", "lab")]
    assert planner.holds(way, HALL | {"shut lab": shut}, {"at lab": True}) == (not shut)


def test_a_dict_as_the_goal(planner):
    taken = [("go", "hall", "lab"), ("take", "red", "lab")]
    for goal in ({"in red lab": False}, {"not in red lab": True}, {"not busy": False}):
        assert planner.plan(HALL, goal).steps == taken
    assert planner.plan(HALL, {"at lab": False, "at hall": True}).steps == []
    stuck = planner.plan({"at pit": True}, {"at pit": False, "at lab": False})
    assert (stuck.status, stuck.unreachable) == ("unsolvable", ["at pit"])


@pytest.mark.parametrize("value", [None, "False", "", 2, [], 0.5])
def test_a_fact_is_true_or_false(planner, value):
    for state, goal in ((HALL | {"shut lab": value}, ["at lab"]), (HALL, {"at lab": value})):
        with pytest.raises(ValueError, match="True or False"):
            planner.plan(state, goal)


def test_a_misspelt_fact_is_refused_even_if_it_is_false(planner):
    with pytest.raises(ValueError, match="no object named 'attic'"):
        planner.plan(HALL | {"shut attic": False}, ["at lab"])


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("go red lab", "red has the wrong type for argument 1 of go"),
        (("take", "lab", "red"), "wrong type"),
        ("go hall", "takes 2 arguments"),
        ("go hall attic", "no object"),
        (("go", "hall", 3), "not a name"),
        (7, "not a name"),
    ],
)
def test_a_step_to_avoid_must_be_well_formed(planner, step, cause):
    with pytest.raises(ValueError, match=cause):
        planner.plan(HALL, ["at lab"], avoid=["go hall lab", step])
    assert planner.plan(HALL, ["at lab"]).steps == [("go", "hall", "lab")]


def test_an_id_serves_its_own_pack_only(planner, pack, tmp_path):
    own = planner.fact("at lab")
    assert Planner(pack, learn=True).plan(HALL, [own]).cost == 2
    towers = Planner(build(tmp_path / "towers.cpk", TOWERS, "ground"))
    unsensed = Planner(build(tmp_path / "rooms.cpk", ROOMS, "ground"))
    for foreign in (towers.fact("idle"), towers.fact("not idle"), unsensed.fact("at lab"), 0, -1):
        for state, goal in (([foreign], [own]), (HALL, [foreign]), (["at hall", foreign], [own])):
            with pytest.raises(ValueError, match="not the id of a fact in this pack"):
                planner.plan(state, goal)


@pytest.mark.parametrize("kind", ["whole", "ground"])
def test_a_plan_may_be_longer_than_256_steps(tmp_path, kind):
    planner = Planner(build(tmp_path / "p.cpk", LANE, kind), learn=True)
    assert len(planner.plan(["has c0"], ["has c299"]).steps) == 299


@pytest.mark.slow
def test_a_picos_pack_plans_a_corridor_of_299_steps(tmp_path):
    domain, sample, pack = (tmp_path / name for name in ("d.pddl", "s.pddl", "p.cpk"))
    domain.write_text(LANE[0])
    sample.write_text(LANE[1])
    train_pack(domain, [sample], pack, Options(board=load_board("pico")))
    assert len(Planner(pack).plan(["has c0"], ["has c299"]).steps) == 299
