"""Checking a store, so that a kernel can walk its records without bounds checks."""

from caseplan.compat import const, struct
from caseplan.loading.totals import add_up
from caseplan.memory.record import KEY_LENGTH, MOST_USES, SHARED, USES, field, size_of
from caseplan.memory.store import MEMO, Store, lookups

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# These keep injury x size below 2**30.
_MOST_PROBES = const(512)
_LARGEST_CASE = const(8192)


def check_store(s: Store, pack: "Pack") -> None:
    """Raise PackError unless the records are whole and in order. Sets what they add up to."""
    memo = struct.unpack(MEMO, s.memo)
    if not (
        s.key_at <= s.min_case <= s.max_case <= min(s.budget, _LARGEST_CASE)
        and s.probes <= _MOST_PROBES
        and s.probes & 15 == 0
        and s.policy <= 1
        and s.options <= 7
        and memo[6] < 1000000
        and lookups(s) <= MOST_USES
        and max(memo[8:]) <= 0x3FFFFFFF
    ):
        raise pack.damaged("the settings of its case store are out of range")
    data, key_at = s.data, s.key_at
    at = 0
    previous = b""
    while at + key_at <= s.end:
        size, length, shared = size_of(data, at), field(data, at, KEY_LENGTH), data[at + SHARED]
        key = bytes(data[at + key_at : at + key_at + length])
        if (
            not key_at + length <= size <= s.max_case
            or field(data, at, USES) > MOST_USES
            or key <= previous
            or key[:shared] != previous[:shared]
            or (shared < 255 and key[: shared + 1] == previous[: shared + 1])
        ):
            break
        previous = key
        at += size
    if at == s.end:
        add_up(s)
    if at != s.end or s.used > s.budget:
        raise pack.damaged("its cases are inconsistent")
