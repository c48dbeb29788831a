"""A folder that MicroPython's build freezes into a firmware.

It holds `.mpy` files, since that build would compile sources with its own mpy-cross, and those
before 1.29 miscompile the kernels.
"""

from collections.abc import Mapping

from caseplan_host.shipping.parts import Sources, compiled_name

MANIFEST = "manifest.py"
HEADING = "# Written by `caseplan build"

_ARMV6, _ARMV6M = 3, 4  # in the upper six bits of a `.mpy` file's third byte
_TEXT = """\
{heading} --board {board}`, for a firmware whose processor is {arch}.
# include() it from your manifest, with planning=False or tetris=False to leave that part out.

options.defaults(planning=True, tetris=True)
parts = {parts!r}
wanted = {{path for name in parts if getattr(options, name) for path in parts[name]}}
freeze_mpy(".", sorted(wanted))
"""


def files(
    parts: Mapping[str, Sources], compiled: Mapping[str, bytes], board: str, arch: str
) -> dict[str, bytes]:
    """The manifest, and then the modules."""
    paths = {name: [compiled_name(path) for path in part] for name, part in parts.items()}
    manifest = _TEXT.format(heading=HEADING, board=board, arch=arch, parts=paths)
    return {MANIFEST: manifest.encode()} | {path: _aligned(code) for path, code in compiled.items()}


def _aligned(module: bytes) -> bytes:
    """Have a Pico's kernels frozen at multiples of four bytes, as the constants in them must be.

    MicroPython's mpy-tool.py aligns armv6m code to two bytes and armv6 code to four. It treats the
    two alike in all else, and the label does not reach the firmware.
    """
    if module[2] >> 2 != _ARMV6M:
        return module
    return module[:2] + bytes([_ARMV6 << 2 | module[2] & 3]) + module[3:]
