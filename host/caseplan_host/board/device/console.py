"""Runs on a board: gives the next script the arguments and the input it would have on the host."""

import sys
from binascii import a2b_base64


class _Input:
    """Asks the host for each piece, because a UART drops whatever its buffer cannot hold."""

    def __init__(self) -> None:
        self._read, self._write = sys.stdin.readline, sys.stdout.write

    def readline(self) -> str:
        line = b""
        while not line.endswith(b"\n"):
            self._write("\x06")
            piece = a2b_base64(self._read().strip())
            if not piece:
                break
            line += piece
        return line.decode()

    def read(self) -> str:
        return "".join(self)

    def __iter__(self) -> "_Input":
        return self

    def __next__(self) -> str:
        line = self.readline()
        if not line:
            raise StopIteration
        return line


class _System:
    """Stands in for `sys`, whose attributes cannot be assigned."""

    def __init__(self, argv: "list[str]") -> None:
        self._real = sys
        self.argv = argv
        self.stdin = _Input()

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)


def prepare(argv: "list[str]") -> None:
    sys.modules["sys"] = _System(argv)  # pyright: ignore[reportArgumentType]
