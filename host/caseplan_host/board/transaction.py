"""Replacing several files on a board, so that a power cut leaves all of the old or all of the new.

Files are staged and verified where nothing reads them. One rename then puts device/finish.py in
the place of the core's `__init__`. That is the point of no return: from there on, any import of
caseplan first moves the staged files into place.
"""

import base64
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

from caseplan_host.board.connection import DEVICE, Connection, FlashFull
from caseplan_host.board.installed import PACKAGE, digest, download
from caseplan_host.errors import InputError
from caseplan_host.toolchain import mpy

STAGING = f"{PACKAGE}/_new"
"""Holds each staged file under its final path."""

FINISHER = f"{PACKAGE}/__init__.py"
DRAFT = f"{PACKAGE}/finish.t"
"""The finisher before its rename, with a number after it."""

_WRITE = 768


def begin(board: Connection) -> None:
    """Ready the board, dropping whatever is staged."""
    _load(board)
    board.call("clear", STAGING)
    if board.call("files", PACKAGE) == [f"{PACKAGE}/"]:  # it would pass for a package
        board.call("clear", PACKAGE)


def has_room(board: Connection, files: Mapping[str, bytes]) -> bool:
    """Whether the flash is sure to hold them until the upload is finished."""
    _load(board)
    needed, free = _room(board, files)
    return needed <= free


def check_room(board: Connection, files: Mapping[str, bytes]) -> None:
    """Refuse files unless it is."""
    needed, free = _room(board, files)
    if needed > free:
        raise FlashFull(
            f"the board's flash is full ({free:,} bytes free, and the upload needs "
            f"{needed:,}): see `mpremote tree`, and remove files with `mpremote rm`"
        )


def _room(board: Connection, files: Mapping[str, bytes]) -> tuple[int, int]:
    *_, block, free = board.call("identify")
    sizes = [len(data) // (block - 8) + 1 for data in files.values()]
    folders = 2 * (2 * len(_folders(files)) + 3)  # two blocks each, both staged and in place
    finisher = 4096 // block + 1
    # FAT copies where littlefs renames, so each file is there twice for a moment.
    needed = sum(sizes) + folders + finisher + (max(sizes) if board.call("is_fat") else 2)
    return needed * block, free * block


def stage(
    board: Connection, files: Mapping[str, bytes], progress: Callable[[int], None] | None = None
) -> None:
    """Write `files` below STAGING, and read them back. `progress` hears of the bytes sent."""
    for path, data in files.items():
        _write(board, STAGING + path, data, progress)


def commit(board: Connection, files: Mapping[str, bytes], obsolete: Sequence[str]) -> None:
    """Put the staged `files` in place, in their order, and remove the `obsolete` ones."""
    _load(board)
    draft = f"{DRAFT}0"
    if board.call("is_fat"):
        # FAT's rename, cut short, leaves the draft on clusters that are later given to another
        # file. So an old draft is never touched again.
        number = 0
        while board.call("exists", draft := f"{DRAFT}{number}"):
            number += 1
        # It also deletes its target first, so a core installed as source needs a stand-in.
        if board.call("exists", FINISHER):
            compiled = mpy.compile_module("__init__.py", download(board, FINISHER), mpy.BYTECODE)
            _write(board, f"{PACKAGE}/__init__.mpy", compiled)
    arguments = (
        STAGING,
        [*_folders(files), *files],
        [path for path in obsolete if path != FINISHER],
    )
    finisher = (DEVICE / "finish.py").read_text(encoding="utf-8") + f"_finish{arguments!a}\n"
    _write(board, draft, finisher.encode())
    board.call("rename", draft, FINISHER)
    board.reset()
    board.execute("import caseplan")
    begin(board)


def write_note(board: Connection, path: str, data: bytes) -> None:
    """Write a small file in place, for which a power cut does no harm."""
    _load(board)
    _write(board, path, data)


def _load(board: Connection) -> None:
    board.load("survey.py")
    board.load("stage.py")


def _folders(files: Mapping[str, bytes]) -> list[str]:
    return sorted({f"{folder}/" for path in files for folder in PurePosixPath(path).parents[:-1]})


def _write(
    board: Connection, path: str, data: bytes, progress: Callable[[int], None] | None = None
) -> None:
    board.call("create", path)
    for start in range(0, len(data), _WRITE):
        piece = data[start : start + _WRITE]
        board.call("append", base64.b64encode(piece))
        if progress:
            progress(len(piece))
    board.call("close")
    if board.call("digest", path) != digest(data):
        raise InputError(
            f"{path.removeprefix(STAGING)} did not reach the board intact, so nothing was changed: "
            "check the cable and try again"
        )
