"""What `train` says of a model that cannot do what its author means."""

from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host import InputError, InputWarning, grounding, packs, pddl, train
from caseplan_host.grounding.flaws import unusable_actions
from caseplan_host.pddl.domain import read_domain
from tests.core.planning.worlds import BAG, GARDEN, ROOMS, build

CASES = Path(__file__).parents[1] / "pddl/cases"
SHED = """(define (domain shed) (:types tool ghost)
  (:predicates (locked) (swept) (gold) (lit) (has ?t - tool))
  (:durative-action sweep :duration (= ?duration 1) :effect (at end (swept)))
  (:durative-action hold-door :duration (= ?duration 9)
    :effect (and (at start (not (locked))) (at end (locked)))) {})"""
MORNING = """(define (problem p) (:domain shed) (:objects saw - tool)
  (:init (locked)) (:goal (swept)))"""


def unusable(domain, problem):
    source, sample = pddl.Source("d.pddl", domain), pddl.Source("p.pddl", problem)
    return unusable_actions(read_domain(source, [sample]), grounding.compile_task(source, [sample]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pump-while-watering", "water can run only while pump is under way"),
        ("action-that-cannot-run", "enter can never run: it deletes at its start .* over all"),
    ],
)
def test_no_pack_is_written_if_no_sample_has_a_plan(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"(?s)no sample can be solved.*{cause}"):
        train(
            CASES / name / "domain.pddl", CASES / name / "problem.pddl", output=tmp_path / "p.cpk"
        )
    assert not list(tmp_path.iterdir())


def test_nor_if_only_search_can_show_it(tmp_path):
    files = tmp_path / "d.pddl", tmp_path / "p.pddl"
    files[0].write_text(ROOMS[0])
    files[1].write_text(ROOMS[1].replace("(in red hall) (in blue hall)", "(in red pit) (at lab)"))
    with pytest.raises(InputError, match="in p, no sequence of its actions reaches the goal"):
        train(*files, output=tmp_path / "p.cpk")


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (":condition (over all (not (locked)))", "can run only while hold-door is under way"),
        (":condition (at start (gold))", "can never run: it needs (gold), which no sample"),
        (":parameters (?g - ghost)", "can never run: no sample has a ghost"),
        (":condition (at end (not (lit)))", "it adds at its start what it needs to be false"),
    ],
)
def test_an_action_that_cannot_run_is_named(action, cause):
    added = f"(:durative-action act {action} :duration (= ?duration 1) :effect (at start (lit)))"
    (sentence,) = unusable(SHED.format(added), MORNING)
    assert "the action act " in sentence and cause in sentence


@pytest.mark.parametrize("world", [BAG, GARDEN, ROOMS])
def test_a_sound_domain_draws_no_word(world):
    assert unusable(*world) == []


@pytest.mark.slow
def test_a_step_of_no_length_is_named(tmp_path):
    files = CASES / "zero-duration/domain.pddl", CASES / "zero-duration/problem.pddl"
    with pytest.warns(InputWarning, match=r"\(go a b\) lasts 0, so a validator will reject"):
        assert train(*files, output=tmp_path / "p.cpk").path.exists()


def test_values_that_the_samples_share_by_chance_may_change():
    folder = CASES / "one-price-frozen"
    samples = [pddl.read_source(path) for path in sorted(folder.glob("sample*.pddl"))]
    task = grounding.compile_task(pddl.read_source(folder / "domain.pddl"), samples)
    problem = grounding.read_problem(
        pddl.read_source(folder / "problem.pddl"), grounding.signature(task)
    )
    assert any(item.startswith("price h17 = ") for item in packs.spell_state(problem))


def test_an_action_that_the_pack_lacks_is_still_the_domains(tmp_path):
    added = "(:action dig :parameters (?t - tool) :precondition (gold) :effect (has ?t))"
    planner = Planner(build(tmp_path / "p.cpk", (SHED.format(added), MORNING), "whole"))
    assert planner.check([("dig", "saw")], [], ["swept"])[0] == 0
    assert planner.plan([], ["swept"], avoid=["dig saw", "dig *"]).steps == [("sweep",)]
    for step, cause in (("dig", "takes 1 arguments"), ("dug saw", "no action named 'dug'")):
        with pytest.raises(ValueError, match=cause):
            planner.plan([], ["swept"], avoid=[step])


@pytest.mark.parametrize("item", ["way hall lab", "far hall lab = 3", ("far hall lab", 3)])
def test_an_editable_in_a_state_is_sent_to_update(tmp_path, item):
    planner = Planner(build(tmp_path / "p.cpk", ROOMS, "whole", editable=["way", "far"]))
    for state in (["at hall", item], {"at hall": True, "way hall lab": False}):
        with pytest.raises(ValueError, match=r"is editable.*update\(\)"):
            planner.plan(state, ["at lab"])
