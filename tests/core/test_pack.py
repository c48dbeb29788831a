"""The pack file: what is refused, and what a save does when things go wrong."""

import json
import random
import struct
from binascii import crc32
from pathlib import Path

import pytest

from caseplan.pack import PLANNING, TETRIS, VERSION, Pack, PackError
from caseplan.saving import write
from caseplan_host.board.connection import DEVICE

SECTIONS = {b"TASK": bytes(range(256)) * 3, b"CASE": b"old", b"NONE": b""}


@pytest.fixture
def path(tmp_path):
    write(str(tmp_path / "robot.cpk"), PLANNING, SECTIONS)
    return tmp_path / "robot.cpk"


def contents(path):
    pack = Pack(str(path))
    return {tag: bytes(pack.read(tag)) for tag in pack.sections}


def sealed(body):
    return body + struct.pack("<I", crc32(body))


def test_sections_come_back_as_written(path):
    assert contents(path) == SECTIONS
    assert list(Pack(str(path)).read_words(b"TASK")[:2]) == [0x0100, 0x0302]
    assert [file.name for file in path.parent.iterdir()] == ["robot.cpk"]


def test_every_flipped_bit_and_every_truncation_is_refused(tmp_path):
    path = tmp_path / "small.cpk"
    write(str(path), PLANNING, {b"CASE": b"cases"})
    whole = path.read_bytes()
    number = int.from_bytes(whole)
    flipped = [(number ^ 1 << bit).to_bytes(len(whole)) for bit in range(8 * len(whole))]
    for data in flipped + [whole[:size] for size in range(len(whole))] + [whole + b"\0"]:
        path.write_bytes(data)
        with pytest.raises(PackError):
            Pack(str(path))


def nonsense(chance):
    """A file with a good checksum, whose header and sizes are right, nearly right or wild."""

    def spoilt(right, *wrong):
        return chance.choice(wrong) if chance.random() < 0.08 else right

    count = chance.randrange(6)
    data = struct.pack(
        "<4sHBB", b"CPK\x1a", spoilt(1, 0, 3, 4), 1, spoilt(count, count + 1, 0, 255)
    )
    for _ in range(count):
        body = chance.randbytes(chance.choice((0, 1, 2, 8, 300)))
        size = spoilt(len(body), len(body) + 1, 0, 1 << 30, 1 << 31, (1 << 32) - 8, (1 << 32) - 1)
        data += struct.pack("<4sI", spoilt(chance.randbytes(4), b"CASE"), size) + body
    return sealed(spoilt(data, data[: chance.randrange(len(data))], data + bytes(8)))


def after_a_save(data):
    """What the format says that a sealed file holds, once its cases are replaced; or None."""
    header, rest, found = data[:8], data[8:-4], []
    while len(rest) >= 8 and (end := 8 + int.from_bytes(rest[4:8], "little")) <= len(rest):
        found.append((rest[:4].hex(), rest[8:end].hex()))
        rest = rest[end:]
    whole = len(data) >= 12 and header[:6] in (b"CPK\x1a\1\0", b"CPK\x1a\3\0") and not rest
    if whole and header[7] == len(found) == len(dict(found)):
        return dict(found) | {b"CASE".hex(): b"saved".hex()}
    return None


def test_a_good_checksum_over_nonsense_is_refused_or_read_exactly(interpreter, tmp_path):
    chance = random.Random(interpreter.name)
    files = [nonsense(chance) for _ in range(600)]
    output = interpreter.run(
        Path(__file__).with_name("pack_fuzz.py"),
        [tmp_path / "nonsense.cpk"],
        heap=100_000,
        stdin="".join(f"{data.hex()}\n" for data in files),
        modules=[DEVICE / "survey.py"],
    )
    outcomes = [json.loads(line) for line in output.splitlines()]
    assert outcomes == [after_a_save(data) for data in files]
    assert 100 < outcomes.count(None) < 500


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"(define (domain cart))", "is not a caseplan pack"),
        (sealed(b"CPK\x1a\x63\0\1\0"), "pack format 99"),
        (sealed(b"CPK\x1a\1\0\1\1" + b"CASE\0\0\0\0" * 2), "do not add up"),
        (sealed(b"CPK\x1a\1\0\1\2" + b"CASE\0\0\0\0" * 2), "do not add up"),
        (sealed(b"CPK\x1a\1\0\1\1" + b"CASE\0\0\0\0" * 1 + b"x"), "do not add up"),
    ],
)
def test_refusals_name_the_cause(path, data, message):
    path.write_bytes(data)
    with pytest.raises(PackError, match=message):
        Pack(str(path))


def test_the_wrong_kind_and_a_missing_file_are_refused(path):
    with pytest.raises(PackError, match="not a Tetris pack"):
        Pack(str(path), TETRIS)
    with pytest.raises(FileNotFoundError, match=r"other\.cpk'"):
        Pack(str(path.with_name("other.cpk")))


def test_a_half_written_staged_file_is_ignored(path):
    Path(f"{path}.new").write_bytes(path.read_bytes()[:100])
    assert contents(path) == SECTIONS
    path.unlink()
    with pytest.raises(FileNotFoundError):
        Pack(str(path))


def test_every_format_up_to_the_newest_opens_and_the_default_is_1(path):
    assert Pack(str(path)).version == 1
    for version in range(1, VERSION + 1):
        write(str(path), PLANNING, SECTIONS, version=version)
        assert path.read_bytes()[4] == Pack(str(path)).version == version
        assert contents(path) == SECTIONS
    path.write_bytes(sealed(b"CPK\x1a" + struct.pack("<HBB", VERSION + 1, PLANNING, 0)))
    with pytest.raises(PackError, match="upgrade caseplan"):
        Pack(str(path))


def test_a_missing_section_is_damage_unless_it_is_optional(path):
    pack = Pack(str(path))
    assert pack.size(b"NUMS", True) == 0 and pack.size(b"CASE", True) == 3
    assert not pack.read(b"NUMS", True) and not pack.read_words(b"NUMS", True)
    for read in (pack.size, pack.read, pack.read_words):
        with pytest.raises(PackError, match="NUMS is missing"):
            read(b"NUMS")


def test_a_pack_that_is_held_open_reads_one_file_throughout(path):
    with Pack(str(path)) as pack:
        write(str(path), PLANNING, {b"CASE": b"another"})
        assert {tag: pack.read(tag) for tag in SECTIONS} == SECTIONS
    with pytest.raises(PackError, match="was replaced"):
        pack.read(b"CASE")
