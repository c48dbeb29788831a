"""A store that loads is one that the kernels can walk."""

from dataclasses import replace
from random import Random

import pytest

from caseplan import pack, saving
from caseplan_host.packs.records import LARGEST_BUDGET, LARGEST_CASE, records, sections
from tests.core.memory.replay import open_keeper, open_store
from tests.core.memory.stores import case, check_store, offer, plain, random_cases, write

SETTINGS = plain(200, 20, 60)
CASES = [case(SETTINGS, key, 30, [1], levels=1) for key in (b"aa", b"aab", b"ab", b"b")]


def load(folder, parts):
    path = str(folder / "store.cpk")
    saving.write(path, pack.PLANNING, parts)
    return open_store(path)


def test_a_store_loads_as_it_was_written(tmp_path):
    store = load(tmp_path, sections(SETTINGS, CASES))
    assert records(store) == CASES
    assert (store.count, store.used, store.end, store.key_at) == (4, 120, 120, 12)
    assert [store.data[at + 2] for at in range(0, 120, 30)] == [0, 2, 1, 0]


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ("budget", LARGEST_BUDGET, LARGEST_BUDGET + 1),
        ("budget", 100, 99),
        ("max_case", LARGEST_CASE, LARGEST_CASE + 1),
        ("max_case", 80, 79),
        ("min_case", 12, 11),
        ("probes", 512, 528),
        ("probes", 32, 24),
    ],
)
def test_limits(tmp_path, field, good, bad):
    settings = plain(9000, 80, 100)
    assert getattr(load(tmp_path, sections(replace(settings, **{field: good}))), field) == good
    with pytest.raises(pack.PackError, match="out of range"):
        load(tmp_path, sections(replace(settings, **{field: bad})))


@pytest.mark.parametrize(
    ("at", "value"),
    [(0, 0), (90, 31), (90, 29), (2, 1), (32, 1), (32, 3), (5, 64), (8, 19), (8, 0), (102, 0)],
)
def test_an_inconsistent_record_is_refused(tmp_path, at, value):
    parts = sections(SETTINGS, CASES)
    data = bytearray(parts[b"CASE"])
    data[at] = value
    with pytest.raises(pack.PackError, match="inconsistent"):
        load(tmp_path, parts | {b"CASE": data})


@pytest.mark.parametrize(
    "cases",
    [CASES[:1] * 2, [case(SETTINGS, 0, 61)], [case(SETTINGS, i, 14) for i in range(11)]],
    ids=["one key twice", "above Cmax", "charged above the budget"],
)
def test_cases_that_break_the_rules_are_refused(tmp_path, cases):
    with pytest.raises(pack.PackError, match="inconsistent"):
        load(tmp_path, sections(SETTINGS, cases))


def test_whatever_loads_can_go_on_learning(tmp_path):
    random = Random(0)
    path = write(tmp_path, SETTINGS)
    refused = 0
    for _ in range(400):
        parts = {tag: bytearray(data) for tag, data in sections(SETTINGS, CASES).items()}
        part = parts[random.choice((b"MEMO", b"CASE", b"CASE"))]
        part[random.randrange(len(part))] = random.choice((0, 1, 255, random.randrange(256)))
        if random.random() < 0.1:
            del part[random.randrange(len(part)) :]
        saving.write(path, pack.PLANNING, parts)
        try:
            keeper = open_keeper(path)
        except pack.PackError:
            refused += 1
            continue
        for record in random_cases(random, SETTINGS, 6):
            offer(keeper, replace(record, cover=0))
        check_store(keeper.store)
    assert 50 < refused < 350
