"""Search goes on when its arena is full, ends without a deadline, and claims no false proof."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from caseplan import Planner, aio
from caseplan.model.strategy import NOVELTY
from caseplan.search import novelty, restarts
from caseplan.search.best_first import from_the_start
from caseplan.search.restarts import PATIENCE
from caseplan_host import packs
from caseplan_host.training.arena import Room
from caseplan_host.training.evaluation import Outcome
from tests.core.planning.worlds import BAG, build, problems
from tests.host.task_semantics import successors

SCRIPT = Path(__file__).with_name("persisting.py")
WAYS = {"restarts": 0, "novelty": NOVELTY}
LEAST = 2048
FOREVER = 1 << 29

SLIDING = """(define (domain sliding) (:types tile cell)
  (:predicates (at ?t - tile ?c - cell) (gap ?c - cell) (beside ?c ?d - cell))
  (:action slide :parameters (?t - tile ?c ?d - cell)
    :precondition (and (at ?t ?c) (gap ?d) (beside ?c ?d))
    :effect (and (at ?t ?d) (gap ?c) (not (at ?t ?c)) (not (gap ?d)))))"""

# Rows of three. No plan exchanges two tiles, but only a visit to every state shows it.
HARD = ["4513826_7", "64785_321", "6841_3275"]
EXCHANGED = {6: "21345_", 9: "21345678_"}


def request(tiles):
    state = [f"gap c{c}" if t == "_" else f"at t{t} c{c}" for c, t in enumerate(tiles)]
    return state, [f"at t{c + 1} c{c}" for c in range(len(tiles) - 1)]


def puzzle(cells):
    pairs = [(c, d) for c in range(cells) for d in range(cells)]
    beside = [
        f"beside c{c} c{d}" for c, d in pairs if abs(c // 3 - d // 3) + abs(c % 3 - d % 3) == 1
    ]
    state, goal = request(EXCHANGED[cells])
    objects = [f"t{n} - tile" for n in range(1, cells)] + [f"c{n} - cell" for n in range(cells)]
    return SLIDING, (
        f"(define (problem p) (:domain sliding) (:objects {' '.join(objects)})"
        f" (:init ({') ('.join(state + beside)})) (:goal (and ({') ('.join(goal)}))))"
    )


@pytest.fixture(scope="module", params=WAYS)
def pack(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    worlds = {cells: puzzle(cells) for cells in EXCHANGED}
    settings = {"passes": WAYS[request.param], "merging": False}
    return {n: build(folder / f"{n}.cpk", w, "whole", **settings) for n, w in worlds.items()}


def answers(rung, path, requests, arena=LEAST, work=5000, slices=0):
    lines = "".join(json.dumps(each) + "\n" for each in requests)
    output = rung.run(SCRIPT, [path, arena, work, slices], None, lines)
    return [json.loads(line) for line in output.splitlines()]


def assert_solves(path, problem, steps):
    task = packs.load(path).task
    state, goal = ({tuple(fact.split()) for fact in facts} for facts in problem)
    for step in steps:
        state = successors(task, state)[tuple(step)]
    assert goal <= state


def test_plans_are_found_long_after_the_arena_filled(rung, pack):
    requests = list(map(request, HARD))
    found = answers(rung("unix64"), pack[9], requests, slices=100_000)
    for problem, (status, steps, _) in zip(requests, found, strict=True):
        assert status == "solved"
        assert_solves(pack[9], problem, steps)
    # A node takes at least 22 bytes here.
    assert max(expansions for *_, expansions in found) > 3 * LEAST // 22


def test_a_locked_heap_and_any_slice_give_the_answers_of_cpython(any_micropython, rung, pack):
    requests = [request(HARD[0])]
    expected = answers(rung("cpython"), pack[9], requests)
    assert expected[0][2] > 2 * LEAST // 22
    for work in (1, 1 << 24):
        assert answers(any_micropython, pack[9], requests, work=work) == expected


def test_without_a_deadline_search_ends_and_claims_nothing(rung, pack):
    ((status, _, expansions),) = answers(rung("unix64"), pack[9], [request(EXCHANGED[9])])
    assert status == "out_of_memory"
    assert PATIENCE < expansions < 3 * PATIENCE


def test_timed_steps_go_on_past_that(rung, pack):
    ((status, _, expansions),) = answers(
        rung("unix64"), pack[9], [request(EXCHANGED[9])], slices=20_000
    )
    assert status == "out_of_memory"
    assert expansions > 6 * PATIENCE


def test_only_a_search_that_holds_every_state_is_a_proof(rung, pack):
    problem = [request(EXCHANGED[6])]  # which has 360 states
    for arena, status in ((LEAST, "out_of_memory"), (16384, "unsolvable")):
        assert answers(rung("unix64"), pack[6], problem, arena, slices=5000)[0][0] == status


def test_every_call_with_a_deadline_outlasts_the_patience(pack, monkeypatch):
    for module in (restarts, novelty):
        monkeypatch.setattr(module, "PATIENCE", 10)
    planner = Planner(pack[9], cases=False, arena=LEAST)
    problem = request(EXCHANGED[9])
    assert planner.plan(*problem).status == "out_of_memory"
    ended = planner.result().expansions

    def overdue(*_):
        return planner.result().expansions > 2 * ended

    monkeypatch.setattr(planner, "overdue", overdue)
    assert planner.plan(*problem, timeout_ms=FOREVER).status == "out_of_time"
    assert planner.finish().status == "out_of_memory"
    assert asyncio.run(aio.plan(planner, *problem, timeout_ms=FOREVER)).status == "out_of_time"


def test_what_search_alone_solves_is_solved_with_cases(pack):
    problem = request(HARD[0])
    alone, usual = (Planner(pack[9], cases=cases, arena=LEAST) for cases in (False, True))
    usual.plan(*request(EXCHANGED[9]), timeout_ms=0)
    assert alone.plan(*problem, effort=0).steps == usual.plan(*problem, effort=0).steps != []


def test_a_wish_outlasts_the_arena_too(pack):
    state, goal = request(HARD[1])
    result = Planner(pack[9], cases=False, arena=LEAST).plan(state, [], want=[goal], effort=0)
    assert not result.dropped
    assert_solves(pack[9], (state, goal), result.steps)


def test_barred_steps_stay_barred(pack):
    planner = Planner(pack[9], cases=False, arena=LEAST)
    avoid = [("slide", "t1", "c1", "c0"), ("slide", "t8", "c8", "c7")]
    result = planner.plan(*request(HARD[0]), avoid, timeout_ms=FOREVER, effort=0)
    assert_solves(pack[9], request(HARD[0]), result.steps)
    assert not set(avoid) & set(result.steps)


def test_an_exception_at_any_line_leaves_the_planner_usable(pack):
    planner = Planner(pack[9], cases=False, arena=LEAST)
    problem, easy = request(HARD[0]), request("123456_78")
    expected = Planner(pack[9], cases=False, arena=LEAST).plan(*problem, effort=0).steps
    struck = set()

    def strike(frame, event, _):
        if not frame.f_code.co_filename.endswith(("novelty.py", "restarts.py")):
            return None
        if event == "line" and (frame.f_code, frame.f_lineno) not in struck:
            struck.add((frame.f_code, frame.f_lineno))
            if len(struck) % 20 == 0:
                raise KeyboardInterrupt
        return strike

    interrupts = 0
    while True:
        sys.settrace(strike)
        try:
            steps = planner.plan(*problem, effort=0).steps
            break
        except KeyboardInterrupt:
            interrupts += 1
        finally:
            sys.settrace(None)
        assert len(planner.plan(*easy).steps) == 2
    assert interrupts
    assert steps == expected


def test_novelty_heeds_conditional_effects_and_negative_goals(tmp_path, monkeypatch):
    path = build(tmp_path / "bag.cpk", BAG, "whole", passes=NOVELTY)
    planner = Planner(path, cases=False)
    monkeypatch.setattr(novelty, "from_the_start", lambda s, _: from_the_start(s, 0))
    for state, goal in problems(BAG, 10):
        result = planner.plan(state, [*goal, "not packed key", "not bag-at gym"], effort=0)
        assert result.status == "solved"
        assert planner.holds(result.steps, state, [*goal, "not packed key", "not bag-at gym"])


@pytest.mark.parametrize(
    ("outcome", "passes", "most_bytes"),
    [
        (Outcome(1, 9, 9, arena_words=300), 0, 6144),
        (Outcome(1, 9, 9, arena_words=3000), NOVELTY, 18432),
        (Outcome(1, None, arena_words=32768), NOVELTY, 24576),
    ],
)
def test_only_packs_that_strain_the_arena_pay_for_novelty(tmp_path, outcome, passes, most_bytes):
    path = build(tmp_path / "bag.cpk", BAG, "whole")
    room = Room(packs.load(path).task, None, 0)
    sized = room.size(packs.Strategy(), lambda *_: Planner(path), [outcome], [outcome], False)
    assert (sized.passes, 2 * sized.arena_words) == (passes, most_bytes)
