"""Runs under MicroPython: OUTPUT SIZE makes a Pico's file system from `HEX PATH` lines of input."""

import os
import sys

import vfs  # pyright: ignore[reportMissingImports]

_BLOCK = 4096


class Flash:
    def __init__(self, size: int) -> None:
        self.data = bytearray(b"\xff" * size)

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        start = block * _BLOCK + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def writeblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        start = block * _BLOCK + offset
        self.data[start : start + len(buffer)] = buffer

    def ioctl(self, operation: int, _: int) -> int:
        return {4: len(self.data) // _BLOCK, 5: _BLOCK}.get(operation, 0)


flash = Flash(int(sys.argv[2]))
vfs.VfsLfs2.mkfs(flash, progsize=256)
vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/image")
folders = set()
for line in sys.stdin:
    data, path = line[:-1].split(" ", 1)
    parts = path.split("/")
    for depth in range(2, len(parts)):
        folder = "/".join(parts[:depth])
        if folder not in folders:
            folders.add(folder)
            os.mkdir("/image" + folder)
    with open("/image" + path, "wb") as file:
        file.write(bytes.fromhex(data))
with open(sys.argv[1], "wb") as file:
    file.write(flash.data)
