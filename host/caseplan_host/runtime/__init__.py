"""Real MicroPython on the host: finding it, compiling for it and running scripts under it."""

from caseplan_host.runtime.install import micropython
from caseplan_host.runtime.interpreter import HeapError, Interpreter, ScriptError

__all__ = ["HeapError", "Interpreter", "ScriptError", "micropython"]
