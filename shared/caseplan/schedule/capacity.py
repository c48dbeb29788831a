"""Numbers that actions borrow, such as power: each takes some at its start, and gives it back.

Those that borrow one number start in turn, each as soon as enough has been given back.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Words, kernel
from caseplan.numbers.state import Numbers, extreme, stored
from caseplan.schedule.times import Schedule

# A row of `borrows` has these words for each number.
NUMBER = const(0)  # among those that are borrowed
TEST = const(1)  # which holds by as much as there is to spare
AMOUNT = const(2)  # in that test's units; two words
BORROW = const(4)

# Each number has this many loans, after the variables in the schedule's `last`. A loan is the time
# at which it is over, and its row.
LOANS = const(8)


class Capacity(Frame):
    first: int  # of the loans in `last`
    schedule: Schedule
    numbers: Numbers
    borrows: Words


def heed_capacity(c: Capacity) -> None:
    """Have steps wait for what they borrow."""
    s = c.schedule
    s.capacity = c
    s.borrow = _borrow
    s.lends = True


@kernel
def _borrow(c: Capacity, action: int, start: int, end: int) -> int:
    # With no `end`, the first start from `start` on that leaves enough. Or else note the loans.
    s = c.schedule
    last = s.last
    borrows = c.borrows
    row = borrows[action]
    while row < borrows[action + 1]:
        s.w.fuel -= 40
        spare = extreme(c.numbers, s.w.initial, borrows[row + TEST], False)
        loan = first = c.first + 2 * LOANS * borrows[row + NUMBER]
        soonest = free = -1
        while loan < first + 2 * LOANS:
            over = last[loan]
            if over <= start or not over:
                free = loan
            else:
                spare -= stored(borrows, last[loan + 1] + AMOUNT)
                if over <= start + s.gap:
                    spare = -1  # or it would be given back at this very time
                if soonest < 0 or over < soonest:
                    soonest = over
            loan += 2
        if end >= 0:
            free = free if free >= 0 else first
            last[free] = end + s.gap
            last[free + 1] = row
        elif (spare < 0 or free < 0) and soonest >= 0:
            start = soonest
            row = borrows[action] - BORROW
        row += BORROW
    return start
