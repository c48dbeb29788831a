"""Checks on a file that a command is to write, made before the work that fills it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from os.path import realpath
from pathlib import Path

from caseplan.desktop import check_replaceable, check_writable, resembles_pack
from caseplan.pack import MAGIC, PLANNING, Pack, PackError
from caseplan_host.errors import InputError
from caseplan_host.terminal import note

_PLOTS = (".png", ".svg", ".pdf")
_KIND_AT = 6  # in a pack's header
_LEARNED = b"LRND" + bytes(4)  # the empty section that a save adds
_PLOTTED = b"Matplotlib"  # in the metadata of each format


def check_pack(path: Path, kind: int, *inputs: Path) -> None:
    """Refuse to write a pack over one of `inputs`, or over anything but a pack of its `kind`."""
    check_pack_place(path, *inputs)
    start = _start(path)
    other_kind = start.startswith(MAGIC) and len(start) > _KIND_AT and start[_KIND_AT] != kind
    stranger = start and not resembles_pack(str(path)) and path.suffix != ".cpk"
    if other_kind or stranger or path.suffix.lower() == ".pddl":
        name = "planning" if kind == PLANNING else "Tetris"
        raise InputError(f"{path} would be lost, and is not a {name} pack: name another file")


def check_pack_place(path: Path, *inputs: Path) -> None:
    """Refuse a path where no pack can be put, whatever it holds now."""
    _check(path, inputs)
    with _refusing(path):
        check_replaceable(str(path))
    if path.suffix == ".new":
        raise InputError(f"{path} would be lost when {path.stem} is saved: name another file")


def check_report(path: Path, *inputs: Path, header: str = "") -> None:
    """Refuse to write a report over one of `inputs`, or over anything but an earlier report.

    A table or a trace is known by the `header` that it begins with. Without one, it is a plot.
    """
    _check(path, inputs)
    with _refusing(path):
        check_writable(str(path if path.exists() else Path(realpath(path)).parent))
    if start := _start(path):
        ours = start.startswith(header.encode()) if header else _PLOTTED in path.read_bytes()
        if not ours:
            raise InputError(f"{path} would be lost: name another file")


def keep_learned(path: Path) -> None:
    """Copy aside the pack at `path`, if it has learned what training again would not bring back."""
    try:
        pack = Pack(os.fspath(path))
        source, learned = Path(pack.file), b"LRND" in pack.sections
    except FileNotFoundError:
        return
    except PackError:  # damaged, or from a later caseplan
        source, learned = path, _LEARNED in path.read_bytes()
    if learned:
        copy = shutil.copy(source, name_for_learned(path))
        note(f"{path} had learned since it was trained, so it is kept as {copy}")


def name_for_learned(path: Path) -> Path:
    """A free name beside `path`, for a pack of that name that has learned."""
    names = (path.with_stem(f"{path.stem}-learned-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _check(path: Path, inputs: tuple[Path, ...]) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if not path.exists() and not (folder := Path(realpath(path)).parent).is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    for other in inputs:
        # A pack is staged under a second name, and a cut save can leave it there.
        for written, read in ((path, other), (_staged(path), other), (path, _staged(other))):
            both = written.exists() and read.exists()
            if written.samefile(read) if both else realpath(written) == realpath(read):
                raise InputError(f"writing {path} would lose {other}: name another file")


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.filename}: {error.strerror}") from error


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(64)


def _staged(path: Path) -> Path:
    return Path(f"{path}.new")


def check_plot(path: Path, option: str, *inputs: Path) -> None:
    """The same for a picture, whose name says what format it is to have."""
    if path.suffix.lower() not in _PLOTS:
        raise InputError(f"{option} names the plot, so it must end in {', '.join(_PLOTS)}")
    check_report(path, *inputs)
