"""The step before mpy-cross: what MicroPython's compiler cannot do (docs/core.md)."""

from caseplan_host.toolchain.build.program import BuildError
from caseplan_host.toolchain.build.steps import build_core, build_parts, build_script
from caseplan_host.toolchain.build.tailoring import GENERAL, Tailoring

__all__ = ("GENERAL", "BuildError", "Tailoring", "build_core", "build_parts", "build_script")
