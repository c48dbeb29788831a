"""The pack file: named sections under one version and one checksum (docs/pack-format.md)."""

import struct
from binascii import crc32

from caseplan.compat import const, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

VERSION = const(1)
PLANNING = const(1)
TETRIS = const(2)

MAGIC = b"CPK\x1a"
HEADER = "<4sHBB"  # magic, version, kind, number of sections
SECTION = "<4sI"  # tag, bytes that follow
CHUNK = const(256)
_MOST_BYTES = const(0x1000000)


class PackError(ValueError):
    """The file is not a pack that this version can use."""


class Pack:
    """A verified pack. Sections stay in the file until they are asked for."""

    def __init__(self, path: str, kind: int = 0) -> None:
        """Check the file at `path`, and that it is of `kind` if one is given."""
        self.path = path
        self.reload()
        if kind and kind != self.kind:
            wanted = "Tetris" if kind == TETRIS else "planning"
            raise PackError("%s is not a %s pack" % (path, wanted))

    def damaged(self, cause: str) -> PackError:
        """The error to raise for contents that make no sense."""
        return PackError("%s is damaged: %s" % (self.path, cause))

    @property
    def sections(self) -> "dict[bytes, tuple[int, int]]":
        """Each section's offset and size, by tag."""
        places = self._places
        return {
            self._tags[4 * i : 4 * i + 4]: (places[i], places[i + 1] - places[i] - 8)
            for i in range(len(places) - 1)
        }

    def size(self, tag: bytes) -> int:
        """The bytes in a section, which must be present."""
        i = self._number(tag)
        return self._places[i + 1] - self._places[i] - 8

    def read_into(self, tag: bytes, buffer: "Any") -> None:
        """Fill `buffer`, which is no larger than the section, from the section's start."""
        offset = self._places[self._number(tag)]
        with self.open() as file:
            file.seek(offset)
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

    def reload(self) -> None:
        """Check the file again, and describe it as it is now."""
        try:
            self._scan(self.path)
        except (OSError, PackError) as error:
            # If the power failed while a save was being put in place, the staged file is the pack.
            try:
                self._scan(self.path + ".new")
            except (OSError, PackError):
                raise error

    def open(self) -> "Any":
        """The file, which must still be the one that was checked."""
        file = open(self.file, "rb")
        file.seek(self._end)
        if file.read(5) != self.checksum:
            file.close()
            raise PackError("%s was replaced after it was loaded: load it again" % self.path)
        return file

    def _number(self, tag: bytes) -> int:
        at = self._tags.find(tag)
        while at > 0 and at & 3:
            at = self._tags.find(tag, at + 1)
        if at < 0:
            raise self.damaged("section %s is missing" % tag.decode())
        return at >> 2

    def _scan(self, name: str) -> None:
        with open(name, "rb") as file:
            end = file.seek(0, 2) - 4
            file.seek(0)
            header = file.read(8)
            if not 8 <= end <= _MOST_BYTES or header[:4] != MAGIC:
                raise PackError("%s is not a caseplan pack" % self.path)
            crc = crc32(header)
            chunk = bytearray(CHUNK)  # reused, or the garbage would scatter what comes after it
            for _ in range((end - 8) // CHUNK):
                file.readinto(chunk)
                crc = crc32(chunk, crc)
            crc = crc32(file.read((end - 8) % CHUNK), crc)
            checksum = file.read(4)
            if checksum != struct.pack("<I", crc):
                raise self.damaged("its checksum does not match")
            _, version, kind, count = struct.unpack(HEADER, header)
            if version != VERSION:
                raise PackError(
                    "%s has pack format %d and this caseplan reads %d: upgrade caseplan"
                    % (self.path, version, VERSION)
                )
            # Two objects, where a dict's many would be scattered over the heap for good.
            tags: list[bytes] = []
            places = [16]  # of each section's contents, and of one after the last
            while len(tags) < count and places[-1] <= end:
                file.seek(places[-1] - 8)
                tag, size = struct.unpack(SECTION, file.read(8))
                tags.append(tag)
                places.append(places[-1] + size + 8)
        if places[-1] != end + 8 or len(set(tags)) != count:
            raise self.damaged("its sections do not add up to its size")
        self.kind, self.checksum = kind, checksum
        self._tags, self._places = b"".join(tags), tuple(places)
        self.file, self._end = name, end
