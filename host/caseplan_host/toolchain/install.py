"""Finding MicroPython, or installing it on first need."""

import asyncio
import functools
import os
import shutil
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain.cache import cached
from caseplan_host.toolchain.interpreter import Interpreter

VERSION = "1.29"


@functools.cache
def micropython() -> Interpreter:
    """The one that CASEPLAN_MICROPYTHON names, else a usable one on PATH, else conda-forge's."""
    if named := os.environ.get("CASEPLAN_MICROPYTHON"):
        try:
            return Interpreter.probe(os.path.abspath(shutil.which(named) or named))
        except InputError as error:
            raise InputError(f"CASEPLAN_MICROPYTHON: {error}") from error
    if found := shutil.which("micropython"):
        try:
            return Interpreter.probe(os.path.abspath(found))
        except InputError as error:
            note(f"{error}. Using conda-forge's {VERSION} instead.")
    return pinned_micropython()


def pinned_micropython() -> Interpreter:
    """conda-forge's build, installed into the cache if it is not there."""
    return Interpreter.probe(str(cached(f"micropython-{VERSION}", _install) / "bin/micropython"))


def _install(prefix: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"micropython {VERSION}.*"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, show_progress=False)

    note(f"Installing MicroPython {VERSION} from conda-forge, once.")
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors have no closer common base
        raise InputError(
            f"MicroPython could not be installed ({str(error).strip()}).\n"
            "Install its unix port, 1.23 or later (`apt install micropython`, "
            "`brew install micropython`; on Windows, inside WSL), "
            "and put it on PATH or name it in CASEPLAN_MICROPYTHON"
        ) from error
