"""Numbers in a state: evaluating them, comparing them, and what actions do to them.

A *fluent* is a whole number of its own unit, kept in two words after the facts. A *sum* is a
constant and a weighted sum of fluents. A *test* is a sum that must not be negative, and its truth
is a bit of the state, from `first_test` on. So all that handles facts handles tests too, except
that an operator "adds" each test that it may make true, and deletes none. Only `run` is sure.

A reading, or what an action makes of one, may fall between two units. The state then has its
floor, and a word of *slack*: it lies strictly between the floor and the floor plus the slack. A
test holds only if it does all over those intervals. States have these words only in a problem that
is `inexact`.

The first tests are for goals: "at least" and "at most" for each *gauge*, which is a fluent or a
sum that some sample's goal has. parsing.py sets their constants.

If there are `w.fluents`, `w.model` is a `Numbers`. For other parts:

    value_of(n, state, fluent)             reads a fluent
    set_value(n, state, fluent, value)     writes one, and brings its tests up to date
    assigned(n, state, operator, fluent)   what an operator would make of it
    evaluate(n, state, fact - first_test)  by how much a test holds; negative if it fails
    n.sides[fluent]                        whether MORE or LESS of it is never worse here
"""

from caseplan.compat import const
from caseplan.frame import Bytes, Frame, Kernel, Words, inline, kernel
from caseplan.model.states import exclude, fill, holds, include
from caseplan.model.workspace import Workspace

BIAS = const(0x20000000)  # added to a number that is stored; each is less than this in size
WEIGHT_BIAS = const(0x100000)  # likewise for a weight in a sum
FLUENT_BITS = const(11)
FLUENT_MASK = const(0x7FF)

# A gauge's words in the section GAGE.
SCALE = const(0)  # its units in one of the user's; two words
LIMIT = const(2)  # its greatest size; two words
SIDE = const(4)
GAUGE = const(5)

MORE = const(1)
LESS = const(2)
ROUNDED = const(4)  # in format 2: what actions do to it has been rounded to that side

# What a sum's row leaves out: its word in `rests`.
BETWEEN = const(1)  # the constant has been rounded down
STRICT = const(2)  # it is 1 too low, since the test is "above zero"; or it is too large to assign
ROUGH_TERM = const(4)  # the first weight has been rounded down. The next bits are for the next ones

UNSET = const(0xFFFF)  # as the high word of a fluent


class Numbers(Frame):
    width: int  # as in the workspace
    first_test: int
    tests: int
    fluents: int
    gauges: int
    rows: int  # the tests, and the sums that are assigned
    fits: int  # whether the step at hand has one sure result, which a state can hold
    running: int  # still set if an interrupt has left `pending` in disorder
    slacks: int  # where those begin in a state
    inexact: int  # whether states have them
    rounded: int  # whether a number of this problem has been given slack
    spoiled: int  # whether a step of this problem was passed over, since its result did not fit
    w: Workspace
    sums: Words  # rows: the constant, then each fluent with its weight. The tests come first
    rests: Words
    results: Words  # for each later sum: the fluent that it is assigned to, and its divisor
    sets: Words  # operator: the sums that it assigns
    watchers: Words  # fluent: the tests that read it
    gauge: Words
    sides: Bytes
    pending: Words  # a state, whose fluents are UNSET between steps
    changed: Words  # the fluents that are set there
    scratch: Words  # a state
    repeats: Words  # of each step of a relaxed plan
    # What `run` would be without numbers.
    runner: Kernel
    model: Frame
    # For costs.py.
    prices: Words  # for each action, 1 + its row in `rates`, or 0
    rates: Words
    reprice: Kernel  # None in format 2


@inline
def stored(table: Words, at: int) -> int:
    """The number in two words."""
    return (table[at] | table[at + 1] << 16) - BIAS


@inline
def value_of(n: Numbers, state: Words, fluent: int) -> int:
    return stored(state, n.width + 2 * fluent)


@inline
def weight(sums: Words, at: int) -> int:
    """Of the term at `sums[at]`."""
    return (sums[at] >> FLUENT_BITS << 16 | sums[at + 1]) - WEIGHT_BIAS


@inline
def target_of(n: Numbers, row: int) -> int:
    """The fluent that a sum is assigned to."""
    return n.results[2 * (row - n.tests)]


@inline
def divisor_of(n: Numbers, row: int) -> int:
    return n.results[2 * (row - n.tests) + 1]


def heed_numbers(n: Numbers) -> None:
    """Make `run` do so."""
    w = n.w
    n.runner = w.runner
    n.model = w.model
    w.model = n
    w.runner = _run


@kernel
def evaluate(n: Numbers, state: Words, row: int) -> int:
    """The value of a sum. Its terms together are less than BIAS in size, and so is its constant."""
    sums = n.sums
    at = sums[row]
    end = sums[row + 1]
    total = stored(sums, at)
    while (at := at + 2) < end:
        place = n.width + 2 * (sums[at] & FLUENT_MASK)
        total += weight(sums, at) * stored(state, place)
    return total


@kernel
def assigned(n: Numbers, state: Words, operator: int, fluent: int) -> int:
    """The value that `operator` would give `fluent`, rounded down, whether or not it applies."""
    sets = n.sets
    for i in range(sets[operator], sets[operator + 1]):
        row = sets[i]
        if target_of(n, row) == fluent:
            return evaluate(n, state, row) // divisor_of(n, row)
    return value_of(n, state, fluent)


@kernel
def set_value(n: Numbers, state: Words, fluent: int, value: int) -> None:
    """`value` must be within the fluent's LIMIT."""
    state[n.width + 2 * fluent] = value + BIAS & 0xFFFF
    state[n.width + 2 * fluent + 1] = value + BIAS >> 16
    _retest(n, state, fluent)


@kernel
def begin_numbers(n: Numbers) -> None:
    """Call this when `w.initial` has its facts and its fluents."""
    fill(n.pending, UNSET, n.w.size)
    for test in range(n.tests):
        if passes(n, n.w.initial, test):
            fact = n.first_test + test
            include(n.w.initial, fact)


@kernel
def bound_of(n: Numbers, test: int) -> int:
    """What a goal has set a gauge's test to. The tighter of two bounds is the lesser."""
    return 2 * stored(n.sums, n.sums[test]) + (n.rests[test] & STRICT != 0)


@kernel
def set_bound(n: Numbers, test: int, bound: int) -> None:
    """Set a gauge's test, as `bound_of` gives it."""
    at = n.sums[test]
    n.sums[at] = (bound >> 1) + BIAS & 0xFFFF
    n.sums[at + 1] = (bound >> 1) + BIAS >> 16
    n.rests[test] = n.rests[test] & -ROUGH_TERM | STRICT * (bound & 1)


@kernel
def extreme(n: Numbers, state: Words, row: int, upper: int) -> int:
    """The least that a sum may be, or the most, with its constant as it is stored."""
    sums = n.sums
    at = sums[row]
    total = stored(sums, at)
    rough = n.rests[row] // ROUGH_TERM
    while (at := at + 2) < sums[row + 1]:
        fluent = sums[at] & FLUENT_MASK
        value = value_of(n, state, fluent)
        factor = weight(sums, at)
        if n.inexact and (factor >= 0) == upper:
            value += state[n.slacks + fluent]
        total += (factor + (rough & 1 & ((value > 0) == upper))) * value
        rough >>= 1
    return total


@kernel
def passes(n: Numbers, state: Words, test: int) -> int:
    """Whether a test surely holds."""
    least = extreme(n, state, test, False)
    if least == -1 and n.rests[test] & STRICT:
        return extreme(n, state, test, True) >= 0  # an interval leaves out its ends
    return least >= 0


@kernel
def _may_hold(n: Numbers, state: Words, test: int) -> int:
    return extreme(n, state, test, True) + (n.rests[test] != 0) > 0


@kernel
def _retest(n: Numbers, state: Words, fluent: int) -> None:
    # `evaluate` is written out, since a call would take longer than it does.
    watchers = n.watchers
    sums = n.sums
    n.w.fuel -= 3 * (watchers[fluent + 1] - watchers[fluent])
    for i in range(watchers[fluent], watchers[fluent + 1]):
        fact = watchers[i]
        at = sums[fact]
        end = sums[fact + 1]
        total = stored(sums, at)
        while (at := at + 2) < end:
            place = n.width + 2 * (sums[at] & FLUENT_MASK)
            total += weight(sums, at) * stored(state, place)
        if n.inexact:
            total = passes(n, state, fact) - 1
        fact += n.first_test
        if total < 0:
            exclude(state, fact)
        else:
            include(state, fact)


@kernel
def _run(n: Numbers, state: Words, steps: Words, at: int, end: int) -> int:
    w = n.w
    pending = n.pending
    if n.running:
        fill(pending, UNSET, w.size)
    n.running = True
    while at < end and steps[at] < w.actions:
        action = steps[at]
        n.fits = True
        count = _prepare(n, state, action, 0)
        if w.operators != w.actions:
            for rule in range(w.rules[action], w.rules[action + 1]):
                count = _prepare(n, state, rule, count)
        for i in range(count):
            n.fits &= pending[n.width + 2 * n.changed[i] + 1] != UNSET - 1
        if not n.fits:
            n.spoiled = True
        applies = n.fits and n.runner(n.model, state, steps, at, at + 1) - at
        for i in range(count):
            place = n.width + 2 * n.changed[i]
            if applies:
                state[place] = pending[place]
                state[place + 1] = pending[place + 1]
                if n.inexact:
                    state[n.slacks + n.changed[i]] = pending[n.slacks + n.changed[i]]
            pending[place + 1] = UNSET
        if not applies:
            break
        for i in range(count):
            _retest(n, state, n.changed[i])
        at += 1
    n.running = False
    return at


@kernel
def _prepare(n: Numbers, state: Words, operator: int, count: int) -> int:
    # If `operator` applies, put its results into `pending`. Returns how many fluents are there.
    sets = n.sets
    doubtful = n.inexact and operator >= n.w.actions
    if sets[operator] == sets[operator + 1] and not doubtful:
        return count
    pre = n.w.pre
    sure = True
    for i in range(pre[operator], pre[operator + 1]):
        fact = pre[i]
        if not holds(state, fact):
            if not (doubtful and fact >= n.first_test and _may_hold(n, state, fact - n.first_test)):
                return count
            sure = False
    n.fits &= sure
    pending = n.pending
    for i in range(sets[operator], sets[operator + 1]):
        row = sets[i]
        fluent = target_of(n, row)
        place = n.width + 2 * fluent
        if pending[place + 1] == UNSET:
            n.changed[count] = fluent
            count += 1
        slack = 0
        if n.inexact:
            value = extreme(n, state, row, False) // divisor_of(n, row)
            slack = extreme(n, state, row, True) + (n.rests[row] & BETWEEN)
            slack = (slack - 1) // divisor_of(n, row) + 1 - value
            pending[n.slacks + fluent] = slack & 0xFFFF
            n.rounded |= slack != 0
        else:
            value = evaluate(n, state, row)
        limit = stored(n.gauge, GAUGE * fluent + LIMIT)
        if slack >> 16 or value + slack > limit or value + limit < 0 or n.rests[row] & STRICT:
            pending[place + 1] = UNSET - 1
        else:
            pending[place] = value + BIAS & 0xFFFF
            pending[place + 1] = value + BIAS >> 16
        n.w.fuel -= 10
    return count
