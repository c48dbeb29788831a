"""Packs that version 1 of the format wrote, after learning. They must open whole for ever."""

import json
import shutil
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host.planning import packs
from caseplan_host.planning.inspection import describe

FOLDER = Path(__file__).with_name("version1")


@pytest.mark.parametrize("kind", ["whole", "ground", "lifted"])
def test_an_old_pack_has_its_cases_and_can_learn_more(tmp_path, kind):
    path = Path(shutil.copy(FOLDER / f"{kind}.cpk", tmp_path))
    stored = json.loads((FOLDER / f"{kind}.json").read_text(encoding="utf-8"))
    assert describe(path)["stored"] == stored
    planner = Planner(path, learn=True)
    sample = packs.load(path).sample()
    result = planner.plan(*sample)
    assert result.status == "solved"
    assert result.expansions < Planner(path, cases=False).plan(*sample).expansions
    assert planner.save() and Planner(path).parts.store.count == planner.parts.store.count
