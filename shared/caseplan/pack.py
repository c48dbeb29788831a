"""The pack file: named sections under one version and one checksum (docs/pack-format.md)."""

import os
import struct
from binascii import crc32

from caseplan.compat import const, sync, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

VERSION = const(1)
PLANNING = const(1)
TETRIS = const(2)

_MAGIC = b"CPK\x1a"
_HEADER = "<4sHBB"  # magic, version, kind, number of sections
_SECTION = "<4sI"  # tag, bytes that follow
_CHUNK = const(256)
_MOST_BYTES = const(0x1000000)


class PackError(ValueError):
    """The file is not a pack that this version can use."""


class Pack:
    """A verified pack. Sections stay in the file until they are asked for."""

    def __init__(self, path: str, kind: int = 0) -> None:
        """Check the file at `path`, and that it is of `kind` if one is given."""
        self.path = path
        self._load()
        if kind and kind != self.kind:
            wanted = "Tetris" if kind == TETRIS else "planning"
            raise PackError("%s is not a %s pack" % (path, wanted))

    def damaged(self, cause: str) -> PackError:
        """The error to raise for contents that make no sense."""
        return PackError("%s is damaged: %s" % (self.path, cause))

    def size(self, tag: bytes) -> int:
        """The bytes in a section, which must be present."""
        if tag not in self.sections:
            raise self.damaged("section %s is missing" % tag.decode())
        return self.sections[tag][1]

    def read_into(self, tag: bytes, buffer: "Any") -> None:
        """Fill `buffer`, which is no larger than the section, from the section's start."""
        self.size(tag)
        with self._open() as file:
            file.seek(self.sections[tag][0])
            file.readinto(buffer)

    def read(self, tag: bytes) -> bytearray:
        """A section as bytes."""
        buffer = bytearray(self.size(tag))
        self.read_into(tag, buffer)
        return buffer

    def read_words(self, tag: bytes) -> "array[int]":
        """A section as little-endian 16-bit words."""
        size = self.size(tag)
        if size & 1 or size > 0x1FFFE:
            raise self.damaged("section %s has a wrong size" % tag.decode())
        buffer = words(size >> 1)
        self.read_into(tag, buffer)
        return buffer

    def _load(self) -> None:
        try:
            self._scan(self.path)
        except (OSError, PackError) as error:
            # If the power failed while a save was being put in place, the staged file is the pack.
            try:
                self._scan(self.path + ".new")
            except (OSError, PackError):
                raise error

    def _open(self) -> "Any":
        file = open(self._file, "rb")
        file.seek(self._end)
        if file.read(5) != self.checksum:
            file.close()
            raise PackError("%s was replaced after it was loaded: load it again" % self.path)
        return file

    def _scan(self, name: str) -> None:
        with open(name, "rb") as file:
            end = file.seek(0, 2) - 4
            file.seek(0)
            header = file.read(8)
            if not 8 <= end <= _MOST_BYTES or header[:4] != _MAGIC:
                raise PackError("%s is not a caseplan pack" % self.path)
            crc = _copy(file, None, end - 8, crc32(header))
            checksum = file.read(4)
            if checksum != struct.pack("<I", crc):
                raise self.damaged("its checksum does not match")
            _, version, kind, count = struct.unpack(_HEADER, header)
            if version != VERSION:
                raise PackError(
                    "%s has pack format %d and this caseplan reads %d: upgrade caseplan"
                    % (self.path, version, VERSION)
                )
            sections: dict[bytes, tuple[int, int]] = {}  # tag: (offset, bytes)
            at = 8
            while len(sections) < count and at + 8 <= end:
                file.seek(at)
                tag, size = struct.unpack(_SECTION, file.read(8))
                sections[tag] = (at + 8, size)
                at += 8 + size
        if at != end or len(sections) != count:
            raise self.damaged("its sections do not add up to its size")
        self.kind, self.checksum, self.sections = kind, checksum, sections
        self._file, self._end = name, end


def write(path: str, kind: int, sections: "dict[bytes, Any]", base: "Pack | None" = None) -> None:
    """Replace the pack at `path`. After a power cut or an error, it is the old one or the new.

    `sections` maps tags to byte buffers. Other sections are copied from `base`, in small pieces.
    A `base` with the same path goes on to describe the new file.
    """
    staged = path + ".new"
    if base:
        base._open().close()
        base._load()  # whatever has decayed in the flash must not get a fresh checksum
    try:
        try:
            stranded = _exists(staged) and Pack(path)._file == staged
        except (OSError, PackError):
            stranded = False
        if stranded:
            _install(staged, path)
            if base:
                base._load()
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
            base._load()


def _stage(staged: str, kind: int, sections: "dict[bytes, Any]", base: "Pack | None") -> None:
    tags = sorted(set(sections) | set(base.sections if base else ()))
    with open(staged, "wb") as file:
        crc = _put(file, struct.pack(_HEADER, _MAGIC, VERSION, kind, len(tags)), 0)
        for tag in tags:
            if base and tag not in sections:
                offset, size = base.sections[tag]
                with base._open() as source:
                    source.seek(offset)
                    crc = _copy(
                        source, file, size, _put(file, struct.pack(_SECTION, tag, size), crc)
                    )
            else:
                crc = _put(file, struct.pack(_SECTION, tag, len(sections[tag])), crc)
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
    if file:
        file.write(data)
    return crc32(data, crc)


def _copy(source: "Any", file: "Any", size: int, crc: int) -> int:
    for done in range(0, size, _CHUNK):
        crc = _put(file, source.read(min(_CHUNK, size - done)), crc)
    return crc


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True
