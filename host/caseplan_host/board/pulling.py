"""Fetching a pack, with what it has learned, from a board."""

import contextlib
from pathlib import Path

from caseplan.desktop import install
from caseplan_host.board import installed, transaction
from caseplan_host.board.connection import Connection, FlashFull, connect
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_pack_place


def pull(pack: Path | None, output: Path | None, port: str | None, force: bool = False) -> str:
    """Copy the board's pack to `output`, or over `pack`, and say what was done."""
    if pack or output:  # before the board's program is stopped for nothing
        _target(pack.name if pack else "", output or pack)
    with connect(port) as board:
        installed.survey(board)
        name = pack.name if pack else _only_pack(board)
        held = installed.find_pack(board, name)
        if held is None:
            names = ", ".join(_pack_names(board)) or "none"
            raise InputError(f"{installed.why_no_pack(board, name)}. Its whole packs: {names}")
        target = _target(name, output or pack)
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
        install(str(target), data)
        if held.uploaded and held.may_have_learned:
            receipt = f"{installed.RECEIPTS}/{name}{installed.PULLED}"
            with contextlib.suppress(FlashFull):  # without it, the next pull asks for --force
                transaction.write_note(board, receipt, held.digest.encode())
    return f"Pulled {name} ({len(data):,} bytes) to {target}"


def _target(name: str, given: Path | None) -> Path:
    target = given / name if given and given.is_dir() else given or Path(name)
    if name or not target.is_dir():
        check_pack_place(target)
    return target


def _pack_names(board: Connection) -> list[str]:
    return sorted({name.removesuffix(".new") for name in board.call("packs")})


def _only_pack(board: Connection) -> str:
    names = _pack_names(board)
    if not names:
        causes = [installed.why_no_pack(board, name) for name in board.call("pack_like")]
        cause = ", and ".join(causes) or "the board has no pack"
        raise InputError(f"{cause}: put one there with `caseplan upload`")
    if len(names) > 1:
        raise InputError(f"the board has several packs ({', '.join(names)}): name one")
    if Path(names[0]).name != names[0]:
        raise InputError(f"{names[0]!r} cannot be a file name here: rename it on the board")
    return names[0]
