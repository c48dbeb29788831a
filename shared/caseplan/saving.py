"""Saving what a planner has learned, whatever the state of the heap or of the power.

A board imports this only if it learns.
"""

import gc
import os
import sys

from caseplan.compat import array, collect, const, crc32, struct, sync
from caseplan.pack import HEADER, MAGIC, SECTION, VERSION, flaw, stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, BinaryIO

    from caseplan.pack import Pack

    Sections = Sequence[tuple[bytes, Any]]

_CHUNK = const(128)
_EIO = const(5)
_STEP = const(4)
_SPARE = const(160)  # words, for a save's small objects
_LEAST_FILE = const(320)  # bytes. FAT's files take half that, and a save there opens four


class Saver:
    """Replaces sections of one pack, using no heap but what it takes when it is made."""

    def __init__(self, pack: "Pack") -> None:
        self.pack = pack
        self.chunk = memoryview(bytearray(_CHUNK))
        self.pending = bytearray(pack.checksum)  # that of the last file to be staged
        self.size = 0
        mem_alloc = getattr(gc, "mem_alloc", None)
        if mem_alloc:
            # A save has two files open. The file system decides what each one allocates.
            collect()
            before = mem_alloc()
            pack.open().close()
            each = max(mem_alloc() - before, _LEAST_FILE)
            self.size = 2 * each // struct.calcsize("P") + _SPARE + len(pack.path)
        self.step = [None] * _STEP
        self.reserve = [None] * (self.size + 2 * _STEP)

    def save(self, sections: "Sections", cut: bytes = b"", size: int = 0) -> None:
        """Add or replace `sections`: pairs of a tag, and bytes or an array of words.

        Of the one tagged `cut`, only the first `size` bytes count. After a power cut or any
        exception the pack is the old one or the new, and saving again works.
        """
        try:
            # A list shrinks and grows where it lies, so the reserve keeps its place in the heap.
            self.reserve.clear()
            errno = self._attempt(sections, cut, size)
        finally:
            collect()
            try:
                while len(self.reserve) < self.size:
                    self.reserve.extend(self.step)
            except MemoryError:  # another kind of exception lies there, on its way out
                pass
        if errno:
            raise OSError(errno)

    def _attempt(self, sections: "Sections", cut: bytes, size: int) -> "int | None":
        # An error is made inside the reserve, so only its number may leave this frame.
        pack: Pack = self.pack
        try:
            _save(pack.path, self, sections, cut, size)
        except OSError as error:
            if not self.size:
                raise
            return error.errno or _EIO


def _save(path: str, saver: Saver, sections: "Sections", cut: bytes, size: int) -> None:
    pack: Pack = saver.pack
    chunk = saver.chunk
    staged = path + ".new"
    while True:
        # Whatever has decayed in the flash must not get a fresh checksum.
        source: BinaryIO = pack.verified(chunk)
        if pack.file == pack.path:
            break
        source.close()
        _install(pack.file, path, chunk)
    with source:
        source.seek(-4, 2)
        if source.read(4) == saver.pending:  # the last save may have been cut at its very end
            pack.checksum[:] = saver.pending
        pack.open(source)
        try:
            with open(staged, "w+b") as file:
                crc = _copy_others(source, file, sections, chunk)
                for tag, data in sections:
                    width = 2 if isinstance(data, array) else 1
                    if tag == cut:
                        data = memoryview(data)[: size // width]
                    crc = _put(file, struct.pack(SECTION, tag, len(data) * width), crc)
                    crc = _put(file, data, crc)
                struct.pack_into("<I", saver.pending, 0, crc)
                file.write(saver.pending)
                sync(file)
                if flaw(file, chunk):
                    raise OSError(_EIO)
        except BaseException:
            if _exists(staged):
                os.remove(staged)  # a full flash gets its room back
            raise
    pack.tags = b""
    _install(staged, path, chunk)
    pack.checksum[:] = saver.pending


def _copy_others(source: "BinaryIO", file: "Any", sections: "Sections", chunk: memoryview) -> int:
    # Writes the header, and the sections that stay. A first pass counts them.
    count = len(sections)
    crc = 0
    for copying in (False, True):
        source.seek(0)
        header = source.read(8)
        if copying:
            crc = _put(file, struct.pack(HEADER, MAGIC, VERSION, header[6], count), 0)
        for _ in range(header[7]):
            header = source.read(8)
            old, size = struct.unpack(SECTION, header)
            for tag, _ in sections:
                if tag == old:
                    break
            else:
                if copying:
                    crc = stream(source, size, chunk, _put(file, header, crc), file)
                    continue
                count += 1
            source.seek(size, 1)
    return crc


def _install(staged: str, path: str, chunk: memoryview) -> None:
    if not _exists(staged[:-3] + "NEW"):
        os.rename(staged, path)
        return
    # A file system that ignores case may be FAT, where a rename that is cut short loses the file
    # or leaves two names on the same clusters. A copy is safe, since the staged file outlasts it.
    with open(staged, "rb") as source, open(path, "wb") as file:
        stream(source, os.stat(staged)[6], chunk, 0, file)
        sync(file)
    os.remove(staged)


def _put(file: "Any", data: "Any", crc: int) -> int:
    file.write(data)
    return crc32(data, crc)


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


if sys.implementation.name != "micropython":
    from caseplan.desktop import guarded
    from caseplan.desktop import write as write

    _save = guarded(_save)
