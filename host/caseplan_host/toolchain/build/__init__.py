"""The step before mpy-cross: what MicroPython's compiler cannot do (docs/core.md)."""

from caseplan_host.toolchain.build.program import BuildError
from caseplan_host.toolchain.build.steps import build_core, build_script

__all__ = ("BuildError", "build_core", "build_script")
