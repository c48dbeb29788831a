"""Each policy on a worked example, and the host's two against the board's."""

from random import Random

import pytest

from caseplan.memory.utility import utility
from caseplan_host.memory.policies import BY_NAME, Candidate, victims
from caseplan_host.packs.records import POLICIES, records
from tests.core.memory.stores import case, keeper_of, keys, offer, plain


def order(policy, cases, staying=0, seed=0):
    return list(BY_NAME[policy](cases, staying, Random(seed)))


@pytest.mark.parametrize("policy", POLICIES)
def test_the_host_deletes_what_the_board_deletes(tmp_path, policy):
    random = Random(5)
    settings = plain(900, 24, 120, probes=48, policy=policy)
    keeper = keeper_of(tmp_path, settings, lookups=100)
    several = 0
    for name in random.sample(range(9999), 300):
        size = random.choice((20, 30, 45, 120))
        probes = random.sample(range(48), random.randint(0, 5))
        newcomer = case(settings, name, size, probes, uses=random.randint(0, 3), saving=7)
        before = records(keeper.store)
        cases = [
            Candidate(max(r.size(48), 24), r.cover, utility=utility(r.encode(48), 0, 100))
            for r in before
        ]
        excess = keeper.store.used + max(size, 24) - settings.budget
        expected = victims(cases, BY_NAME[policy](cases, newcomer.cover, random), excess)
        offer(keeper, newcomer)
        assert {r.key for r in before} - set(keys(keeper)) == {before[i].key for i in expected}
        several += len(expected) > 1
    assert several > 20


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("least-used", [0, 2, 1]), ("least-recent", [1, 0, 2]), ("utility", [2, 1, 0])],
)
def test_policies_that_go_by_counters(policy, expected):
    cases = [
        Candidate(1, 0, uses=1, last_used=5, utility=9),
        Candidate(1, 0, uses=7, last_used=2, utility=3),
        Candidate(1, 0, uses=4, last_used=8, utility=-1),
    ]
    assert order(policy, cases) == expected


def test_random_deletion_follows_its_seed():
    cases = [Candidate(1, 0)] * 20
    assert order("random", cases) == order("random", cases) != order("random", cases, seed=1)
    assert sorted(order("random", cases)) == list(range(20))


def test_footprint_deletes_auxiliary_support_spanning_then_pivotal_cases():
    pivotal, spanning, support, auxiliary = (0b000111, 0b111000), 0b001100, 0b11 << 6, 0b000001
    covers = [*pivotal, spanning, support, support, auxiliary]
    cases = [Candidate(1, cover, utility=i) for i, cover in enumerate(covers)]
    assert order("footprint", cases) == [5, 3, 2, 0, 1, 4]
    assert order("footprint", cases, staying=0b1111 << 6)[:3] == [3, 4, 5]


def test_case_addition_keeps_the_hub_that_minimal_injury_deletes_first():
    hub, left, right = 0b0111100, 0b0001111, 0b1110000
    cases = [Candidate(1, hub | 1 << 1), Candidate(1, left), Candidate(1, right, utility=1)]
    assert order("addition", cases) == [1, 2, 0]
    assert order("injury", cases) == [0, 2, 1]
