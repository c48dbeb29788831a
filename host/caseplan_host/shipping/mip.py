"""A folder that `mpremote mip install` takes."""

import json
from importlib.metadata import version

from caseplan_host.shipping.parts import ROOT, Sources, compiled_name
from caseplan_host.toolchain import mpy

_THUMB = ("armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp")  # each runs those before it

# mip looks at no board and removes no file, so the checks are made at the first import. They are
# left as source, which any firmware can read, and which replaces that of an install from source.
_CHECKS = """\
def _check():
    import os, sys
    if getattr(sys.implementation, "_mpy", 0) & 0x3FFF not in {abis}:
        raise ImportError(
            "this caseplan is for --board {board} with MicroPython 1.23 to 1.29, not for this %s "
            "with %d.%d: see `caseplan build` and `caseplan flash`"
            % ((sys.platform,) + sys.implementation.version[:2])
        )
    for name in os.listdir(__path__):
        if name.endswith(".py") and name != "__init__.py":
            raise ImportError(
                "an older caseplan's sources hide this one: "
                "run `mpremote rm -r :%s`, and install it again" % __path__
            )
_check()
del _check
"""


def files(part: Sources, board: str, arch: str) -> dict[str, bytes]:
    """The modules of one part, and the `package.json` that lists them."""
    modules = mpy.compiled_files(part, arch)
    del modules[compiled_name(ROOT)]
    modules[ROOT] = _CHECKS.format(abis=_abis(arch), board=board).encode() + part[ROOT]
    package = {"version": version("caseplan"), "urls": [[path, path] for path in modules]}
    return modules | {"package.json": json.dumps(package, indent=2).encode()}


def _abis(arch: str) -> tuple[int, ...]:
    """Each `sys.implementation._mpy` of a firmware that can run code for `arch`."""
    able = _THUMB[_THUMB.index(arch) :] if arch in _THUMB else (arch,)
    major, minor = mpy.FORMAT
    abis = (number << 10 | minor << 8 | major for number in range(16))
    return tuple(abi for abi in abis if mpy.decode_abi(abi)[1] in able)
