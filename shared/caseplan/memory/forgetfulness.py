"""Which case to abstract next (section 4 of the planning paper).

The ladder is the cases that can be or have been abstracted, by rising utility. A case is
abstracted only if it is the lowest, or the one just below it has been abstracted twice more.
"""

from caseplan.compat import micropython, ptr8
from caseplan.memory.utility import utility


@micropython.viper
def next_to_abstract(records: object, end: int, min_case: int, lookups: int, spared: int) -> int:
    """The offset of the case to abstract, or -1. The case at `spared` is not on the ladder.

    Of the cases abstracted equally often only the lowest is tried, which needs no sorting and at
    most 15 rounds. A case within `min_case` would free nothing, so it is never tried.
    """
    data = ptr8(records)
    tried = 0x8000  # a bit for each number of times abstracted; the count stops at 15
    while True:
        chosen = -1
        level = 0
        lowest = 0
        at = 0
        while at < end:
            size = data[at] | data[at + 1] << 8
            times = data[at + 3] >> 4
            if data[at + 3] & 15 and size > min_case and at != spared and tried >> times & 1 == 0:
                worth = int(utility(records, at, lookups))
                if chosen < 0 or worth < lowest:
                    chosen = at
                    level = times
                    lowest = worth
            at += size
        if chosen < 0:
            return -1
        below = -1  # times abstracted, of the case just below
        highest = 0
        at = 0
        while at < end:
            size = data[at] | data[at + 1] << 8
            times = data[at + 3] >> 4
            if (times or (data[at + 3] and size > min_case)) and at != spared:
                worth = int(utility(records, at, lookups))
                if (worth < lowest or (worth == lowest and at < chosen)) and (
                    below < 0 or worth >= highest
                ):
                    below = times
                    highest = worth
            at += size
        if below < 0 or below >= level + 2:
            return chosen
        tried |= 1 << level
