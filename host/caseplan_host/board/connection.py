"""A board's raw REPL. This is the one module that knows mpremote's internal API."""

import ast
import contextlib
import errno
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from caseplan_host.board.ports import find_port
from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain import HeapError, ScriptError

DEVICE = Path(__file__).with_name("device")
"""The scripts that the host runs on a board."""

_POLL_SECONDS = 1
_GREETING_SECONDS = 3
_GREETINGS = 3
_REPLY_SECONDS = 60

# A watchdog that main.py started outlives a soft reset, and would reset the board in mid-upload.
# MicroPython has no call that stops an RP2's, so this clears ENABLE in its control register.
_STOP_WATCHDOG = """
import sys
if sys.platform == "rp2":
    from machine import mem32
    mem32[0x400DB000 if "RP2350" in sys.implementation._machine else 0x4005B000] = 1 << 30
"""
# Only a planner that learns imports caseplan.saving. The globals are still those of main.py.
_ASK_UNSAVED = """
print("caseplan.saving" in sys.modules and globals().get("SAVED") is not True)
"""
_FIND_MAIN = """
import os
try:
    print(os.stat("/main.py"))
except OSError:
    pass
"""
_MAY_BE_LOST = (
    "The board's program did not say that it saved when it was stopped. "
    "Anything it had learned since its last save() is lost: docs/robot.md shows how to keep it."
)


class FlashFull(InputError):
    """The board's file system has no room."""


class Connection:
    """A board that has just been soft-reset into its raw REPL, so `main.py` is not running."""

    def __init__(self, port: str, transport: SerialTransport) -> None:
        self.port = port
        self.has_main = False
        self._taken = False
        self._transport = transport

    def reset(self) -> None:
        """Stop whatever is running, and start again with an empty heap."""
        for _ in range(_GREETINGS):  # a program may catch one Ctrl-C, or still be starting
            try:
                with contextlib.redirect_stdout(io.StringIO()):  # mpremote prints what it got
                    self._transport.enter_raw_repl(False, _GREETING_SECONDS)
                    said, _ = self._transport.exec_raw(
                        _STOP_WATCHDOG + _ASK_UNSAVED, _GREETING_SECONDS
                    )
                    if not self._taken and not said.strip().endswith(b"False"):
                        note(_MAY_BE_LOST)
                    self._taken = True
                    self._transport.enter_raw_repl(True, _REPLY_SECONDS)
                return
            except TransportError:
                continue
        raise InputError(
            f"MicroPython does not answer on {self.port}. If the board has it, reset the board "
            "and make sure that main.py lets Ctrl-C through; if not, run `caseplan flash`"
        )

    def execute(
        self,
        code: str,
        listen: Callable[[bytes], None] | None = None,
        timeout: int | None = _REPLY_SECONDS,
    ) -> str:
        """Run `code` and return what it printed. `listen` hears each byte as it arrives."""
        printed = bytearray()

        def consume(data: bytes) -> None:
            if data != b"\x04":
                printed.extend(data)
                if listen:
                    listen(data)

        _, error = self._transport.exec_raw(code, timeout, consume)  # pyright: ignore[reportArgumentType]
        stdout, stderr = _text(printed), _text(error)
        if not stderr:
            return stdout
        if "MemoryError" in stderr:
            raise HeapError(
                "the board's free memory is too small for the code and the pack: "
                "train with --board, or with a smaller --budget"
            )
        if re.search(r"OSError: (28|.*ENOSPC)\s*$", stderr):
            raise FlashFull("the board's flash is full: remove files with `mpremote rm`")
        raise ScriptError(f"the board on {self.port} reported an error", stdout, stderr)

    def launch(self, code: str) -> None:
        """Start `code`, from which the board will not come back."""
        self.has_main = False
        self._transport.exec_raw_no_follow(code)

    def load(self, script: str) -> None:
        """Define the functions of one of the device scripts."""
        self.execute((DEVICE / script).read_text(encoding="utf-8"))

    def call(self, function: str, *arguments: object) -> Any:  # noqa: ANN401
        """Call a function on the board. Arguments and result travel as literals, never as code."""
        reply = self.execute(f"print(repr({function}({', '.join(map(ascii, arguments))})))")
        try:
            return ast.literal_eval(reply.strip())
        except (SyntaxError, ValueError) as error:
            raise TransportError(f"it answered {reply[:80]!r}") from error

    def send(self, data: bytes) -> None:
        """Write to the standard input of the code that is running."""
        self._transport.serial.write(data)


@contextlib.contextmanager
def connect(port: str | None) -> Iterator[Connection]:
    """Take over the board on `port`, or the only one plugged in if that is None or `auto`.

    `main.py` is left stopped, and a note says so: a robot should not move until it is told to.
    """
    port = find_port() if port in (None, "auto") else port
    transport = _open(port)
    connection = Connection(port, transport)
    try:
        connection.reset()
        connection.has_main = bool(connection.execute(_FIND_MAIN))
        yield connection
    except (TransportError, OSError) as error:
        if isinstance(error, OSError) and error.filename:  # a file of the host's, not the port
            raise
        raise InputError(
            f"lost the board on {port} ({error}): check the cable, close other programs that use "
            "the port, and try again"
        ) from error
    finally:
        with contextlib.suppress(OSError):
            transport.serial.write(b"\r\x03")
            transport.exit_raw_repl()
        with contextlib.suppress(OSError):
            transport.close()
        transport.serial.close()
        if connection.has_main:
            note("main.py is not running. Reset the board to start it.")


def _open(port: str) -> SerialTransport:
    try:
        return SerialTransport(port, timeout=_POLL_SECONDS)
    except ValueError as error:
        raise InputError(f"{port} is not a serial port: see `mpremote devs`") from error
    except TransportError as error:
        raise InputError(_why_closed(port)) from error


def _why_closed(port: str) -> str:
    """mpremote drops the cause of a failure to open, so ask for it again."""
    import serial

    try:
        serial.serial_for_url(port, exclusive=True).close()
        code = errno.EBUSY
    except serial.SerialException as error:
        # Windows has no number here, and says "Access is denied" of a port that is in use.
        code = error.errno or (errno.EBUSY if "PermissionError" in str(error) else None)
    if code in (errno.EBUSY, errno.EAGAIN):
        return f"{port} is busy: close the program that has it open (Thonny, mpremote, a terminal)"
    if code == errno.EACCES:
        return f"no permission to open {port}: join the group that owns it, usually dialout"
    return f"there is no board on {port}: plug it in, and see `mpremote devs` for the ports"


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")
