"""Shortening a Pico's machine code (docs/core.md).

Viper keeps two variables in registers and all the others on the stack, makes each comparison into a
0 or a 1 before it tests it, and reserves ten bytes for every forward jump. The usual passes of a
compiler leave a third of that code. A function with an instruction that is not known here is left
as it is.
"""

from caseplan_host.toolchain.thumb.allocation import allocated, framed
from caseplan_host.toolchain.thumb.decoding import UnknownCodeError, decode
from caseplan_host.toolchain.thumb.encoding import assemble
from caseplan_host.toolchain.thumb.flow import cross_jumped, straightened, without_dead
from caseplan_host.toolchain.thumb.lifting import lift
from caseplan_host.toolchain.thumb.numbering import numbered
from caseplan_host.toolchain.thumb.selection import selected

COMPILER = "MicroPython v1.29"
"""The mpy-cross whose habits this relies on."""


def relax_function(code: bytes, inner: bool = False) -> bytes:
    """A viper function's armv6m code, shortened.

    An `inner` one is called by the core alone, so it need not count its arguments, and the
    integers that it hands on are small.
    """
    try:
        ops = lift(decode(code), inner)
    except UnknownCodeError:
        return code
    for _ in range(2):
        ops = straightened(without_dead(numbered(ops)))
    return assemble(framed(cross_jumped(allocated(selected(ops)))))
