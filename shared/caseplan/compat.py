"""The one place that knows which interpreter is running.

MicroPython's compiler recognises `const`, `@micropython.viper` and the pointer casts by their
spelling. On CPython they do nothing, and a kernel runs as plain Python on the same buffers.
Nothing wraps there, so a kernel masks what it stores and keeps its integers below 2**30.
"""

import sys
from array import array

if sys.implementation.name == "micropython":
    from gc import collect, threshold
    from time import ticks_diff, ticks_us

    import micropython
    from micropython import const

    ptr8 = ptr16 = ptr32 = None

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

    def ticks_us() -> int:
        return time.perf_counter_ns() // 1000

    def ticks_diff(later: int, earlier: int) -> int:
        return later - earlier

    def sync(file: object) -> None:
        """Make a written file durable."""
        file.flush()
        os.fsync(file.fileno())


def words(count: int) -> array:
    """Return `count` zeroed 16-bit words (at most 65,536), without a temporary of that size."""
    buffer = array("H", range(count))
    for i in range(count):
        buffer[i] = 0
    return buffer


__all__ = (
    "collect",
    "const",
    "micropython",
    "ptr8",
    "ptr16",
    "ptr32",
    "threshold",
    "ticks_diff",
    "ticks_us",
)
