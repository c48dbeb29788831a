"""Proving that something which nothing replenishes will run out (docs/design.md).

A *resource* is a number, or facts that are its levels. Every plan must take one operator of a
*cut*: those that can be the first to add a fact of a *zone*, which begins as one goal. The least
that any of them uses is needed, and is taken off them all so that it is not counted again. Where
that leaves an operator free, the zone grows by one of its conditions.
"""

from caseplan.compat import const
from caseplan.frame import Kernel, Words, inline, kernel
from caseplan.model.routines import FULL, IMPOSSIBLE, Way, launch
from caseplan.model.states import copy, fill, holds, include
from caseplan.model.workspace import Workspace
from caseplan.numbers.state import BIAS, stored
from caseplan.search.best_first import Search
from caseplan.search.relaxed import GIVEN, begin, explore, extract

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

# The section SHRT has these rows for each resource, and then one of gains.
HEAD = const(0)
LEVELS = const(1)  # facts, each with how much it stands for
REFILLS = const(2)  # operators
USES = const(3)  # operators, each with its amount; for a number, the sum that it assigns
RESOURCE = const(4)

# A head.
GUARDED = const(0)  # whether each use leaves at least FLOOR
BOUND = const(1)  # for a number, 1 plus the goal's test of it: "at most" if it is used by rising
FLOOR = const(2)  # two words
GAIN = const(3)  # words: a goal's test, and the most that one step brings it nearer

_MOST = const(0x3FFF)  # amounts are made coarser until the stock is no more
_NO_CUT = const(0xFFFF)
_SWEEPS = const(10)  # are allowed for each goal, and as many more


class Shortage(Way):
    """The first way to a plan. It finds none, but may prove that there is none."""

    resources: int
    first_test: int
    shift: int  # of amounts
    at: int  # the operator that a sweep has come to
    taken: int  # off the cut, by this sweep
    least: int  # that is left of the cut
    grown: int  # whether this sweep has added to the zone
    search: Search
    table: Words
    sums: Words  # as in numbers.py, if the pack has them
    evaluate: Kernel  # likewise
    left: Words  # each operator's use that has not been counted. Later, search's open list


@inline
def start_of(s: Shortage, resource: int, row: int) -> int:
    """Where one of a resource's rows begins in the table, and the one before it ends."""
    return s.table[RESOURCE * resource + row]


def launch_shortage(s: Shortage, w: Workspace) -> Shortage:
    """`s`, ready to be called."""
    launch(s, w, _prove)
    return s


def _prove(s: Shortage) -> "Routine":
    w, r = s.w, s.search.relaxed
    while True:
        copy(w.trial, w.initial, w.size)
        begin(r, w.goal, True)
        while not explore(r):
            yield
        count = extract(r)  # search will name the goals, if some are unreachable
        if count > 0:
            _rank(s, count)
        short = False
        for resource in range(s.resources if count > 0 else 0):
            yield
            stock = _take_stock(s, resource, count)
            sweeps = _SWEEPS
            goal = -1
            while 0 <= stock <= _MOST and (goal := _next_zone(w, goal)) >= 0:
                sweeps += _SWEEPS
                times = _times(s, goal)
                s.taken = s.grown = 0
                while (sweeps > 0 or s.taken) and stock >= 0:
                    sweeps -= 1
                    times = 1 if s.grown else times
                    s.at = s.grown = 0
                    s.least = _NO_CUT
                    while not _sweep(s):
                        yield
                    if s.least == _NO_CUT and not (s.grown or s.taken):
                        break
                    if not s.least:
                        break
                    s.taken = 0 if s.grown or s.taken else s.least
                    stock -= s.taken * times
            if short := stock < 0:
                s.search.screened = True  # so no goal is called unreachable
                break
        yield IMPOSSIBLE if short else FULL


def _times(s: Shortage, goal: int) -> int:
    # How many steps it takes at least to meet a goal on a number.
    table = s.table
    at, end = start_of(s, s.resources, 0), start_of(s, s.resources, 1)
    while at < end and table[at] + s.first_test != goal:
        at += GAIN
    s.w.fuel -= 20 + end - at
    return min(-(_margin(s, table[at]) // stored(table, at + 1)), _MOST) if at < end else 1


def _margin(s: Shortage, test: int) -> int:
    # By how much the initial state passes one of the two tests of a fluent that a goal may ask.
    value = stored(s.w.initial, s.w.width + (test & ~1))
    return stored(s.sums, s.sums[test]) + (-value if test & 1 else value)


def _take_stock(s: Shortage, resource: int, count: int) -> int:
    # What there is to use. More than _MOST if it can be refilled, or the relaxed plan gets by.
    w, table = s.w, s.table
    head = start_of(s, resource, HEAD)
    w.fuel -= 60
    stock = BIAS
    if test := table[head + BOUND]:
        test -= 1
        fact = s.first_test + test
        if holds(w.goal, fact):
            stock = _margin(s, test)
        held = _margin(s, test) - stored(s.sums, s.sums[test]) - stored(table, head + FLOOR)
    else:
        held = wanted = 0
        at = start_of(s, resource, LEVELS)
        while at < start_of(s, resource, REFILLS):
            fact = table[at]
            held += holds(w.initial, fact) * table[at + 1]
            wanted += holds(w.goal, fact) * table[at + 1]
            w.marks[fact] *= not table[head + GUARDED]  # a zone gains nothing by a level
            w.fuel -= 15
            at += 2
        stock = held - wanted if wanted else BIAS
    if table[head + GUARDED]:
        stock = min(stock, max(held, 0))
    if stock >= BIAS:
        return BIAS
    s.shift = 0
    while stock > _MOST:
        stock >>= 1
        s.shift += 1
    return stock if _share_out(s, resource, count) > stock else BIAS


@kernel
def _rank(s: Shortage, count: int) -> None:
    # Afterwards `unmet` is 0 for each operator in reach, and `w.marks` is 0 for each fact that
    # holds, and greater for those that are reached later.
    r = s.search.relaxed
    marks = s.w.marks
    queue = s.w.queue
    for i in range(count):
        r.unmet[r.plan[i]] = 0
    for i in range(r.tail):
        marks[queue[i]] = 0 if marks[queue[i]] == GIVEN else i


@kernel
def _next_zone(w: Workspace, last: int) -> int:
    # Make `w.trial` the zone of the next goal that does not hold, and return that; or -1.
    fill(w.trial, 0, w.width)
    for goal in range(last + 1, w.facts):
        if holds(w.goal, goal) and w.marks[goal]:
            include(w.trial, goal)
            return goal
    return -1


@kernel
def _share_out(s: Shortage, resource: int, count: int) -> int:
    # Set what each operator uses. Returns the sum for the relaxed plan, unless it can be refilled.
    r = s.search.relaxed
    table = s.table
    left = s.left
    at = start_of(s, resource, USES)
    for i in range(start_of(s, resource, REFILLS), at):
        if not r.unmet[table[i]]:
            return 0 - BIAS
    fill(left, 0, s.w.operators)
    s.w.fuel -= s.w.operators
    test = table[start_of(s, resource, HEAD) + BOUND] - 1
    while at < start_of(s, resource, RESOURCE):
        amount = table[at + 1]
        if test >= 0:
            # The sum reads the number, and others that no step changes. So each use takes the same.
            amount = s.evaluate(s.w.model, s.w.initial, amount)
            amount = amount if amount < BIAS else BIAS - 1
            amount = amount if amount + BIAS > 0 else 1 - BIAS
            amount -= stored(s.w.initial, s.w.width + (test & ~1))
            amount = amount if test & 1 else 0 - amount
            if amount < 0:
                return 0 - BIAS
            s.w.fuel -= 8
        amount >>= s.shift
        left[table[at]] = amount if amount <= _MOST else _MOST + 1
        at += 2
    total = 0
    for i in range(count):
        operator = r.plan[i]
        total += left[operator]
        for j in range(s.w.add[operator], s.w.add[operator + 1]):
            fact = s.w.add[j]
            if left[operator] and fact >= s.first_test and holds(s.w.goal, fact):
                return BIAS  # it may have to be repeated
    return total


@kernel
def _sweep(s: Shortage) -> int:
    # Go through the cut: take `s.taken` off it, or else find its least, and grow the zone.
    # The least is 0 once the zone can be entered for nothing. False if the fuel ran out first.
    w = s.w
    add = w.add
    zone = w.trial
    pre = w.pre
    operator = s.at
    end = operator + (w.fuel if w.fuel > 0 else 0)
    end = end if end < w.operators else w.operators
    w.fuel -= 2 * (end - operator) + 30
    s.at = end
    while operator < end:
        for i in range(add[operator], add[operator + 1]):
            fact = add[i]
            if holds(zone, fact) and not s.search.relaxed.unmet[operator]:
                w.fuel -= 6
                latest = rank = 0
                for j in range(pre[operator], pre[operator + 1]):
                    fact = pre[j]
                    if holds(zone, fact):
                        break
                    if w.marks[fact] > rank:
                        rank = w.marks[fact]
                        latest = fact
                else:
                    amount = s.left[operator]
                    if s.taken:
                        s.left[operator] = amount - s.taken
                    elif amount or not rank:
                        s.least = amount if amount < s.least else s.least
                    else:
                        include(zone, latest)
                        s.grown = True
                break
        operator += 1
    return end == w.operators
