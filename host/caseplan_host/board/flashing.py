"""Putting MicroPython on a board, through mpflash or esptool."""

import glob
import importlib.util
import os
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import typer

from caseplan_host.board import ports
from caseplan_host.board.catalog import Board, board_names, load_board
from caseplan_host.errors import InputError

VERSION = "1.29.0"

# Where systems mount the drive that a Pico becomes when BOOTSEL is held as it is plugged in.
MOUNTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*", *(f"{d}:/" for d in "DEFGHIJK"))
_DRIVE_IDS = {"rp2040": "Board-ID: RPI-RP2", "rp2350": "Board-ID: RP2350"}
_UF2_FAMILIES = {"rp2040": {0xE48BFF56}, "rp2350": {0xE48BFF59, 0xE48BFF5A}}
_BOOTSEL = "hold BOOTSEL while you plug it in, and wait for its drive to be mounted"


@dataclass(frozen=True)
class Job:
    """What is to be done to which board. Nothing has touched it yet."""

    board: Board
    target: str
    """A serial port, or a bootloader's drive."""
    firmware: Path | None
    erase: bool
    commands: list[tuple[str, ...]]
    """Python modules with their arguments; or none, to copy the firmware to the drive."""

    @property
    def warning(self) -> str:
        files = "ALL ITS FILES WILL BE ERASED." if self.erase else "Its files are kept."
        if self.board.port == "esp32" and not self.erase:
            files += " If it has run anything but MicroPython, use --erase."
        return (
            f"This replaces the firmware of the {self.board.title} on {self.target} with "
            f"{self.firmware or 'MicroPython ' + VERSION}. {files}"
        )

    def run(self) -> None:
        if self.firmware and not self.commands:
            shutil.copyfile(self.firmware, Path(self.target, "firmware.uf2"))
        for command in self.commands:
            if subprocess.run([sys.executable, "-m", *command], stdout=2).returncode:
                raise InputError(
                    "flashing failed, as reported above. Check --board, close other programs that "
                    "use the port, hold BOOT or BOOTSEL as you plug the board in, and try again"
                )


def prepare(name: str | None, port: str | None, firmware: Path | None, erase: bool) -> Job:
    """Work out the job, refusing whatever can be seen to be wrong before it starts."""
    board = load_board(name or _ask_board())
    drive = _find_drive(board) if board.port == "rp2" and not port else None
    if firmware:
        _check_firmware(firmware, board)
    if board.port == "rp2":
        if not drive and (firmware or not (port or ports.usb_ports())):
            raise InputError(f"no {board.title} found in its bootloader: {_BOOTSEL}")
        if drive and erase:
            raise InputError("a Pico's bootloader cannot erase its files: leave out --erase")
    target = drive or _serial_port(port)
    esptool = ("esptool", "--chip", board.chip, "--port", target)
    commands: list[tuple[str, ...]] = []
    if not firmware:
        if board.port == "esp32":  # mpflash would force its image onto another kind of chip
            commands.append((*esptool, "read-mac"))
        commands.append(
            (
                *("mpflash.cli_main", "flash", "--version", VERSION, "--board", board.firmware),
                *("--port", board.port, "--volume" if drive else "--serial", target),
                "--erase" if erase else "--no-erase",
            )
        )
    elif not drive:
        image = (hex(board.firmware_offset), str(firmware.absolute()))
        commands.append((*esptool, "write-flash", *(["--erase-all"] if erase else []), *image))
    tools = [command[0].partition(".")[0] for command in commands]
    if missing := " ".join(tool for tool in tools if not importlib.util.find_spec(tool)):
        raise InputError(f"flashing needs more: run `{sys.executable} -m pip install {missing}`")
    return Job(board, target, firmware, erase, commands)


def _ask_board() -> str:
    choices = ", ".join(board_names())
    if not sys.stdin.isatty():
        raise InputError(f"name the board with --board: {choices}")
    return typer.prompt(f"Which board ({choices})?", prompt_suffix=" ", err=True)


def _find_drive(board: Board) -> str | None:
    drives = sorted(
        os.path.dirname(info)
        for pattern in MOUNTS
        for info in glob.glob(os.path.join(pattern, "INFO_UF2.TXT"))
        if _DRIVE_IDS[board.chip] in Path(info).read_text(errors="replace")
    )
    if len(drives) > 1:
        raise InputError(f"several boards found ({', '.join(drives)}): unplug all but one")
    return drives[0] if drives else None


def _serial_port(port: str | None) -> str:
    if port in (None, "auto"):
        return ports.find_port()
    # mpflash takes a pattern, and flashes every board that it matches.
    for known in ports.usb_ports():
        if os.path.realpath(known) == os.path.realpath(port):
            return known
    raise InputError(f"{port} is not a USB serial port: see `mpremote devs`")


def _check_firmware(firmware: Path, board: Board) -> None:
    image = firmware.read_bytes()
    if board.port == "esp32":
        fits = image.startswith(b"\xe9")  # esptool checks the chip
    else:
        blocks = range(0, len(image) - 511, 512)
        families = {struct.unpack_from("<I", image, at + 28)[0] for at in blocks}
        fits = image.startswith(b"UF2\n") and bool(families & _UF2_FAMILIES[board.chip])
    if not fits:
        kind = ".bin" if board.port == "esp32" else ".uf2"
        raise InputError(f"{firmware} is not {kind} firmware for the {board.title}")
