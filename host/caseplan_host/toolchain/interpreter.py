"""One build of MicroPython's unix port, and scripts run under it."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.terminal import note
from caseplan_host.toolchain import mpy
from caseplan_host.toolchain.build import GENERAL, Tailoring

_ENTRY = "_script"
_MOST_HEAP = 1 << 30
_DEFAULT_HEAP = 16 << 20
_LEAST_HEAP = 2048  # with less, the interpreter aborts before it can raise MemoryError
_IDENTIFY = "import sys; i = sys.implementation; print(i.name, i._mpy, *i.version[:3])"


class HeapError(InputError):
    """A script ran out of heap."""


class ScriptError(InputError):
    """A script failed. `stdout` is what it had printed, and `stderr` holds its traceback."""

    def __init__(self, message: str, stdout: str = "", stderr: str = "") -> None:
        super().__init__(f"{message}\n{stderr}".strip())
        self.stdout = stdout
        self.stderr = stderr


@dataclass(frozen=True)
class Interpreter:
    """A MicroPython that runs on this computer, with the core compiled for `arch`."""

    command: tuple[str, ...]
    version: str
    arch: str
    tailoring: Tailoring = GENERAL

    @classmethod
    def probe(cls, *command: str) -> "Interpreter":
        """Ask the program what it is, and refuse it unless it can run the compiled core."""
        try:
            reply = subprocess.run(
                [*command, "-c", _IDENTIFY],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=30,
            )
            _, abi, *numbers = reply.stdout.decode().split()
            form, arch = mpy.decode_abi(int(abi))
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise InputError(f"{command[-1]} is not a working MicroPython") from error
        version = ".".join(numbers)
        if form != mpy.FORMAT:
            raise InputError(f"{command[-1]} is MicroPython {version}: caseplan needs 1.23 to 1.29")
        if arch == mpy.BYTECODE:
            note(
                "MicroPython has no viper code for this processor, so the kernels run as bytecode. "
                "The answers are a board's; the times and the bytes of code are not."
            )
        return cls(command, version, arch)

    def invocation(
        self,
        script: Path,
        args: Sequence[object] = (),
        heap: int | None = None,
        modules: Sequence[Path] = (),
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and environment that run `script`, for a caller that needs pipes."""
        arch, tailoring = mpy.for_processor(self.arch), self.tailoring
        sources = {module.name: mpy.built_script(module, arch, tailoring) for module in modules}
        sources[f"{_ENTRY}.py"] = mpy.built_script(script, arch, tailoring)
        core = mpy.compile_tree(mpy.core_sources(arch, tailoring), arch, strict=False)
        path = f"{mpy.compile_tree(sources, arch)}:{core}:.frozen"
        size = _DEFAULT_HEAP if heap is None else min(max(heap, _LEAST_HEAP), _MOST_HEAP)
        command = [*self.command, "-X", f"heapsize={size}", "-m", _ENTRY, *map(str, args)]
        return command, {**os.environ, "MICROPYPATH": path}

    def run(
        self,
        script: Path,
        args: Sequence[object] = (),
        heap: int | None = None,
        stdin: str = "",
        modules: Sequence[Path] = (),
        timeout: float | None = None,
    ) -> str:
        """Run `script` as `__main__` in a heap of `heap` bytes, and return what it printed.

        It can import the core, and each of `modules` by its file's name. All are compiled first,
        so the heap pays for no compiler.
        """
        command, environment = self.invocation(script, args, heap, modules)
        done = subprocess.run(
            command, env=environment, input=stdin.encode(), capture_output=True, timeout=timeout
        )
        stdout = done.stdout.decode(errors="replace")
        stderr = done.stderr.decode(errors="replace").replace(f"{_ENTRY}.py", script.name)
        if done.returncode == 0:
            return stdout
        if heap is not None and ("MemoryError" in stderr or "uncaught NLR" in stderr):
            raise HeapError(
                f"a heap of {heap:,} bytes is too small for the code and the pack: "
                "give it more, or train a smaller pack"
            )
        raise ScriptError(f"{script.name} ended with status {done.returncode}", stdout, stderr)
