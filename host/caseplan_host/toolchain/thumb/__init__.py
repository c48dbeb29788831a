"""Relaxing a Pico's machine code, as a linker would (docs/core.md).

For the Cortex-M0+, mpy-cross reserves ten bytes for every forward jump, makes each comparison into
a 0 or a 1 before it tests it, and passes most values through the stack. Taking that out again
halves the heap that a kernel needs. A function with an instruction that is not known here is left
as it is.
"""

from caseplan_host.toolchain.thumb.decoding import UnknownCodeError, decode, without_argument_check
from caseplan_host.toolchain.thumb.encoding import assemble
from caseplan_host.toolchain.thumb.simplifying import simplify

COMPILER = "MicroPython v1.29"
"""The mpy-cross whose habits this relies on."""


def relax_function(code: bytes, inner: bool = False) -> bytes:
    """A viper function's armv6m code, shortened.

    An `inner` one is called by the core alone, so it need not count its arguments.
    """
    try:
        ops = decode(code)
        return assemble(simplify(without_argument_check(ops) if inner else ops))
    except UnknownCodeError:
        return code
