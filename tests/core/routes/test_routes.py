"""Plans with routes: what they cost, what they heed, and what their cases hold."""

import json
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.packs.movers import find_chores, find_movers, find_variants
from caseplan_host.packs.records import records
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build
from tests.core.routes.movers import CLINIC, clinic_problems, robot, routed, spelled
from tests.host.task_semantics import moves, start_of
from tools.bench.robots import machines
from tools.bench.robots.optimum import optima

SESSION = Path(__file__).parents[1] / "planning/session.py"
DOORS = ["open d0", "open d1", "open d2"]
EMPTY = ["robot-at w0-2", "load = 0", *DOORS]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """A robot's pack, which has learned from three problems."""
    folder = tmp_path_factory.mktemp("routes")

    def made(name):
        path = folder / f"{name}.cpk"
        if not path.exists():
            world = CLINIC if name == "clinic" else robot(name)
            routed(path, world)
            lessons = (
                clinic_problems(1) if name == "clinic" else spelled(path, machines.draw(name, 9, 3))
            )
            routed(path, world, lessons=lessons)
        return path

    return made


def names(steps, schema):
    return [step[1:] for step in steps if step[0] == schema]


@pytest.mark.parametrize("name", ["warehouse-slots", "warehouse", "pipettor-8"])
def test_the_robots_get_their_optima(pack, name):
    jobs, planner = machines.draw(name, 0, 3), Planner(pack(name))
    assert [planner.plan(*each).cost for each in spelled(pack(name), jobs)] == optima(jobs)


def test_search_alone_threads_the_goals_too_with_more_work(pack):
    (job,) = machines.draw("warehouse-slots", 0, 1)
    (problem,) = spelled(pack("warehouse-slots"), [job])
    slices = {}
    for cases in (True, False):
        planner = Planner(pack("warehouse-slots"), cases=cases)
        planner.start(*problem)
        slices[cases] = 0
        while [planner.result().cost] != optima([job]):
            assert not planner.step()
            slices[cases] += 1
    assert 2 * slices[True] < slices[False]


def test_cases_hold_no_move_and_serve_whichever_doors_are_open(pack):
    planner = Planner(pack("warehouse"))
    stored = records(planner.parts.store)
    assert sorted(case.body[0] for case in stored if not case.job) == [1, 2]  # steps
    for door in DOORS:
        state = ["robot-at w0-2", "load = 0", "battery = 100", "at o0 w1-1", door]
        result = planner.plan(state, ["at o0 w7-3"])
        assert result.expansions == 0
        assert [f"open {step[2]}" for step in names(result.steps, "pass")] == [door]


def test_a_route_goes_round_a_step_to_avoid(pack):
    planner, state = Planner(pack("warehouse")), [*EMPTY, "battery = 100"]
    direct = planner.plan(state, ["robot-at w7-2"])
    around = planner.plan(state, ["robot-at w7-2"], avoid=direct.steps[2:4])
    assert around.cost > direct.cost and not set(around.steps) & set(direct.steps[2:4])
    assert planner.plan(state, ["robot-at w7-2"]).steps == direct.steps


def test_another_slot_serves_for_one_to_avoid(pack):
    state = ["robot-at w0-2", "free s0", "free s1", "at o0 w1-1"]
    result = Planner(pack("warehouse-slots")).plan(state, ["at o0 w2-3"], ["pick o0 w1-1 s0"])
    assert names(result.steps, "pick") == [("o0", "w1-1", "s1")]


def test_it_charges_only_when_it_must_and_then_in_the_middle_of_a_route(pack):
    planner = Planner(pack("warehouse"))
    state, goal = ["robot-at w7-2", "load = 0", *DOORS], ["robot-at w0-2"]
    far = planner.plan([*state, "battery = 100"], goal).cost
    assert planner.plan([*state, f"battery = {far}"], goal).cost == far
    result = planner.plan([*state, f"battery = {far - 0.5}"], goal)
    assert (result.cost, result.steps[1], result.expansions) == (far + 5, ("charge", "w6-2"), 0)
    ready = planner.plan([*state, "battery = 100"], [*goal, "battery >= 95"])
    assert (ready.cost, ready.steps[-1], ready.expansions) == (far + 5, ("charge", "w0-2"), 0)


def test_a_free_charge_is_not_taken_for_nothing(tmp_path):
    domain, sample = robot("warehouse")
    path = routed(tmp_path / "p.cpk", (domain.replace("(total-cost) 5", "(total-cost) 0"), sample))
    result = Planner(path).plan([*EMPTY, "battery = 60", "at o0 w1-1"], ["at o0 w7-3"])
    assert result.steps and not names(result.steps, "charge")


def test_only_real_search_says_that_there_is_no_plan(pack):
    planner = Planner(pack("warehouse"))
    shut = planner.plan(["robot-at w0-2", "load = 0", "battery = 50"], ["robot-at w7-2"])
    assert (shut.status, shut.unreachable) == ("unsolvable", ["robot-at w7-2"])
    flat = planner.plan(["robot-at w3-0", "load = 0", "battery = 4"], ["robot-at w0-2"])
    assert flat.status == "unsolvable"
    # Routes know one place for each mover, and nothing of a goal to be elsewhere.
    twice = [*EMPTY, "robot-at w7-2", "battery = 50"]
    assert planner.plan(twice, ["robot-at w1-2", "robot-at w6-2"]).status == "solved"
    assert len(planner.plan([*EMPTY, "battery = 50"], ["not robot-at w0-2"]).steps) == 1


def test_a_broken_plan_is_mended_at_once(pack):
    jobs = machines.draw("warehouse-slots", 0, 1)
    ((state, goal),) = spelled(pack("warehouse-slots"), jobs)
    state = [fact for fact in state if fact not in DOORS]
    planner = Planner(pack("warehouse-slots"))
    plan = planner.plan([*state, *DOORS], goal).steps
    state += [door for door in DOORS if door != f"open {names(plan, 'pass')[0][2]}"]
    mended = planner.plan(state, goal, effort=0)
    afresh = Planner(pack("warehouse-slots")).plan(state, goal, effort=0)
    assert names(mended.steps, "pick") == names(plan, "pick") and mended.cost < afresh.cost


def test_the_plan_for_one_plate_does_not_spoil_that_for_the_next(pack):
    (job,) = machines.draw("pipettor-8", 0, 1)
    jobs, planner = [replace(job, tips=1), job], Planner(pack("pipettor-8"))
    more = {pair: volume and volume + 0.5 for pair, volume in job.needs.items()}
    jobs += [replace(job, tips=1), replace(job, needs=more)]
    costs = [planner.plan(*each, effort=0).cost for each in spelled(pack("pipettor-8"), jobs)]
    assert costs == optima(jobs)


def test_the_rest_of_a_plan_is_improved_from_where_the_robot_is(pack):
    ((state, goal),) = spelled(pack("warehouse-slots"), machines.draw("warehouse-slots", 0, 1))
    planner = Planner(pack("warehouse-slots"))
    first = planner.plan(state, goal, effort=0)
    state = [fact for fact in state if fact != "robot-at w0-2"] + [f"robot-at {first.steps[1][2]}"]
    planner.resume(2)
    for _ in range(30):
        planner.step()
    rest = planner.result()
    assert rest.cost == Planner(pack("warehouse-slots")).plan(state, goal).cost < first.cost - 20
    assert planner.holds(rest.steps, state, goal)


def test_carts_with_timed_moves_unlock_plug_in_and_heed_their_weights(pack):
    loaded = packs.load(pack("clinic"))
    (problem,) = loaded.task.samples
    result = Planner(pack("clinic")).plan(*loaded.sample(), effort=5)
    state, time = start_of(problem), 0
    for step in result.steps:
        move = moves(loaded.task, state)[step]
        state, time = move.state, time + move.duration
    assert all(atom in state for atom, _ in problem.goals[0])
    assert (
        time
        == Fraction(result.cost)
        < Planner(pack("clinic")).plan(*loaded.sample(), effort=0).cost
    )
    assert names(result.steps, "unlock") and names(result.steps, "refuel")


@pytest.mark.parametrize("name", ["warehouse-slots", "warehouse", "clinic"])
def test_a_locked_heap_and_any_slices_give_the_same_plans(any_micropython, rung, pack, name):
    problems = (
        clinic_problems(1) if name == "clinic" else spelled(pack(name), machines.draw(name, 1, 2))
    )
    lines = "".join(json.dumps(problem) + "\n" for problem in problems)
    if name not in EXPECTED:
        EXPECTED[name] = rung("cpython").run(SESSION, [pack(name), 100_000, 0], None, lines)
    output = any_micropython.run(SESSION, [pack(name), 1000, 0], None, lines)
    assert [*map(json.loads, output.splitlines())] == [
        *map(json.loads, EXPECTED[name].splitlines())
    ]


EXPECTED = {}


@pytest.mark.parametrize(
    ("world", "places", "chores", "variants"),
    [
        (ROOMS, [{"at"}], set(), set()),
        (robot("warehouse-slots"), [{"robot-at"}], set(), {"pick", "drop"}),
        (robot("warehouse"), [{"robot-at"}], {"charge"}, set()),
        (robot("pipettor-8"), [{"head"}], set(), {"aspirate", "eject"}),
        (CLINIC, [{"near"}] * 2, {"plug", "refuel", "unplug", "unlock"}, set()),
        (TOWERS, [], set(), set()),
        (BAG, [], set(), set()),  # whose moves move other things
    ],
    ids=["rooms", "slots", "warehouse", "pipettor", "clinic", "towers", "bag"],
)
def test_what_moves(tmp_path, world, places, chores, variants):
    task = packs.load(build(tmp_path / "p.cpk", world, "ground")).task
    movers = find_movers(task)
    assert [{task.facts[place][0] for place in mover.places} for mover in movers] == places
    if movers:
        assert {
            task.actions[chore].name[0] for chore in chain(*find_chores(task, movers))
        } == chores
        assert {task.actions[group[0]].name[0] for group in find_variants(task, movers)} == variants


def test_a_move_that_drains_nothing_is_part_of_a_route(tmp_path):
    # The gate becomes a belt, which carries a cart for free.
    domain = CLINIC[0].replace("(at start (>= (juice ?c) 2))", "")
    domain = domain.replace("(at end (decrease (juice ?c) 1))", "")
    path = tmp_path / "belt.cpk"
    routed(path, (domain, CLINIC[1]))
    assert [mover.tank is None for mover in find_movers(packs.load(path).task)] == [False] * 2
    state = ["near ann b", "near bob a", "unlocked", "juice ann = 1", "juice bob = 0"]
    result = Planner(path).plan([*state, "borne ann = 0", "borne bob = 0"], ["near ann e"])
    assert (result.steps, result.expansions) == ([("cross", "ann", "b", "e")], 0)
