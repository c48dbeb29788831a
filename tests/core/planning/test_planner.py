"""The planner on every interpreter: its answers, their sameness, and its memory."""

import json
from functools import cache
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.packs.records import TALLIES
from tests.core.planning import worlds
from tests.core.planning.worlds import BAG, IMPROVING, KINDS, LANE, ROOMS, TOOLS, TOWERS, build
from tests.host.task_semantics import successors

HERE = Path(__file__).parent
WORLDS = {"rooms": ROOMS, "towers": TOWERS, "bag": BAG, "lane": LANE, "tools": TOOLS}
SESSIONS = [
    *(("towers", kind) for kind in KINDS),
    ("rooms", "lifted"),
    ("bag", "ground"),
    ("bag", "whole"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    for name, world in WORLDS.items():
        for kind in KINDS:
            # These two cannot have cases with variables.
            made = "ground" if kind == "lifted" and name in ("bag", "lane") else kind
            build(folder / f"{name}-{kind}.cpk", world, made, ["shut"] * (name == "rooms"))
    return folder


@cache
def session(rung, folder, name, kind, work=5000, count=40, rounds=0):
    lines = "".join(
        json.dumps(problem, ensure_ascii=False) + "\n"
        for problem in worlds.problems(WORLDS[name], count)
    )
    output = rung.run(
        HERE / "session.py", [folder / f"{name}-{kind}.cpk", work, rounds], None, lines
    )
    *answers, summary = map(json.loads, output.splitlines())
    return answers, summary


@pytest.mark.parametrize("kind", KINDS)
def test_behaviour(interpreter, folder, kind):
    output = interpreter.run(HERE / "behaviour.py", [folder, kind])
    assert output.count("passed") == (HERE / "behaviour.py").read_text().count("def check_")


@pytest.mark.parametrize(("name", "kind"), SESSIONS)
def test_a_locked_heap_gives_the_plans_and_the_store_of_cpython(
    any_micropython, rung, folder, name, kind
):
    assert session(any_micropython, folder, name, kind) == session(
        rung("cpython"), folder, name, kind
    )


@pytest.mark.parametrize("kind", ["ground", "lifted"])
def test_a_goal_that_the_others_starve_goes_first(interpreter, folder, kind):
    request = worlds.problems(TOOLS, 1)[0]
    assert (
        Planner(folder / f"tools-{kind}.cpk", cases=False).plan(*request).status == "out_of_memory"
    )
    answers, _ = session(interpreter, folder, "tools", kind, count=3)
    assert [(status, len(steps)) for status, steps, _ in answers] == [("solved", 10)] * 3


@pytest.mark.parametrize(("name", "kind"), SESSIONS)
def test_the_size_of_a_slice_changes_nothing(rung, folder, name, kind):
    fine, coarse = (session(rung("unix64"), folder, name, kind, work) for work in (1, 1 << 24))
    assert fine == coarse


@pytest.mark.parametrize(("name", "kind"), SESSIONS)
def test_plans_stay_valid_while_the_store_forgets(rung, folder, name, kind):
    answers, summary = session(rung("unix64"), folder, name, kind, count=300)
    task = packs.load(folder / f"{name}-{kind}.cpk").task
    problems = worlds.problems(WORLDS[name], 300)
    for (state, goal), (status, steps, _) in zip(problems, answers, strict=True):
        if status != "solved":
            assert status == "unsolvable" and any(fact.startswith("shut") for fact in state)
            continue
        state = {tuple(fact.split()) for fact in state}
        for step in steps:
            state = successors(task, state)[tuple(step)]
        assert {tuple(fact.split()) for fact in goal} <= state
    tallies = dict(zip(TALLIES, summary["tallies"], strict=True))
    assert tallies["deleted"] or name == "rooms"  # whose few cases all fit


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kind"), [("towers", "lifted"), ("bag", "whole")])
def test_the_heap_is_flat_over_ten_thousand_learning_calls(rung, folder, name, kind):
    _, summary = session(rung("unix64"), folder, name, kind, count=500, rounds=20)
    # The collector is conservative, so a stale word on the stack may keep one plan alive.
    assert max(summary["heaps"]) - min(summary["heaps"]) < 2048


def test_cases_with_variables_serve_tasks_never_seen(folder):
    learner = worlds.per_goal(Planner(folder / "towers-lifted.cpk", learn=True))
    searcher = Planner(folder / "towers-lifted.cpk", cases=False)
    for problem in worlds.problems(TOWERS, 60):
        learner.plan(*problem)
    unseen = worlds.problems(TOWERS, 20, seed=1)
    learned, searched = (
        sum(p.plan(*one).expansions for one in unseen) for p in (learner, searcher)
    )
    assert 5 * learned < searched


def test_what_is_saved_is_what_was_learned(tmp_path):
    path = build(tmp_path / "towers.cpk", TOWERS, "lifted")
    learner = Planner(path, learn=True)
    assert not learner.save()
    before = path.read_bytes()
    for problem in worlds.problems(TOWERS, 30):
        learner.plan(*problem)
    assert path.read_bytes() == before
    assert learner.save() and not learner.save()
    again = Planner(path, learn=True)
    for problem in worlds.problems(TOWERS, 30, seed=1):
        assert again.plan(*problem).steps == learner.plan(*problem).steps
    assert (
        again.parts.store.data[: again.parts.store.end]
        == learner.parts.store.data[: learner.parts.store.end]
    )


def test_saving_in_mid_problem_changes_no_plan(tmp_path):
    path = build(tmp_path / "towers.cpk", TOWERS, "lifted")
    saver, other = Planner(path, learn=True), Planner(path, learn=True)
    problems = worlds.problems(TOWERS, 80, seed=2)
    interrupted = 0
    for slices, (first, second) in enumerate(zip(problems[::2], problems[1::2], strict=True)):
        for planner in (saver, other):
            probes = planner.parts.cycle.learner.probes
            planner.start(*first)  # and abandon it while the cases' bits are being updated
            while not planner.step(1) and probes.unmarked < 0:
                pass
            interrupted += probes.unmarked >= 0
            planner.start(*second)
            for _ in range(slices % 12):
                planner.step(1)
        saver.save()
        assert saver.finish().steps == other.finish().steps
    assert interrupted


def test_many_goals_are_searched_as_greedily_as_few(tmp_path):
    rooms = [f"r{number}" for number in range(150)]
    goal = [f"clean {room}" for room in rooms]
    mop = (
        """(define (domain mop) (:predicates (clean ?r))
          (:action mop :parameters (?r) :effect (clean ?r)))""",
        f"(define (problem p) (:domain mop) (:objects {' '.join(rooms)}) (:goal (clean r0)))",
    )
    path = build(tmp_path / "mop.cpk", mop, "whole", lookahead=0, arena_words=20000)
    result = Planner(path).plan([], goal)
    assert (len(result.steps), result.expansions) == (150, 150)


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["xtensawin", "rv32imc"])
@pytest.mark.parametrize(("name", "kind"), [("towers", "lifted"), ("rooms", "whole"), SESSIONS[4]])
def test_the_other_boards_step_with_a_locked_heap_too(rung, folder, arch, name, kind):
    found, expected = (session(rung(r), folder, name, kind, count=12) for r in (arch, "cpython"))
    assert found == expected


@pytest.mark.parametrize("name", ["cart", "arm+lifted"])
def test_a_trained_pack_steps_with_a_locked_heap(any_micropython, trained, name):
    """Training turns on the passes and the searches that the packs above lack."""
    problem = json.dumps(packs.load(trained(name)).sample()) + "\n"
    output = any_micropython.run(HERE / "session.py", [trained(name), 5000, 1], None, problem)
    assert json.loads(output.splitlines()[0])[0] == "solved"


@pytest.mark.parametrize(("name", "kind"), SESSIONS[2:5])
def test_the_passes_need_no_heap_and_do_not_depend_on_the_slices(rung, tmp_path, name, kind):
    sensed = ["shut"] * (name == "rooms")
    build(tmp_path / f"{name}-{kind}.cpk", WORLDS[name], kind, sensed, **IMPROVING)
    runs = (("cpython", 5000), ("unix64", 5000), ("unix64", 1), ("unix64", 1 << 24))
    first, *others = (session(rung(r), tmp_path, name, kind, work, 8) for r, work in runs)
    assert others == [first] * 3
