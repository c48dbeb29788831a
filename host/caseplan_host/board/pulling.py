"""Fetching a pack, with what it has learned, from a board."""

import contextlib
import os
import tempfile
from pathlib import Path

from caseplan_host.board import installed, transaction
from caseplan_host.board.connection import Connection, FlashFull, connect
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
        if not target.parent.is_dir():
            raise InputError(f"cannot write {target}: there is no folder {target.parent}")
        if target.exists() and not force:
            ours = installed.digest(target.read_bytes())
            if ours == held.digest:
                return f"{target} is the same as the board's"
            if ours not in (held.uploaded, held.pulled):
                raise InputError(
                    f"{target} is not the pack that was uploaded or last pulled, and may hold work "
                    "of its own: write to another file with -o, or overwrite it with --force"
                )
        data = installed.download(board, held.file)
        _replace(target.resolve(), data)
        if held.uploaded and held.may_have_learned:
            receipt = f"{installed.RECEIPTS}/{name}{installed.PULLED}"
            with contextlib.suppress(FlashFull):  # without it, the next pull asks for --force
                transaction.write_note(board, receipt, held.digest.encode())
    return f"Pulled {name} ({len(data):,} bytes) to {target}"


def _replace(target: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, target.name)
        with staged.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)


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
