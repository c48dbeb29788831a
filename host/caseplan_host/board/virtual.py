"""The virtual board: MicroPython's unix port behind a serial port, with littlefs on a file.

The interpreter runs on a terminal of its own, which turns Ctrl-C into an interrupt while code is
running. It cannot reset itself, so each reset is a new process. The port outlives them all.
"""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import subprocess
import termios
import tty
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NoReturn

from caseplan_host.board.catalog import Board
from caseplan_host.board.connection import DEVICE
from caseplan_host.errors import InputError
from caseplan_host.runtime import Interpreter, install, mpy

_BLOCK = 4096
_STALL_SECONDS = 0.5  # how long a Pico waits for the host to read, before it drops its output
_RAW_BANNER = b"raw REPL; CTRL-B to exit"
_RESET_NOTICE = b"MPY: virtual board resets"
_NOTICES = re.compile(b"|".join((_RAW_BANNER, _RESET_NOTICE, b"for more information")))
_RUNNING = termios.NOFLSH | termios.ISIG  # the terminal's local modes while a program runs
_BINARY = termios.ECHOK  # and after `kbd_intr(-1)`: a flag that does nothing by itself


def serve(flash: Path, board: Board, announce: Callable[[str], None]) -> NoReturn:
    """Run a virtual board until a signal raises. `announce` is given its serial port."""
    interpreter = install.micropython()
    if [int(part) for part in interpreter.version.split(".")[:2]] < [1, 29]:
        interpreter = install.pinned_micropython()  # older unix ports have no raw REPL
    with contextlib.ExitStack() as stack:
        flash.touch()
        blank = _claim(stack.enter_context(flash.open("r+b")), board.filesystem)
        line, port = pty.openpty()
        stack.callback(os.close, line)
        stack.callback(os.close, port)
        tty.setraw(port)
        os.set_blocking(line, False)
        announce(os.ttyname(port))
        raw, run_main = False, True
        while True:
            with contextlib.closing(_Boot(interpreter, flash, board, blank, run_main, raw)) as boot:
                if not boot.mounted():
                    raise InputError(f"{flash} is damaged: name a new file, to have one made")
                boot.relay(line, port)
            interrupted = boot.process.returncode == -signal.SIGINT  # between two programs
            if not (boot.prompted or boot.reset or interrupted or run_main):
                raise InputError(f"the virtual board cannot start from {flash}")
            blank = False
            raw = boot.raw and not boot.reset
            run_main = not raw and not interrupted and (boot.prompted or boot.reset)
            if not boot.reset and not interrupted:
                _send(line, port, b"MPY: soft reboot\r\n")


def _claim(flash: BinaryIO, size: int) -> bool:
    """Lock the flash file, and say whether it needs formatting. No other file is written to."""
    try:
        fcntl.flock(flash, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(f"another virtual board is using {flash.name}") from error
    start = flash.read(2 * _BLOCK)
    if b"littlefs" in (start[8:16], start[_BLOCK + 8 : _BLOCK + 16]):
        return False
    held = start + flash.read(64 << 20)
    if held.strip(b"\xff") and held.strip(b"\0"):
        raise InputError(f"{flash.name} is not a littlefs image: name a new file, to have one made")
    if len(held) < 4 * _BLOCK:
        flash.seek(0)
        flash.write(b"\xff" * size)
        flash.flush()
    return True


class _Boot:
    """The interpreter, from one reset to the next."""

    def __init__(
        self, program: Interpreter, flash: Path, board: Board, blank: bool, main: bool, raw: bool
    ) -> None:
        self.raw = raw
        self.prompted = self.reset = False
        self._recent = b""
        self._after_return = False
        self._terminal, child = pty.openpty()
        tty.setraw(child)
        modes = termios.tcgetattr(child)
        modes[tty.LFLAG] = _RUNNING
        disabled = bytes([os.fpathconf(child, "PC_VDISABLE")])
        modes[tty.CC][termios.VQUIT] = modes[tty.CC][termios.VSUSP] = disabled
        termios.tcsetattr(child, termios.TCSANOW, modes)
        source = {"_boot.py": (DEVICE / "virtual_boot.py").read_bytes()}
        identity = (board.port, f"A virtual {board.title}")
        arguments = (identity, str(flash.absolute()), blank, main, _RESET_NOTICE.decode(), _BINARY)
        code = f"__import__('_boot').start{arguments!a}"
        self.process = subprocess.Popen(
            [*program.command, "-X", f"heapsize={board.heap}", "-i", "-c", code],
            env={"MICROPYPATH": str(mpy.compile_tree(source, program.arch))},
            preexec_fn=lambda: os.login_tty(child),
        )
        os.close(child)

    def mounted(self) -> bool:
        """Wait for the flash to be `/`. Until then no input may reach it: `/` is the host's own."""
        with contextlib.suppress(OSError):
            if os.read(self._terminal, 1) == b"\0":
                os.set_blocking(self._terminal, False)
                return True
        return False

    def relay(self, line: int, port: int) -> None:
        """Carry bytes between the serial line and the interpreter, until that ends or resets."""
        typed = b"\x01" if self.raw else b""
        while not self.reset:
            readable, writable, _ = select.select(
                [self._terminal] if typed else [self._terminal, line],
                [self._terminal] if typed else [],
                [],
            )
            try:
                if self._terminal in readable:
                    if not (printed := os.read(self._terminal, _BLOCK)):
                        break
                    self._watch(printed)
                    _send(line, port, self._cook(printed))
                elif writable:
                    typed = typed[os.write(self._terminal, typed) :]
                else:
                    typed = self._interrupt(os.read(line, _BLOCK))
            except BlockingIOError:
                continue
            except OSError:  # how Linux says that the interpreter has gone
                break
        if not self.reset:
            self.process.wait()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)

    def _watch(self, printed: bytes) -> None:
        """Follow which REPL the interpreter is in: a soft reset returns to the same one."""
        self._recent = self._recent[-len(_RESET_NOTICE) :] + printed
        for notice in _NOTICES.findall(self._recent):
            self.reset = self.reset or notice == _RESET_NOTICE
            self.prompted = self.prompted or not self.reset
            self.raw = notice == _RAW_BANNER

    def _interrupt(self, typed: bytes) -> bytes:
        """Act on Ctrl-C in the raw REPL, which runs code with the terminal's signals off."""
        prompting = self._recent.endswith((b"\x04>", b"exit\r\n>"))
        if b"\x03" in typed and self.raw and self.prompted and not (prompting or self._binary()):
            self.process.send_signal(signal.SIGINT)
            return typed.rpartition(b"\x03")[2]
        return typed

    def _binary(self) -> bool:
        return termios.tcgetattr(self._terminal)[tty.LFLAG] == _BINARY

    def _cook(self, printed: bytes) -> bytes:
        """End lines as a board does, except while Ctrl-C is off: `mpremote mount` sends binary."""
        previous = b"\r" if self._after_return else b" "
        self._after_return = printed.endswith(b"\r")
        if self._binary():
            return printed
        return re.sub(rb"(?<!\r)\n", b"\r\n", previous + printed)[1:]


def _send(line: int, port: int, data: bytes) -> None:
    while data:
        if not select.select([], [line], [], _STALL_SECONDS)[1]:
            termios.tcflush(port, termios.TCIFLUSH)
        with contextlib.suppress(BlockingIOError):
            data = data[os.write(line, data) :]
