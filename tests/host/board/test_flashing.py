"""`caseplan flash`, against stand-ins for the download site, USB ports, drives and esptool."""

import contextlib
import functools
import json
import struct
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan_host.board import flashing, images, load_board, ports
from caseplan_host.board.connection import Connection
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from tests.host.board.test_upload import put

ESPTOOL = """
import json, pathlib, sys
log = pathlib.Path({log!r})
chip = log.with_name("chip")
flash = chip.read_bytes() if chip.exists() else bytes([255]) * (4 << 20)
if "read-flash" in sys.argv:
    start, size = (int(number, 0) for number in sys.argv[-3:-1])
    pathlib.Path(sys.argv[-1]).write_bytes(flash[start : start + size])
elif "flash-id" in sys.argv:
    print("Detected flash size: %dMB" % (len(flash) >> 20))
else:
    log.write_text(json.dumps([sys.argv[1:-1], open(sys.argv[-1], "rb").read().hex()]))
"""
# As boot.py, this makes the virtual board a Pico whose last block may be worn out.
PICO = """
import sys
class Flash:
    erased = []
    def ioctl(self, operation, block):
        if operation == 6:
            self.erased.append(block)
        return {blocks} if operation == 4 else 4096
    def readblocks(self, block, buffer):
        buffer[:] = bytes([255 if block in self.erased and block < {good} else 0]) * 4096
        if {fat}:
            buffer[510:512] = b"U\\xaa"
class uctypes:
    def bytearray_at(address, size):
        return bytearray(size if address == 0x10000000 + {start} else 0)
class rp2:
    Flash = Flash
class system:
    platform, modules = sys.platform, sys.modules
    class implementation:
        _machine = "{name} with {chip}"
sys.modules.update(rp2=rp2, uctypes=uctypes, sys=system)
"""


def uf2(family=0xE48BFF56, blocks=2):
    return (b"UF2\n" + bytes(20) + struct.pack("<II", 2, family)).ljust(512, b"\0") * blocks


def micropython(board, start=None, end=0):
    """An image that declares its file system as the Pico SDK does, after a read-only one."""
    board, base = load_board(board), 0x10000000
    family, flash = (0xE48BFF56, 2 << 20) if board.chip == "rp2040" else (0xE48BFF59, 4 << 20)
    start = start or flash - board.filesystem
    data = struct.pack("<5I", 0x7188EBF2, base + 20, base + 28, 0, 0xE71AA390)
    data += struct.pack("<II", base + 28, base + 52)
    for place in ((base + 4096, 4096, 0, 1), (base + start, board.filesystem, 0, 3)):
        data += struct.pack("<H2s5I", 7, b"MP", 0, *place)
    return b"".join(
        (b"UF2\n" + struct.pack("<8x5I", base + at, 256, 0, 2, family) + data).ljust(512, b"\0")
        for at in (0, end or 256)
    )


def partitioned(*partitions):
    entries = (struct.pack("<2s2xII20s", b"\xaa\x50", *each) for each in partitions)
    return esp()[:-2] + b"".join(entries) + b"\xeb\xeb"


def esp(chip=0, offset=0x1000, application=False):
    header = b"\xe9" + bytes(11) + struct.pack("<H18xI", chip, 0xABCD5432 * application)
    return header.ljust(0x8000 - offset, b"\xff") + b"\xaa\x50"


class Bench:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        self.ports = [str(folder / "ttyUSB0")]

    def flash(self, *arguments, answer=""):
        command = ["flash", *map(str, arguments)]
        return CliRunner().invoke(app, command, input=answer, catch_exceptions=False).output

    def esptool(self):
        arguments, image = json.loads(self.log.read_text())
        return " ".join(arguments), bytes.fromhex(image)

    def drive(self, name="RPI-RP2", chip="RP2040"):
        drive = self.folder / "media" / name
        drive.mkdir(parents=True)
        kind = "RPI-RP2" if chip == "RP2040" else chip
        (drive / "INFO_UF2.TXT").write_text(f"UF2 Bootloader v3.0\nBoard-ID: {kind}\n")
        return drive

    def file(self, data):
        (self.folder / "image").write_bytes(data)
        return self.folder / "image"

    def publish(self, board, image):
        """Put an image on the site, listed after its near namesakes."""
        name, suffix = load_board(board).firmware, images.suffix(load_board(board))
        stem, version = f"/resources/firmware/{name}", images.VERSION
        links = [
            f"{stem}-20270101-v{version}-preview.9.gabc{suffix}",
            f"{stem}-SPIRAM-20260101-v{version}{suffix}",
            f"{stem}-20260101-v{version}.app-bin",
            f"{stem}-20260101-v{version}{suffix}",
        ]
        page = "".join(f'<a href="{link}">' for link in links).encode()
        for path, data in ((f"/download/{name}/index.html", page), (links[-1], image)):
            file = Path(f"{self.folder}/site{path}")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    (tmp_path / "esptool").mkdir()
    (tmp_path / "esptool/__init__.py").touch()
    (tmp_path / "esptool/__main__.py").write_text(ESPTOOL.format(log=str(bench.log)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ports, "usb_ports", lambda: bench.ports)
    monkeypatch.setattr(flashing, "MOUNTS", [str(tmp_path / "media/*")])
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(images, "SITE", f"http://127.0.0.1:{site.server_port}/")
        yield bench
        site.shutdown()


@pytest.fixture
def pico(virtual_board, bench, monkeypatch):
    """Make the bench's port a running Pico, whose drive appears when it is asked for."""

    def plug(chip="RP2040", good=8, blocks=8, name="A board", start=0, fat=False):
        source = PICO.format(chip=chip, good=good, blocks=blocks, name=name, start=start, fat=fat)
        put(virtual_board, "/boot.py", source.encode())
        bench.ports = [virtual_board.port]
        bench.publish("pico", uf2())
        monkeypatch.setattr(Connection, "launch", lambda *_: bench.drive(chip=chip))

    return plug


@pytest.mark.parametrize("answer", ["", "\n", "n\n"])
def test_nothing_happens_without_a_yes(bench, answer):
    bench.publish("esp32", esp())
    with pytest.raises(InputError, match="answer yes"):
        bench.flash("--board", "esp32", "--erase", answer=answer)
    assert not bench.log.exists()


def test_the_question_says_what_will_be_lost(bench):
    bench.publish("esp32-c3", esp(5, 0))
    assert "WILL BE ERASED" in bench.flash("--board", "esp32-c3", "--erase", answer="y\n")
    command = f"--chip esp32c3 --port {bench.ports[0]} write-flash --erase-all 0x0"
    assert bench.esptool() == (command, esp(5, 0))


def test_a_new_pico_is_flashed_by_its_drive_and_no_port_is_opened(bench, monkeypatch):
    monkeypatch.setattr("serial.serial_for_url", lambda *_, **__: pytest.fail("a port was opened"))
    drive = bench.drive()
    bench.publish("pico-w", uf2())
    said = bench.flash("--board", "pico w", "--yes")
    assert "MAY BE LOST" in said and "kept" not in said
    assert (drive / "firmware.uf2").read_bytes() == uf2()


@pytest.mark.parametrize("vanishes", [True, False])
def test_a_write_error_is_a_failure_unless_the_pico_has_restarted(bench, monkeypatch, vanishes):
    drive = bench.drive()

    def fsync(_):
        if vanishes:
            (drive / "INFO_UF2.TXT").unlink()
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(flashing.os, "fsync", fsync)
    arguments = ("--board", "pico", "--yes", "--firmware", bench.file(uf2()))
    if vanishes:
        assert "MicroPython is on" in bench.flash(*arguments)
    else:
        with pytest.raises(InputError, match="flashing failed"):
            bench.flash(*arguments)


def test_a_running_pico_is_erased_and_gets_the_image_on_its_own_drive(bench, pico):
    pico()
    other = bench.drive("another")
    bench.flash("--board", "pico", "--yes", "--erase", "--port", bench.ports[0])
    assert (bench.folder / "media/RPI-RP2/firmware.uf2").read_bytes() == uf2()
    assert not (other / "firmware.uf2").exists()


@pytest.mark.parametrize(
    ("fault", "message"), [({"good": 7}, "did not erase"), ({"chip": "RP2350"}, "check --board")]
)
def test_a_failed_erase_or_another_chip_stops_it(bench, pico, fault, message):
    pico(**fault)
    with pytest.raises(InputError, match=message):
        bench.flash("--board", "pico", "--yes", "--erase")
    assert not (bench.folder / "media").exists()


@pytest.mark.parametrize(
    ("running", "other"),
    [("pico", "pico-w"), ("pico-w", "pico"), ("pico2", "pico2-w"), ("pico2-w", "pico2")],
)
def test_a_pico_takes_only_firmware_that_finds_its_files(bench, pico, running, other):
    board = load_board(running)
    pico(board.chip.upper(), blocks=board.filesystem // 4096, name=board.title)
    for name in (running, other):
        bench.publish(name, micropython(name))
    for wrong in ([other], [running, "--firmware", bench.file(micropython(other))]):
        with pytest.raises(InputError, match=f"would be lost.*{board.title} with.*--erase"):
            bench.flash("--yes", "--board", *wrong)
    assert not (bench.folder / "media").exists()
    assert "FILES" not in bench.flash("--yes", "--board", running)
    assert (bench.folder / "media/RPI-RP2/firmware.uf2").read_bytes() == micropython(running)


@pytest.mark.parametrize(
    ("board", "image", "cause"),
    [
        ({"start": 0xA0000}, {}, None),
        ({"start": 0x2A0000}, {}, "they are elsewhere"),
        ({"name": "Raspberry Pi Pico"}, {"start": 0x2A0000}, "looks in 1,408 KB from 0x2a0000"),
        ({"start": 0xA0000}, {"end": 0xA0000}, "reaches into"),
        ({"start": 0xA0000, "fat": True}, {}, "on FAT"),
    ],
)
def test_files_of_the_right_size_may_still_be_lost(bench, pico, board, image, cause):
    pico(blocks=352, **board)
    arguments = ("--yes", "--board=pico", "--firmware", bench.file(micropython("pico", **image)))
    with pytest.raises(InputError, match=cause) if cause else contextlib.nullcontext():
        bench.flash(*arguments)
    assert (bench.folder / "media").exists() == (not cause)


def test_firmware_that_does_not_say_where_files_are_gets_no_promise(bench, pico):
    pico(blocks=352)
    arguments = ("--yes", "--firmware", bench.file(uf2()), "--board")
    with pytest.raises(InputError, match="would be lost"):
        bench.flash(*arguments, "pico-w")
    assert "MAY BE LOST" in bench.flash(*arguments, "pico")


APP = (0x10000, 0x1F0000, b"factory")


@pytest.mark.parametrize(
    ("megabytes", "partitions", "cause"),
    [
        (4, [APP], None),
        (4, [APP, (0x200000, 0x200000, b"vfs")], None),
        (8, [APP, (0x200000, 0x200000, b"vfs")], "in 2,048 KB from 0x200000.*in 6,144 KB"),
        (4, [(0x190000, 0x180000, b"ota_1"), (0x310000, 0xF0000, b"vfs")], "from 0x310000"),
        (2, [(0x10000, 0x160000, b"factory")], "from 0x170000"),
    ],
    ids=["1.26", "1.25", "1.25 on a larger flash", "OTA", "D2WD"],
)
def test_an_esp32_takes_only_firmware_that_finds_its_files(bench, megabytes, partitions, cause):
    flash = bytes(0x1000) + partitioned(*partitions)
    (bench.folder / "chip").write_bytes(flash.ljust(megabytes << 20, b"\xff"))
    bench.publish("esp32", partitioned(APP))
    if cause:
        with pytest.raises(InputError, match=f"would be lost.*{cause}.*--erase"):
            bench.flash("--board", "esp32", "--yes")
        assert not bench.log.exists()
    bench.flash("--board", "esp32", "--yes", *["--erase"] * bool(cause))
    assert bench.esptool()[1] == partitioned(APP)


@pytest.mark.parametrize(
    ("image", "message"), [(None, "could not download.*--firmware"), (b"<html>", "the download")]
)
def test_a_failed_download_touches_no_board(bench, image, message):
    if image:
        bench.publish("esp32", image)
    with pytest.raises(InputError, match=message):
        bench.flash("--board", "esp32", "--yes", "--erase")
    assert not bench.log.exists()


@pytest.mark.parametrize(
    ("board", "chip", "number", "offset"),
    [("esp32", "esp32", 0, 0x1000), ("esp32-c3", "esp32c3", 5, 0), ("esp32-s3", "esp32s3", 9, 0)],
)
def test_own_firmware_goes_to_the_chips_offset(bench, board, chip, number, offset):
    bench.flash("--board", board, "--yes", "--firmware", bench.file(esp(number, offset)))
    command = f"--chip {chip} --port {bench.ports[0]} write-flash {offset:#x}"
    assert bench.esptool() == (command, esp(number, offset))


@pytest.mark.parametrize(
    ("board", "data", "cause"),
    [
        ("pico", uf2(0xE48BFF59), "another chip"),
        ("pico", uf2(blocks=1), "cut short"),
        ("pico", esp(), "another kind"),
        ("esp32", uf2(), "another kind"),
        ("esp32-s3", esp(5, 0), "another chip"),
        ("esp32", esp(application=True), "overwrite the bootloader"),
        ("esp32", esp()[:-2], "no partition table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_firmware_that_could_not_start_is_refused(bench, board, data, cause):
    drive = bench.drive()
    with pytest.raises(InputError, match=f"firmware for the .*{cause}"):
        bench.flash("--board", board, "--yes", "--firmware", bench.file(data))
    assert not bench.log.exists() and not (drive / "firmware.uf2").exists()


@pytest.mark.parametrize(
    ("arguments", "plugged", "remedy"),
    [
        (["--board", "esp32"], [], "plug one in"),
        (["--board", "pico"], [], "hold BOOTSEL"),
        (["--board", "esp32"], ["one", "two"], "choose one with --port"),
        (["--board", "esp32", "--port", "*"], ["one", "two"], "not a USB serial port"),
        (["--board", "uno"], ["one"], "choose from esp32"),
        ([], ["one"], "name the board"),
    ],
)
def test_doubt_about_the_target_stops_it(bench, arguments, plugged, remedy):
    bench.ports = plugged
    with pytest.raises(InputError, match=remedy):
        bench.flash("--yes", *arguments)
    assert not bench.log.exists()


def test_two_drives_stop_it(bench):
    bench.drive("one"), bench.drive("two")
    with pytest.raises(InputError, match="unplug all but one"):
        bench.flash("--board", "pico", "--yes")


def test_a_failure_of_esptool_is_reported(bench):
    (bench.folder / "esptool/__main__.py").write_text("raise SystemExit(1)")
    with pytest.raises(InputError, match="flashing failed"):
        bench.flash("--board", "esp32", "--yes", "--firmware", bench.file(esp()))


def test_a_missing_tool_is_named(bench, monkeypatch):
    monkeypatch.setattr(flashing.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install esptool"):
        bench.flash("--board", "esp32", "--yes")
