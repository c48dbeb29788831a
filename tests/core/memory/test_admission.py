"""What an admission abstracts, deletes, declines and counts."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest

from caseplan import pack, saving
from caseplan.memory import admission
from caseplan.memory.admission import (
    ADMITTED,
    DECLINED,
    PENDING,
    count_lookup,
    find_draft,
    set_cover,
)
from caseplan.memory.forgetfulness import next_to_abstract
from caseplan.memory.store import lookups
from caseplan_host.packs.budget import summary
from caseplan_host.packs.records import POLICIES, records, sections
from tests.core.memory.replay import open_keeper, open_store
from tests.core.memory.stores import (
    case,
    check_store,
    checked_offer,
    fill_draft,
    keeper_of,
    keys,
    offer,
    plain,
    probes_of,
    random_cases,
    random_settings,
    saved,
    write,
)

REPLAY = Path(__file__).with_name("replay.py")
THREE = plain(120, 20, 80)  # holds three cases of 40 bytes
DECLINING = replace(THREE, decline=True)


def tallies(keeper):
    return {event: count for event, count in summary(keeper.store, 0)["tallies"].items() if count}


def test_every_interpreter_keeps_the_same_bytes_and_allocates_nothing(
    tmp_path, any_micropython, rung
):
    lines = []
    for seed, options in enumerate([*product(POLICIES, (False, True))] * 2):
        random = Random(seed)
        settings = random_settings(random, *options)
        lines.append(f"open {write(tmp_path, settings, name=f'{seed}.cpk')}")
        for record in random_cases(random, settings, 150):
            lines.append(f"{record.encode(settings.probes).hex()} {random.randint(0, 90)}")
    script = "\n".join(lines) + "\n"
    expected = rung("cpython").run(REPLAY, stdin=script)
    assert {line[0] for line in expected.splitlines()} == {str(ADMITTED), str(DECLINED)}
    assert any_micropython.run(REPLAY, stdin=script) == expected


def test_keys_that_share_more_than_a_byte_can_count_stay_in_order(tmp_path):
    settings = plain(3000, 20, 400)
    keeper = keeper_of(tmp_path, settings)
    random = Random(1)
    for _ in range(150):
        key = b"k" * random.choice((253, 254, 255, 300))
        key += bytes(random.choices(b"akz", k=random.randint(0, 3)))
        checked_offer(keeper, case(settings, key, 330, uses=random.randint(0, 9), saving=1))
    assert tallies(keeper).keys() == {"admitted", "refined", "deleted"}


def test_abstraction_comes_before_deletion_and_keeps_the_coverage(tmp_path):
    cases = [case(THREE, i, 60, [i], levels=2, uses=i, saving=1) for i in range(2)]
    keeper = keeper_of(tmp_path, THREE, cases)
    assert checked_offer(keeper, case(THREE, 9, 40)) == 1
    assert [(r.levels, r.abstracted) for r in records(keeper.store)] == [(0, 2), (1, 1), (0, 0)]
    assert tallies(keeper) == {"admitted": 1, "abstracted": 3}


@pytest.mark.parametrize(
    ("ladder", "chosen"),  # by rising utility: (levels left, times abstracted)
    [
        ([(1, 0), (1, 0)], 0),
        ([(0, 1), (1, 0)], None),
        ([(0, 2), (1, 0), (1, 0)], 1),
        ([(0, 2), (1, 1), (1, 0)], None),
        ([(0, 3), (1, 2), (1, 0)], 2),
        ([(0, 2), (0, 0), (1, 0)], 2),
        ([(0, 0), (1, 0)], 1),
        ([(1, 15)], None),
    ],
)
def test_a_case_is_abstracted_only_two_levels_behind_the_one_below(tmp_path, ladder, chosen):
    cases = [
        case(THREE, 9 - i, 40, levels=levels, abstracted=times, uses=i, saving=1)
        for i, (levels, times) in enumerate(ladder)
    ]
    store = keeper_of(tmp_path, THREE, cases).store
    at = next_to_abstract(store, -1)
    assert (None if at < 0 else len(ladder) - 1 - at // 40) == chosen


def test_a_case_that_would_free_nothing_keeps_its_detail(tmp_path):
    cases = [case(THREE, i, 20, [i], levels=3) for i in range(6)]
    keeper = keeper_of(tmp_path, THREE, cases)
    checked_offer(keeper, case(THREE, 9, 20))
    assert tallies(keeper) == {"admitted": 1, "deleted": 1}


def test_a_large_case_is_abstracted_until_it_fits_or_is_counted(tmp_path):
    keeper = keeper_of(tmp_path, THREE)
    assert offer(keeper, case(THREE, 1, 81)) == DECLINED
    assert offer(keeper, case(THREE, 1, 600, levels=2)) == DECLINED
    assert offer(keeper, case(THREE, 2, 80)) == ADMITTED
    assert offer(keeper, case(THREE, 2, 200, levels=5)) == ADMITTED
    assert [(r.levels, r.abstracted) for r in records(keeper.store)] == [(3, 2)]
    assert tallies(keeper)["oversize"] == 2


def test_refinement_inherits_uses_and_cover(tmp_path):
    keeper = keeper_of(tmp_path, THREE, [case(THREE, 1, 30, [3, 4], uses=7, abstracted=1)])
    assert checked_offer(keeper, case(THREE, 1, 70, levels=1)) == 1
    assert records(keeper.store) == [case(THREE, 1, 70, [3, 4], uses=7, levels=1)]


def test_a_declined_refinement_leaves_the_old_form(tmp_path):
    cases = [case(THREE, i, 40, [i]) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases)
    assert offer(keeper, case(THREE, 1, 50)) == offer(keeper, case(THREE, 1, 90)) == DECLINED
    assert records(keeper.store) == cases


def test_a_newcomer_is_declined_if_it_costs_more_than_it_brings(tmp_path):
    cases = [case(THREE, i, 40, [2 * i, 2 * i + 1]) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases)
    assert offer(keeper, case(THREE, 9, 80, [10, 11, 12])) == DECLINED
    assert records(keeper.store) == cases
    assert offer(keeper, case(THREE, 9, 80, [10, 11, 12, 13])) == ADMITTED


def test_a_newcomer_that_brings_no_coverage_must_have_its_victims_utility(tmp_path):
    cases = [case(THREE, i, 40, [0], uses=2, saving=5) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases)
    assert offer(keeper, case(THREE, 7, 40, [0], uses=1, saving=9)) == DECLINED
    assert offer(keeper, case(THREE, 8, 40, [0], uses=1, saving=10)) == ADMITTED


def test_a_newcomer_that_covers_no_probe_displaces_nothing(tmp_path):
    keeper = keeper_of(tmp_path, DECLINING, [case(THREE, i, 40) for i in range(2)])
    assert offer(keeper, case(THREE, 7, 40)) == ADMITTED
    assert offer(keeper, case(THREE, 8, 40, uses=1, saving=9)) == DECLINED
    assert offer(keeper, case(THREE, 8, 40, [15], uses=1, saving=9)) == ADMITTED


@pytest.mark.parametrize(("saving", "outcome"), [(4, DECLINED), (5, ADMITTED)])
def test_a_refinement_must_have_its_victims_utility(tmp_path, saving, outcome):
    cases = [case(THREE, i, 40, [0], uses=2, saving=5) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases)
    assert offer(keeper, case(THREE, 1, 50, saving=saving)) == outcome


@pytest.mark.parametrize(("uses", "outcome"), [(3, ADMITTED), (4, DECLINED)])
def test_one_probe_never_displaces_a_case_in_demand(tmp_path, uses, outcome):
    cases = [case(THREE, i, 40, [0], uses=uses, saving=5) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases, lookups=2048)
    assert offer(keeper, case(THREE, 9, 40, [1])) == outcome
    assert (records(keeper.store) == cases) == (outcome == DECLINED)


def test_two_probes_wear_down_even_the_most_used_case(tmp_path):
    cases = [case(THREE, i, 40, [0], uses=16000, saving=5) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases, lookups=16000)
    assert offer(keeper, case(THREE, 9, 40, [1, 2])) == DECLINED
    assert [record.uses for record in records(keeper.store)] == [12000, 16000, 16000]
    outcomes = [offer(keeper, case(THREE, 9, 40, [1, 2])) for _ in range(24)]
    assert outcomes == [DECLINED] * 23 + [ADMITTED]
    assert records(keeper.store)[:2] == cases[1:]


def test_no_case_is_abstracted_for_a_newcomer_that_is_declined(tmp_path):
    cases = [case(THREE, i, 40, [2 * i, 2 * i + 1], levels=1) for i in range(3)]
    keeper = keeper_of(tmp_path, DECLINING, cases)
    assert offer(keeper, case(THREE, 9, 40, [9])) == DECLINED
    assert tallies(keeper) == {"declined": 1}


@pytest.mark.parametrize(("uses", "abstracted"), [(3, 1), (4, 0)])
def test_a_case_in_demand_keeps_its_detail(tmp_path, uses, abstracted):
    cases = [case(THREE, 0, 60, [0], levels=1, uses=uses), case(THREE, 1, 60)]
    keeper = keeper_of(tmp_path, DECLINING, cases, lookups=2048)
    assert checked_offer(keeper, case(THREE, 9, 40, [1])) > 1
    assert records(keeper.store)[0].abstracted == abstracted


@pytest.mark.parametrize(
    ("uses", "probes", "others", "budget", "overlooked"),
    [
        (4, [], 15, 340, True),
        (3, [], 15, 340, False),  # not in demand
        (4, [15], 15, 340, False),
        (4, [], 16, 340, False),  # more cases than probes
        (4, [], 15, 360, False),  # room for any newcomer
    ],
)
def test_which_case_the_probes_overlook(tmp_path, uses, probes, others, budget, overlooked):
    settings = plain(budget, 20, 40)
    cases = [case(settings, 0, 20, probes, uses=uses)]
    cases += [case(settings, 1 + i, 20, [i % 15]) for i in range(others)]
    keeper = keeper_of(tmp_path, settings, cases, lookups=2048)
    assert admission.overlooked(keeper, 0) == overlooked


def test_a_case_that_the_newcomer_makes_redundant_goes_first(tmp_path):
    cases = [case(THREE, 0, 40, [0]), case(THREE, 1, 40, [1, 2, 3]), case(THREE, 2, 40, [4])]
    keeper = keeper_of(tmp_path, THREE, cases)
    checked_offer(keeper, case(THREE, 9, 40, [1, 2, 3]))
    assert probes_of(records(keeper.store)) == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(("policy", "victim"), [("injury", 0), ("per-byte", 1)])
def test_each_policy_has_its_own_victim(tmp_path, policy, victim):
    cases = [
        case(THREE, 0, 20, [0], uses=9),
        case(THREE, 1, 80, [1, 2], uses=9),
        case(THREE, 2, 20, [3, 4, 5], uses=1),
    ]
    keeper = keeper_of(tmp_path, replace(THREE, policy=policy), cases)
    checked_offer(keeper, case(THREE, 9, 20))
    assert [record.key for record in cases if record.key not in keys(keeper)] == [cases[victim].key]


def test_ties_go_by_formula_1(tmp_path):
    """In 2,560 lookups, the utilities are 16 - 2 / 16, 17 - 20 / 16 and 48 - 2 / 16."""
    cases = [
        case(THREE, b"aa", 40, uses=1280, saving=2),
        case(THREE, b"b" * 20, 40, uses=340, saving=8),
        case(THREE, b"cc", 40, uses=16, saving=480),
    ]
    keeper = keeper_of(tmp_path, THREE, cases, lookups=2560)
    offer(keeper, case(THREE, b"z", 40))
    assert keys(keeper) == [b"aa", b"cc", b"z"]


def test_an_admission_may_be_abandoned_at_any_step(tmp_path):
    random = Random(3)
    settings = random_settings(random, "injury")
    keeper = keeper_of(tmp_path, settings)
    abandoned = 0
    for record in random_cases(random, settings, 400):
        before = keys(keeper)
        fill_draft(keeper, record)
        admission.offer(keeper)
        if all(admission.admit(keeper) == PENDING for _ in range(random.randint(1, 4))):
            abandoned += 1
            assert keys(keeper) == before
        check_store(keeper.store)
    assert abandoned > 50 < tallies(keeper)["deleted"]


def test_counters_age_and_never_overflow(tmp_path):
    path = str(tmp_path / "old.cpk")
    cases = [case(THREE, 0, 40), case(THREE, 1, 40, uses=200)]
    saving.write(path, pack.PLANNING, sections(THREE, cases, tallies=[2**30 - 1] * 6))
    keeper = open_keeper(path)
    for _ in range(70_000):
        count_lookup(keeper, -1)
        count_lookup(keeper, 0)
    offer(keeper, case(THREE, 2, 40))
    saving.write(path, pack.PLANNING, saved(keeper))
    store = open_store(path)
    hot, cold, _ = records(store)
    assert hot.uses == pytest.approx(lookups(store) / 2, rel=0.01)
    assert cold.uses == 0
    assert list(tallies(keeper).values()) == [2**30 - 1] * 6


def test_changed_is_true_just_when_a_case_would_differ(tmp_path):
    for touch in (
        find_draft,
        lambda keeper: set_cover(keeper, 0, 9, True),
        lambda keeper: set_cover(keeper, 0, 8, False),
        lambda keeper: set_cover(keeper, 0, 9, False),
        lambda keeper: set_cover(keeper, 0, 8, True),
        lambda keeper: offer(keeper, case(THREE, 1, 99)),
    ):
        cases = [case(THREE, 0, 40, [9])]
        keeper = keeper_of(tmp_path, THREE, cases)
        touch(keeper)
        assert keeper.changed == (saved(keeper) != sections(THREE, cases))
