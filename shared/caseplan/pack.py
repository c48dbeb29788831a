"""The pack file: named sections under one version and one checksum (docs/pack-format.md)."""

from caseplan.compat import const, crc32, room, struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any, BinaryIO

VERSION = const(3)  # the newest format; every older one opens too
PLANNING = const(1)
TETRIS = const(2)

MAGIC = b"CPK\x1a"
HEADER = "<4sHBB"  # magic, version, kind, number of sections
SECTION = "<4sI"  # tag, bytes that follow
CHUNK = const(1024)
_MOST_BYTES = const(0x1000000)


class PackError(ValueError):
    """The file is not a pack that this version can use."""


def stream(file: "Any", size: int, chunk: memoryview, crc: int = 0, copy: "Any" = None) -> int:
    """Carry `crc` over the next `size` bytes of `file`, and write them to `copy` if given."""
    while size > 0:
        if size < len(chunk):
            chunk = chunk[:size]
        file.readinto(chunk)
        crc = crc32(chunk, crc)
        if copy:
            copy.write(chunk)
        size -= len(chunk)
    return crc


def flaw(file: "BinaryIO", chunk: memoryview) -> str:
    """Why `file` is not a whole pack, or "" if it is."""
    end = file.seek(0, 2) - 4
    file.seek(0)
    if not 8 <= end <= _MOST_BYTES or file.read(4) != MAGIC:
        return "is not a caseplan pack"
    if struct.pack("<I", stream(file, end - 4, chunk, crc32(MAGIC))) != file.read(4):
        return "is damaged: its checksum does not match"
    return ""


class Pack:
    """A verified pack. Sections stay in the file until they are asked for.

    Each read opens the file, except inside `with pack:`, which holds it open.
    """

    def __init__(self, path: str, kind: int = 0) -> None:
        """Check the file at `path`, and that it is of `kind` if one is given."""
        self.path = self.file = path
        self._held = None
        self.reload()
        if kind and kind != self.kind:
            raise PackError("%s is not a %s pack" % (path, ("planning", "Tetris")[kind - 1]))

    def __enter__(self) -> "Pack":
        self._held = self.open()
        return self

    def __exit__(self, *_: object) -> None:
        if self._held:
            self._held.close()
        self._held = None

    def damaged(self, cause: str) -> PackError:
        """The error to raise for contents that make no sense."""
        return PackError("%s is damaged: %s" % (self.path, cause))

    @property
    def sections(self) -> "dict[bytes, tuple[int, int]]":
        """Each section's offset and size, by tag."""
        self._find(MAGIC, True)
        found = {}
        for at in range(0, len(self.tags), 4):
            tag = self.tags[at : at + 4]
            found[tag] = self._find(tag)
        return found

    def size(self, tag: bytes, optional: bool = False) -> int:
        """The bytes in a section. One that is missing is damage, or is empty if `optional`."""
        return self._find(tag, optional)[1]

    def read_into(self, tag: bytes, buffer: "Any") -> "Any":
        """Fill `buffer`, which is no larger than the section, from its start, and return it."""
        if buffer:
            offset = self._find(tag)[0]
            file = self._held or self.open()
            file.seek(offset)
            file.readinto(buffer)
            if not self._held:
                file.close()
        return buffer

    def read(self, tag: bytes, optional: bool = False) -> bytearray:
        """A section as bytes."""
        return self.read_into(tag, bytearray(self.size(tag, optional)))

    def read_words(self, tag: bytes, optional: bool = False) -> "array[int]":
        """A section as little-endian 16-bit words."""
        size = self.size(tag, optional)
        if size & 1 or size > 0x1FFFE:
            raise self.damaged("section %s has a wrong size" % tag.decode())
        return self.read_into(tag, room(size >> 1))

    def reload(self) -> None:
        """Check the file again, and describe it as it is now."""
        with self.verified(memoryview(bytearray(CHUNK))) as file:
            self._scan(file)
            file.seek(-4, 2)
            self.checksum = bytearray(file.read(4))

    def open(self, file: "BinaryIO | None" = None) -> "Any":
        """The file, opened unless it is given. It must still be the one that was checked."""
        file = file or open(self.file, "rb")
        file.seek(max(0, file.seek(0, 2) - 4))
        if file.read(4) != self.checksum:
            file.close()
            raise PackError("%s was replaced after it was loaded: load it again" % self.path)
        return file

    def verified(self, chunk: memoryview) -> "Any":
        """Open the file that holds a whole pack now, and set `file` to its name."""
        error = None
        # If the power failed while a save was being put in place, the staged file is the pack.
        for suffix in ("", ".new"):
            name = self.path + suffix if suffix else self.path
            try:
                file = open(name, "rb")
                cause = flaw(file, chunk)
                if not cause:
                    self.file = name
                    return file
                file.close()
                error = error or PackError("%s %s" % (name, cause))
            except OSError as failure:
                error = error or failure
        raise error  # pyright: ignore[reportGeneralTypeIssues]

    def _find(self, tag: bytes, optional: bool = False) -> "tuple[int, int]":
        if not self.tags:  # a save has moved the sections
            with self.open() as file:
                self._scan(file)
        at = self.tags.find(tag)
        while at > 0 and at & 3:
            at = self.tags.find(tag, at + 1)
        if at >= 0:
            start = self._places[at >> 2]
            return start, self._places[(at >> 2) + 1] - start - 8
        if optional:
            return 0, 0
        raise self.damaged("section %s is missing" % tag.decode())

    def _scan(self, file: "BinaryIO") -> None:
        end = file.seek(0, 2) - 4
        file.seek(0)
        _, self.version, self.kind, count = struct.unpack(HEADER, file.read(8))
        if self.version > VERSION:
            raise PackError(
                "%s has pack format %d and this caseplan reads up to %d: upgrade caseplan"
                % (self.path, self.version, VERSION)
            )
        # Two objects, where a dict's many would be scattered over the heap for good.
        tags: list[bytes] = []
        places = [16]  # of each section's contents, and of one after the last
        while len(tags) < count and places[-1] <= end:
            file.seek(places[-1] - 8)
            tag, size = struct.unpack(SECTION, file.read(8))
            tags.append(tag)
            places.append(places[-1] + size + 8)
        if places[-1] != end + 8 or len(set(tags)) != count or not self.version:
            raise self.damaged("its header and sections do not add up")
        self._places = tuple(places)
        self.tags = b"".join(tags)
