"""Runs under MicroPython: saves a pack with every amount of room left on littlefs or FAT."""

import os
import sys

import vfs

from caseplan.pack import Pack
from caseplan.saving import write

BLOCK, BLOCKS = 512, 128
PATH = "/flash/robot.cpk"


class Flash:
    data = bytearray(BLOCK * BLOCKS)

    def readblocks(self, block, buffer, offset=0):
        buffer[:] = self.data[block * BLOCK + offset : block * BLOCK + offset + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        self.data[block * BLOCK + offset : block * BLOCK + offset + len(buffer)] = buffer

    def ioctl(self, operation, _):
        return {4: BLOCKS, 5: BLOCK}.get(operation, 0)


system = vfs.VfsLfs2 if sys.argv[1] == "littlefs" else vfs.VfsFat
outcomes = set()
for room in range(1, 30):
    system.mkfs(Flash())
    vfs.mount(system(Flash()), "/flash")
    write(PATH, 1, {b"TASK": b"t" * 2000, b"CASE": b"old"})
    with open("/flash/log", "wb") as file:
        file.write(bytes((os.statvfs("/flash")[3] - room) * (BLOCK - 8)))
    free = os.statvfs("/flash")[3]
    base = Pack(PATH)
    try:
        write(PATH, 1, {b"CASE": b"new" * 1000}, base)
        outcomes.add("saved")
        assert Pack(PATH).read(b"CASE") == b"new" * 1000
    except OSError as error:
        assert error.errno == 28
        outcomes.add("refused")
        if Pack(PATH).read(b"CASE") != b"new" * 1000:  # FAT may have staged it all
            assert Pack(PATH).read(b"CASE") == b"old"
            assert os.statvfs("/flash")[3] == free
    os.remove("/flash/log")
    write(PATH, 1, {b"CASE": b"later"}, base)
    assert Pack(PATH).read(b"CASE") == b"later" and Pack(PATH).read(b"TASK") == b"t" * 2000
    assert os.listdir("/flash") == ["robot.cpk"]
    vfs.umount("/flash")
assert outcomes == {"saved", "refused"}, outcomes
print("ok")
