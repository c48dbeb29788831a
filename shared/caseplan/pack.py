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
        self.sections: dict[bytes, tuple[int, int]] = {}  # tag: (offset, bytes)
        with self._open() as file:
            self.kind, self.checksum = self._scan(file)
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

    def _open(self) -> "Any":
        # FAT deletes a file before it renames another over it. If the power failed between the
        # two, the staged file is complete and is the pack.
        staged = self.path + ".new"
        return open(staged if not _exists(self.path) and _exists(staged) else self.path, "rb")

    def _scan(self, file: "Any") -> "tuple[int, int]":
        end = file.seek(0, 2) - 4
        file.seek(0)
        header = file.read(8)
        if not 8 <= end <= _MOST_BYTES or header[:4] != _MAGIC:
            raise PackError("%s is not a caseplan pack" % self.path)
        checksum = crc32(header)
        for chunk in _chunks(file, end - 8):
            checksum = crc32(chunk, checksum)
        if file.read(4) != struct.pack("<I", checksum):
            raise self.damaged("its checksum does not match")
        _, version, kind, count = struct.unpack(_HEADER, header)
        if version != VERSION:
            raise PackError(
                "%s has pack format %d and this caseplan reads %d: upgrade caseplan"
                % (self.path, version, VERSION)
            )
        at = 8
        for _ in range(count):
            if at + 8 > end:
                raise self.damaged("a section is cut short")
            file.seek(at)
            tag, size = struct.unpack(_SECTION, file.read(8))
            self.sections[tag] = (at + 8, size)
            at += 8 + size
        if at != end:
            raise self.damaged("its sections do not add up to its size")
        return kind, checksum


def write(path: str, kind: int, sections: "dict[bytes, Any]", base: "Pack | None" = None) -> None:
    """Replace the pack at `path` atomically.

    `sections` maps tags to byte buffers. Other sections are copied from `base`, in small pieces.
    """
    staged = path + ".new"
    if not _exists(path) and base and base.path == path:
        os.rename(staged, path)  # finish an interrupted save before its file is reused
    tags = sorted(set(sections) | set(base.sections if base else ()))
    with open(staged, "wb") as file:
        checksum = _put(file, struct.pack(_HEADER, _MAGIC, VERSION, kind, len(tags)), 0)
        for tag in tags:
            if base and tag not in sections:
                offset, size = base.sections[tag]
                checksum = _put(file, struct.pack(_SECTION, tag, size), checksum)
                with base._open() as source:
                    source.seek(offset)
                    for chunk in _chunks(source, size):
                        checksum = _put(file, chunk, checksum)
            else:
                checksum = _put(file, struct.pack(_SECTION, tag, len(sections[tag])), checksum)
                checksum = _put(file, sections[tag], checksum)
        file.write(struct.pack("<I", checksum))
        sync(file)
    getattr(os, "replace", os.rename)(staged, path)


def _put(file: "Any", data: "Any", checksum: int) -> int:
    file.write(data)
    return crc32(data, checksum)


def _chunks(file: "Any", size: int) -> "Any":
    for done in range(0, size, _CHUNK):
        yield file.read(min(_CHUNK, size - done))


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True
