"""Real MicroPython on the host: finding it, compiling for it and running scripts under it."""

from caseplan_host.toolchain.install import micropython
from caseplan_host.toolchain.interpreter import HeapError, Interpreter, ScriptError

__all__ = ["HeapError", "Interpreter", "ScriptError", "micropython"]
