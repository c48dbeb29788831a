"""Which cases to delete: greedy minimal injury (formula 3 and figure 4 of the planning paper).

A case's injury is the number of probes that it alone covers. The newcomer, which is the draft,
counts as stored, so a case that it makes redundant goes first. Nothing here changes the store.
"""

from caseplan.frame import Bytes, kernel
from caseplan.memory.editing import Edit
from caseplan.memory.record import COVER, size_of
from caseplan.memory.store import lookups
from caseplan.memory.utility import utility


class Victims(Edit):
    injury: int  # of the case last chosen
    gain: int  # the probes that only the newcomer covers
    keeps: int  # whether cases for goals are no longer learned or probed, and so must be spared
    overlap: Bytes  # two rows of cover bits: the probes covered twice, then those covered at all


@kernel
def choose_victim(v: Victims) -> int:
    """The staying case of least injury, or injury per byte. Ties go to the least utility."""
    s = v.store
    data = s.data
    overlap = v.overlap
    width = s.probes >> 3
    for i in range(width):
        overlap[i] = 0
        overlap[width + i] = v.draft[COVER + i]
    chosen = -1
    v.injury = 1  # with no charge: an infinite ratio
    least_charge = least_worth = 0
    # The first pass finds the overlap, and the second the victim.
    for second in range(2):
        passed = at = 0
        while at < s.end:
            size = size_of(data, at)
            if at == v.leaving[passed]:
                passed += 1
            elif not second:
                for i in range(width):
                    bits = data[at + COVER + i]
                    overlap[i] |= overlap[width + i] & bits
                    overlap[width + i] |= bits
            else:
                injury = _alone(data, at, overlap, width)
                charge = (size if size > s.min_case else s.min_case) if s.policy else 1
                # Cross-multiplied: a rounded quotient would break the guarantee.
                order = injury * least_charge - v.injury * charge
                if order <= 0:
                    worth = utility(data, at, lookups(s))
                    if v.keeps and at < s.jobs and s.jobs <= s.budget >> 3:
                        worth = (worth >> 2) + 0x2FFFFFFF
                    if order < 0 or worth < least_worth:
                        chosen = at
                        v.injury = injury
                        least_charge = charge
                        least_worth = worth
            at += size
    v.gain = _alone(v.draft, 0, overlap, width)
    return chosen


@kernel
def _alone(data: Bytes, at: int, twice: Bytes, width: int) -> int:
    count = 0
    for i in range(width):
        bits = data[at + COVER + i] & ~twice[i]
        while bits:
            bits &= bits - 1
            count += 1
    return count
