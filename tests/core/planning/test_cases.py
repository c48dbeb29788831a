"""What a case is, and how abstraction and refinement change it."""

import shutil

import pytest

from caseplan import Planner
from caseplan.memory import admission
from caseplan.model.strategy import GOALS_LEARNED
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.packs.named import Tables
from caseplan_host.packs.records import TALLIES, Settings, records, tallies
from caseplan_host.running.inspection import describe_case
from caseplan_host.training.problems import Generator
from tests.core.planning import worlds
from tests.core.planning.worlds import BAG, PAPER, ROOMS, TOWERS, build

START, GOAL = ["has a", "has b"], ["has c", "has d"]
DETAILED = ["(act a g)", "(act g h)", "(act h j)", "(act j c)", "(act b d)"]


def cases(planner):
    return [describe_case(Tables(planner), record) for record in records(planner.parts.store)]


def abstract(planner, number=0):
    """Take one level from a stored case, as forgetfulness would."""
    at = sum(
        record.size(planner.parts.store.probes) for record in records(planner.parts.store)[:number]
    )
    keeper = planner.parts.cycle.learner.keeper
    admission.keep_all(keeper)
    admission._abstract_stored(keeper, at)
    return cases(planner)[number]


@pytest.fixture
def paper(tmp_path):
    roomy = Settings(1024, 20, 100)
    planner = Planner(build(tmp_path / "p.cpk", PAPER, "whole", settings=roomy), learn=True)
    assert planner.teach(START, GOAL, DETAILED)
    planner.plan(START, [])  # or the next plan would be what remains of this one
    return planner


def test_the_papers_example(paper):
    (case,) = cases(paper)
    assert (case["wi"], case["wf"]) == (["(has a)", "(has b)"], ["(has c)", "(has d)"])
    assert (case["steps"], case["form"]) == (DETAILED, "detailed")
    remembrance = abstract(paper)
    assert remembrance["steps"] == ["(act a g)", "pln", "(act j c)", "(act b d)"]
    assert remembrance["form"] == "remembrance" and remembrance["bytes"] < case["bytes"]
    assert (remembrance["wi"], remembrance["wf"]) == (case["wi"], case["wf"])


def test_a_reused_case_has_its_gap_refilled_and_is_refined(paper):
    (detailed,) = cases(paper)
    abstract(paper)
    result = paper.plan(START, GOAL)
    assert sorted(f"({' '.join(step)})" for step in result.steps) == sorted(DETAILED)
    (refined,) = cases(paper)
    assert all(refined[part] == detailed[part] for part in ("wi", "steps", "wf", "form"))
    assert paper.plan(START, GOAL).expansions == 0 < result.expansions


@pytest.mark.parametrize("kind", ["ground", "lifted"])
def test_abstraction_and_refinement_go_a_level_at_a_time(tmp_path, kind):
    lane = (
        PAPER[0],
        """(define (problem p) (:domain paper) (:objects a b c d e f g)
        (:init (has a) (link a b) (link b c) (link c d) (link d e) (link e f) (link f g))
        (:goal (has g)))""",
    )
    path = build(tmp_path / "p.cpk", lane, kind, settings=Settings(2048, 20, 100), gaps=0)
    planner = worlds.per_goal(Planner(path, learn=True))
    planner.plan(["has a"], ["has g"])
    number = max(range(planner.parts.store.count), key=lambda n: len(cases(planner)[n]["steps"]))
    forms = [cases(planner)[number], abstract(planner, number), abstract(planner, number)]
    assert [len(set(case["steps"]) - {"pln"}) for case in forms] == [6, 4, 2]
    assert [case["form"] for case in forms] == ["detailed", "abstract", "remembrance"]
    for form in forms[1::-1]:
        assert len(planner.plan(["has a"], ["has g"]).steps) == 6
        (now,) = (c for c in cases(planner) if (c["wi"], c["wf"]) == (form["wi"], form["wf"]))
        assert now["steps"] == form["steps"]


def test_wi_is_the_whole_regressed_condition_and_no_more(tmp_path):
    planner = Planner(build(tmp_path / "p.cpk", ROOMS, "ground", ["shut"], gaps=0), learn=True)
    planner.plan(["at hall", "in red lab", "in blue store", "shut pit"], ["in red hall"])
    *_, case, job = sorted(cases(planner), key=lambda case: len(case["steps"]))
    needed = {"(at hall)", "(in red lab)", "(not (busy))", "(not (shut hall))", "(not (shut lab))"}
    assert set(case["wi"]) == needed and case["wf"] == job["wf"] == ["(in red hall)"]
    assert job["wi"] == ["(at hall)", "(in red lab)"]


def test_wi_has_the_conditions_of_the_effects_that_matter(tmp_path):
    planner = Planner(build(tmp_path / "p.cpk", BAG, "ground", gaps=0), learn=True)
    planner.plan(["bag-at home", "at key home", "at pen home"], ["at key work", "at pen home"])
    wi = next(case["wi"] for case in cases(planner) if case["wf"] == ["(at key work)"])
    assert "(at key home)" in wi and "(not (packed cup))" not in wi


def test_the_nearest_case_is_adapted_to_a_task_near_it(tmp_path):
    path = build(tmp_path / "p.cpk", ROOMS, "whole", ["shut"])
    planner, searcher = Planner(path, learn=True), Planner(path, cases=False)
    boxes, goal = ["in red lab", "in blue store"], ["in red café", "in blue café"]
    planner.plan(["at hall", *boxes], goal)
    planner.plan(["at lab", "in red hall", "in blue hall"], ["in red store", "in blue store"])
    near = planner.plan(["at café", *boxes], goal)
    assert near.status == "solved"
    assert 0 < near.expansions < searcher.plan(["at café", *boxes], goal).expansions
    reused = [case["wf"] for case in cases(planner) if case["uses"] > 1]
    assert reused == [["(in blue café)", "(in red café)"]]


def test_a_case_with_variables_serves_other_objects(tmp_path):
    planner = Planner(build(tmp_path / "p.cpk", TOWERS, "lifted", gaps=0), learn=True)
    planner.plan(["idle", "low a", "top a", "low b", "top b"], ["on a b"])
    assert ["(lift ?0)", "(pile ?0 ?1)"] in [case["steps"] for case in cases(planner)]
    result = planner.plan(["idle", "low e", "top e", "low f", "top f"], ["on f e"])
    assert (result.steps, result.expansions) == ([("lift", "f"), ("pile", "f", "e")], 0)


def test_a_full_store_abstracts_before_it_deletes(tmp_path):
    settings = Settings(1024, 20, 140, probes=16, decline=False)
    planner = Planner(build(tmp_path / "p.cpk", TOWERS, "whole", settings=settings), learn=True)
    for problem in worlds.problems(TOWERS, 200):
        planner.plan(*problem)
        counts = dict(zip(TALLIES, tallies(planner.parts.store), strict=True))
        if counts["deleted"]:
            break
    assert counts["deleted"] and counts["abstracted"]


def test_jobs_do_not_push_out_all_of_the_cases_that_training_found(trained, tmp_path):
    pack = packs.load(shutil.copy(trained("arm+lifted"), tmp_path / "arm.cpk"))
    efforts = pack.pack.read_words(b"EFRT")
    efforts[2] |= GOALS_LEARNED  # as when training chooses the kind
    write(str(pack.path), PLANNING, {b"EFRT": efforts}, pack.pack)
    planner, generator = Planner(pack.path, learn=True), Generator(pack.task, 5, lambda _: None)
    jobs = [generator.draw() for _ in range(60)]
    for job in (jobs[number + turn % 2] for number in range(0, 60, 2) for turn in range(6)):
        planner.plan(packs.spell_state(job), packs.spell_goal(job, 0), effort=0)
    stored = records(planner.parts.store)
    assert sum(bool(case.job) for case in stored) > 10
    assert sum(not case.job for case in stored) >= 4
