"""A board skips the checks of a pack that the host has sealed, and of no other."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.memory.store import MEMO
from caseplan.pack import PLANNING, Pack, PackError
from caseplan.saving import write
from caseplan_host import packs
from tools import footprint

ARM = Path(__file__).parents[3] / "examples/arm/problems"
STRAIN = Path(__file__).with_name("strain.py")
ON_STREAM = Path(footprint.__file__).parent / "bench/on_stream.py"


def is_sealed(path):
    data = path.read_bytes()
    return data[-8:-4] == struct.pack("<I", zlib.crc32(data[:-8]))


def change(path, sections):
    write(str(path), PLANNING, sections, Pack(str(path)))


def spoil(path):
    """Only the checks notice this: no code reads a tally to find its way."""
    *memo, _ = struct.unpack(MEMO, Pack(str(path)).read(b"MEMO"))
    change(path, {b"MEMO": struct.pack(MEMO, *memo, 1 << 30)})


@pytest.fixture
def pack(trained, tmp_path):
    return Path(shutil.copy(trained("arm+lifted"), tmp_path / "0.cpk"))


def test_a_board_checks_a_pack_unless_its_seal_is_whole(rung, pack):
    def verdicts():
        runs = (rung(name).run for name in ("cpython", "unix64"))
        return [run(STRAIN, [pack.parent, 1], None, "[]").split()[1] for run in runs]

    assert is_sealed(pack) and verdicts() == ["used", "used"]
    spoil(pack)
    assert not is_sealed(pack) and verdicts() == ["refused", "refused"]
    change(pack, {b"seal": struct.pack("<I", zlib.crc32(pack.read_bytes()[:-8]))})
    assert verdicts() == ["refused", "used"]


def test_a_wrong_pack_is_not_sealed(pack):
    spoil(pack)
    with pytest.raises(PackError, match="out of range"):
        packs.seal(pack)
    assert not is_sealed(pack)


def test_a_board_plans_and_learns_the_same_with_and_without_the_seal(rung, pack):
    stream, opened = pack.with_name("stream"), Path(shutil.copy(pack, pack.with_name("open.cpk")))
    stream.write_text(footprint.requests(pack, sorted(ARM.glob("*.pddl"))))
    change(opened, {b"seal": bytes(4)})
    cases = Pack(str(pack)).read(b"CASE")
    costs = [
        [json.loads(line)[1:] for line in output.splitlines()]
        for output in (rung("unix64").run(ON_STREAM, [p, stream, "learn"]) for p in (pack, opened))
    ]
    assert costs[0] == costs[1] and all(cost for cost, _ in costs[0])
    ours, theirs = (Planner(str(each)).pack for each in (pack, opened))
    assert ours.read(b"CASE") == theirs.read(b"CASE") != cases
    assert ours.read(b"MEMO") == theirs.read(b"MEMO")
    assert not is_sealed(pack)
