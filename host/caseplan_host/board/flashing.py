"""Putting MicroPython on a board: through esptool, or through a Pico's bootloader drive.

Nothing is ever sent to any port but the one that the user agreed to.
"""

import glob
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import typer

from caseplan_host.board import images, ports, storage
from caseplan_host.board.catalog import Board, board_names, load_board
from caseplan_host.board.connection import Connection, connect
from caseplan_host.board.storage import Place
from caseplan_host.errors import InputError
from caseplan_host.terminal import note

# Where systems mount the drive that a Pico becomes when BOOTSEL is held as it is plugged in.
MOUNTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*", *(f"{d}:/" for d in "DEFGHIJK"))
MOUNT_SECONDS = 30
_DRIVE_IDS = {"rp2040": "Board-ID: RPI-RP2", "rp2350": "Board-ID: RP2350"}
_PICO_FLASH = {"rp2040": 2 << 20, "rp2350": 4 << 20}
_STAY = ("--after", "no-reset")  # a board that was put into its bootloader by hand must stay there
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
        """What the user is asked to agree to. The board has not been asked anything yet."""
        if self.erase:
            files = "ALL ITS FILES WILL BE ERASED."
        elif self.at_drive:
            files = (
                "ANY FILES ON IT MAY BE LOST: its bootloader cannot say where they are, and "
                "firmware that looks elsewhere formats the flash, as a Pico's does after a Pico "
                "W's. If it runs MicroPython, plug it in without BOOTSEL, so that it can be asked."
            )
        elif self.firmware and not self._place(self.firmware.read_bytes()):
            files = "ITS FILES MAY BE LOST: that firmware does not say where it looks for them."
        else:
            files = (
                "It stops if that firmware would not find the board's files. "
                "What the board has learned and not saved may be lost."
            )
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
            _copy(image, self.target if self.at_drive else self._enter_bootloader(image))

    def _place(self, image: bytes) -> Place | None:
        if self.board.port == "esp32":
            return storage.in_partitions(image, self.board.firmware_offset)
        return storage.in_uf2(image, self.board)

    def _write_esp(self, image: bytes) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "flash.bin")
            if not self.erase:
                self._check_esp_files(image, file)
            file.write_bytes(image)
            erase = ["--erase-all"] * self.erase
            self._esptool("write-flash", *erase, hex(self.board.firmware_offset), str(file))

    def _check_esp_files(self, image: bytes, file: Path) -> None:
        first, end = images.ESP_TABLE_PLACES.start, images.ESP_TABLE_PLACES.stop
        file.touch()
        self._esptool(*_STAY, "read-flash", hex(first), hex(end - first), str(file))
        old, new = storage.in_partitions(file.read_bytes(), first), self._place(image)
        if not (old and new):  # with no partition table, it has no files
            return
        if old.start == new.start and (old.size is None) != (new.size is None):
            said = self._esptool(*_STAY, "flash-id", output=subprocess.PIPE)
            if not (found := re.search(r"flash size: (\d+)MB", said)):
                raise _would_lose(f"the flash's size is unknown, and they are in {old}")
            rest = (int(found[1]) << 20) - (old.start or 0)
            old, new = (Place(place.start, place.size or rest) for place in (old, new))
        _check_place(old, new, self.board.firmware_offset + len(image))

    def _esptool(self, *arguments: str, output: int = 2) -> str:
        # Given --chip, esptool refuses another kind of chip before it erases or writes.
        command = ["esptool", "--chip", self.board.chip, "--port", self.target, *arguments]
        done = subprocess.run([sys.executable, "-m", *command], stdout=output, errors="replace")
        if done.returncode:
            raise InputError(
                "flashing failed, as reported above. Check --board, close other programs that "
                "use the port, hold BOOT as you plug the board in, and try again"
            )
        return done.stdout

    def _check_pico_files(self, connection: Connection, machine: str, image: bytes) -> None:
        size, fat = connection.call("files")
        if fat:
            raise _would_lose("they are on FAT, and a Pico's stock firmware mounts only littlefs")
        new = self._place(image) or Place(None, self.board.filesystem)
        hint = f". It says that it is a {machine}: check --board"
        written = len(images.uf2_contents(image, self.board))
        _check_place(Place(None, size), new, written, hint)
        # Files end with the flash, which on another maker's board may be of another size.
        stock = machine.startswith("Raspberry Pi Pico") and size == self.board.filesystem
        if stock:
            _check_place(Place(_PICO_FLASH[self.board.chip] - size, size), new, written, hint)
        elif new.start and not connection.call("begins_at", images.RP2_FLASH + new.start):
            raise _would_lose(f"the new firmware looks in {new}, and they are elsewhere{hint}")

    def _enter_bootloader(self, image: bytes) -> str:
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
            else:
                self._check_pico_files(connection, machine, image)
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


def _check_place(old: Place, new: Place, written: int, hint: str = "") -> None:
    # `written` is how far the new firmware reaches into the flash.
    if old.differs(new):
        raise _would_lose(f"they are in {old}, and the new firmware looks in {new}{hint}")
    if written > (old.start or new.start or written):
        raise _would_lose("the image reaches into the flash that holds them")


def _would_lose(cause: str) -> InputError:
    return InputError(
        f"the board's files would be lost, so nothing was changed: {cause}. To go ahead, copy "
        "what you need with `caseplan pull` and `mpremote cp`, and pass --erase"
    )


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
