"""The case store: records packed into one buffer in key order (docs/guarantee.md).

A record is unaligned and little-endian:

    0-1  size of the record
    2    bytes of key in common with the record before it, at most 255
    3    low nibble: levels that abstraction can still drop; high nibble: levels dropped
    4-5  uses
    6-7  search work that one use saves, in sixteens
    8-9  length of the key
    10   a cover bit for each probe, then the key, then the body
"""

import struct

from caseplan.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# budget, min_case, max_case, probes, policy, options, coverage, lookups, and six tallies
MEMO = "<IHHHBBIH6I"

# These keep uses x saving, and weighted injury x size, below 2**30.
_MOST_USES = const(0x3FFF)
_MOST_PROBES = const(512)
_LARGEST_CASE = const(8192)
_LARGEST_BUDGET = const(0x100000)


class Store:
    """The records of a pack, checked so that a kernel can walk them without bounds checks."""

    def __init__(self, pack: "Pack") -> None:
        if pack.size(b"MEMO") != struct.calcsize(MEMO):
            raise pack.damaged("section MEMO has a wrong size")
        memo = struct.unpack(MEMO, pack.read(b"MEMO"))
        self.budget, self.min_case, self.max_case, self.probes = memo[:4]
        self.policy, self.options, self.coverage, self.lookups = memo[4:8]
        self.tallies = list(memo[8:])
        self.key_at = 10 + self.probes // 8
        self.end = pack.size(b"CASE")
        if not (
            self.key_at <= self.min_case <= self.max_case <= min(self.budget, _LARGEST_CASE)
            and self.end <= self.budget <= _LARGEST_BUDGET
            and self.probes <= _MOST_PROBES
            and self.probes & 15 == 0
            and self.policy <= 1
            and self.options <= 3
            and self.coverage < 1000000
            and self.lookups <= _MOST_USES
            and max(self.tallies) <= 0x3FFFFFFF
        ):
            raise pack.damaged("the settings of its case store are out of range")
        self.data = bytearray(self.budget)
        pack.read_into(b"CASE", memoryview(self.data)[: self.end])
        self.used = self.count = 0
        if not self._count_records():
            raise pack.damaged("its cases are inconsistent")

    def _count_records(self) -> bool:
        """Set `count` and `used`, and say whether the records are in order."""
        at = 0
        previous = b""
        while at + self.key_at <= self.end:
            size, shared, _, uses, _, length = struct.unpack_from("<HBBHHH", self.data, at)
            if not self.key_at + length <= size <= self.max_case or uses > _MOST_USES:
                return False
            key = bytes(self.data[at + self.key_at : at + self.key_at + length])
            if (
                key <= previous
                or key[:shared] != previous[:shared]
                or (shared < 255 and key[: shared + 1] == previous[: shared + 1])
            ):
                return False
            previous = key
            at += size
            self.used += max(size, self.min_case)
            self.count += 1
        return at == self.end and self.used <= self.budget
