"""`caseplan build`: the core, compiled for a board, as folders for mip and for freezing."""

from pathlib import Path

from caseplan_host.board import load_board
from caseplan_host.errors import InputError
from caseplan_host.shipping import freezing, mip
from caseplan_host.shipping.parts import split
from caseplan_host.tetris import SHIPPED
from caseplan_host.toolchain import micropython, mpy

VIRTUAL = "sim"
"""In place of a board's name: the virtual board, which runs this computer's machine code."""


def build(board: str, folder: Path) -> None:
    """Write the folders `planning`, `tetris` and `frozen` in `folder`. Nothing is deleted."""
    arch = micropython().arch if board == VIRTUAL else load_board(board).arch
    _check_replaceable(folder)
    sources = mpy.core_sources(arch)
    parts = split(sources)
    # The manifest comes first, since it marks the folder as ours if the rest is cut short.
    folders = {"frozen": freezing.files(parts, mpy.compiled_files(sources, arch), board, arch)}
    folders |= {name: mip.files(part, board, arch) for name, part in parts.items()}
    folders["tetris"][SHIPPED.name] = SHIPPED.read_bytes()
    for name, files in folders.items():
        for path, contents in files.items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / name / path).write_bytes(contents)


def _check_replaceable(folder: Path) -> None:
    manifest = folder / "frozen" / freezing.MANIFEST
    ours = manifest.is_file() and manifest.read_bytes().startswith(freezing.HEADING.encode())
    if folder.exists() and not ours and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is neither an empty folder nor an earlier build: name another")
