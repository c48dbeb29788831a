"""A case-based planner for microcontrollers. One source serves MicroPython and CPython."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planner import Planner as Planner

AS_WRITTEN = True  # the build step leaves this part out
if AS_WRITTEN:  # noqa: SIM102
    if sys.implementation.name == "micropython":
        raise ImportError("caseplan's source needs building: use `caseplan upload` or `build`")


def __getattr__(name: str) -> object:
    # Imported on demand, so that a Tetris program does not pay for the planner's code.
    if name == "Planner":
        from caseplan.compat import AMPLE, mem_free, nursery

        if "caseplan.planner" not in sys.modules and mem_free() > AMPLE + 32768:
            nursery.append(bytearray(12288))
        from caseplan.planner import Planner

        return Planner
    # MicroPython's `from caseplan import aio` asks here, and gives up at an AttributeError.
    if name in ("aio", "compat", "executor", "pack", "planner", "saving", "tetris"):
        return __import__("caseplan." + name, None, None, ("",))
    raise AttributeError(name)
