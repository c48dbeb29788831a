"""Runs on a board after survey.py: the writing half of an upload (docs/boards.md)."""

import os
from binascii import a2b_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .survey import exists, files


def clear(folder: str) -> None:
    for path in reversed(files(folder)):
        if path.endswith("/"):
            os.rmdir(path[:-1])
        else:
            os.remove(path)


def make_folders(path: str) -> None:
    """Make the folders above `path`."""
    parts = path.split("/")
    for depth in range(2, len(parts)):
        if not exists("/".join(parts[:depth])):
            os.mkdir("/".join(parts[:depth]))


def create(path: str) -> None:
    global _file
    make_folders(path)
    _file = open(path, "wb")


def append(encoded: bytes) -> None:
    _file.write(a2b_base64(encoded))


def close() -> None:
    _file.close()


def rename(old: str, new: str) -> None:
    os.rename(old, new)


def is_fat() -> bool:
    """littlefs minds the case of names, and FAT does not."""
    make_folders("/lib/")
    return exists("/LIB")
