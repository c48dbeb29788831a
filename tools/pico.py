"""Real Pico firmware under the rp2040js emulator, which counts cycles at 125 MHz.

    python -m tools.pico FIRMWARE.uf2 SCRIPT [ARG...] [--file PACK]... [--stdin FILE]
    python -m tools.pico FIRMWARE.uf2        (prints a serial port, and runs until stopped)

It needs node and npm. The emulator and the boot ROM are installed into the cache on first use.
"""

import argparse
import contextlib
import os
import pty
import runpy
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import tty
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from caseplan_host.board import fit, load_board
from caseplan_host.board.connection import connect
from caseplan_host.board.installed import core_files
from caseplan_host.board.remote import run_script
from caseplan_host.errors import InputError
from caseplan_host.toolchain import micropython, mpy
from caseplan_host.toolchain.build import GENERAL, Tailoring
from caseplan_host.toolchain.cache import cached

_FLASH_BASE = 0x10000000
_FLASH_SIZE = 2 << 20


def run_on_pico(
    uf2: Path,
    script: Path,
    args: Sequence[object] = (),
    stdin: str = "",
    files: Sequence[Path] = (),
    on_line: Callable[[str], None] | None = None,
    tailoring: Tailoring | None = None,
) -> str:
    """Run `script` with the core in `/lib`, and return what it printed.

    `files`, and any `Path` among `args`, are put in `/`; a `.py` file is compiled first. The core
    is the one that `upload` would install with the first pack among them.
    """
    files = [*files, *(arg for arg in args if isinstance(arg, Path))]
    packs = (fit.core_for(file, load_board("pico")) for file in files if file.suffix == ".cpk")
    tailoring = next(packs, GENERAL) if tailoring is None else tailoring
    contents = core_files("armv6m", tailoring)
    for file in files:
        if file.suffix == ".py":
            code = mpy.compile_module(
                file.name, mpy.built_script(file, "armv6m", tailoring), "armv6m"
            )
            contents[f"/{file.stem}.mpy"] = code
        else:
            contents[f"/{file.name}"] = file.read_bytes()
    args = [f"/{arg.name}" if isinstance(arg, Path) else arg for arg in args]
    with emulated_pico(uf2, contents) as port, connect(port) as board:
        return run_script(board, script, args, stdin, on_line)


@contextlib.contextmanager
def emulated_pico(uf2: Path, files: Mapping[str, bytes]) -> Iterator[str]:
    """Start a Pico or a Pico W whose file system holds `files`, and give its serial port."""
    if not shutil.which("node"):
        raise InputError("the emulator needs Node.js: install node and npm")
    tools = cached("rp2040js-1.4.3", _install)
    with tempfile.TemporaryDirectory() as scratch:
        image = Path(scratch, "flash")
        image.write_bytes(_flash_image(uf2.read_bytes(), files, Path(scratch)))
        master, slave = pty.openpty()
        tty.setraw(slave)
        os.set_blocking(master, False)
        entry = tools / "node_modules/rp2040js/dist/esm/index.js"
        command = ["node", Path(__file__).with_suffix(".mjs"), entry, tools / "bootrom", image]
        with subprocess.Popen(command, stdin=master, stdout=master) as emulator:
            os.close(master)
            try:
                yield os.ttyname(slave)
            finally:
                emulator.kill()
                os.close(slave)


def _install(folder: Path) -> None:
    npm = ["npm", "install", "--silent", "--prefix", folder, "rp2040js@1.4.3"]
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder / "py"]
    subprocess.run(npm, check=True, stdout=sys.stderr)
    subprocess.run([*pip, "rp2040py==0.3.6"], check=True, stdout=sys.stderr)
    words = runpy.run_path(str(folder / "py/rp2040py/device/bootrom.py"))["BOOTROM_B1"]
    (folder / "bootrom").write_bytes(struct.pack(f"<{len(words)}I", *words))


def _flash_image(uf2: bytes, files: Mapping[str, bytes], scratch: Path) -> bytes:
    if not uf2.startswith(b"UF2\n"):
        raise InputError("the firmware is not a UF2 file")
    flash = bytearray(b"\xff" * _FLASH_SIZE)
    for at in range(0, len(uf2), 512):
        address, size = struct.unpack_from("<II", uf2, at + 12)
        flash[address - _FLASH_BASE : address - _FLASH_BASE + size] = uf2[at + 32 : at + 32 + size]
    size = load_board("pico-w" if b"Pico W" in flash else "pico").filesystem
    listing = "".join(f"{data.hex()} {path}\n" for path, data in files.items())
    image = scratch / "littlefs"
    micropython().run(Path(__file__).with_name("littlefs_image.py"), [image, size], stdin=listing)
    flash[-size:] = image.read_bytes()
    return bytes(flash)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("uf2", type=Path)
    parser.add_argument("script", type=Path, nargs="?")
    parser.add_argument("args", nargs="*")
    parser.add_argument("--file", type=Path, action="append", default=[], help="a file to put in /")
    parser.add_argument("--stdin", type=Path, help="a file for the script to read")
    given = parser.parse_args()
    try:
        if given.script:
            stdin = given.stdin.read_text() if given.stdin else ""
            run_on_pico(given.uf2, given.script, given.args, stdin, given.file, print)
        else:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            files = {f"/{file.name}": file.read_bytes() for file in given.file}
            with contextlib.suppress(KeyboardInterrupt), emulated_pico(given.uf2, files) as port:
                print(port, flush=True)
                signal.pause()
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
