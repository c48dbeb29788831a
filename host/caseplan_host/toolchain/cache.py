"""The user's cache folder, which several processes may fill at once."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder `name`, calling `fill` on an empty folder if it is not there.

    The folder appears whole or not at all. Of two processes that race, the first to finish wins.
    """
    folder = Path(os.environ.get("CASEPLAN_CACHE") or user_cache_path("caseplan")).absolute() / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "staged")
            staged.mkdir()
            fill(staged)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder
