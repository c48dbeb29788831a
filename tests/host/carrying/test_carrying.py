"""Cases are carried to a changed domain or map, and merged within a budget."""

import shutil

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan_host.carrying.merging import merge_into
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.packs.records import Settings, records
from caseplan_host.running.inspection import describe
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build, per_goal, problems
from tests.host.routed import routed
from tools.forgetting import fleet

ROOMY = Settings(8192, 28, 300)


def taught(path, world, kind, seed=0, count=25, settings=ROOMY):
    planner = Planner(str(build(path, world, kind, ["shut"] * (world is ROOMS), settings)), True)
    if kind != "whole":
        per_goal(planner)
    for state, goal in problems(world, count, seed):
        planner.plan(state, goal, effort=0)
    planner.save()
    return path


def cases(path):
    return {
        (frozenset(case["wf"]), frozenset(case["wi"]), *case["steps"]): case["uses"]
        for case in describe(path)["stored"]
    }


def carry(old, world, kind, *edits, settings=ROOMY):
    for before, after in edits:
        assert before in "".join(world)
        world = [text.replace(before, after) for text in world]
    sensed = ["shut"] * ("(shut" in world[0])
    new, merged = build(old.with_stem("new"), world, kind, sensed, settings), old.with_stem("out")
    return merged, "\n".join(merge_into(new, [old], merged).lines())


@pytest.mark.parametrize(
    ("world", "kind"),
    [(w, k) for w in (ROOMS, TOWERS) for k in ("whole", "ground", "lifted")] + [(BAG, "ground")],
)
def test_every_case_survives_a_change_of_numbering(tmp_path, world, kind):
    old = taught(tmp_path / "old.cpk", world, kind)
    merged, report = carry(
        old,
        world,
        kind,
        ("(:predicates", "(:predicates (aa ?x)"),
        ("(:objects", "(:objects aaa - object"),
    )
    assert cases(old) and cases(merged) == cases(old), report
    assert "went" not in report
    covered = [describe(path)["probes_covered"] for path in (old, merged)]
    assert covered[0] == covered[1] > 0


@pytest.mark.parametrize(
    ("edit", "word", "cause"),
    [
        (("(way lab store) (way store lab)", ""), "(go lab store)", "is no longer possible"),
        (("blue", "green"), "blue", "the object blue is gone"),
        ((":action take", ":action grab"), "(take", "the action take is gone"),
        (("(held ?b) (busy)", "(held ?b) (busy) (not (at ?p))"), None, "no longer reach its goal"),
    ],
)
def test_cases_that_no_longer_work_go_and_the_cause_is_told(tmp_path, edit, word, cause):
    old = taught(tmp_path / "old.cpk", ROOMS, "ground")
    merged, report = carry(old, ROOMS, "ground", edit)
    before, after = cases(old), cases(merged)
    assert cause in report and f"kept {len(after)} of {len(before)} cases" in report
    assert 0 < len(after) < len(before) and after.items() <= before.items()
    if word:
        assert not any(word in step for case in after for step in case[2:])


def test_a_case_with_variables_goes_only_if_nowhere_fits(tmp_path):
    old = taught(tmp_path / "old.cpk", ROOMS, "lifted")
    merged, _ = carry(old, ROOMS, "lifted", ("café", "bar"), ("blue", "green"))
    assert cases(merged) == cases(old)
    ways = "(way hall lab) (way lab hall) (way lab store) (way store lab) (way hall store)"
    _, report = carry(old, ROOMS, "lifted", (ways, ""), ("(way café hall)", ""))
    assert "no place on the new map fits" in report


@pytest.mark.parametrize(
    ("old_kind", "kind"), [("ground", "ground"), ("lifted", "lifted"), ("ground", "lifted")]
)
def test_a_new_precondition_joins_wi(tmp_path, old_kind, kind):
    old = taught(tmp_path / "old.cpk", ROOMS, old_kind)
    edit = ("(and (at ?p) (held ?b))", "(and (at ?p) (held ?b) (busy))")
    merged, report = carry(old, ROOMS, kind, edit)
    assert "rewritten" in report and sum(cases(merged).values()) == sum(cases(old).values())
    puts = [case[1] for case in cases(merged) if len(case) == 3 and case[2].startswith("(put")]
    assert puts and all("(busy)" in wi for wi in puts)


@pytest.mark.parametrize("kind", ["whole", "lifted"])
def test_jobs_are_recalled_in_a_pack_of_any_kind_and_numbering(tmp_path, kind):
    old = taught(tmp_path / "old.cpk", TOWERS, "whole")
    merged, report = carry(old, TOWERS, kind, ("(:predicates", "(:predicates (aa ?x)"))
    assert "went" not in report
    for problem in problems(TOWERS, 8):
        before, after = (Planner(path).plan(*problem, effort=0) for path in (old, merged))
        assert (after.cost, bool(after.recalled)) == (before.cost, bool(before.recalled))


def test_uses_add_up_and_a_pack_counts_once(tmp_path):
    one, two = (taught(tmp_path / f"{seed}.cpk", ROOMS, "ground", seed) for seed in (1, 2))
    new, out = build(tmp_path / "new.cpk", ROOMS, "ground", ["shut"], ROOMY), tmp_path / "out.cpk"
    merge_into(new, [one, two, shutil.copy(one, tmp_path / "again.cpk")], out)
    assert sum(cases(out).values()) == sum(cases(one).values()) + sum(cases(two).values())
    assert len(cases(out)) < len(cases(one)) + len(cases(two))


def test_a_small_budget_keeps_the_most_used(tmp_path):
    old = taught(tmp_path / "old.cpk", TOWERS, "lifted", count=40)
    merged, report = carry(old, TOWERS, "lifted", settings=Settings(600, 28, 100))
    store = Planner(str(merged)).parts.store
    assert "no room in the budget" in report and 500 < store.used <= 600
    before = sorted(cases(old).values())
    assert sum(case.uses for case in records(store)) > 0.8 * sum(before[-store.count :])


def test_a_merged_pack_beats_each_board_of_a_drifting_fleet(tmp_path):
    start = build(tmp_path / "start.cpk", TOWERS, "ground", settings=Settings(4096, 28, 140))

    def merge(donors):
        merge_into(start, donors, tmp_path / "merged.cpk")
        return tmp_path / "merged.cpk"

    # The towers get lower as the stream goes on.
    stream = sorted(problems(TOWERS, 120), key=lambda each: sum("low" in f for f in each[0]))
    expansions = fleet.compare(start, stream, 3, merge)
    merged = sum(expansions.pop(fleet.MERGED))
    assert merged < min(map(sum, expansions.values()))


def test_train_from(tmp_path):
    old = taught(tmp_path / "old.cpk", ROOMS, "ground")
    files = [tmp_path / "domain.pddl", tmp_path / "sample.pddl"]
    for file, text in zip(files, ROOMS, strict=True):
        file.write_text(text.replace("(way hall pit)", ""))

    def train(output):
        words = [
            "train",
            *files,
            "--sensed",
            "shut",
            "--budget",
            "8KB",
            "--from",
            old,
            "-o",
            output,
        ]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    with pytest.raises(InputError, match="would lose"):
        train(old)
    count = len(cases(old))
    assert f"kept {count} of {count} cases" in train(tmp_path / "new.cpk")
    assert cases(tmp_path / "new.cpk").items() >= cases(old).items()


@pytest.mark.parametrize("kind", ["whole", "ground", "lifted"])
def test_moves_are_taken_out_for_a_pack_with_routes(tmp_path, kind):
    old, out = taught(tmp_path / "old.cpk", ROOMS, kind), tmp_path / "out.cpk"
    world = [text.replace("(way store lab)", "") for text in ROOMS]
    merger = merge_into(routed(tmp_path / "new.cpk", world, ["shut"]), [old], out)
    assert "no longer" not in "".join(merger.lines())
    actions = {step.split()[0] for case in cases(out) for step in case[2:]}
    assert kind == "whole" or actions == {"(take", "(put"}
    result = Planner(str(out)).plan(["at hall", "in red store"], ["in red café"], effort=0)
    assert result.cost == 16 and (kind == "whole" or not result.expansions)
