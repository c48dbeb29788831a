"""`caseplan upload`: what may be written to a board, and whether it will work there."""

import contextlib
import re
import tempfile
from pathlib import Path

from mpremote.transport import TransportError

from caseplan import Planner
from caseplan.desktop import install
from caseplan.pack import Pack
from caseplan_host.board import fit, installed, transaction
from caseplan_host.board.connection import Connection, FlashFull, connect
from caseplan_host.board.installed import LIBRARY, PACKAGE, RECEIPTS, Identity, digest
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_pack_place, name_for_learned
from caseplan_host.resources import bundled
from caseplan_host.shipping.selftest import SelfTest
from caseplan_host.terminal import note, progress_bar
from caseplan_host.toolchain import HeapError, mpy

_MAIN = "/main.py"
_MOST_NAME_BYTES = 100
_NEEDS_LINE = re.compile(rb"^# needs a (planning|Tetris) pack(?: with (.*\S))?", re.MULTILINE)
_PACK_LINE = re.compile(rb"""^PACK = (["']).*?\1""", re.MULTILINE)
_LEARNS = re.compile(rb"learn ?= ?True", re.IGNORECASE)


def upload(
    path: Path,
    port: str | None,
    main: str | None = None,
    replace_main: bool = False,
    discard_cases: bool = False,
    keep_cases: bool = False,
) -> str:
    """Install the core and the pack at `path`, and say how the board's self-test went."""
    Pack(str(path))
    _check_name(path.name)
    if replace_main and not main:
        raise InputError("--replace-main needs --main, to say what with")
    if keep_cases and discard_cases:
        raise InputError("give --keep-cases or --discard-cases, not both")
    program = _program(main, path.name) if main else None
    learn = bool(program and _LEARNS.search(program))
    test = SelfTest(path, learn)
    _check_suited(main, program or b"", path, test.loaded)
    pack = f"/{path.name}"
    if keep_cases and not isinstance(test.loaded, Planner):
        raise InputError(f"--keep-cases is for planning packs, and {path} is a Tetris pack")
    with connect(port) as board:
        identity = installed.survey(board)
        note(
            f"{identity.machine} on {board.port}: MicroPython {identity.version}, {identity.arch}, "
            f"{identity.free_heap:,} bytes of heap and {identity.free_flash:,} of flash free"
        )
        like = fit.attached(identity.machine, identity.arch, identity.free_heap)
        # One that has planned holds its problem too, and `train` did not count that.
        fresh = Planner(str(path), learn) if isinstance(test.loaded, Planner) else test.loaded
        fit.check_attached(like, fresh)
        _check_unshadowed(board)
        files = {} if program is None else _main_file(board, program, replace_main)
        files |= _pack_files(board, path, discard_cases, keep_cases)
        if pack not in files:
            held = installed.find_pack(board, path.name)
            assert held
            test = _test_of(installed.download(board, held.file), path.name, learn)
        elif keep_cases:
            test = _test_of(files[pack], path.name, learn)
        if isinstance(test.loaded, Planner):
            tailoring = fit.core_for(path, like, learn or not program)
        else:  # a planning pack beside it may depend on the core as it is
            tailoring = installed.tailoring_on(board)
        core = installed.core_files(identity.arch, tailoring)
        present = installed.core_files(identity.arch, installed.tailoring_on(board))
        whole = present != core and installed.has_files(board, present)
        if whole and not transaction.has_room(board, files | core):
            note("The flash has no room for two cores, so the board keeps the one that it has.")
            core = present
        obsolete = _strays(board, core)
        if obsolete or not installed.has_files(board, core):
            files |= core
        if pack in files:
            obsolete += [f"{pack}.new", f"{RECEIPTS}{pack}{installed.PULLED}"]
        if files:
            _install(board, identity, files, obsolete, test, pack)
        outcome = test.run(board, pack, LIBRARY)
        if program:
            board.has_main = True
    return f"{path.name} is on the board. Self-test passed: {outcome}."


def _install(
    board: Connection,
    identity: Identity,
    files: dict[str, bytes],
    obsolete: list[str],
    test: SelfTest,
    pack: str,
) -> None:
    """Stage the files and try them where they are, so that what does not fit replaces nothing."""

    def staged(path: str, marker: str) -> str:
        return transaction.STAGING + path if marker in files else path

    transaction.begin(board)
    try:
        transaction.check_room(board, files)
        with progress_bar("Uploading", sum(map(len, files.values()))) as advance:
            transaction.stage(board, files, advance)
        test.run(board, staged(pack, pack), staged(LIBRARY, f"{PACKAGE}/__init__.mpy"))
    except (InputError, KeyboardInterrupt) as error:
        with contextlib.suppress(InputError, TransportError, OSError):
            board.reset()
            transaction.begin(board)
        if isinstance(error, HeapError):
            raise InputError(
                f"the core and {pack[1:]} do not fit in the board's {identity.free_heap:,} free "
                "bytes, so nothing was changed: train with a smaller --budget"
                + (", or install a main.py that does not learn" if test.learns else "")
            ) from error
        if isinstance(error, FlashFull):
            raise FlashFull(f"{error}. Nothing was changed") from error
        raise
    transaction.commit(board, files, obsolete)


def _check_name(name: str) -> None:
    reserved = name.lower() in ("lib", "caseplan") or name.lower().endswith(
        (".py", ".mpy", ".new", installed.PULLED)
    )
    if reserved or len(name.encode(errors="replace")) > _MOST_NAME_BYTES or not name.isprintable():
        raise InputError(f"{name} cannot be a pack's name on a board: rename it, say to robot.cpk")


def _program(main: str, pack: str) -> bytes:
    """The source of a bundled program or of the user's file, set to load `pack`."""
    programs = {path.stem: path for path in bundled("firmware").glob("*.py")}
    path = programs.get(main, Path(main))
    if not path.is_file():
        raise InputError(f"--main {main}: name a file, or one of {', '.join(sorted(programs))}")
    source = path.read_bytes().removeprefix(b"\xef\xbb\xbf")  # MicroPython refuses the mark
    source = _PACK_LINE.sub(lambda _: f"PACK = {pack!a}".encode(), source, count=1)
    mpy.compile_module(path.name, source, mpy.BYTECODE)  # a syntax error is better found here
    return source


def _check_suited(main: str | None, program: bytes, path: Path, loaded: object) -> None:
    """Refuse a program that says, in a comment, that it needs another pack."""
    kind = "planning" if isinstance(loaded, Planner) else "Tetris"
    for wanted, fact in _NEEDS_LINE.findall(program):
        if wanted.decode() != kind:
            raise InputError(f"--main {main} cannot use {path}, a {kind} pack")
        if fact and isinstance(loaded, Planner):
            try:
                loaded.fact(fact.decode())
            except ValueError as error:
                raise InputError(f"--main {main} is for another pack: {error}") from error


def _check_unshadowed(board: Connection) -> None:
    for path in ("/caseplan", "/caseplan.py", "/caseplan.mpy"):
        if board.call("exists", path):
            raise InputError(
                f"the board's {path} would hide {PACKAGE}: remove it with `mpremote rm -r :{path}`"
            )
    origin = board.call("origin")
    if origin and not origin.startswith(f"{PACKAGE}/"):
        raise InputError(
            f"the board imports caseplan from {origin}, not from {LIBRARY}. If that is frozen into "
            "its firmware, copy just the pack: `mpremote cp PACK :`"
        )


def _main_file(board: Connection, program: bytes, replace: bool) -> dict[str, bytes]:
    held = board.call("digest", _MAIN)
    if held == digest(program):
        return {}
    if held and not replace:
        raise InputError(
            "the board already has a main.py, so nothing was changed: keep a copy with "
            "`mpremote cp :main.py .`, then pass --replace-main"
        )
    return {_MAIN: program}


def _pack_files(board: Connection, path: Path, discard: bool, keep: bool) -> dict[str, bytes]:
    """The pack and its receipt, unless the board has it already, or has learned from it."""
    data = sent = path.read_bytes()
    held = installed.find_pack(board, path.name)
    if held is None:
        if board.call("exists", f"/{path.name}") and not (
            discard or board.call("is_damaged_pack", f"/{path.name}")
        ):
            raise InputError(f"the board's /{path.name} is not a pack: upload under another name")
    elif held.digest == held.uploaded == digest(data):
        return {}
    elif held.may_have_learned and held.digest != digest(data) and not discard:
        if held.uploaded == digest(data):
            note(
                f"The board has learned since {path.name} was uploaded, so its cases are kept. "
                "`caseplan pull` fetches them, and --discard-cases drops them."
            )
            return {}
        if not keep:
            raise InputError(
                f"the board's {path.name} {'has' if held.uploaded else 'may have'} learned cases "
                "or updates that this one lacks, so nothing was changed: carry them over with "
                "--keep-cases, "
                f"or fetch them with `caseplan pull {path.name} -o FILE` and pass --discard-cases"
            )
        sent = _with_cases(path, installed.download(board, held.file))
    # The receipt is for the user's file, so carried cases count as learned since.
    return {f"/{path.name}": sent, f"{RECEIPTS}/{path.name}": digest(data).encode()}


def _with_cases(path: Path, held: bytes) -> bytes:
    """The pack at `path`, with the cases and updates of `held`, of which the user gets a copy."""
    from caseplan_host.carrying.merging import carry_updates, merge_into

    kept = name_for_learned(path)
    check_pack_place(kept)
    install(str(kept), held)
    note(f"The board's {path.name} is kept as {kept}")
    with tempfile.TemporaryDirectory() as scratch:
        merged = Path(scratch, path.name)
        for line in (*merge_into(path, [kept], merged).lines(), *carry_updates(kept, merged)):
            note(line)
        _carry_updates(kept, merged)
        return merged.read_bytes()


def _carry_updates(source: Path, target: Path) -> None:
    old, new = (Planner(str(path), cases=False) for path in (source, target))
    for name, value in (old.update(None) or {} if old.parts.update else {}).items():
        try:
            new.update({name: value})
        except ValueError as error:
            note(f"The board's update to {name} is not carried over: {error}")
    new.save()


def _test_of(data: bytes, name: str, learn: bool) -> SelfTest:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, name)
        copy.write_bytes(data)
        return SelfTest(copy, learn)


def _strays(board: Connection, core: dict[str, bytes]) -> list[str]:
    """Modules of another version, and sources, which would hide the compiled ones."""
    ours = (f"{transaction.STAGING}/", f"{RECEIPTS}/", transaction.DRAFT)
    return [
        path
        for path in reversed(board.call("files", PACKAGE))
        if not path.startswith(ours)
        and not any(name == path or (path[-1] == "/" and name.startswith(path)) for name in core)
    ]
