"""Which case to abstract next (section 4 of the planning paper).

The ladder is the cases that can be or have been abstracted, by rising utility. A case is
abstracted only if it is the lowest, or the one just below it has been abstracted twice more. A job
is abstracted only while it covers no probe, since an abstract one answers none at once.
"""

from caseplan.frame import kernel
from caseplan.memory.record import COVER, levels_dropped, levels_left, size_of
from caseplan.memory.store import Store, lookups
from caseplan.memory.utility import utility


@kernel
def next_to_abstract(s: Store, spared: int) -> int:
    """The offset of the case to abstract, or -1. The case at `spared` is not on the ladder.

    Of the cases abstracted equally often only the lowest is tried, which needs no sorting and at
    most 15 rounds. A case within `min_case` would free nothing, so it is never tried.
    """
    data = s.data
    tried = 0x8000  # a bit for each number of times abstracted; the count stops at 15
    while True:
        # The first pass finds the case to try, and the second the one just below it.
        chosen = below = -1
        lowest = highest = 0
        for second in range(2):
            at = 0
            while at < s.end:
                size = size_of(data, at)
                times = levels_dropped(data, at)
                can_be = levels_left(data, at) and size > s.min_case
                for i in range(COVER, s.key_at if at >= s.jobs else 0):
                    can_be = can_be and not data[at + i]
                if at != spared and (can_be or times):
                    worth = utility(data, at, lookups(s))
                    if not second:
                        if can_be and not tried >> times & 1 and (chosen < 0 or worth < lowest):
                            chosen = at
                            lowest = worth
                    elif worth < lowest + (at < chosen) and (below < 0 or worth >= highest):
                        below = times
                        highest = worth
                at += size
            if chosen < 0:
                return -1
        times = levels_dropped(data, chosen)
        if below < 0 or below >= times + 2:
            return chosen
        tried |= 1 << times
