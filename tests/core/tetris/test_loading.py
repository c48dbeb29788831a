"""What loading a player leaves in a board's heap."""

import random
from pathlib import Path

import pytest

from caseplan.pack import PackError
from caseplan.tetris import Board, load
from caseplan_host.tetris import SHIPPED, session
from tests.core.tetris import packs


def write(path, cases):
    packs.write(path, packs.summed_sections(random.Random(0)) | {b"CASE": bytes(cases)})
    return str(path)


def test_the_readers_are_unloaded_unless_the_program_has_them(rung, tmp_path):
    script = Path(__file__).with_name("unloading.py")
    moves = rung("unix32").run(script, [SHIPPED, write(tmp_path / "bad.cpk", 5)]).split()
    assert moves == [str(load(str(SHIPPED)).choose(Board(), 2))] * 2


def test_the_bundled_player_plays_in_its_budget_of_heap(rung):
    script, arguments = Path(session.__file__), [SHIPPED, 20, 0, 1, 1000, 0, 0]
    played = rung("unix32").run(script, arguments, heap=19 * 1024)  # less the machine code
    assert played.splitlines()[1:] == rung("cpython").run(script, arguments).splitlines()[1:] != []


def test_an_oversized_pack_is_refused_before_it_is_read(tmp_path):
    with pytest.raises(PackError, match="larger than any player"):
        load(write(tmp_path / "large.cpk", 70_000))
