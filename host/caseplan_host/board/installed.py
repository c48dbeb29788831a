"""What a board holds, and how that compares with the host's core and packs."""

import base64
import hashlib
import json
import struct
from dataclasses import dataclass
from pathlib import Path

from caseplan.pack import HEADER, TETRIS, Pack
from caseplan_host.board.connection import Connection
from caseplan_host.errors import InputError
from caseplan_host.toolchain import mpy
from caseplan_host.toolchain.build import GENERAL, Tailoring

LIBRARY = "/lib"
PACKAGE = "/lib/caseplan"
RECEIPTS = "/lib/caseplan/sent"
"""For each pack, its digest when it was uploaded. If it has another now, the board has learned."""
PULLED = ".pulled"
"""After a receipt's name: the digest of what was last pulled, since that upload."""

_TAILORING = f"{PACKAGE}/tailoring.json"
_LEARNED = (b"CASE", b"EVAL", b"LRND", b"MEMO", b"PROB", b"seal")
_READ = 1024

# Kept apart from device/survey.py, which old firmware cannot compile.
_ASK_VERSION = """
import sys
def version():
    about = sys.implementation
    return about.version[:3], getattr(about, "_mpy", 0), sys.platform in ("linux", "darwin")
"""
_IMPORT = """
try:
    import caseplan
    import_failure = None
except Exception as error:
    import_failure = "%s: %s" % (type(error).__name__, error)
"""


@dataclass(frozen=True)
class Identity:
    """What a board says of itself. Sizes are in bytes."""

    version: str
    arch: str
    platform: str
    machine: str
    free_heap: int
    block: int
    free_flash: int


@dataclass(frozen=True)
class BoardPack:
    """A whole pack on a board."""

    file: str
    """Where its bytes are: after a power cut in a save, that may be the staged file."""
    kind: int
    digest: str
    sections: dict[bytes, str]
    uploaded: str | None
    """Its digest when it was uploaded, or None if it came another way."""
    pulled: str | None

    @property
    def may_have_learned(self) -> bool:
        return self.digest != self.uploaded and self.kind != TETRIS


def digest(data: bytes | bytearray) -> str:
    """What the board's `digest` gives for these bytes. All whole packs have one CRC-32."""
    return hashlib.sha256(data).hexdigest()[:16]


def survey(board: Connection) -> Identity:
    """Ready the board for this module's questions, refusing firmware that cannot run the core."""
    board.execute(_ASK_VERSION)
    version, abi, virtual = board.call("version")
    name = ".".join(map(str, version))
    form, arch = mpy.decode_abi(abi)
    if form < mpy.FORMAT:
        raise InputError(
            f"the board has MicroPython {name} and caseplan needs 1.23 or later: "
            "update it with `caseplan flash`"
        )
    if form != mpy.FORMAT or (arch == mpy.BYTECODE and not virtual):
        raise InputError(
            f"this build of MicroPython {name} cannot load caseplan's machine code: "
            "install a stock one with `caseplan flash`"
        )
    # An import finishes any upload that was cut short after its point of no return.
    board.execute(_IMPORT)
    board.load("survey.py")
    platform, machine, heap, block, blocks = board.call("identify")
    return Identity(name, arch, platform, machine, heap, block, block * blocks)


def find_pack(board: Connection, name: str) -> BoardPack | None:
    """The pack that `Planner(name)` would load on the board."""
    for file in (f"/{name}", f"/{name}.new"):
        sections = board.call("sections", file)
        if sections is not None:
            uploaded, pulled = (
                download(board, path).decode(errors="replace")
                if board.call("exists", path)
                else None
                for path in (f"{RECEIPTS}/{name}", f"{RECEIPTS}/{name}{PULLED}")
            )
            header = base64.b64decode(board.call("read", file, 0, struct.calcsize(HEADER)))
            _, _, kind, _ = struct.unpack(HEADER, header)
            return BoardPack(file, kind, board.call("digest", file), sections, uploaded, pulled)
    return None


def why_no_pack(board: Connection, name: str) -> str:
    """What the board has under a name for which `find_pack` found nothing."""
    path = f"/{name}"
    if not board.call("exists", path):
        return f"{name} is not on the board"
    if not board.call("is_damaged_pack", path):
        return f"the board's {name} is not a pack"
    return (
        f"the board's {name} is {'damaged' if board.call('read', path, 0, 1).strip() else 'empty'}"
    )


def download(board: Connection, path: str) -> bytes:
    """A file's contents, checked against the board's digest of them."""
    data = b""
    while piece := base64.b64decode(board.call("read", path, len(data), _READ)):
        data += piece
    if digest(data) != board.call("digest", path):
        raise InputError(f"{path} was garbled on its way from the board: try again")
    return data


def core_files(arch: str, tailoring: Tailoring = GENERAL) -> dict[str, bytes]:
    """The compiled core, by its paths on a board."""
    arch = mpy.for_processor(arch)
    compiled = mpy.compiled_files(mpy.core_sources(arch, tailoring), arch)
    record = {_TAILORING: json.dumps(tailoring).encode()} if tailoring != GENERAL else {}
    return {f"{LIBRARY}/{name}": code for name, code in compiled.items()} | record


def tailoring_on(board: Connection) -> Tailoring:
    """That of the core which the board holds, if this version can make such a core."""
    if not board.call("exists", _TAILORING):
        return GENERAL
    try:
        modules, learning, cold, first, _ = json.loads(download(board, _TAILORING))
        known = {
            path[:-3].replace("/", ".").removesuffix(".__init__") for path in mpy.written_sources()
        }
        sound = known.issuperset(modules + learning)
        found = Tailoring(tuple(modules), tuple(learning), tuple(cold), bool(first))
        return found if sound else GENERAL
    except (ValueError, TypeError):
        return GENERAL


def has_files(board: Connection, files: dict[str, bytes]) -> bool:
    """Whether the board holds exactly these contents at these paths."""
    return all(board.call("digest", path) == digest(data) for path, data in files.items())


def same_task(path: Path, held: BoardPack) -> bool:
    """Whether the two packs differ in nothing but what a board learns."""
    pack = Pack(str(path))
    ours = {tag: digest(pack.read(tag)) for tag in pack.sections if tag not in _LEARNED}
    return ours == {tag: value for tag, value in held.sections.items() if tag not in _LEARNED}


def require_uploaded(board: Connection, path: Path) -> str:
    """The pack's path on the board, which must have it, or what it has since learned from it."""
    Pack(str(path))
    identity = survey(board)
    remedy = f"run `caseplan upload {path} --port {board.port}`"
    held = find_pack(board, path.name)
    if held is None:
        raise InputError(f"{why_no_pack(board, path.name)}: {remedy}")
    if digest(path.read_bytes()) not in (held.digest, held.uploaded, held.pulled) and not (
        held.uploaded is None and held.may_have_learned and same_task(path, held)
    ):
        raise InputError(f"the board has a different {path.name}: {remedy}")
    origin = board.call("origin")
    if origin is None:
        raise InputError(f"{_why_no_core(board)}: {remedy}")
    # A core that was frozen, or installed as source, is the user's own choice.
    uploaded = origin == f"{PACKAGE}/__init__.mpy"
    if uploaded and not has_files(board, core_files(identity.arch, tailoring_on(board))):
        raise InputError(f"the board has another version of caseplan: {remedy}")
    return f"/{path.name}"


def _why_no_core(board: Connection) -> str:
    failure = board.call("(lambda: import_failure)")
    if failure is None:
        return "the board's caseplan is incomplete"
    if failure == "ImportError: no module named 'caseplan'":
        return "caseplan is not on the board"
    return f"the board's caseplan is stale or damaged ({failure})"
