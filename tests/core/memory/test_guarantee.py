"""The real store keeps the stated share of its coverage, and the checks notice when it does not."""

import inspect
from fractions import Fraction
from itertools import combinations
from random import Random

import pytest

from caseplan.memory import admission, editing, injury
from caseplan.memory.admission import ADMITTED
from caseplan_host.memory.policies import Candidate, minimal_injury, victims
from caseplan_host.packs.budget import formula7_bytes, guarantee, required_bytes
from caseplan_host.packs.records import POLICIES, records
from tests.core.memory.stores import (
    BrokenGuarantee,
    case,
    check_guarantee,
    checked_offer,
    keeper_of,
    keys,
    offer,
    plain,
    probes_of,
    random_cases,
    random_settings,
)


def admit_at_random(folder, policy="injury", decline=False, seeds=range(24)):
    """Return the least share of the coverage that any admission kept."""
    least = 1
    for seed in seeds:
        random = Random(seed)
        settings = random_settings(random, policy, decline)
        keeper = keeper_of(folder, settings, lookups=random.randint(0, 4000))
        for record in random_cases(random, settings, 80):
            least = min(least, checked_offer(keeper, record) or 1)
    return least


@pytest.mark.parametrize("decline", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_every_admission_keeps_the_stated_share(tmp_path, policy, decline):
    least = admit_at_random(tmp_path, policy, decline)
    assert least == 1 if decline else least < 1


@pytest.mark.parametrize("policy", POLICIES)
def test_small_stores_against_the_best_possible_deletion(tmp_path, policy):
    beaten = 0
    for seed in range(150):
        random = Random(seed)
        settings = plain(240, 20, 60, policy=policy)
        cases, room = [], settings.budget
        while (size := random.choice((20, 20, 25, 40, 60))) <= room:
            probes = random.sample(range(16), random.randint(1, 4))
            cases.append(case(settings, len(cases), size, probes))
            room -= size
        keeper = keeper_of(tmp_path, settings, cases)
        assert offer(keeper, case(settings, 99, 60)) == ADMITTED
        best = max(
            len(probes_of(kept))
            for count in range(len(cases) - 3, len(cases))
            for kept in combinations(cases, max(count, 0))
            if sum(record.size(16) for record in kept) + 60 <= settings.budget
        )
        kept = len(probes_of(records(keeper.store)))
        assert guarantee(keeper.store) * len(probes_of(cases)) <= kept <= best
        beaten += kept < best
    assert 0 < beaten < 75


def twins(folder):
    """Each of three pairs hides the other's injury. Everything else covers one probe."""
    settings = plain(22 * 144 // 2, 48, 144, probes=256)
    cases = [case(settings, i, 48, range(i // 2 * 100, i // 2 * 100 + 100)) for i in range(4)]
    cases += [case(settings, 10 + i, 48, [200 + i]) for i in range(29)]
    checked_offer(keeper_of(folder, settings, cases), case(settings, 99, 144))


def small_injuries(folder):
    """Every injury is less than its case's size, and the least useful case covers the most."""
    settings = plain(1000, 50, 50, probes=64, policy="per-byte")
    cases = [case(settings, 0, 50, range(45))]
    cases += [case(settings, 1 + i, 50, [45 + i], uses=1, saving=1) for i in range(19)]
    checked_offer(keeper_of(folder, settings, cases), case(settings, 99, 50))


def abstracted_to_crumbs(folder):
    """Were the crumbs charged their size, far more than r of them would go for one newcomer."""
    settings = plain(1600, 400, 400, probes=64)
    keeper = keeper_of(folder, settings)
    keeper.abstract = lambda buffer, at: 20
    keeper.leaving.extend(range(20))  # room for more than r
    for i in range(2):
        offer(keeper, case(settings, i, 400, [2 * i, 2 * i + 1]))
    for i in range(10, 50):
        offer(keeper, case(settings, i, 500, [i], levels=1))
    before, newcomer = records(keeper.store), case(settings, 99, 400)
    offer(keeper, newcomer)
    check_guarantee(keeper.store, before, newcomer, records(keeper.store))


MISTAKES = {
    "the greatest injury goes": (
        injury,
        "order = injury * least_charge - v.injury * charge",
        "order = v.injury * charge - injury * least_charge if chosen >= 0 else -1",
        admit_at_random,
    ),
    "injuries are not recomputed": (
        injury,
        "if at == v.leaving[passed]:",
        "if second and at == v.leaving[passed]:",
        twins,
    ),
    "injury per byte is rounded": (
        injury,
        "order = injury * least_charge - v.injury * charge",
        "order = injury // charge - v.injury // least_charge if chosen >= 0 else -1",
        small_injuries,
    ),
    "a small case is charged less than Cmin": (
        admission,
        "max(size_of(buffer, at), s.min_case)",
        "size_of(buffer, at)",
        abstracted_to_crumbs,
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_core_breaks_the_guarantee(tmp_path, monkeypatch, mistake):
    module, right, wrong, scenario = MISTAKES[mistake]
    scenario(tmp_path)
    source = inspect.getsource(module)
    assert source.count(right) == 1
    mutant = {}
    exec(source.replace(right, wrong), mutant)
    name = "choose_victim" if module is injury else "_charge"
    monkeypatch.setattr(admission, name, mutant[name])
    if module is admission:  # the store is recounted by the same rule
        recount = editing._recount
        monkeypatch.setattr(editing, "_recount", lambda s: (recount(s), setattr(s, "used", s.end)))
    with pytest.raises(BrokenGuarantee):
        scenario(tmp_path)


def loss_against_optimum(folder, covers):
    """What the real store loses when two equal cases must go, and the least that could be lost."""
    settings = plain(50 * len(covers), 50, 100, probes=128)
    cases = [case(settings, i, 50, probes) for i, probes in enumerate(covers)]
    keeper = keeper_of(folder, settings, cases)
    checked_offer(keeper, case(settings, 99, 100))
    assert len(keys(keeper)) == len(cases) - 1
    best = max(len(probes_of(kept)) for kept in combinations(cases, len(cases) - 2))
    whole = len(probes_of(cases))
    return whole - len(probes_of(records(keeper.store))), whole - best


def test_theorem_8_is_false(tmp_path):
    assert loss_against_optimum(tmp_path, [{0, 3, 4}, {1}, {2}, {0, 3}, {0, 4}]) == (1, 0)


def test_theorem_8_is_false_without_ties_too(tmp_path):
    hub, spokes = range(20), [[*range(10), 20], [*range(10, 20), 21]]
    others = [range(22 + 20 * i, 42 + 20 * i) for i in range(5)]
    assert loss_against_optimum(tmp_path, [hub, *spokes, *others]) == (11, 2)


def test_formula_7_asks_too_little():
    """This needs more probes than a board holds, so it runs the host's copy of the policy."""
    wanted = Fraction(95, 100)
    memory = formula7_bytes(1, 20, wanted)
    assert memory == 311 * 20 < required_bytes(1, 20, wanted, "injury")
    covers = [(1 << 1900) - 1, *(((1 << 100) - 1) << 100 * i | 1 << 1900 + i for i in range(19))]
    cases = [Candidate(1, cover) for cover in covers]
    cases += [Candidate(20, ((1 << 102) - 1) << 1919 + 102 * i) for i in range(310)]
    assert sum(candidate.charge for candidate in cases) == memory
    assert sorted(victims(cases, minimal_injury(cases, 0, Random()), 20)) == list(range(20))
    whole, kept = 1919 + 310 * 102, 310 * 102
    assert Fraction(kept, whole) < Fraction(kept, whole - 102) < wanted


def test_the_bound_for_minimal_injury_is_tight(tmp_path):
    settings = plain(600, 20, 60)
    cases = [case(settings, i, 20 if i < 3 else 60, [i]) for i in range(12)]
    keeper = keeper_of(tmp_path, settings, cases)
    assert checked_offer(keeper, case(settings, 99, 60)) == guarantee(keeper.store)
