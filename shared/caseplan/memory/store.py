"""The case store: records packed into one buffer in key order (docs/guarantee.md)."""

from caseplan.compat import const, struct
from caseplan.frame import Bytes, Frame, Words, inline
from caseplan.memory.record import COVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# budget, min_case, max_case, probes, policy, options, coverage, lookups, and six tallies
MEMO = "<IHHHBBIH6I"
LOOKUPS = const(8)  # as words of the section
TALLIES = const(9)

OPTIONS = const(5)  # in its high byte

# Bits of `options`.
DECLINES = const(2)
HAS_JOBS = const(4)  # it may; a store of format 1 or 2 has none
LARGEST_BUDGET = const(0x100000)


class Store(Frame):
    end: int  # of the records
    jobs: int  # where those of whole jobs begin
    key_at: int  # in a record
    used: int  # bytes charged
    count: int
    budget: int
    min_case: int  # the least that a record is charged
    max_case: int
    probes: int
    policy: int  # 1 to delete by injury per byte
    options: int
    migrated: int  # whether it held whole plans of format 1 or 2, whose probes say nothing of jobs
    data: Bytes
    memo: Words  # the section, in which the counters are kept up to date


@inline
def lookups(store: Store) -> int:
    return store.memo[LOOKUPS]


def load_store(pack: "Pack") -> Store:
    """Read the store. `check_store` must pass before a kernel walks it."""
    s = Store()
    if pack.size(b"MEMO") != struct.calcsize(MEMO):
        raise pack.damaged("section MEMO has a wrong size")
    memo = s.memo = pack.read_words(b"MEMO")
    budget, s.min_case, s.max_case, s.probes, s.policy, s.options = struct.unpack(MEMO, memo)[:6]
    if not pack.size(b"CASE") <= budget <= LARGEST_BUDGET:
        raise pack.damaged("the settings of its case store are out of range")
    s.budget = budget
    s.key_at = COVER + s.probes // 8
    s.end = pack.size(b"CASE")
    data = s.data = bytearray(budget)
    pack.read_into(b"CASE", memoryview(data)[: s.end])
    return s
