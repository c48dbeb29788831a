"""What training chooses, and what it says of the pack."""

import os
import subprocess
import sys

import pytest

from caseplan import Planner
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH
from caseplan_host import packs
from caseplan_host.board import load_board
from caseplan_host.errors import InputError
from caseplan_host.training.effort import paying_effort, rival_work
from caseplan_host.training.evaluation import Outcome
from caseplan_host.training.report import quality, train_pack
from caseplan_host.training.selection import Comparison, Options, Trained
from tests.core.planning.worlds import ROOMS
from tests.core.safety.robots import INPUTS

MILLION = 1_000_000


def train(domain, sample, pack, **options):
    lines = []
    train_pack(domain, [sample], pack, Options(**options), say=lines.append, note=str)
    return "\n".join(lines)


def test_a_cheap_plan_that_the_heuristic_hides_is_found_by_default(tmp_path):
    folder = INPUTS / "dear-plan-hidden-cheap-route"
    one, again = tmp_path / "one.cpk", tmp_path / "again.cpk"
    for pack in (one, again):
        train(folder / "domain.pddl", folder / "problem.pddl", pack)
    assert one.read_bytes() == again.read_bytes()
    for cases in (True, False):
        planner = Planner(one, cases=cases)
        assert planner.plan(*packs.load(one).sample()).cost == 4 and planner.parts.cycle.proved


def test_a_pack_is_the_same_without_micropython(tmp_path):
    folder = INPUTS / "dear-plan-hidden-cheap-route"
    command = [sys.executable, "-m", "caseplan_host", "train", folder / "domain.pddl"]
    for name, changes in (("with", {}), ("without", {"CASEPLAN_MICROPYTHON": "none"})):
        done = subprocess.run(
            [*command, folder / "problem.pddl", "-o", tmp_path / name],
            env=os.environ | changes,
            capture_output=True,
            check=True,
        )
        assert (b"more slowly" in done.stderr) == bool(changes)
    assert (tmp_path / "with").read_bytes() == (tmp_path / "without").read_bytes()


def test_a_pack_that_solves_no_sample_is_not_written(tmp_path):
    domain, sample = tmp_path / "domain.pddl", tmp_path / "sample.pddl"
    domain.write_text(ROOMS[0])
    sample.write_text(ROOMS[1].replace("(:init (at hall)", "(:init (at lab) (shut hall)"))
    with pytest.raises(InputError, match=r"nothing leads to \(in blue hall\)"):
        train(domain, sample, tmp_path / "p.cpk", board=load_board("pico"))
    assert not (tmp_path / "p.cpk").exists()


@pytest.mark.parametrize("example", ["cart", "arm"])
def test_the_examples_load_the_small_pass_only(trained, example):
    assert (
        Planner(trained(example)).parts.strategy.passes & (LOCAL_SEARCH | BRANCH_AND_BOUND)
        == LOCAL_SEARCH
    )


@pytest.mark.parametrize("example", ["arm", "cafe"])
def test_cases_for_single_goals_take_no_heap_where_search_does_as_well(trained, example):
    assert not Planner(trained(example)).parts.cases


def test_every_sample_has_its_whole_plan_in_the_store(trained):
    planner = Planner(trained("cart"))
    for sample in packs.load(trained("cart")).task.samples:
        asked = packs.spell_state(sample), packs.spell_goal(sample, 0)
        assert planner.plan(*asked, effort=0).expansions == 0


def test_search_gets_the_work_that_its_wins_took_and_little_if_it_never_wins():
    cases = [Outcome(1000, 100)] * 4
    search = [Outcome(100_000, 70), Outcome(200_000, 70), Outcome(900_000, 99)]
    search.append(Outcome(2 * MILLION, None))
    assert rival_work(cases, search, 2 * MILLION) == 600_000
    assert rival_work(cases, search, 500_000) == 500_000
    assert rival_work(cases, [Outcome(MILLION, 100)] * 4, 2 * MILLION) == 64 * 1024


def test_effort_ends_where_more_stops_paying():
    def effort(*gains):
        return paying_effort([Outcome(0, 1000, gains=gains), Outcome(0, None)], 1_600_000)

    assert effort((30_000, 1500), (150_000, 1200), (1_500_000, 1005)) == 200_000
    assert effort((30_000, 1500), (1_500_000, 1020)) == 1_600_000
    assert effort() == 25_000


def test_the_report_says_how_good_the_plans_are_and_what_would_help():
    def report(*best):
        ours = Comparison([Outcome(10, 110), Outcome(10, 110), Outcome(10, None)], [])
        return " ".join(quality(Trained({}, packs.Strategy(), 0, [], ours, best, [], True, 1)))

    good = report(Outcome(0, 110, proof_words=9), Outcome(0, 108))
    assert "2 of 3 new problems" in good and "0.9% more" in good and "1 proved optimal" in good
    assert "poor" not in good and "teach" in report(Outcome(0, 100), Outcome(0, 100))
