"""Runs under MicroPython: cuts the power at every write to a real littlefs or FAT.

Standard input is a job in JSON. Its programs are lists of sources, with null for a soft reset:

    format     "littlefs", or FAT's sector size
    setup      makes the old state
    change     makes the new state. The power is cut at each of its writes...
    recover    ...and at each write of this, which runs after that cut
    look       runs after every cut, and leaves what the board holds in `seen`
    onward     runs after `look`, and must still lead to the right state, in `seen`

The writes of one whole run are logged. The flash after a cut is the flash after a prefix of them.
"""

import json
import os
import sys

import vfs


class Flash:
    """Blocks that are never changed in place, so that a copy of the list is a snapshot."""

    def __init__(self, blocks, size):
        self.blocks, self.size = list(blocks), size
        self.log = []

    def readblocks(self, block, buffer, offset=0):
        for start in range(0, len(buffer), self.size):
            count = min(self.size, len(buffer) - start)
            held = self.blocks[block + start // self.size]
            buffer[start : start + count] = memoryview(held)[offset : offset + count]

    def writeblocks(self, block, buffer, offset=None):
        if offset is None:  # FAT writes whole sectors
            for start in range(0, len(buffer), self.size):
                self.change(block + start // self.size, bytes(buffer[start : start + self.size]))
            return
        held = self.blocks[block]
        for count in (len(buffer) // 2, len(buffer)):  # littlefs must survive half a write too
            self.change(block, held[:offset] + bytes(buffer[:count]) + held[offset + count :])

    def ioctl(self, operation, block):
        if operation == 6:
            self.change(block, b"\xff" * self.size)
        return {4: len(self.blocks), 5: self.size}.get(operation, 0)

    def change(self, block, data):
        if data != self.blocks[block]:
            self.blocks[block] = data
            self.log.append((block, data))


def soft_reset():
    for name in list(sys.modules):
        if name.startswith("caseplan"):
            del sys.modules[name]
    return {"print": lambda *_: None}


def boot(blocks, program):
    """Mount a copy of `blocks` and run `program`. Return the flash, and the program's globals."""
    flash = Flash(blocks, len(blocks[0]))
    vfs.umount("/")
    vfs.mount(vfs.VfsLfs2(flash, progsize=256) if littlefs else vfs.VfsFat(flash), "/")
    os.chdir("/")
    scope = soft_reset()
    for code in job[program]:
        if code is None:
            scope = soft_reset()
        else:
            exec(code, scope)
    return flash, scope


def cuts(blocks, program):
    log = boot(blocks, program)[0].log
    blocks = list(blocks)
    for block, data in log:
        blocks[block] = data
        yield blocks


def check(blocks):
    flash, scope = boot(blocks, "look")
    return scope["seen"], boot(flash.blocks, "onward")[1]["seen"]


job = json.loads(sys.stdin.read())
for name in ("setup", "change", "recover", "look", "onward"):
    job[name] = [source and compile(source, name, "exec") for source in job[name]]
sys.path[:] = ["", "/lib"]
littlefs = job["format"] == "littlefs"
size = 4096 if littlefs else job["format"]
blank = Flash([b"\xff" * size] * 160, size)
if littlefs:
    vfs.VfsLfs2.mkfs(blank, progsize=256)
else:
    vfs.VfsFat.mkfs(blank)
old = boot(blank.blocks, "setup")[0].blocks
print(json.dumps([check(old)]))
for first in cuts(old, "change"):
    # A line for each first cut: what it left, then what each second cut left.
    print(json.dumps([check(first)] + [check(second) for second in cuts(first, "recover")]))
