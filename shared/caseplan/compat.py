"""The one place that knows which interpreter is running.

The build step and MicroPython's compiler recognise `const`, `@micropython.viper` and the pointer
casts by their spelling. On CPython they do nothing, and a kernel runs as plain Python.
Nothing wraps there, so a kernel masks what it stores and keeps its integers below 2**30.
"""

# MicroPython searches its files at each import of these, so the rest of the core takes them here.
import struct
import sys
from array import array
from binascii import crc32

if sys.implementation.name == "micropython":
    from gc import collect, mem_free, threshold
    from time import ticks_diff, ticks_ms, ticks_us

    def unload(module: str) -> None:
        """Let go of a module's code. Its name is the built one, as in "caseplan.loading_rows"."""
        sys.modules.pop(module).__dict__.clear()  # in case a stale word on the stack points at it
        package, name = module.rsplit(".", 1)
        forget(sys.modules[package], name)

    def sync(file: object) -> None:
        """Make a written file durable. On a board, flushing does that."""
        file.flush()

else:
    import os
    import time

    def _same(value: object) -> object:
        return value

    class micropython:
        viper = native = staticmethod(_same)

    const = ptr8 = ptr16 = ptr32 = _same

    def collect() -> None:
        """Free the garbage before a large allocation. CPython already has."""

    def threshold(amount: int = -1) -> int:
        """Get or set the bytes allocated between collections. CPython needs none."""
        return -1

    def mem_free() -> int:
        return 0

    def unload(module: str) -> None:
        """Let go of a module's code. CPython has room for it."""

    def ticks_ms() -> int:
        return time.perf_counter_ns() // 1000000

    def ticks_us() -> int:
        return time.perf_counter_ns() // 1000

    def ticks_diff(later: int, earlier: int) -> int:
        return later - earlier

    def sync(file: object) -> None:
        """Make a written file durable."""
        file.flush()
        os.fsync(file.fileno())


AMPLE = const(110000)  # bytes of free heap, with which loading need not be frugal

# MicroPython looks for each new object from the lowest free block on, which takes a Pico 0.2 ms
# across a planner's code and tables. So a stretch below those is held here until they are loaded,
# and is then where names and plans are made.
nursery: "list[bytearray]" = []


def forget(owner: object, name: str) -> None:
    """Delete an attribute. To do no more than that leaves its value on MicroPython's heap."""
    setattr(owner, name, None)
    delattr(owner, name)


def words(count: int) -> array:
    """A few zeroed 16-bit words."""
    return array("H", bytes(2 * count))


def room(count: int) -> array:
    """Up to 65,536 words that are not zeroed, made without a temporary of their size."""
    return array("H", range(count))


__all__ = (
    "array",
    "collect",
    "const",
    "crc32",
    "mem_free",
    "micropython",
    "ptr8",
    "ptr16",
    "ptr32",
    "struct",
    "threshold",
    "ticks_diff",
    "ticks_ms",
    "ticks_us",
)
