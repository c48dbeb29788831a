"""`caseplan flash`, against stand-ins for the USB ports, the drives, mpflash and esptool."""

import json
import struct

import pytest
from typer.testing import CliRunner

from caseplan_host.board import flashing, ports
from caseplan_host.cli import app
from caseplan_host.errors import InputError

TOOL = "import json, sys; open({log!r}, 'w').write(json.dumps([{name!r}, *sys.argv[1:]]))"


class Bench:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        self.ports = [str(folder / "ttyUSB0")]

    def flash(self, *arguments, answer=""):
        command = ["flash", *map(str, arguments)]
        return CliRunner().invoke(app, command, input=answer, catch_exceptions=False).output

    def command(self):
        return " ".join(json.loads(self.log.read_text()))

    def drive(self, name="RPI-RP2"):
        drive = self.folder / "media" / name
        drive.mkdir(parents=True)
        (drive / "INFO_UF2.TXT").write_text("UF2 Bootloader v3.0\nBoard-ID: RPI-RP2\n")
        return drive

    def file(self, data):
        (self.folder / "image").write_bytes(data)
        return self.folder / "image"


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    for name, file in (("mpflash", "cli_main.py"), ("esptool", "__main__.py")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").touch()
        (tmp_path / name / file).write_text(TOOL.format(log=str(bench.log), name=name))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ports, "usb_ports", lambda: bench.ports)
    monkeypatch.setattr(flashing, "MOUNTS", [str(tmp_path / "media/*")])
    return bench


def uf2(family):
    return (b"UF2\n" + bytes(24) + struct.pack("<I", family)).ljust(512, b"\0")


@pytest.mark.parametrize("answer", ["", "\n", "n\n"])
def test_nothing_happens_without_a_yes(bench, answer):
    with pytest.raises(InputError, match="nothing was changed"):
        bench.flash("--board", "esp32", "--erase", answer=answer)
    assert not bench.log.exists()


def test_the_question_says_what_will_be_lost(bench):
    assert "WILL BE ERASED" in bench.flash("--board", "esp32-c3", "--erase", answer="y\n")
    assert bench.command() == (
        "mpflash flash --version 1.29.0 --board ESP32_GENERIC_C3 --port esp32 "
        f"--serial {bench.ports[0]} --erase"
    )


def test_files_are_kept_by_default(bench):
    assert "files are kept" in bench.flash("--board", "pico w", "--yes")
    assert bench.command().endswith(f"RPI_PICO_W --port rp2 --serial {bench.ports[0]} --no-erase")


def test_a_new_pico_is_found_by_its_drive(bench):
    drive = bench.drive()
    bench.flash("--board", "pico", "--yes")
    assert f"--volume {drive}" in bench.command()


def test_own_firmware_is_copied_to_the_drive(bench):
    drive = bench.drive()
    bench.flash("--board", "pico", "--yes", "--firmware", bench.file(uf2(0xE48BFF56)))
    assert (drive / "firmware.uf2").read_bytes() == uf2(0xE48BFF56)


@pytest.mark.parametrize(
    ("board", "chip", "offset"),
    [("esp32", "esp32", "0x1000"), ("esp32-c3", "esp32c3", "0x0"), ("esp32-s3", "esp32s3", "0x0")],
)
def test_own_firmware_goes_to_the_chips_offset(bench, board, chip, offset):
    image = bench.file(b"\xe9 firmware")
    bench.flash("--board", board, "--yes", "--firmware", image)
    port = bench.ports[0]
    assert bench.command() == f"esptool --chip {chip} --port {port} write-flash {offset} {image}"


@pytest.mark.parametrize(
    ("board", "data"), [("pico", uf2(0xE48BFF59)), ("pico", b"\xe9"), ("esp32", uf2(0xE48BFF56))]
)
def test_firmware_for_another_chip_is_refused(bench, board, data):
    bench.drive()
    with pytest.raises(InputError, match="firmware for the"):
        bench.flash("--board", board, "--yes", "--firmware", bench.file(data))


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


def test_a_failure_of_the_tool_is_reported(bench):
    (bench.folder / "mpflash/cli_main.py").write_text("raise SystemExit(1)")
    with pytest.raises(InputError, match="flashing failed"):
        bench.flash("--board", "esp32", "--yes")


def test_the_chip_is_checked_before_mpflash_writes(bench):
    refuse = "import sys; sys.exit(sys.argv[1:3] != ['--chip', 'esp32c3'])"
    (bench.folder / "esptool/__main__.py").write_text(refuse)
    with pytest.raises(InputError, match="Check --board"):
        bench.flash("--board", "esp32", "--yes")
    assert not bench.log.exists()
    bench.flash("--board", "esp32-c3", "--yes")
    assert bench.command().startswith("mpflash")


def test_a_missing_tool_is_named(bench, monkeypatch):
    monkeypatch.setattr(flashing.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install esptool mpflash"):
        bench.flash("--board", "esp32", "--yes")
