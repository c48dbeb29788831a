"""Runs on a board: reports what it is and what it holds. Changes nothing, and needs no core."""

import gc
import os
import struct
import sys
from binascii import b2a_base64, crc32, hexlify
from hashlib import sha256

_MAGIC = b"CPK\x1a"
_FOLDER = 0x4000
_CRC_RESIDUE = 0x2144DF1C  # the CRC-32 of any data that ends with its own


def identify() -> "tuple[str, str, int, int, int]":
    """The platform, the machine, the free heap, and the flash's block size and free blocks."""
    gc.collect()
    flash = os.statvfs("/")
    real = sys.platform, getattr(sys.implementation, "_machine", "")
    platform, machine = getattr(__import__("machine"), "VIRTUAL", real)
    return platform, machine, gc.mem_free(), flash[0], flash[3]


def exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def read(path: str, offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return b2a_base64(file.read(size))


def digest(path: str, offset: int = 0, size: int = 1 << 29) -> "str | None":
    """The start of the SHA-256 of a file or of a part of it, or None if there is no such file."""
    if not exists(path):
        return None
    hashed = sha256()
    with open(path, "rb") as file:
        file.seek(offset)
        while size and (chunk := file.read(min(size, 256))):
            hashed.update(chunk)
            size -= len(chunk)
    return hexlify(hashed.digest()[:8]).decode()


def files(folder: str) -> "list[str]":
    """Every file below `folder`, each folder's after the folder itself, whose name ends in /."""
    found = [folder + "/"] if exists(folder) else []
    for path in found:
        if path.endswith("/"):
            for entry in os.ilistdir(path[:-1]):
                found.append(path + entry[0] + ("/" if entry[1] == _FOLDER else ""))
    return found


def sections(path: str) -> "dict[bytes, str | None] | None":
    """The digest of each section of a pack, or None unless the file is a whole pack."""
    if not exists(path) or os.stat(path)[0] & _FOLDER:
        return None
    with open(path, "rb") as file:
        header = file.read(8)
        if header[:4] != _MAGIC:
            return None
        checksum = crc32(header)
        while chunk := file.read(256):
            checksum = crc32(chunk, checksum)
        if checksum != _CRC_RESIDUE:
            return None
        found, at = {}, 8
        end = file.seek(0, 2) - 4
        while len(found) < header[7] and at + 8 <= end:
            file.seek(at)
            tag, size = struct.unpack("<4sI", file.read(8))
            found[tag] = digest(path, at + 8, min(size, end))
            at += 8 + size
    return found


def is_damaged_pack(path: str) -> bool:
    """Whether a file that is not a whole pack at least starts like one."""
    if os.stat(path)[0] & _FOLDER:
        return False
    with open(path, "rb") as file:
        return _MAGIC.startswith(file.read(4))


def origin() -> "str | None":
    """The file that caseplan was imported from, if it has been."""
    return getattr(sys.modules.get("caseplan"), "__file__", None)


def pack_like() -> "list[str]":
    """The names in `/` that end as a pack's usually does."""
    return [name for name in os.listdir("/") if name.endswith(".cpk")]


def packs() -> "list[str]":
    """The names of the whole packs in `/`."""
    return [name for name in os.listdir("/") if sections("/" + name) is not None]
