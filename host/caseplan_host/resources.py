"""Where the bundled examples, board files and firmware programs are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """Return `examples`, `boards` or `firmware`: inside a wheel, or at the top of a checkout."""
    installed = _PACKAGE / "data" / folder
    return installed if installed.is_dir() else _PACKAGE.parents[1] / folder
