"""Writing a pack so that no power cut can lose it. A board imports this only if it learns."""

import os
import struct
from binascii import crc32

from caseplan.compat import sync
from caseplan.pack import CHUNK, HEADER, MAGIC, SECTION, VERSION, Pack, PackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def write(path: str, kind: int, sections: "dict[bytes, Any]", base: "Pack | None" = None) -> None:
    """Replace the pack at `path`. After a power cut or an error, it is the old one or the new.

    `sections` maps tags to byte buffers. Other sections are copied from `base`, in small pieces.
    A `base` with the same path goes on to describe the new file.
    """
    staged = path + ".new"
    if base:
        base.open().close()
        base.reload()  # whatever has decayed in the flash must not get a fresh checksum
    try:
        try:
            stranded = _exists(staged) and Pack(path).file == staged
        except (OSError, PackError):
            stranded = False
        if stranded:
            _install(staged, path)
            if base:
                base.reload()
        try:
            _stage(staged, kind, sections, base)
            Pack(staged)
        except (OSError, PackError, MemoryError):
            if _exists(staged):
                os.remove(staged)  # a full flash gets its room back
            raise
        _install(staged, path)
    finally:
        if base:
            base.reload()


def _stage(staged: str, kind: int, sections: "dict[bytes, Any]", base: "Pack | None") -> None:
    tags = sorted(set(sections) | set(base.sections if base else ()))
    with open(staged, "wb") as file:
        crc = _put(file, struct.pack(HEADER, MAGIC, VERSION, kind, len(tags)), 0)
        for tag in tags:
            if base and tag not in sections:
                offset, size = base.sections[tag]
                with base.open() as source:
                    source.seek(offset)
                    crc = _copy(
                        source, file, size, _put(file, struct.pack(SECTION, tag, size), crc)
                    )
            else:
                crc = _put(file, struct.pack(SECTION, tag, len(sections[tag])), crc)
                crc = _put(file, sections[tag], crc)
        file.write(struct.pack("<I", crc))
        sync(file)


def _install(staged: str, path: str) -> None:
    if not _exists(path + ".NEW"):
        os.rename(staged, path)
        return
    # A file system that ignores case may be FAT, where a rename that is cut short loses the file
    # or leaves two names on the same clusters. A copy is safe, since the staged file outlasts it.
    with open(staged, "rb") as source, open(path, "wb") as file:
        _copy(source, file, os.stat(staged)[6], 0)
        sync(file)
    os.remove(staged)


def _put(file: "Any", data: "Any", crc: int) -> int:
    file.write(data)
    return crc32(data, crc)


def _copy(source: "Any", file: "Any", size: int, crc: int) -> int:
    for done in range(0, size, CHUNK):
        crc = _put(file, source.read(min(CHUNK, size - done)), crc)
    return crc


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True
