"""Firmware images: fetching MicroPython's own, and telling whether one suits a board."""

import http.client
import re
import struct
from urllib.parse import urljoin
from urllib.request import urlopen

from caseplan_host.board.catalog import Board
from caseplan_host.errors import InputError

VERSION = "1.29.0"
SITE = "https://micropython.org/"

_PATIENCE_SECONDS = 30

RP2_FLASH = 0x10000000
"""The address at which a Pico sees its flash."""
_RP2_WINDOW = 16 << 20
_UF2_BLOCK = 512
_UF2_FAMILIES = {"rp2040": {0xE48BFF56}, "rp2350": {0xE48BFF59, 0xE48BFF5A}}

_ESP_MAGIC = b"\xe9"
_ESP_CHIPS = {"esp32": 0, "esp32c3": 5, "esp32s3": 9}  # at byte 12 of an image
_ESP_APPLICATION = b"\x32\x54\xcd\xab"  # at byte 32, where a bootloader has something else
ESP_TABLE_PLACES = range(0x8000, 0x20000, 0x1000)
ESP_PARTITION = b"\xaa\x50"


def suffix(board: Board) -> str:
    """How the name of the board's firmware file ends."""
    return ".bin" if board.port == "esp32" else ".uf2"


def download(board: Board) -> bytes:
    """The board's stock firmware. Its name holds a date, so it is looked up on the board's page."""
    page = urljoin(SITE, f"download/{board.firmware}/")
    ending = re.escape(f"-v{VERSION}{suffix(board)}")
    try:
        with urlopen(page, timeout=_PATIENCE_SECONDS) as reply:
            listing = reply.read().decode(errors="replace")
        link = re.search(rf"(/resources/firmware/{board.firmware}-\d{{8}}{ending})[\"']", listing)
        if not link:
            raise OSError(f"the page does not list {VERSION}")
        with urlopen(urljoin(SITE, link[1]), timeout=_PATIENCE_SECONDS) as reply:
            image = reply.read()
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"could not download MicroPython, so nothing was changed ({error}): fetch the "
            f"{suffix(board)} file from {page} and pass it with --firmware"
        ) from error
    check(image, board, "the download")
    return image


def check(image: bytes, board: Board, name: str) -> None:
    """Refuse an image with which the board could not start."""
    cause = _esp_flaw(image, board) if board.port == "esp32" else _uf2_flaw(image, board)
    if cause:
        raise InputError(f"{name} is not {suffix(board)} firmware for the {board.title}: {cause}")


def uf2_contents(image: bytes, board: Board) -> bytes:
    """What a Pico's flash starts with once `image` is written."""
    flash = bytearray()
    for at in range(0, len(image) - _UF2_BLOCK + 1, _UF2_BLOCK):
        address, size, _, _, family = struct.unpack_from("<5I", image, at + 12)
        start, data = address - RP2_FLASH, image[at + 32 : at + _UF2_BLOCK][:size]
        if family in _UF2_FAMILIES[board.chip] and 0 <= start < _RP2_WINDOW:
            flash += b"\xff" * (start - len(flash))
            flash[start : start + len(data)] = data
    return bytes(flash)


def esp_table(flash: bytes, offset: int) -> int | None:
    """Where the partition table is in `flash`, which is an ESP32's from `offset` on."""
    places = (place - offset for place in ESP_TABLE_PLACES)
    return next((at for at in places if flash.startswith(ESP_PARTITION, at)), None)


def _uf2_flaw(image: bytes, board: Board) -> str:
    if not image.startswith(b"UF2\n"):
        return "it is another kind of file"
    places = range(0, len(image) - _UF2_BLOCK + 1, _UF2_BLOCK)
    blocks = [struct.unpack_from("<II", image, at + 24) for at in places]
    totals = [total for total, family in blocks if family in _UF2_FAMILIES[board.chip]]
    if not totals:
        return "it is for another chip"
    return "it is cut short" if len(totals) < max(totals) else ""


def _esp_flaw(image: bytes, board: Board) -> str:
    # esptool writes whatever it is given, and checks the chip only of what it can parse.
    if not image.startswith(_ESP_MAGIC):
        return "it is another kind of file"
    if int.from_bytes(image[12:14], "little") != _ESP_CHIPS[board.chip]:
        return "it is for another chip"
    if image.startswith(_ESP_APPLICATION, 32):
        return "it is an application alone, like an .app-bin, and would overwrite the bootloader"
    if esp_table(image, board.firmware_offset) is None:
        return "it has no partition table"
    return ""
