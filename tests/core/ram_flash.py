"""Runs under MicroPython: real littlefs or FAT, on a block device that allocates nothing."""

import vfs

from caseplan.compat import micropython, ptr8


@micropython.viper
def _move(target, to: int, source, at: int, size: int):
    written, read = ptr8(target), ptr8(source)
    for i in range(size):
        written[to + i] = read[at + i]


class Flash:
    failing = False

    def __init__(self, block, blocks):
        self.block, self.blocks, self.data = block, blocks, bytearray(block * blocks)

    def readblocks(self, block, buffer, offset=0):
        _move(buffer, 0, self.data, block * self.block + offset, len(buffer))

    def writeblocks(self, block, buffer, offset=0):
        if self.failing:
            return -5
        _move(self.data, block * self.block + offset, buffer, 0, len(buffer))

    def ioctl(self, operation, _):
        return self.blocks if operation == 4 else self.block if operation == 5 else 0

    def mount(self, form, pack):
        """Format, mount at /flash as a Pico would, and copy the file `pack` to robot.cpk."""
        system, options = (vfs.VfsFat, {}) if form == "FAT" else (vfs.VfsLfs2, {"progsize": 256})
        system.mkfs(self, **options)
        vfs.mount(system(self, **options), "/flash")
        with open(pack, "rb") as source, open("/flash/robot.cpk", "wb") as file:
            file.write(source.read())
        return "/flash/robot.cpk"
