"""Writing packs under CPython, where there are other processes, links and permissions.

A board never imports this.
"""

import contextlib
import errno
import functools
import os
import struct
import sys
import threading
from binascii import crc32
from collections.abc import Callable, Mapping
from typing import Any

from caseplan.compat import sync
from caseplan.pack import CHUNK, HEADER, MAGIC, SECTION, VERSION, Pack, PackError, flaw

if sys.platform != "win32":
    import fcntl

_thread = threading.local()


def guarded(replace: Callable[..., None]) -> Callable[..., None]:
    """Wrap a function that replaces the file at its first argument.

    It runs in one process at a time, follows links, refuses a read-only file and keeps its mode.
    """

    @functools.wraps(replace)
    def run(path: str, *arguments: Any, **options: Any) -> None:
        path = os.path.realpath(path)
        try:
            _lock(path)
            mode = os.stat(path).st_mode if os.path.exists(path) else None
            check_replaceable(path)
            replace(path, *arguments, **options)
            if mode is not None and mode != os.stat(path).st_mode:
                os.chmod(path, mode)
        finally:
            _unlock()

    return run


def check_writable(path: str) -> None:
    """Raise PermissionError for a file or a folder that is read-only, even to root."""
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise PermissionError(errno.EACCES, "it is read-only", path)


def check_replaceable(path: str) -> None:
    """Raise OSError unless a pack can be staged beside `path`, and renamed to it, with no loss."""
    path = os.path.realpath(path)
    check_writable(path)
    check_writable(os.path.dirname(path))
    staged = path + ".new"
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "it is not a regular file", path)
    if os.path.islink(staged) or (os.path.exists(staged) and not resembles_pack(staged)):
        raise FileExistsError(errno.EEXIST, "it would be lost, as a pack is staged there", staged)


def resembles_pack(path: str) -> bool:
    """Whether a file could be a pack, or what is left of one after a power cut."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return MAGIC.startswith(file.read(4).rstrip(b"\0"))


@guarded
def write(
    path: str,
    kind: int,
    sections: Mapping[bytes, Any],
    base: Pack | None = None,
    version: int | None = None,
) -> None:
    """Replace the pack at `path`. After a power cut or an error, it is the old one or the new.

    `sections` maps tags to buffers. Other sections are copied from `base`, which goes on to
    describe the new file if it has the same path. `version` defaults to that of `base`, or to 1.
    """
    contents = {tag: bytes(data) for tag, data in sections.items()}
    if version is None:
        version = base.version if base else 1
    if not 1 <= version <= VERSION:
        raise ValueError(f"there is no pack format {version}")
    if base:
        base.open().close()
        base.reload()  # whatever has decayed must not get a fresh checksum
        with base:
            contents = {tag: base.read(tag) for tag in base.sections} | contents
    body = struct.pack(HEADER, MAGIC, version, kind, len(contents)) + b"".join(
        struct.pack(SECTION, tag, len(data)) + data for tag, data in sorted(contents.items())
    )
    _put(path, body + struct.pack("<I", crc32(body)))
    if base and os.path.realpath(base.path) == path:
        base.reload()


@guarded
def install(path: str, data: bytes, base: Pack | None = None) -> None:
    """Replace the file at `path` with a whole pack. If `base` is given, it must be unchanged."""
    if base:
        base.open().close()
    _put(path, data)


def _put(path: str, data: bytes) -> None:
    staged = path + ".new"
    with contextlib.suppress(FileNotFoundError, PackError):
        if Pack(path).file == staged:  # a save was cut, and this is the only whole pack
            os.replace(staged, path)
    try:
        with open(staged, "w+b") as file:
            file.write(data)
            sync(file)
            if cause := flaw(file, memoryview(bytearray(CHUNK))):
                raise PackError(f"{path} was not written: the new file {cause}")
        os.replace(staged, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(staged)


def _lock(path: str) -> None:
    # Either kind of lock ends with its process, and leaves no file behind.
    _unlock()  # Ctrl-C may have left this thread holding one
    if sys.platform == "win32":
        _thread.lock = os.open(path + ".lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    else:
        _thread.lock = os.open(os.path.dirname(path), os.O_RDONLY)  # it outlasts a rename
        fcntl.flock(_thread.lock, fcntl.LOCK_EX)


def _unlock() -> None:
    if "lock" in vars(_thread):
        if sys.platform != "win32":
            fcntl.flock(_thread.lock, fcntl.LOCK_UN)
        os.close(vars(_thread).pop("lock"))
