"""Cases make no plan dearer and no problem unsolved, and a robot that replans arrives."""

import json
import shutil

import pytest

from caseplan import Planner
from caseplan_host.board import load_board
from caseplan_host.errors import InputError
from caseplan_host.packs.named import Tables
from caseplan_host.packs.records import Settings, records
from caseplan_host.running.inspection import describe_case
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options
from tests.core.planning.worlds import KINDS, ROOMS, TOWERS, build, problems
from tests.core.safety.robots import (
    INPUTS,
    Simulator,
    arm_orders,
    atoms,
    cart_orders,
    old_pack,
    request,
    spell,
)
from tests.host.memory.learned import run


def check_against_search(pack, stream):
    learner, searcher = Planner(pack, learn=True), Planner(pack, cases=False)
    pairs = [(learner.plan(*order), searcher.plan(*order)) for order in stream]
    assert [own.status for own, _ in pairs] == [other.status for _, other in pairs]
    assert sum(own.cost for own, _ in pairs) <= 1.02 * sum(other.cost for _, other in pairs)
    assert sum(bool(own.steps) and not own.expansions for own, _ in pairs), "no case was of use"


@pytest.mark.parametrize("age", ["old", "new"])
def test_learning_leaves_the_cart_as_good_as_search(tmp_path, trained, age):
    pack = old_pack("cart", tmp_path) if age == "old" else shutil.copy(trained("cart"), tmp_path)
    check_against_search(pack, [*cart_orders(40)] * 2)


@pytest.mark.slow
def test_learning_leaves_the_arm_as_good_as_search(tmp_path, trained):
    pack = shutil.copy(trained("arm+lifted"), tmp_path)
    check_against_search(pack, arm_orders(pack, 30))


@pytest.mark.parametrize("kind", KINDS)
def test_learning_from_nothing_is_as_good_as_search(tmp_path, kind):
    check_against_search(build(tmp_path / "p.cpk", TOWERS, kind), problems(TOWERS, 6) * 4)


def rooms(folder, kind):
    return build(folder / "p.cpk", ROOMS, kind, ["shut"], Settings(4096, 28, 140))


@pytest.mark.parametrize("kind", KINDS)
def test_a_case_that_loses_to_search_is_replaced_or_forgotten(tmp_path, kind):
    def has_the_dear_way():
        cases = [describe_case(Tables(planner), record) for record in records(planner.parts.store)]
        return any(len(case["steps"]) == 1 and case["uses"] > 1 for case in cases)

    def first_cost():
        planner.plan(["at hall"], [])  # so that nothing remains of the last plan
        return planner.plan(["at hall"], ["at store"], effort=0).cost

    planner = Planner(rooms(tmp_path, kind), learn=True)
    assert planner.plan(["at hall", "shut lab"], ["at store"]).cost == 9
    assert first_cost() == 9 and has_the_dear_way()
    assert planner.plan(["at hall"], ["at store"]).cost == 4
    assert first_cost() == 4


@pytest.mark.parametrize("effort", [0, 1])
@pytest.mark.parametrize("kind", KINDS)
def test_a_step_avoided_once_is_taken_again(tmp_path, kind, effort):
    pack = rooms(tmp_path, kind)
    planner, order = Planner(pack, learn=True), (["at hall", "in red store"], ["held red"])
    assert planner.plan(*order, avoid=["go hall lab"], effort=effort).cost == 10
    planner.save()
    for each in (planner, Planner(pack)):
        assert each.plan(*order, effort=effort).cost == 5
    assert planner.plan(*order, avoid=["go hall lab"], effort=effort).cost == 10
    assert planner.plan(*order, effort=effort).cost == 5


def drive(planner, simulator, facts, goal, effort):
    """Take the first step of each new plan, whose cost must fall every time."""
    state, cost = atoms(facts), float("inf")
    while not simulator.meets(state, goal):
        result = planner.plan(spell(state), goal, effort=effort)
        assert result.status == "solved" and result.cost < cost
        state, cost = simulator.after(state, result.steps[0]), result.cost


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "options", "effort"),
    [(0, {}, 0), (1, {}, 1), (2, {"learn": True}, 0), (0, {"cases": False}, 0)],
)
def test_a_warehouse_robot_that_replans_after_every_step_arrives(tmp_path, number, options, effort):
    pack = old_pack("warehouse-slots", tmp_path)
    order = request(pack, INPUTS / f"warehouse-slots/problem{number}.pddl")
    drive(Planner(pack, **options), Simulator(pack), *order, effort)


@pytest.mark.parametrize("kind", KINDS)
def test_so_does_one_that_checks_its_plan_between_steps(tmp_path, kind):
    pack = build(tmp_path / "p.cpk", TOWERS, kind)
    planner, simulator = Planner(pack, learn=True), Simulator(pack)
    plan = planner.plan

    def plan_and_check(state, goal, effort):
        result = plan(state, goal, effort=effort)
        assert planner.holds(result.steps, state, goal)
        return result

    planner.plan = plan_and_check
    for order in problems(TOWERS, 4):
        drive(planner, simulator, *order, 0)


@pytest.mark.slow
def test_what_search_solves_is_solved_with_cases(tmp_path):
    folder, pack = INPUTS / "pipettor-levels", tmp_path / "p.cpk"
    samples = sorted(folder.glob("sample*.pddl"))
    train_pack(folder / "domain.pddl", samples, pack, Options(board=load_board("pico-w")))
    for options in ({}, {"learn": True}):
        planner = Planner(pack, **options)
        for path in (*samples, folder / "problem.pddl"):
            assert planner.plan(*request(pack, path), effort=0).status == "solved"


@pytest.mark.parametrize("kind", KINDS)
def test_so_it_is_in_the_least_arena(tmp_path, kind):
    pack = build(tmp_path / "p.cpk", TOWERS, kind)
    learner, searcher = Planner(pack, True, arena=2048), Planner(pack, cases=False, arena=2048)
    solved = [p for p in problems(TOWERS, 30) if searcher.plan(*p, effort=0).status == "solved"]
    assert {learner.plan(*order, effort=0).status for order in solved} == {"solved"}


def test_the_command_line_has_the_same_effort(tmp_path):
    pack, problem = rooms(tmp_path, "whole"), tmp_path / "problem.pddl"
    problem.write_text(ROOMS[1].replace("(and (in red hall) (in blue hall))", "(at store)"))
    planner = Planner(pack, learn=True)
    planner.plan(["at hall", "shut lab"], ["at store"])  # the dear way
    planner.save()
    replies = [json.loads(run("plan", pack, problem, "--json", "--effort", n)) for n in (0, 1)]
    assert [reply["cost"] for reply in replies] == [9, 4]
    for wrong in ("-1", "nan", "inf"):
        with pytest.raises(InputError, match="--effort"):
            run("plan", pack, problem, "--effort", wrong)
