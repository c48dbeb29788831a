"""Finishes an upload. It is `caseplan/__init__.py`, which hides `__init__.mpy`, until it is done.

Every step can be repeated, so after a power cut the next import of caseplan starts it again.
"""

import os
import sys


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def _move(staged: str, path: str) -> None:
    if not _exists(staged.upper()):
        os.rename(staged, path)
        return
    with open(staged, "rb") as source, open(path, "wb") as file:  # FAT cannot rename safely
        while chunk := source.read(256):
            file.write(chunk)
    os.remove(staged)


def _finish(staging: str, paths: "list[str]", obsolete: "list[str]") -> None:
    # After a cut in a rename, littlefs can hide the file next to it until something is written.
    try:
        os.mkdir(staging)
    except OSError:
        pass
    for path in paths:  # a folder ends in / and comes before its files
        if path.endswith("/"):
            if not _exists(path[:-1]):
                os.mkdir(path[:-1])
        elif _exists(staging + path):
            _move(staging + path, path)
    for path in obsolete:
        if _exists(path.rstrip("/")):
            (os.rmdir if path.endswith("/") else os.remove)(path.rstrip("/"))
    os.remove(__file__)
    del sys.modules["caseplan"]
    globals().update(__import__("caseplan").__dict__)
