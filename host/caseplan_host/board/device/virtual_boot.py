"""Runs in the unix port when the virtual board starts: what a board's firmware would do."""

import os
import sys
import termios  # pyright: ignore[reportMissingImports]
import time

import machine
import micropython
import vfs

_BLOCK = 4096
_BLOCK_COUNT, _BLOCK_SIZE = 4, 5  # ioctl operations
_LOCAL_MODES = 3  # in termios' list of attributes


class _Flash:
    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK + offset)
        self._file.write(buffer)

    def ioctl(self, operation: int, _: int) -> int:
        if operation == _BLOCK_COUNT:
            return self._file.seek(0, 2) // _BLOCK
        return _BLOCK if operation == _BLOCK_SIZE else 0


class _Amended:
    """A built-in module with some of its functions replaced."""

    def __init__(self, module: object, **replacements: object) -> None:
        self._module = module
        for name, value in replacements.items():
            setattr(self, name, value)

    def __getattr__(self, name: str) -> object:
        return getattr(self._module, name)


def start(
    board: "tuple[str, str]",
    flash_path: str,
    blank: bool,
    run_main: bool,
    reset_notice: str,
    binary: int,
) -> None:
    """Mount the flash as `/`, then run `boot.py` and perhaps `main.py`.

    `board` is the platform and the machine that it stands in for.

    The supervisor resets the board when it reads `reset_notice`, and leaves Ctrl-C and line ends
    alone while the terminal's local modes are `binary`.
    """
    saved_modes = []

    def reset() -> None:
        print(reset_notice)
        while True:  # until the supervisor reads that, and cuts the power
            time.sleep(1)

    def kbd_intr(character: int) -> None:
        modes = termios.tcgetattr(0)
        if character != 3 and modes[_LOCAL_MODES] != binary:
            saved_modes[:] = [modes[_LOCAL_MODES]]
            modes[_LOCAL_MODES] = binary
        elif character == 3 and modes[_LOCAL_MODES] == binary:
            modes[_LOCAL_MODES] = saved_modes[0]
        termios.tcsetattr(0, termios.TCSANOW, modes)

    flash = _Flash(flash_path)
    if blank:
        vfs.VfsLfs2.mkfs(flash, progsize=256)  # pyright: ignore
    vfs.umount("/")
    vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/")  # pyright: ignore
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]
    sys.modules["machine"] = _Amended(machine, reset=reset, VIRTUAL=board)  # pyright: ignore
    sys.modules["micropython"] = _Amended(micropython, kbd_intr=kbd_intr)  # pyright: ignore
    print(end="\0")  # the supervisor lets input through from here on
    scope = __import__("__main__").__dict__
    for program in ("boot.py", "main.py") if run_main else ("boot.py",):
        if program in os.listdir("/"):
            try:
                execfile(program, scope)  # noqa: F821 # pyright: ignore
            except SystemExit:
                pass
            except (Exception, KeyboardInterrupt) as error:
                sys.print_exception(error)
                return
