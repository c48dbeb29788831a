"""`upload --keep-cases`, on the virtual board."""

import shutil

import pytest

from caseplan import Planner
from caseplan_host.board.pulling import pull
from caseplan_host.errors import InputError
from caseplan_host.packs.records import Settings, records
from caseplan_host.shipping.uploading import upload
from tests.core.planning.worlds import ROOMS, build

LEARN = """from caseplan import Planner
planner = Planner("rooms.cpk", learn=True)
planner.plan(["at hall", "in red lab"], ["in red store"])
planner.update({"way hall pit": False, "way hall café": False})
planner.save()"""
TEACH = """from caseplan import Planner
planner = Planner("rooms.cpk", learn=True)
planner.teach(["at hall"], ["at store"], ["go hall lab", "go lab store"])
planner.save()"""


def stored(path):
    return [(case.body[0], case.uses) for case in records(Planner(str(path)).parts.store)]


def test_a_boards_cases_go_into_the_new_pack(start_board, uploaded_flash, tmp_path, capsys):
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    pack = build(tmp_path / "rooms.cpk", ROOMS, "lifted", editable=["way"])
    upload(pack, board.port)
    board.mpremote("exec", LEARN)
    build(
        pack,
        [t.replace("café", "bar") for t in ROOMS],
        "lifted",
        (),
        Settings(2048, 28, 140),
        ["way"],
    )
    ours = pack.read_bytes()
    with pytest.raises(InputError, match="--keep-cases"):
        upload(pack, board.port)
    with pytest.raises(InputError, match="not both"):
        upload(pack, board.port, discard_cases=True, keep_cases=True)
    upload(pack, board.port, keep_cases=True)
    assert "the update of way hall café was not kept" in capsys.readouterr().err
    assert pack.read_bytes() == ours
    upload(pack, board.port)  # which leaves them there
    pull(pack, None, board.port)
    planner = Planner(str(pack))
    statuses = [planner.plan(["at hall"], [goal]).status for goal in ("at bar", "at pit")]
    assert statuses == ["solved", "unsolvable"]
    assert stored(pack) == stored(tmp_path / "rooms-learned-1.cpk") != []


def test_a_job_that_a_board_was_taught_goes_into_the_new_pack(
    start_board, uploaded_flash, tmp_path
):
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    pack = build(tmp_path / "rooms.cpk", ROOMS, "whole")
    upload(pack, board.port)
    board.mpremote("exec", TEACH)
    build(pack, [text.replace("café", "bar") for text in ROOMS], "whole")
    upload(pack, board.port, keep_cases=True)
    pull(pack, None, board.port)
    result = Planner(str(pack)).plan(["at hall"], ["at store"], effort=0)
    assert result.recalled and (result.cost, result.expansions) == (4, 0)
