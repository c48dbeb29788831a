"""Minton's utility (formula 1 of the planning paper)."""

from caseplan.frame import Bytes, kernel
from caseplan.memory.record import KEY_LENGTH, SAVING, USES, field


@kernel
def utility(data: Bytes, at: int, count: int) -> int:
    """Frequency x saving - match cost, for the record at `at`, times `count` lookups / 16.

    Frequency is uses / lookups, and matching costs one unit of work for 16 bytes of key: retrieval
    leaves most keys at their first atoms.
    """
    worth = field(data, at, USES) * field(data, at, SAVING)
    return worth - (field(data, at, KEY_LENGTH) * count >> 8)
