"""Cut the power at each write of a save of updates, under MicroPython: PACK FORM."""

import sys

import vfs
from ram_flash import Flash

from caseplan import Planner

OLD, NEW = {"dist w0-2 w0-1": 7}, {"dist w0-2 w0-1": 8, "edge w0-2 w1-2": False}


class Fading(Flash):
    writes = -1  # that are left

    def writeblocks(self, block, buffer, offset=0):
        self.failing = not self.writes
        self.writes -= not self.failing
        return super().writeblocks(block, buffer, offset)


flash = Fading(4096, 64)
path = flash.mount(sys.argv[2], sys.argv[1])
planner = Planner(path)
planner.update(OLD)
assert planner.save()
before, seen = bytes(flash.data), []
system = vfs.VfsFat if sys.argv[2] == "FAT" else lambda f: vfs.VfsLfs2(f, progsize=256)


def reset():
    flash.writes = -1
    vfs.umount("/flash")
    vfs.mount(system(flash), "/flash")
    return Planner(path, cases=False, arena=2048)


for writes in range(10_000):
    flash.data[:] = before
    planner = reset()
    planner.update(NEW)
    flash.writes = writes
    try:
        saved = planner.save()
    except OSError:
        saved = False
    found = reset().update(None)
    assert found == NEW or (found == OLD and not saved), (writes, found)
    seen.append(found == NEW)
    if saved:
        break
print(seen.count(False), seen.count(True))
