"""Where in its flash a firmware keeps the board's files.

Firmware that looks for them in another place, or in one of another size, cannot mount them. A
Pico's then formats the flash. An ESP32's does that if the place begins blank, and else hangs.
"""

import struct
from typing import NamedTuple

from caseplan_host.board import images
from caseplan_host.board.catalog import Board

# The Pico SDK's "binary info", which picotool prints.
_INFO_START, _INFO_END = 0x7188EBF2, 0xE71AA390
_INFO_WITHIN = 4096
_BLOCK_DEVICE = struct.pack("<H2s", 7, b"MP")
_WRITABLE = 2

_PARTITION = struct.Struct("<4xII16s4x")
_FILE_LABELS = (b"vfs", b"ffat")


class Place(NamedTuple):
    """A stretch of flash. What is not known of it is None."""

    start: int | None
    size: int | None

    def differs(self, other: "Place") -> bool:
        """Whether the two are known not to be the same."""
        return any(
            None not in pair and pair[0] != pair[1] for pair in zip(self, other, strict=True)
        )

    def __str__(self) -> str:
        size = "the flash" if self.size is None else f"{self.size // 1024:,} KB"
        return size if self.start is None else f"{size} from {self.start:#x}"


def in_uf2(image: bytes, board: Board) -> Place | None:
    """The place that a Pico's firmware declares, if it does."""
    flash = images.uf2_contents(image, board)

    def words(address: int, count: int) -> tuple[int, ...]:
        at = address - images.RP2_FLASH
        inside = 0 <= at <= len(flash) - 4 * count
        return struct.unpack_from(f"<{count}I", flash, at) if inside else (0,) * count

    header = flash.find(struct.pack("<I", _INFO_START), 0, _INFO_WITHIN)
    _, first, end, _, marker = words(images.RP2_FLASH + header, 5)
    if marker != _INFO_END:
        return None
    for pointer in range(first, min(end, first + _INFO_WITHIN), 4):
        kind, _, address, size, _, flags = words(words(pointer, 1)[0], 6)
        if struct.pack("<I", kind) == _BLOCK_DEVICE and flags & _WRITABLE:
            return Place(address - images.RP2_FLASH, size)
    return None


def in_partitions(flash: bytes, offset: int) -> Place | None:
    """The place by an ESP32's partition table, given its `flash` from `offset` on.

    With no partition for files, they take all the flash after the last, however large that is.
    """
    at = images.esp_table(flash, offset)
    if at is None:
        return None
    partitions: dict[bytes, tuple[int, int]] = {}
    while flash.startswith(images.ESP_PARTITION, at) and at + _PARTITION.size <= len(flash):
        start, size, label = _PARTITION.unpack_from(flash, at)
        partitions[label.rstrip(b"\0")] = start, size
        at += _PARTITION.size
    for label in _FILE_LABELS:
        if label in partitions:
            return Place(*partitions[label])
    return Place(max(map(sum, partitions.values()), default=None), None)
