"""What a save does when things go wrong: interrupts, rivals, a full heap and a full flash."""

import itertools
import multiprocessing
import sys
from array import array
from pathlib import Path

import pytest

from caseplan import desktop, saving
from caseplan import pack as reading
from caseplan.pack import PLANNING, Pack, PackError
from caseplan.saving import Saver, write
from tests.core.test_pack import SECTIONS, contents

HERE = Path(__file__).parent


@pytest.fixture
def path(tmp_path):
    write(str(tmp_path / "robot.cpk"), PLANNING, SECTIONS)
    return tmp_path / "robot.cpk"


def by_saver(pack):
    saver = Saver(pack)
    return lambda cases: saver.save([(b"CASE", cases)])


def by_write(pack):
    return lambda cases: write(pack.path, PLANNING, {b"CASE": cases}, pack)


either_way = pytest.mark.parametrize("way", [by_saver, by_write])


def test_a_save_takes_bytes_words_part_of_a_buffer_and_new_tags(path):
    words = array("H", [0x0201, 0x0403])
    sections = ((b"CASE", bytearray(b"used, spare")), (b"PROB", words), (b"LRND", b""))
    saver = Saver(Pack(str(path)))
    saver.save(sections, b"CASE", 4)
    assert contents(path) == {**SECTIONS, b"CASE": b"used", b"PROB": b"\1\2\3\4", b"LRND": b""}
    saver.save(sections, b"PROB", 2)
    assert contents(path)[b"PROB"] == b"\1\2" and contents(path)[b"CASE"] == b"used, spare"


@either_way
def test_one_pack_serves_for_save_after_save(path, way):
    write(str(path), PLANNING, SECTIONS, version=2)
    pack = Pack(str(path))
    save = way(pack)
    for cases in (b"longer than before", b"", b"x"):
        save(cases)
        assert contents(path) == {**SECTIONS, b"CASE": cases}
        assert {tag: pack.read(tag) for tag in pack.sections} == contents(path)


@either_way
def test_a_save_does_not_touch_a_pack_that_was_replaced_meanwhile(path, way):
    save = way(Pack(str(path)))
    retrained = {**SECTIONS, b"CASE": b"new"}
    write(str(path), PLANNING, retrained)
    for _ in range(2):
        with pytest.raises(PackError, match="was replaced"):
            save(b"stale")
    assert contents(path) == retrained


@either_way
def test_a_save_gives_no_fresh_checksum_to_decayed_bytes(path, way):
    save = way(Pack(str(path)))
    data = bytearray(path.read_bytes())
    data[200] ^= 1
    path.write_bytes(data)
    with pytest.raises(PackError, match="checksum"):
        save(b"new")
    assert path.read_bytes() == data


@either_way
def test_a_save_refuses_a_read_only_pack_and_keeps_the_mode_of_another(path, way):
    save = way(Pack(str(path)))
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        save(b"new")
    assert contents(path) == SECTIONS
    path.chmod(0o600)
    save(b"new")
    assert path.stat().st_mode & 0o777 == 0o600


@either_way
def test_a_save_goes_through_a_link(path, way):
    link = path.with_name("link.cpk")
    link.symlink_to(path)
    way(Pack(str(link)))(b"new")
    assert link.is_symlink() and contents(path)[b"CASE"] == b"new"


def race(way, path, barrier, told, me, rounds):
    for turn in range(rounds):
        save = way(Pack(str(path)))
        barrier.wait()
        try:
            save(bytes([me, turn]) * 20_000)
            told[me] = False
        except PackError as error:
            told[me] = "was replaced" in str(error)
        barrier.wait()
        barrier.wait()


def test_of_several_savers_one_wins_and_the_others_are_told(path):
    context = multiprocessing.get_context("fork")
    ways, rounds = (by_saver, by_saver, by_write), 40
    barrier, told = context.Barrier(len(ways) + 1, timeout=60), context.Array("b", len(ways))
    for me, way in enumerate(ways):
        context.Process(
            target=race, args=(way, path, barrier, told, me, rounds), daemon=True
        ).start()
    for turn in range(rounds):
        barrier.wait()
        barrier.wait()
        (winner,) = [me for me in range(len(ways)) if not told[me]]
        assert contents(path) == {**SECTIONS, b"CASE": bytes([winner, turn]) * 20_000}
        barrier.wait()
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def interrupted(action, line):
    """Run `action`, with Ctrl-C at the `line`th line of the core. False if it had fewer."""
    lines = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in (desktop.__file__, saving.__file__, reading.__file__):
            return None
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("ignores_case", [False, True], ids=["renaming", "copying"])
def test_after_ctrl_c_at_any_line_the_pack_is_whole_and_saving_works(path, ignores_case):
    if ignores_case:
        Path(f"{path}.NEW").touch()
    save, last = by_saver(Pack(str(path))), b"old"
    for line in itertools.count():
        if not interrupted(lambda: save(b"cut"), line):
            break
        assert contents(path) in [{**SECTIONS, b"CASE": cases} for cases in (last, b"cut")]
        save(last := b"%d" % line)
        assert contents(path) == {**SECTIONS, b"CASE": last}
    assert line > 100


@pytest.mark.parametrize("form", ["littlefs", "FAT"])
def test_a_save_needs_no_heap_beyond_what_loading_took(any_micropython, path, form):
    write(str(path), PLANNING, SECTIONS | {b"S%03d" % n: bytes(n) for n in range(100, 130)})
    arguments, modules = [form, path], [HERE / "ram_flash.py", HERE / "hoarding.py"]
    assert any_micropython.run(HERE / "full_heap.py", arguments, 130_000, modules=modules) == "ok\n"


@pytest.mark.parametrize("form", ["littlefs", "FAT"])
def test_a_full_flash_keeps_the_pack_and_its_room(rung, path, form):
    modules = [HERE / "ram_flash.py"]
    assert rung("unix64").run(HERE / "full_flash.py", [form, path], modules=modules) == "ok\n"
