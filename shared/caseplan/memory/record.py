"""A record of the case store, as far as the store itself reads it. It is unaligned.

    0-1  size of the record
    2    bytes of key in common with the record before it, at most 255
    3    low nibble: levels that abstraction can still drop; high nibble: levels dropped
    4-5  uses
    6-7  search work that one use saves, in sixteens
    8-9  length of the key
    10   a cover bit for each probe, then the key, then the body

cases/layout.py says what the key and the body of a planning case are.
"""

from caseplan.compat import const
from caseplan.frame import Bytes, inline

SIZE = const(0)
SHARED = const(2)
DETAIL = const(3)
USES = const(4)
SAVING = const(6)
KEY_LENGTH = const(8)
COVER = const(10)

JOB = const(0xFF)  # the first byte of the key of a whole job, so those come last
MOST_USES = const(0x3FFF)  # so that uses x saving stays below 2**30


@inline
def size_of(data: Bytes, at: int) -> int:
    return data[at] | data[at + 1] << 8


@inline
def field(data: Bytes, at: int, offset: int) -> int:
    """USES, SAVING or KEY_LENGTH."""
    return data[at + offset] | data[at + (offset + 1)] << 8


@inline
def set_field(data: Bytes, at: int, offset: int, value: int) -> None:
    """SIZE, USES, SAVING or KEY_LENGTH."""
    data[at + offset], data[at + (offset + 1)] = value & 255, value >> 8


@inline
def levels_left(data: Bytes, at: int) -> int:
    return data[at + DETAIL] & 15


@inline
def levels_dropped(data: Bytes, at: int) -> int:
    return data[at + DETAIL] >> 4


@inline
def covers(data: Bytes, at: int, probe: int) -> int:
    return data[at + COVER + (probe >> 3)] >> (probe & 7) & 1


@inline
def toggle_cover(data: Bytes, at: int, probe: int) -> None:
    data[at + COVER + (probe >> 3)] ^= 1 << (probe & 7)
