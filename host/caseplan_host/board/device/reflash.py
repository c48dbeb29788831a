"""Runs on a Pico, with MicroPython of any age, whose firmware is about to be replaced."""

import sys
import time

_BLOCK_COUNT, _BLOCK_SIZE, _BLOCK_ERASE = 4, 5, 6  # ioctl operations


def machine_name() -> str:
    return getattr(sys.implementation, "_machine", None) or __import__("os").uname().machine


def files() -> "tuple[int, bool]":
    """The file system's size, and whether it is FAT."""
    block = _first_block()
    count = __import__("rp2").Flash().ioctl(_BLOCK_COUNT, 0)
    return count * len(block), block[510:512] == b"\x55\xaa"


def begins_at(address: int) -> bool:
    """Whether the file system's first block is what the processor sees at `address`."""
    block = _first_block()
    return __import__("uctypes").bytearray_at(address, len(block)) == block


def _first_block() -> bytearray:
    flash = __import__("rp2").Flash()
    block = bytearray(flash.ioctl(_BLOCK_SIZE, 0))
    flash.readblocks(0, block)
    return block


def erase() -> None:
    """Erase the file system's blocks, and end with the word "erased" if all of them then were."""
    flash = __import__("rp2").Flash()
    block = bytearray(flash.ioctl(_BLOCK_SIZE, 0))
    blank = b"\xff" * len(block)
    for number in range(flash.ioctl(_BLOCK_COUNT, 0)):
        flash.ioctl(_BLOCK_ERASE, number)
        flash.readblocks(number, block)
        if block != blank:
            return
        print(number)  # so that the host does not give up
    print("erased")


def bootloader() -> None:
    time.sleep(0.1)  # for the host to see that this has started
    __import__("machine").bootloader()
