"""Runs under MicroPython: FORM PACK saves with every amount of room left on littlefs or FAT."""

import os
import sys

import vfs
from ram_flash import Flash

from caseplan.pack import Pack
from caseplan.saving import Saver

BLOCK = 512
flash = Flash(BLOCK, 128)
outcomes = set()
for room in range(1, 30):
    path = flash.mount(*sys.argv[1:])
    kept = Pack(path).read(b"TASK")
    with open("/flash/log", "wb") as file:
        file.write(bytes((os.statvfs("/flash")[3] - room) * (BLOCK - 8)))
    free = os.statvfs("/flash")[3]
    saver = Saver(Pack(path))
    try:
        saver.save([(b"CASE", b"new" * 1000)])
        outcomes.add("saved")
        assert Pack(path).read(b"CASE") == b"new" * 1000
    except OSError as error:
        assert error.errno == 28
        outcomes.add("refused")
        if Pack(path).read(b"CASE") != b"new" * 1000:  # FAT may have staged it all
            assert Pack(path).read(b"CASE") == b"old"
            assert os.statvfs("/flash")[3] == free
    os.remove("/flash/log")
    saver.save([(b"CASE", b"later")])
    assert Pack(path).read(b"CASE") == b"later" and Pack(path).read(b"TASK") == kept
    assert os.listdir("/flash") == ["robot.cpk"]
    vfs.umount("/flash")
assert outcomes == {"saved", "refused"}, outcomes
print("ok")
