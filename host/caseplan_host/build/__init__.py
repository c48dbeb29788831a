"""The step before mpy-cross: what MicroPython's compiler cannot do (docs/core.md)."""

from caseplan_host.build.program import BuildError
from caseplan_host.build.steps import build_core, build_script

__all__ = ("BuildError", "build_core", "build_script")
