"""Checks on a file that is to be written, made before the minutes of work that fill it."""

import os
from pathlib import Path

from caseplan_host.errors import InputError


def check_output(path: Path, *keep: Path | None) -> None:
    """Refuse a `path` that cannot be written, or that is one of the files to `keep`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written: permission denied")
    for other in filter(None, keep):
        both = path.exists() and other.exists()
        if path.samefile(other) if both else path.resolve() == other.resolve():
            raise InputError(f"{path} is the pack itself: name another file")
