"""Putting MicroPython on a board: through esptool, or through a Pico's bootloader drive.

Nothing is ever sent to any port but the one that the user agreed to.
"""

import glob
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import typer

from caseplan_host.board import images, ports
from caseplan_host.board.catalog import Board, board_names, load_board
from caseplan_host.board.connection import connect
from caseplan_host.errors import InputError
from caseplan_host.terminal import note

# Where systems mount the drive that a Pico becomes when BOOTSEL is held as it is plugged in.
MOUNTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*", *(f"{d}:/" for d in "DEFGHIJK"))
MOUNT_SECONDS = 30
_DRIVE_IDS = {"rp2040": "Board-ID: RPI-RP2", "rp2350": "Board-ID: RP2350"}
_INFO = "INFO_UF2.TXT"
_BOOTSEL = "hold BOOTSEL while you plug it in, and wait for its drive to be mounted"


@dataclass(frozen=True)
class Job:
    """What is to be done to which board. Nothing has touched it yet."""

    board: Board
    target: str
    """A serial port, or a bootloader's drive."""
    at_drive: bool
    firmware: Path | None
    erase: bool

    @property
    def warning(self) -> str:
        files = "ALL ITS FILES WILL BE ERASED." if self.erase else "Its files are kept."
        if not self.erase and not self.at_drive:
            files += " What it has learned and not saved may be lost."
        if self.board.port == "esp32" and not self.erase:
            files += " If it has run anything but MicroPython, use --erase."
        return (
            f"This replaces the firmware of the {self.board.title} on {self.target} with "
            f"{self.firmware or 'MicroPython ' + images.VERSION}. {files}"
        )

    def run(self) -> None:
        """Do it. The board is touched only once the image is at hand."""
        image = self.firmware.read_bytes() if self.firmware else images.download(self.board)
        if self.board.port == "esp32":
            self._write_esp(image)
        else:
            _copy(image, self.target if self.at_drive else self._enter_bootloader())

    def _write_esp(self, image: bytes) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "firmware.bin")
            file.write_bytes(image)
            # Given --chip, esptool refuses another kind of chip before it erases or writes.
            command = ["--chip", self.board.chip, "--port", self.target, "write-flash"]
            command += ["--erase-all"] * self.erase + [hex(self.board.firmware_offset), str(file)]
            if subprocess.run([sys.executable, "-m", "esptool", *command], stdout=2).returncode:
                raise InputError(
                    "flashing failed, as reported above. Check --board, close other programs that "
                    "use the port, hold BOOT as you plug the board in, and try again"
                )

    def _enter_bootloader(self) -> str:
        """Turn a Pico that runs MicroPython into a drive, and return that."""
        others = set(_drives(self.board))
        with connect(self.target) as connection:
            connection.load("reflash.py")
            machine = connection.call("machine_name")
            if self.board.chip not in machine.lower():
                raise InputError(
                    f"{self.target} is a {machine}, not a {self.board.title}, so nothing was "
                    "changed: check --board"
                )
            if self.erase:
                note("Erasing its files")
                if connection.execute("erase()").split()[-1:] != ["erased"]:
                    raise InputError("the board's flash did not erase, so its firmware was kept")
            connection.launch("bootloader()")
        deadline = time.monotonic() + MOUNT_SECONDS
        while not (drive := _only(sorted(set(_drives(self.board)) - others))):
            if time.monotonic() > deadline:
                raise InputError(
                    ("its files are erased, but " if self.erase else "")
                    + "the board's drive was not mounted, so its firmware is unchanged: "
                    "mount the drive, and run this again with no --port or --erase"
                )
            time.sleep(0.2)
        return drive


def prepare(name: str | None, port: str | None, firmware: Path | None, erase: bool) -> Job:
    """Work out the job, refusing whatever can be seen to be wrong before it starts."""
    board = load_board(name or _ask_board())
    port = None if port == "auto" else port
    if firmware:
        images.check(firmware.read_bytes(), board, str(firmware))
    if board.port == "rp2" and not port:
        if drive := _only(_drives(board)):
            if erase:
                raise InputError("a Pico's bootloader cannot erase its files: leave out --erase")
            return Job(board, drive, True, firmware, erase)
        if not ports.usb_ports():
            raise InputError(f"no {board.title} found in its bootloader: {_BOOTSEL}")
    target = _serial_port(port)
    if board.port == "esp32" and not importlib.util.find_spec("esptool"):
        raise InputError(f"flashing needs more: run `{sys.executable} -m pip install esptool`")
    return Job(board, target, False, firmware, erase)


def _ask_board() -> str:
    choices = ", ".join(board_names())
    if not sys.stdin.isatty():
        raise InputError(f"name the board with --board: {choices}")
    return typer.prompt(f"Which board ({choices})?", prompt_suffix=" ", err=True)


def _drives(board: Board) -> list[str]:
    return sorted(
        os.path.dirname(info)
        for pattern in MOUNTS
        for info in glob.glob(os.path.join(pattern, _INFO))
        if _DRIVE_IDS[board.chip] in Path(info).read_text(errors="replace")
    )


def _only(drives: list[str]) -> str | None:
    if len(drives) > 1:
        raise InputError(f"several boards found ({', '.join(drives)}): unplug all but one")
    return drives[0] if drives else None


def _serial_port(port: str | None) -> str:
    if port is None:
        return ports.find_port()
    for known in ports.usb_ports():
        if os.path.realpath(known) == os.path.realpath(port):
            return known
    raise InputError(f"{port} is not a USB serial port: see `mpremote devs`")


def _copy(image: bytes, drive: str) -> None:
    written = False
    try:
        with open(Path(drive, "firmware.uf2"), "wb") as file:
            file.write(image)
            file.flush()
            written = True
            os.fsync(file.fileno())
    except OSError as error:
        # A Pico restarts as it gets the last block, and takes its drive away from under the file.
        if not written or os.path.exists(Path(drive, _INFO)):
            raise InputError(f"flashing failed ({error}): {_BOOTSEL}, and try again") from error
