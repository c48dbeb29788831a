"""Making plans cheaper: `effort`, `improve()`, repair, and the optimum of tiny problems."""

import asyncio
import heapq
import itertools
import json
import random
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import caseplan
from caseplan import Planner, aio
from caseplan.model.actions import protect
from caseplan.model.events import PLANNED
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH
from caseplan.model.workspace import PROTECTED
from caseplan_host import packs
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build, problems
from tests.core.safety.robots import atoms
from tests.host.task_semantics import moves

# A van serves places on a line, and a trip costs its length.
_PLACES = range(7)
_FAR = [f"(= (far p{a} p{b}) {abs(a - b)})" for a in _PLACES for b in _PLACES]
VAN = (
    """(define (domain van) (:types place box)
      (:predicates (at ?p - place) (in ?b - box ?p - place) (held ?b - box))
      (:functions (total-cost) (far ?p ?q - place))
      (:action go :parameters (?p ?q - place) :precondition (and (at ?p) (not (= ?p ?q)))
        :effect (and (not (at ?p)) (at ?q) (increase (total-cost) (far ?p ?q))))
      (:action take :parameters (?b - box ?p - place) :precondition (and (at ?p) (in ?b ?p))
        :effect (and (not (in ?b ?p)) (held ?b) (increase (total-cost) 1)))
      (:action put :parameters (?b - box ?p - place) :precondition (and (at ?p) (held ?b))
        :effect (and (in ?b ?p) (not (held ?b)) (increase (total-cost) 1))))""",
    f"""(define (problem p) (:domain van)
      (:objects {" ".join(f"p{n}" for n in _PLACES)} - place a b c d - box)
      (:init (at p0) (in a p1) (in b p2) (in c p3) (in d p4) {" ".join(_FAR)})
      (:goal (and (in a p6) (in b p5) (in c p5) (in d p6))) (:metric minimize (total-cost)))""",
)
# The same with fuel, which is sold at one end. Filling up costs what is missing.
FUELLED = (
    VAN[0]
    .replace("(total-cost) (far ?p ?q - place))", "(total-cost) (fuel) (far ?p ?q - place))")
    .replace("(held ?b - box))", "(held ?b - box) (pump ?p - place))")
    .replace("(not (= ?p ?q)))", "(not (= ?p ?q)) (>= (fuel) (far ?p ?q)))")
    .replace("(at ?q) (increase", "(at ?q) (decrease (fuel) (far ?p ?q)) (increase")
    .removesuffix(")")
    + """(:action fill :parameters (?p - place) :precondition (and (at ?p) (pump ?p))
      :effect (and (assign (fuel) 6) (increase (total-cost) (- 7 (fuel))))))""",
    f"""(define (problem p) (:domain van) (:objects p0 p1 p2 p3 - place a b - box)
      (:init (at p0) (pump p0) (in a p1) (in b p2) (= (fuel) 6)
        {" ".join(f"(= (far p{a} p{b}) {abs(a - b)})" for a in range(4) for b in range(4))})
      (:goal (and (in a p3) (in b p0))) (:metric minimize (total-cost)))""",
)
STATE = ["at p0", "in a p1", "in b p2", "in c p3", "in d p4"]
GOAL = ["in a p6", "in b p5", "in c p5", "in d p6"]
CHEAPEST = 14  # one trip down the line, and eight boxes lifted
WORLDS = {"rooms": ROOMS, "towers": TOWERS, "bag": BAG}
ONE_BY_ONE = {"merging": False, "search_agenda": 1, "rival": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    build(folder / "van.cpk", VAN, "lifted", passes=LOCAL_SEARCH, effort=400_000, **ONE_BY_ONE)
    for name, world in WORLDS.items():
        settings = {"passes": LOCAL_SEARCH | BRANCH_AND_BOUND, "effort": 300_000, "rival": 50_000}
        build(folder / f"{name}.cpk", world, "ground", ["shut"] * (world is ROOMS), **settings)
    return folder


@pytest.fixture
def van(folder):
    return Planner(folder / "van.cpk")


def after(state, steps):
    """The van's state after some steps."""
    state = set(state)
    for action, one, other in steps:
        place = f"in {one} {other}"
        state ^= {f"at {one}", f"at {other}"} if action == "go" else {place, f"held {one}"}
    return sorted(state)


def test_more_effort_is_never_dearer_and_finds_the_single_trip(folder):
    costs = [
        Planner(folder / "van.cpk").plan(STATE, GOAL, effort=effort).cost
        for effort in (0, 0.02, 0.1, 1, float("inf"))
    ]
    assert costs == sorted(costs, reverse=True)
    assert costs[-2] < 0.7 * costs[0] and costs[-1] == CHEAPEST


@pytest.mark.parametrize("effort", [-1, float("nan")])
def test_an_effort_below_nothing_is_refused(van, effort):
    with pytest.raises(ValueError, match="effort"):
        van.plan(STATE, GOAL, effort=effort)


def test_improve_needs_a_problem_and_steps_that_exist(van):
    with pytest.raises(ValueError, match="no problem"):
        van.improve()
    first = van.plan(STATE, GOAL, effort=0)
    for done in (-1, len(first.steps) + 1, 0.5, "1"):
        with pytest.raises(ValueError, match="steps"):
            van.improve(done=done)
    assert van.result().steps == first.steps
    assert van.improve(done=len(first.steps)).steps == []
    assert van.plan(STATE, ["at p1", "at p2"]).status == van.improve().status == "unsolvable"


def test_many_short_improvements_add_up_to_one_long_one(folder, van):
    van.plan(STATE, GOAL, effort=0)
    whole = van.improve()
    short = Planner(folder / "van.cpk")
    costs = [short.plan(STATE, GOAL, effort=0).cost]
    while costs[-1] > CHEAPEST and len(costs) < 1000:
        result = short.improve(timeout_ms=0)
        costs.append(result.cost)
    assert len(costs) > 10 and costs == sorted(costs, reverse=True)
    assert result.steps == whole.steps


def test_the_rest_is_improved_on_the_way_and_avoids_what_the_plan_did(van):
    avoid = [("go", "p2", "p3"), ("go", "p3", "p4")]
    first = van.plan(STATE, GOAL, avoid, effort=0)
    steps, driven = first.steps, []
    while steps:
        assert van.holds(steps, after(STATE, driven), GOAL)
        driven.append(steps[0])
        steps = asyncio.run(aio.improve(van, done=1)).steps
    assert van.holds(driven, STATE, GOAL) and not set(avoid) & set(driven)
    assert len(driven) < len(first.steps)


def test_holds_heeds_no_earlier_avoid_and_leaves_nothing_else_to_improve(van):
    van.plan(STATE, GOAL, [("go", "p0", "p6")])
    assert van.holds([("go", "p0", "p6")], STATE, ["at p6"])
    with pytest.raises(ValueError, match="no problem"):
        van.improve()


@pytest.mark.parametrize("change", ["a step fails", "an order comes", "a box has moved"])
def test_a_broken_plan_is_mended_before_planning_begins(folder, van, change):
    goal = GOAL[:3] if change == "an order comes" else GOAL
    steps = van.plan(STATE, goal).steps
    state = after(STATE, steps[:2])
    avoid = steps[2:3] if change == "a step fails" else []
    if change == "a box has moved":
        state = [fact.replace("in d p4", "in d p3") for fact in state]
    in_hand = []
    van.observe(lambda event, *_: event == PLANNED and in_hand.append(van.result()))
    result = van.plan(state, GOAL, avoid)
    mended, fresh = in_hand[0], Planner(folder / "van.cpk")
    assert mended.status == "solved" and not set(avoid) & set(mended.steps)
    assert fresh.holds(mended.steps, state, GOAL)
    assert mended.cost < fresh.plan(state, GOAL, avoid, effort=0).cost
    assert result.cost <= Planner(folder / "van.cpk").plan(state, GOAL, avoid).cost


def test_a_result_is_right_while_a_waiting_search_bars_its_steps(tmp_path):
    # What filling up costs is found by running the plan.
    planner = Planner(build(tmp_path / "p.cpk", FUELLED, "ground"))
    first = planner.plan(["at p1", "in a p3", "fuel = 2"], ["in a p0"])
    w = planner.parts.w
    protect(w, w.initial)
    bars = bytes(w.needs)
    assert ("fill", "p0") in first.steps and w.needs[planner.parts.solution.steps[0]] == PROTECTED
    assert planner.result().cost == first.cost and w.needs == bars


def test_a_whole_plan_is_retained_as_it_was_improved(tmp_path):
    pack = build(
        tmp_path / "p.cpk", VAN, "whole", passes=LOCAL_SEARCH, effort=2_000_000, **ONE_BY_ONE
    )
    planner = Planner(pack, learn=True)
    planner.plan(STATE, GOAL)
    planner.save()
    recalled = Planner(pack).plan(STATE, GOAL, effort=0)
    assert (recalled.cost, recalled.expansions) == (CHEAPEST, 0)


def test_a_planner_learns_though_the_deadline_cuts_its_effort_short(folder, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(caseplan.planner, "ticks_ms", lambda: next(clock))
    monkeypatch.setattr(caseplan.model.names, "ticks_ms", lambda: 0)
    planner = Planner(folder / "van.cpk", learn=True)
    assert planner.plan(STATE, GOAL, timeout_ms=150, effort=100).status == "solved"
    assert 110 < next(clock) <= 152 and planner.parts.store.count


def optimum(task, state, goal):
    """By Dijkstra's search on the host's own model of the task."""
    values = [fact.split(" = ") for fact in state if " = " in fact]
    start = atoms(fact for fact in state if " = " not in fact)
    start |= {("=", (name,), int(value)) for name, value in values}
    queue, seen, order = [(0, 0, start)], set(), itertools.count(1)
    while True:
        cost, _, state = heapq.heappop(queue)
        if atoms(goal) <= state:
            return cost
        if state not in seen:
            seen.add(state)
            for move in moves(task, state).values():
                heapq.heappush(queue, (cost + move.cost, next(order), move.state))


def ferrying(count):
    draw = random.Random(0)
    for _ in range(count):
        here, *there = (f"p{draw.randrange(4)}" for _ in range(5))
        state = [f"at {here}", f"in a {there[0]}", f"in b {there[1]}"]
        yield [*state, f"fuel = {draw.randint(3, 6)}"], [f"in a {there[2]}", f"in b {there[3]}"]


@pytest.mark.parametrize("world", [ROOMS, BAG, FUELLED], ids=["rooms", "bag", "fuelled"])
def test_tiny_problems_get_the_optimum_and_its_proof(tmp_path, world):
    settings = ONE_BY_ONE | {"passes": BRANCH_AND_BOUND, "effort": 2_000_000, "arena_words": 16384}
    pack = build(tmp_path / "p.cpk", world, "ground", ["shut"] * (world is ROOMS), **settings)
    task, cheaper = packs.load(pack).task, 0
    for state, goal in ferrying(12) if world is FUELLED else problems(world, 20):
        planner = Planner(pack)
        first, best = planner.plan(state, goal, effort=0), planner.improve()
        if best.steps:
            assert best.cost == optimum(task, state, goal) and planner.parts.cycle.proved
            cheaper += best.cost < first.cost
    assert cheaper >= 2


@cache
def session(rung, folder, name, work):
    asked = [(STATE, GOAL)] if name == "van" else problems(WORLDS[name], 3)
    lines = "".join(json.dumps(problem, ensure_ascii=False) + "\n" for problem in asked)
    script = Path(__file__).with_name("improving.py")
    output = rung.run(script, [folder / f"{name}.cpk", work], None, lines)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("name", ["van", "rooms", "bag"])
def test_any_slices_in_a_locked_heap_give_the_plans_of_cpython(any_micropython, rung, folder, name):
    assert session(any_micropython, folder, name, 1) == session(
        rung("cpython"), folder, name, 1 << 24
    )


@pytest.mark.parametrize("name", ["van", "rooms"])
def test_after_an_exception_at_any_line_the_plan_in_hand_is_valid(folder, name):
    state, goal = (STATE, GOAL) if name == "van" else (["at hall", "in red lab"], ["in red store"])
    avoid = [("go", "p1", "p2")] if name == "van" else [("go", "lab", "store")]
    referee = Planner(folder / f"{name}.cpk")
    files = ("cycle.py", "local_search.py", "repair.py", "branch_and_bound.py", "solution.py")

    def interrupted(place):
        seen = Counter()

        def trace(frame, event, _):
            line = (frame.f_code.co_filename, frame.f_lineno)
            seen[line] += event == "line"
            if place == (line, seen[line]):
                raise KeyboardInterrupt
            return trace

        planner = Planner(folder / f"{name}.cpk")
        planner.plan(state, goal, effort=0)
        planner.start(state, goal, avoid, effort=0.1)
        sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.endswith(files) else None)
        try:
            planner.finish()
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        return planner, +seen

    lines = interrupted(None)[1]
    assert {Path(file).name for file, _ in lines} >= set(files) - {
        "branch_and_bound.py",
        "local_search.py",
    }
    for line, count in lines.items():
        planner, _ = interrupted((line, (count + 1) // 2))
        in_hand, final = planner.result(), planner.finish()
        assert final.status == "solved" and referee.holds(final.steps, state, goal), line
        assert not set(avoid) & set(final.steps), line
        if in_hand.status == "solved":
            assert referee.holds(in_hand.steps, state, goal) and final.cost <= in_hand.cost, line
