"""Fetching a pack, with what it has learned, from a board."""

import os
import tempfile
from pathlib import Path

from caseplan_host.board import installed
from caseplan_host.board.connection import Connection, connect
from caseplan_host.errors import InputError


def pull(pack: Path | None, output: Path | None, port: str | None, force: bool = False) -> str:
    """Copy the board's pack to `output`, or over `pack`, and say what was done."""
    with connect(port) as board:
        installed.survey(board)
        name = pack.name if pack else _only_pack(board)
        held = installed.find_pack(board, name)
        if held is None:
            names = ", ".join(_pack_names(board)) or "none"
            raise InputError(f"the board has no whole pack named {name}. Its packs: {names}")
        target = output or pack or Path(name)
        target = target / name if target.is_dir() else target
        if target.exists() and not force:
            ours = installed.digest(target.read_bytes())
            if ours == held.digest:
                return f"{target} is the same as the board's"
            if ours != held.uploaded:
                raise InputError(
                    f"{target} is not the pack that was uploaded, and may hold work of its own: "
                    "write to another file with -o, or overwrite it with --force"
                )
        data = installed.download(board, held.file)
    target = target.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, name)
        with staged.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)
    return f"Pulled {name} ({len(data):,} bytes) to {target}"


def _pack_names(board: Connection) -> list[str]:
    return sorted({name.removesuffix(".new") for name in board.call("packs")})


def _only_pack(board: Connection) -> str:
    names = _pack_names(board)
    if not names:
        raise InputError("the board has no pack: put one there with `caseplan upload`")
    if len(names) > 1:
        raise InputError(f"the board has several packs ({', '.join(names)}): name one")
    if Path(names[0]).name != names[0]:
        raise InputError(f"{names[0]!r} cannot be a file name here: rename it on the board")
    return names[0]
