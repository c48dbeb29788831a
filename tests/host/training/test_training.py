"""What training chooses, and what it says of the pack."""

from fractions import Fraction

import pytest

from caseplan import Planner
from caseplan.model.strategy import BRANCH_AND_BOUND, JOBS_ONLY, LOCAL_SEARCH
from caseplan_host import packs
from caseplan_host.board import load_board
from caseplan_host.errors import InputError
from caseplan_host.training.effort import paying_effort, rival_work
from caseplan_host.training.evaluation import Outcome
from caseplan_host.training.report import _compared, train_pack
from caseplan_host.training.selection import Comparison, Options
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


def test_whole_plans_that_lose_to_search_serve_only_their_own_tasks(trained):
    strategy = Planner(trained("cart")).parts.strategy
    assert (strategy.kind, strategy.reach) == (JOBS_ONLY, 0)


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


def test_averages_are_over_the_problems_that_both_solved():
    with_cases, alone = [Outcome(10, 20), Outcome(10, 90)], [Outcome(50, 22), Outcome(99, None)]
    first, second = _compared("Held out", Comparison(with_cases, alone), Fraction(1))
    assert "2 of 2 solved" in first and first.endswith("10 work, cost 20.0")
    assert "1 of 2 solved" in second and second.endswith("50 work, cost 22.0")
