"""`caseplan profile`."""

import csv
from xml.etree import ElementTree

import pytest

from caseplan import Planner
from caseplan.model.events import LOOKED_UP
from caseplan_host.errors import InputError
from caseplan_host.memory.policies import BY_NAME
from caseplan_host.packs.records import Settings
from tests.core.planning.worlds import TOWERS, build, problems
from tests.host.memory.learned import learned, run


@pytest.fixture
def pack(tmp_path):
    path = tmp_path / "towers.cpk"
    path.write_bytes(learned())
    return path


def rows(path):
    with path.open(newline="") as file:
        return [
            {key: value if key == "policy" else float(value) for key, value in row.items()}
            for row in csv.DictReader(file)
        ]


def written(tasks, folder):
    files = [folder / f"{number}.pddl" for number in range(len(tasks))]
    for path, task in zip(files, tasks, strict=True):
        init, goal = (" ".join(f"({fact})" for fact in facts) for facts in task)
        path.write_text(
            "(define (problem p) (:domain towers) (:objects a b c d e f)"
            f" (:init {init}) (:goal (and {goal})))"
        )
    return files


def test_every_policy_is_measured_at_every_size(pack):
    plot = pack.with_name("profile.png")
    run("profile", pack, "-o", plot, "--count", 10)
    assert plot.read_bytes().startswith(b"\x89PNG") and pack.read_bytes() == learned()
    table = rows(plot.with_suffix(".csv"))
    assert [row["policy"] for row in table] == [name for name in BY_NAME for _ in range(6)]
    for row in table:
        assert 0 < row["bytes"] <= row["budget"] and row["solved"] == 1
        assert row["median_us"] > 0 < row["mean_plan_length"]
    small, *_, whole = (row for row in table if row["policy"] == "per-byte")
    assert whole["bytes"] == Planner(pack).parts.store.used
    assert 0 < small["coverage"] < whole["coverage"] <= 1
    assert small["mean_expansions"] > whole["mean_expansions"]


def test_the_figures_are_those_of_the_pruned_pack_on_the_given_problems(pack):
    unseen = problems(TOWERS, 8, seed=7)
    files = written(unseen, pack.parent)
    run("profile", pack, *files, "-o", pack.with_name("p.pdf"), "--policy", "utility")
    table, small = rows(pack.with_name("p.csv")), pack.with_name("small.cpk")
    for row in table[::2]:
        run("prune", pack, "--budget", int(row["budget"]), "--policy", "utility", "-o", small)
        planner = Planner(small)
        results = [planner.plan(*problem) for problem in unseen]
        assert (row["bytes"], row["cases"]) == (planner.parts.store.used, planner.parts.store.count)
        assert row["from_cases"] == sum(not result.expansions for result in results) / 8
        assert row["mean_plan_length"] == round(sum(len(r.steps) for r in results) / 8, 2)

    # With the whole store, coverage is the share of the lookups that retrieval answers.
    planner, found = Planner(pack), []
    planner.observe(lambda event, record, _: event == LOOKED_UP and found.append(record >= 0))
    for problem in unseen:
        planner.plan(*problem)
    assert table[-1]["coverage"] == pytest.approx(sum(found) / len(found), abs=0.03)


def test_names_stay_text(tmp_path):
    name = "=$\\frac{x$<b>&塔"
    pack, plot = tmp_path / "$a^$\x1b.cpk", tmp_path / "p.svg"
    pack.write_bytes(learned(tuple(text.replace("towers", name) for text in TOWERS)))
    run("profile", pack, "-o", plot, "--count", 2, "--policy", "random")
    texts = list(ElementTree.parse(plot).getroot().itertext())
    assert f"{name} ($a^$\\x1b.cpk), on 2 unseen problems" in texts
    assert "frac" not in plot.with_suffix(".csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("towers.cpk -o towers.cpk", "must end in .png"),
        ("towers.cpk -o missing/p.png", "no folder"),
        ("towers.cpk -o p.png --policy oldest", "choose from"),
        ("towers.csv -o towers.png", "would lose towers.csv"),
        ("empty.cpk -o p.png", "no cases"),
    ],
)
def test_a_refusal_changes_no_file(pack, monkeypatch, arguments, cause):
    monkeypatch.chdir(pack.parent)
    pack.with_suffix(".csv").write_bytes(learned())
    build(pack.with_name("empty.cpk"), TOWERS, "lifted")
    files = {path: path.read_bytes() for path in pack.parent.iterdir()}
    with pytest.raises(InputError, match=cause):
        run("profile", *arguments.split())
    assert {path: path.read_bytes() for path in pack.parent.iterdir()} == files


def test_whole_plans_cover_the_tasks_that_they_were_learned_from(tmp_path):
    path = build(tmp_path / "whole.cpk", TOWERS, "whole", settings=Settings(4096, 40, 160))
    planner, met = Planner(path, learn=True), problems(TOWERS, 8)
    for problem in met:
        planner.plan(*problem)
    planner.save()
    run("profile", path, *written(met, tmp_path), "-o", tmp_path / "p.svg", "--policy", "injury")
    table = rows(tmp_path / "p.csv")
    assert [row["coverage"] for row in table] == [row["cases"] / 8 for row in table]
    assert table[0]["coverage"] < table[-1]["coverage"] == 1
