"""Running a host-side script on a board."""

import base64
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from caseplan_host.board.connection import Connection, connect
from caseplan_host.board.installed import require_uploaded

_ASK = b"\x06"
_PIECE = 144  # 192 in base64, and the smallest serial buffer holds 260

# Or the next connection would take the script's planner for one with learning to lose.
_UNLOAD = """
import sys
for name in list(sys.modules):
    if name.split(".")[0] == "caseplan":
        del sys.modules[name]
"""


def run_on_board(
    port: str | None,
    script: Path,
    args: Sequence[object] = (),
    stdin: str = "",
    on_line: Callable[[str], None] | None = None,
) -> str:
    """Run `script` on a board as `Interpreter.run` would on the host, and return its output.

    A `Path` among `args` is a pack. It must be on the board, where the script gets its path.
    """
    with connect(port) as board:
        args = [require_uploaded(board, arg) if isinstance(arg, Path) else arg for arg in args]
        board.reset()
        return run_script(board, script, args, stdin, on_line)


def run_script(
    board: Connection,
    script: Path,
    args: Sequence[object] = (),
    stdin: str = "",
    on_line: Callable[[str], None] | None = None,
) -> str:
    """Run `script` from the board's memory. `on_line` hears each line as it is printed."""
    pending = io.BytesIO(stdin.encode())
    line = bytearray()

    def listen(byte: bytes) -> None:
        if byte == _ASK:
            board.send(base64.b64encode(pending.readline(_PIECE)) + b"\n")
        elif byte != b"\n":
            line.extend(byte)
        else:
            if on_line:
                on_line(line.decode(errors="replace").removesuffix("\r"))
            line.clear()

    board.load("console.py")
    board.call("prepare", [script.name, *map(str, args)])
    output = board.execute(script.read_text(encoding="utf-8"), listen, timeout=None)
    board.execute(_UNLOAD)
    return output.replace(_ASK.decode(), "")
