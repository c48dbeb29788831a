"""`caseplan prune`."""

import json
import os
import shutil
from fractions import Fraction

import pytest

from caseplan import Planner
from caseplan.pack import Pack, PackError
from caseplan_host.errors import InputError
from caseplan_host.memory.demand import weighted_covers
from caseplan_host.memory.policies import BY_NAME
from caseplan_host.packs import budget
from caseplan_host.packs.records import Record, records, tallies
from tests.core.memory.stores import check_store, probes_of
from tests.core.planning.worlds import LANE, TOWERS, build, problems
from tests.host.memory.learned import learned, run


@pytest.fixture
def pack(tmp_path):
    path = tmp_path / "towers.cpk"
    path.write_bytes(learned())
    return path


def prune(pack, size, *options, name="small.cpk"):
    output = pack.with_name(name)
    figures = json.loads(run("prune", pack, "--budget", size, "-o", output, "--json", *options))
    return figures, Planner(output, learn=True)


@pytest.mark.parametrize("policy", BY_NAME)
def test_a_pruned_pack_is_smaller_and_is_what_the_report_says(pack, policy):
    figures, planner = prune(pack, "1k", "--policy", policy)
    store, before = planner.parts.store, records(Planner(pack).parts.store)
    check_store(store)
    assert pack.read_bytes() == learned()
    assert os.path.getsize(planner.pack.path) < len(learned()) - 2000
    assert 1024 - store.max_case < store.used <= store.budget == 1024
    assert (figures["used"], figures["cases"]) == (store.used, store.count)
    assert figures["probes_covered"] == len(probes_of(records(store)))
    assert figures["probes_covered_before"] == len(probes_of(before))
    assert {(r.key, r.cover, r.uses) for r in records(store)} < {
        (r.key, r.cover, r.uses) for r in before
    }
    assert budget.required_bytes(store.min_case, store.max_case, Fraction("0.63"), "injury") <= 1024
    assert (
        figures["guarantee"] == json.loads(run("inspect", planner.pack.path, "--json"))["guarantee"]
    )
    for tag in Pack(str(pack)).sections.keys() - {b"MEMO", b"CASE"}:
        assert planner.pack.read(tag) == Pack(str(pack)).read(tag)

    for state, goal in problems(TOWERS, 3, seed=9):
        result = planner.plan(state, goal)
        assert result.status == "solved" and planner.holds(result.steps, state, goal)
        check_store(store)


def test_the_default_keeps_what_is_used_most(pack):
    def expansions(name):
        planner = Planner(pack.with_name(name))
        return sum(
            planner.plan(*problem, effort=0).expansions for problem in problems(TOWERS, 30, seed=9)
        )

    figures, _ = prune(pack, "1k")
    chance, _ = prune(pack, "1k", "--policy", "random", name="random.cpk")
    assert figures["policy"] == "per-byte"
    assert figures["coverage_kept"] > max(chance["coverage_kept"], 1024 / figures["used_before"])
    assert 2 * expansions("small.cpk") < expansions("random.cpk")


def test_uses_are_shared_among_a_cases_probes_and_one_of_its_own():
    hot, cold = Record(b"hot", cover=0b011, uses=5), Record(b"cold", cover=0b001, uses=1)
    covers = weighted_covers([hot, cold])
    eighths = [covers[b"hot"] & ~covers[b"cold"], covers[b"hot"] & covers[b"cold"], covers[b"cold"]]
    assert [bits.bit_count() / 512 for bits in eighths] == [2 + 2, 2 + 1, 2 + 1 + 1]


def test_a_case_above_the_new_cmax_is_abstracted(tmp_path):
    path = build(tmp_path / "lane.cpk", LANE, "whole")
    learner = Planner(path, learn=True)
    steps = learner.plan(["has c0"], ["has c9"]).steps
    learner.save()
    figures, planner = prune(path, 4 * (learner.parts.store.used - 1))
    (case,) = records(planner.parts.store)
    assert (case.abstracted, figures["oversize"], figures["coverage_kept"]) == (1, 0, 1)
    assert tallies(planner.parts.store) == tallies(learner.parts.store)
    assert planner.plan(["has c0"], ["has c9"]).steps == steps


def test_a_case_that_cannot_fit_is_counted(pack):
    figures, _ = prune(pack, 160)
    large = [r for r in records(Planner(pack).parts.store) if r.size(64) > figures["max_case"]]
    assert 0 < sum(not record.levels for record in large) <= figures["oversize"] <= len(large)


def test_a_larger_budget_loses_nothing(pack):
    figures, planner = prune(pack, "8k")
    assert records(planner.parts.store) == records(Planner(pack).parts.store)
    assert (figures["coverage_kept"], planner.parts.store.budget) == (1, 8192)


def test_a_pack_that_was_cut_and_enlarged_learns_cases_of_every_size(pack):
    cut, small = prune(pack, 160)
    figures, planner = prune(pack.with_name("small.cpk"), "8k", name="large.cpk")
    assert records(planner.parts.store) == records(small.parts.store)
    usual = max(record.size(64) for record in records(Planner(pack).parts.store))
    assert 1.5 * cut["max_case"] < usual <= figures["max_case"]
    assert figures["guarantee"] >= 0.63
    for problem in problems(TOWERS, 30):
        planner.plan(*problem)
    assert max(record.size(64) for record in records(planner.parts.store)) > 1.5 * cut["max_case"]
    assert tallies(planner.parts.store)[2] == tallies(small.parts.store)[2]  # oversize


@pytest.mark.parametrize("size", [161, 200, 300, 600])
def test_a_slightly_larger_budget_keeps_each_case_and_cmax(pack, size):
    cut, small = prune(pack, 160)
    figures, planner = prune(pack.with_name("small.cpk"), size, name="large.cpk")
    check_store(planner.parts.store)
    assert records(planner.parts.store) == records(small.parts.store)
    assert figures["max_case"] >= cut["max_case"]
    assert figures["guarantee"] >= 0.63


def test_a_stricter_guarantee_is_met(pack):
    assert prune(pack, "2k")[0]["guarantee"] < 0.95
    assert prune(pack, "2k", "--coverage", "95%")[0]["guarantee"] >= 0.95


def test_an_empty_store_can_be_resized(tmp_path):
    figures, planner = prune(build(tmp_path / "empty.cpk", TOWERS, "lifted"), 512)
    assert (figures["cases"], planner.parts.store.budget) == (0, 512)
    assert planner.parts.store.max_case >= 60


@pytest.mark.parametrize("way", ["same", "link", "hard link", "dots", "staged", "stranded"])
def test_the_input_is_never_written_over(pack, way):
    source, output = pack, pack.with_name("other.cpk")
    if way == "link":
        output.symlink_to(pack)
    elif way == "hard link":
        output.hardlink_to(pack)
    elif way == "staged":
        source = pack = pack.rename(f"{output}.new")
    elif way == "stranded":
        output = pack = pack.rename(f"{source}.new")
    else:
        output = pack if way == "same" else pack.parent / ".." / pack.parent.name / pack.name
    with pytest.raises(InputError, match="would lose"):
        run("prune", source, "--budget", "1k", "-o", output)
    assert pack.read_bytes() == learned()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--budget 50 -o out.cpk", r"too small.* needs \d+ bytes"),
        ("--budget 2MB -o out.cpk", "above the limit"),
        ("--budget lots -o out.cpk", "not a size"),
        ("--budget 1k -o out.cpk --policy oldest", "choose from injury, per-byte"),
        ("--budget 1k -o out.cpk --coverage 1", "not a coverage"),
        ("--budget 1k -o missing/out.cpk", "no folder"),
        ("--budget 1k -o .", "is a folder"),
        ("--budget 1k -o domain.pddl", "would be lost"),
    ],
)
def test_a_refusal_changes_no_file(pack, monkeypatch, options, cause):
    monkeypatch.chdir(pack.parent)
    shutil.copy(pack, "out.cpk")
    pack.with_name("domain.pddl").write_text(TOWERS[0])
    files = {path: path.read_bytes() for path in pack.parent.iterdir()}
    with pytest.raises(InputError, match=cause):
        run("prune", pack, *options.split())
    assert {path: path.read_bytes() for path in pack.parent.iterdir()} == files


def test_a_damaged_pack_is_refused(pack):
    pack.write_bytes(learned()[:-1])
    with pytest.raises(PackError, match="damaged"):
        prune(pack, "1k")
