"""`caseplan tetris train`, `prune` and `profile`."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from caseplan_host.tetris import SHIPPED, forgetting, games, profiles, tables
from caseplan_host.tetris.tables import Tables


def mean_lines(tetris, pack, *options):
    return json.loads(tetris("play", pack, "--json", *options))["mean_lines"]


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_a_little_training_from_scratch_makes_a_fair_player(tetris):
    assert "a.cpk" in tetris(
        "train", "-o", "a.cpk", "--budget=1KB", "--effort=.03", "--curve=a.svg"
    )
    assert 900 < Path("a.cpk").stat().st_size <= 1024 + 128
    assert mean_lines(tetris, "a.cpk", "--height=10", "--games=100") > 300
    curve = rows("a.csv")
    assert float(curve[-1]["mean_lines"]) > 3 * float(curve[0]["mean_lines"])
    assert Path("a.svg").read_text().count("forgetting") == 1


def test_training_is_repeatable_by_seed(tetris):
    for name, seed in (("a", 5), ("b", 5), ("c", 6)):
        tetris("train", "-o", name, "--budget=32KB", "--effort=0.0005", "--seed", seed)
    assert "widening" in tetris.stderr and "#" in tetris.stderr
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    assert 28 * 1024 < Path("a").stat().st_size <= 32 * 1024 + 128


def test_the_summed_player_is_pruned_and_still_plays(tetris):
    tetris("prune", "tetris", "--budget=1KB", "-o", "small.cpk", "--effort=0.03")
    assert Path("small.cpk").stat().st_size <= 1024 + 128
    assert mean_lines(tetris, "small.cpk", "--height=10", "--games=100") > 3500
    assert mean_lines(tetris, "small.cpk", "--heap=48KB", "--max-moves=1000") > 390
    tetris("prune", SHIPPED, "--budget=2KB", "-o", "same.cpk")
    assert Path("same.cpk").read_bytes() == SHIPPED.read_bytes()


def test_a_forgotten_case_falls_back_to_a_coarser_pattern():
    """Only the last table has a choice: four cases, of which one must go."""
    single = tuple(tuple((0, 0) for _ in table) for table in tables.layout.TABLES[:-1])
    values, stakes = np.zeros(777 + 4, np.float32), np.ones(777 + 4, np.float32)
    values[777:], stakes[777:] = [0, 4, 20, 26], [9, 3, 1, 1]
    cases = Tables((*single, ((5, 8),)), values, stakes, 3, *np.zeros((3, 8), int))
    # Merging the first two costs 9 x 1 + 3 x 9, and the last two only 9 + 9.
    cases.forget(780)
    assert cases.windows[-1] == ((5, 7),) and list(cases.values[777:]) == [0, 4, 23]
    cases.widen((*single, ((4, 9),)))
    assert list(cases.values[777:]) == [0, 0, 4, 23, 23, 23]


def test_the_papers_player_clears_100_lines(tetris, paper_pack):
    assert len(games.read(paper_pack)) == 55_000
    assert mean_lines(tetris, paper_pack, "--games=300") > 100


def test_the_papers_player_is_trained_to_a_budget(tetris):
    assert "2,048 cases" in tetris("train", "--player=paper", "--budget=8k", "--effort=.01", "-oa")
    assert Path("a").stat().st_size <= 8192 + 128


@pytest.mark.parametrize("policy", [*forgetting.PROGRESSIVE, *forgetting.COMPACTING])
def test_each_policy_makes_a_pack_that_a_board_plays(tetris, paper_pack, policy):
    tetris("prune", paper_pack, "--budget=32KB", "-o", "small.cpk", "--policy", policy)
    assert 4096 < Path("small.cpk").stat().st_size <= 32 * 1024 + 128
    lines = mean_lines(tetris, "small.cpk", "--games=5")
    assert lines == mean_lines(tetris, "small.cpk", "--games=5", "--board=pico")


def test_a_profile_has_every_curve(tetris, paper_pack, monkeypatch):
    monkeypatch.setattr(profiles, "_TIMEOUTS_US", (1, 10**7))
    tetris("prune", paper_pack, "--budget=24KB", "-o", "small.cpk")
    tetris("profile", "small.cpk", "-o", "plot.png", "--games=4")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    points = {(row["series"], int(row["cases_or_us"])): row for row in rows("plot.csv")}
    assert len({series for series, _ in points}) == 11
    whole = mean_lines(tetris, "small.cpk", "--games=4")
    for unpruned in (("U", 6144), ("minimal injury", 6144), ("anytime", 10**7)):
        assert float(points[unpruned]["mean_lines"]) == whole
    assert float(points["U", 25]["mean_lines"]) < whole / 2


def test_a_summed_player_has_a_profile_too(tetris, monkeypatch):
    monkeypatch.setattr(profiles, "_PRUNING_EFFORT", 0.005)
    tetris("profile", SHIPPED, "-o", "plot.svg", "--games=2")
    sizes = [int(row["bytes"]) for row in rows("plot.csv")]
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] == tables.LEAST_BYTES < sizes[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train -o a --budget 777", "at least 778 bytes"),
        ("train -o a --budget 27 --player paper", "at least 28 bytes"),
        ("train -o a --budget lots", "not a size"),
        ("train -o a --effort nan", "--effort"),
        ("train -o .", "is a folder"),
        ("train -o nowhere/a", "no folder"),
        ("train -o a.csv --curve a.png", "would lose"),
        ("train -o a --curve a.doc", "must end in"),
        ("prune tetris -o a --budget 500", "at least 778 bytes"),
        ("prune tetris -o a --budget 1KB --policy usage", "for the paper's player"),
        ("prune PAPER -o a --budget 1KB --policy luck", "choose from usage"),
        ("prune PAPER -o a --budget 1KB --policy usage --alpha 2", "--policy sum"),
        ("prune PAPER -o a --budget 1KB --policy sum --beta nan", "must be numbers"),
        ("prune PAPER -o PAPER --budget 1KB", "would lose"),
        ("profile -o a.csv", "must end in"),
    ],
)
def test_bad_requests_are_refused_before_any_work(tetris, paper_pack, arguments, message):
    words = [paper_pack if word == "PAPER" else word for word in arguments.split()]
    assert message in tetris(*words, status=2)
    assert not list(Path().iterdir())
