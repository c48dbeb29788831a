"""Packs that released versions wrote, after learning. They must open whole for ever."""

import json
import shutil
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.running.inspection import describe

FOLDER = Path(__file__).with_name("version1")
FORMAT_2 = json.loads(FOLDER.with_name("version2").joinpath("answers.json").read_text())


@pytest.mark.parametrize("kind", ["whole", "ground", "lifted"])
def test_an_old_pack_has_its_cases_and_can_learn_more(tmp_path, kind):
    path = Path(shutil.copy(FOLDER / f"{kind}.cpk", tmp_path))
    stored = json.loads((FOLDER / f"{kind}.json").read_text(encoding="utf-8"))
    # A whole plan becomes a job, which has another size and covers other probes.
    same = ["wi", "steps", "wf", "uses", *["bytes", "covers", "form"] * (kind != "whole")]
    for found, case in zip(describe(path)["stored"], stored, strict=True):
        assert [found[key] for key in same] == [case[key] for key in same]
    planner = Planner(path, learn=True)
    sample = packs.load(path).sample()
    result = planner.plan(*sample)
    assert result.status == "solved"
    assert result.expansions < Planner(path, cases=False).plan(*sample).expansions
    assert planner.save() and Planner(path).parts.store.count == planner.parts.store.count


@pytest.mark.parametrize("name", FORMAT_2)
def test_a_pack_of_format_2_gives_its_answers_and_can_learn_more(tmp_path, name):
    path = Path(shutil.copy(FOLDER.with_name("version2") / f"{name}.cpk", tmp_path))
    assert len(describe(path)["stored"]) == FORMAT_2[name]["cases"]
    for state, goal, status, cost in FORMAT_2[name]["answers"] * 2:
        planner = Planner(path, learn=True)
        result = planner.plan(state, goal)
        assert (result.status, result.cost) == (status, cost)
        planner.save()
    assert len(describe(path)["stored"]) >= FORMAT_2[name]["cases"]


def test_a_pack_of_format_2_keeps_its_map_and_takes_updates(tmp_path):
    planner = Planner(shutil.copy(FOLDER.with_name("version2") / "depot.cpk", tmp_path))
    planner.update({"toll west": 4.25})
    assert planner.plan(["tape = 9", "width box = 2"], ["gone"]).cost == 3.5
    assert planner.update(None) == {"toll east": "3500/1000", "toll west": "4250/1000"}
