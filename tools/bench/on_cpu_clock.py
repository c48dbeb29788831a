"""The product's solve.py under unix MicroPython, with this process's CPU time as its clock.

The peers are timed in the same way, and other work on the computer then matters little.
"""

import sys

import ffi  # pyright: ignore[reportMissingImports]

_clock = ffi.open(None).func("l", "clock", "")


class Time:
    """In place of the module."""

    ticks_us = staticmethod(_clock)
    ticks_ms = staticmethod(lambda: _clock() // 1000)
    ticks_diff = staticmethod(lambda later, earlier: later - earlier)


sys.modules["time"] = Time  # pyright: ignore[reportArgumentType]
__import__("solve").main()
