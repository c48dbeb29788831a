"""Minton's utility (formula 1 of the planning paper), and the ageing of its counters."""

from caseplan.compat import micropython, ptr8


@micropython.viper
def utility(data: ptr8, at: int, lookups: int) -> int:
    """Frequency x saving - match cost, for the record at `at`, times lookups / 16.

    Frequency is uses / lookups, and matching costs one unit of work for 16 bytes of key: retrieval
    leaves most keys at their first atoms.
    A kernel passes the buffer, not its pointer, which would allocate on a 32-bit port.
    """
    uses = data[at + 4] | data[at + 5] << 8
    saving = data[at + 6] | data[at + 7] << 8
    return uses * saving - ((data[at + 8] | data[at + 9] << 8) * lookups >> 8)


@micropython.viper
def halve_uses(data: ptr8, end: int):  # noqa: ANN201
    """Age every record."""
    at = 0
    while at < end:
        uses = (data[at + 4] | data[at + 5] << 8) >> 1
        data[at + 4] = uses & 255
        data[at + 5] = uses >> 8
        at += data[at] | data[at + 1] << 8
