"""The virtual board: MicroPython's unix port behind a serial port, with littlefs on a file.

The interpreter runs on a terminal of its own, which turns Ctrl-C into an interrupt while code is
running. It cannot reset itself, so each reset is a new process. So is a Ctrl-C that falls between
two programs, which kills it. The port outlives them all, and so does input that is still unread.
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

from caseplan.desktop import check_writable
from caseplan_host.board.catalog import Board
from caseplan_host.board.connection import DEVICE
from caseplan_host.errors import InputError
from caseplan_host.toolchain import Interpreter, install, mpy

_BLOCK = 4096
_STALL_SECONDS = 0.5  # how long a Pico waits for the host to read, before it drops its output
_RAW_BANNER = b"raw REPL; CTRL-B to exit"
_RAW_PROMPT = _RAW_BANNER + b"\r\n>"
_PROGRAM_ENDS = (b"\x04\x04", b"\n\x04", b"\x04>", _RAW_PROMPT[-7:])
_RESET_NOTICE = b"MPY: virtual board resets"
_NOTICES = re.compile(b"|".join((_RAW_BANNER, _RESET_NOTICE, b"for more information")))
_RUNNING = termios.NOFLSH | termios.ISIG  # the terminal's local modes while a program runs
_BINARY = termios.ECHOK  # and after `kbd_intr(-1)`: a flag that does nothing by itself
_STOPS = {signal.SIGINT, signal.SIGTERM}


def serve(flash: Path, board: Board, announce: Callable[[str], None]) -> NoReturn:
    """Run a virtual board until a signal raises. `announce` is given its serial port."""
    interpreter = install.micropython()
    if [int(part) for part in interpreter.version.split(".")[:2]] < [1, 29]:
        interpreter = install.pinned_micropython()  # older unix ports have no raw REPL
    with contextlib.ExitStack() as stack:
        check_writable(str(flash if flash.exists() else flash.parent))
        flash.open("ab").close()
        size = 2 * board.filesystem  # this computer's machine code is that much larger
        blank = _claim(stack.enter_context(flash.open("r+b")), size)
        line, port = pty.openpty()
        stack.callback(os.close, line)
        stack.callback(os.close, port)
        tty.setraw(port)
        os.set_blocking(line, False)
        announce(os.ttyname(port))
        raw, run_main, interrupted, typed = False, True, False, b""
        while True:
            with contextlib.closing(_Boot(interpreter, flash, board, blank, run_main, raw)) as boot:
                if not boot.mounted():
                    raise InputError(f"{flash} is damaged: name a new file, to have one made")
                typed = boot.relay(line, port, typed, unseen=raw and interrupted)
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
        self._child = child  # kept open, or the input that waits in it would go with the process
        self._ended, alive = os.pipe()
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
        library = mpy.compile_tree(source, program.arch)

        def attach() -> None:
            os.login_tty(child)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)

        signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)  # a fork's hooks swallow what they raise
        try:
            self.process = subprocess.Popen(
                [*program.command, "-X", f"heapsize={board.virtual_heap}", "-i", "-c", code],
                env={"MICROPYPATH": str(library)},
                preexec_fn=attach,
                pass_fds=[alive],
            )
        finally:
            os.close(alive)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
        os.set_blocking(self._terminal, False)

    def mounted(self) -> bool:
        """Wait for the flash to be `/`. Until then no input may reach it: `/` is the host's own."""
        select.select([self._terminal, self._ended], [], [])
        return _read(self._terminal, 1) == b"\0"

    def relay(self, line: int, port: int, typed: bytes, unseen: bool) -> bytes:
        """Carry bytes between the serial line and the interpreter, until that ends or resets.

        `typed` goes in first, and what is left unread is returned. If `unseen`, nothing comes out
        until the raw REPL is back, because the host did not ask for this boot.
        """
        typed = b"\x01" + typed if self.raw else typed
        held = b""
        unanswered = False  # a Ctrl-C went in, and nothing has come out since
        while not self.reset:
            readable, writable, _ = select.select(
                [self._terminal, self._ended] if typed else [self._terminal, self._ended, line],
                [self._terminal] if typed else [],
                [],
            )
            if printed := _read(self._terminal):
                self._watch(printed)
                unanswered = False
                if unseen:
                    held += printed
                    _, back, printed = held.partition(_RAW_PROMPT)
                    unseen = not back
                _send(line, port, self._cook(printed))
            elif self._ended in readable:
                missed = self.process.wait() != -signal.SIGINT and unanswered  # it was leaving
                os.set_blocking(self._child, False)
                return (b"\x03" if missed else b"") + _read(self._child) + typed
            elif writable:
                with contextlib.suppress(BlockingIOError):
                    sent = os.write(self._terminal, typed)
                    unanswered = unanswered or b"\x03" in typed[:sent]
                    typed = typed[sent:]
            elif line in readable:
                typed = self._interrupt(_read(line))
        return b""

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for descriptor in (self._terminal, self._child, self._ended):
            os.close(descriptor)

    def _watch(self, printed: bytes) -> None:
        """Follow which REPL the interpreter is in: a soft reset returns to the same one."""
        self._recent = self._recent[-len(_RESET_NOTICE) :] + printed
        for notice in _NOTICES.findall(self._recent):
            self.reset = self.reset or notice == _RESET_NOTICE
            self.prompted = self.prompted or not self.reset
            self.raw = notice == _RAW_BANNER

    def _interrupt(self, typed: bytes) -> bytes:
        """Act on Ctrl-C in the raw REPL, which runs code with the terminal's signals off."""
        idle = self._recent.endswith(_PROGRAM_ENDS)
        if b"\x03" in typed and self.raw and self.prompted and not (idle or self._binary()):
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


def _read(descriptor: int, most: int = _BLOCK) -> bytes:
    """What is waiting to be read, which may be nothing."""
    try:
        return os.read(descriptor, most)
    except OSError:
        return b""


def _send(line: int, port: int, data: bytes) -> None:
    while data:
        if not select.select([], [line], [], _STALL_SECONDS)[1]:
            termios.tcflush(port, termios.TCIFLUSH)
        with contextlib.suppress(BlockingIOError):
            data = data[os.write(line, data) :]
