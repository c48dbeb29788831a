"""`caseplan flash`, against stand-ins for the download site, USB ports, drives and esptool."""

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
import json, sys
json.dump([sys.argv[1:-1], open(sys.argv[-1], "rb").read().hex()], open({log!r}, "w"))
"""
# As boot.py, this makes the virtual board a Pico whose last block may be worn out.
PICO = """
import sys
class Flash:
    erased = []
    def ioctl(self, operation, block):
        if operation == 6:
            self.erased.append(block)
        return 8
    def readblocks(self, block, buffer):
        buffer[:] = bytes([255 if block in self.erased and block < {good} else 0]) * 8
class rp2:
    Flash = Flash
class system:
    platform, modules = sys.platform, sys.modules
    class implementation:
        _machine = "A board with {chip}"
sys.modules.update(rp2=rp2, sys=system)
"""


def uf2(family=0xE48BFF56, blocks=2):
    return (b"UF2\n" + bytes(20) + struct.pack("<II", 2, family)).ljust(512, b"\0") * blocks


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

    def drive(self, name="RPI-RP2"):
        drive = self.folder / "media" / name
        drive.mkdir(parents=True)
        (drive / "INFO_UF2.TXT").write_text("UF2 Bootloader v3.0\nBoard-ID: RPI-RP2\n")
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

    def plug(chip="RP2040", good=8):
        put(virtual_board, "/boot.py", PICO.format(chip=chip, good=good).encode())
        bench.ports = [virtual_board.port]
        bench.publish("pico", uf2())
        monkeypatch.setattr(Connection, "launch", lambda *_: bench.drive())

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
    assert "files are kept" in bench.flash("--board", "pico w", "--yes")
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
