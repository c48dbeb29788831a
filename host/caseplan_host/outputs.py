"""Checks on a file that a command is to write, made before the work that fills it."""

import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from caseplan.pack import MAGIC, PLANNING, Pack, PackError
from caseplan_host.errors import InputError
from caseplan_host.terminal import note

_KIND_AT = 6  # in a pack's header


def check_pack(path: Path, kind: int, *inputs: Path) -> None:
    """Refuse to write a pack over one of `inputs`, or over anything but a pack of its `kind`."""
    start = _check(path, inputs)
    if start.startswith(MAGIC):
        replaceable = start[_KIND_AT : _KIND_AT + 1] in (b"", bytes([kind]))
    else:
        replaceable = not start or path.suffix == ".cpk"
    if not replaceable or path.suffix.lower() == ".pddl":
        name = "planning" if kind == PLANNING else "Tetris"
        raise InputError(f"{path} would be lost, and is not a {name} pack: name another file")


def check_report(path: Path, *inputs: Path, header: str = "") -> None:
    """Refuse to write a plot, a table or a trace over one of `inputs`, a pack or a source.

    A file that the user did not name is replaced only if it begins with `header`, as ours do.
    """
    start = _check(path, inputs)
    precious = start.startswith(MAGIC) or path.suffix.lower() in (".py", ".pddl")
    if start and (precious or not start.startswith(header.encode())):
        raise InputError(f"{path} would be lost: name another file")


def keep_learned(path: Path) -> None:
    """Copy aside the pack at `path`, if it has learned what training again would not bring back."""
    with suppress(FileNotFoundError, PackError):
        if b"LRND" in Pack(os.fspath(path)).sections:
            names = (path.with_stem(f"{path.stem}-learned-{number}") for number in count(1))
            copy = shutil.copy(path, next(name for name in names if not name.exists()))
            note(f"{path} had learned since it was trained, so it is kept as {copy}")


def _check(path: Path, inputs: tuple[Path, ...]) -> bytes:
    # Returns the first bytes of what would be replaced.
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
    for other in inputs:
        # A pack is staged under a second name, and a cut save can leave it there.
        for written, read in ((path, other), (_staged(path), other), (path, _staged(other))):
            both = written.exists() and read.exists()
            if written.samefile(read) if both else written.resolve() == read.resolve():
                raise InputError(f"writing {path} would lose {other}: name another file")
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(64)


def _staged(path: Path) -> Path:
    return Path(f"{path}.new")
