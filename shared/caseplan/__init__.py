"""A case-based planner for microcontrollers. One source serves MicroPython and CPython."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planner import Planner as Planner


def __getattr__(name: str) -> object:
    # Imported on demand, so that a Tetris program does not pay for the planner's code.
    if name == "Planner":
        from caseplan.compat import threshold

        # Left to pile up, the importer's garbage spreads the code over the heap, and a Pico then
        # needs 17 KB more to find the arena one piece.
        before = threshold()
        threshold(4096)
        try:
            from caseplan.planner import Planner
        finally:
            threshold(before)
        return Planner
    # MicroPython's `from caseplan import aio` asks here, and gives up at an AttributeError.
    if name in ("aio", "compat", "pack", "planner", "saving", "tetris"):
        return __import__("caseplan." + name, None, None, ("",))
    raise AttributeError(name)
