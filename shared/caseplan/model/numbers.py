"""Numbers in a state: evaluating them, comparing them, and what actions do to them.

A *fluent* is a whole number of its own unit, kept in two words after the facts. A *sum* is a
constant and a weighted sum of fluents. A *test* is a sum that must not be negative, and its truth
is a bit of the state, from `first_test` on. So all that handles facts handles tests too, except
that an operator "adds" each test that it may make true, and deletes none. Only `run` is sure.

The first tests are for goals: "at least" and "at most" for each *gauge*, which is a fluent or a
sum that some sample's goal has. readings.py sets their constants.

If `w.size > w.width`, `w.model` is a `Numbers`. For other parts:

    value_of(n, state, fluent)             reads a fluent
    set_value(n, state, fluent, value)     writes one, and brings its tests up to date
    assigned(n, state, operator, fluent)   what an operator would make of it
    evaluate(n, state, fact - first_test)  by how much a test holds; negative if it fails
    n.sides[fluent]                        whether MORE or LESS of it is never worse here
"""

from caseplan.compat import const
from caseplan.frame import Bytes, Frame, Kernel, Words, inline, kernel
from caseplan.model.states import copy, exclude, fill, holds, include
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
ROUNDED = const(4)  # what actions do to it has been rounded to the safe side

UNSET = const(0xFFFF)  # as the high word of a fluent


class Numbers(Frame):
    width: int  # as in the workspace
    first_test: int
    tests: int
    fluents: int
    gauges: int
    running: int  # still set if an interrupt has left `pending` in disorder
    spoiled: int  # whether a step of this problem was passed over, since its result did not fit
    w: Workspace
    sums: Words  # rows: the constant, then each fluent with its weight. The tests come first
    results: Words  # for each later sum: the fluent that it is assigned to, and its divisor
    sets: Words  # operator: the sums that it assigns
    watchers: Words  # fluent: the tests that read it
    gauge: Words
    sides: Bytes
    pending: Words  # a state, whose fluents are UNSET between steps
    changed: Words  # the fluents that are set there
    scratch: Words  # a state
    repeats: Words  # of each step of a relaxed plan
    # What `run` and `cost` would be without numbers.
    runner: Kernel
    pricer: Kernel
    model: Frame
    prices: Words  # each action's sum for its cost, or 0; empty if no cost depends on the state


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
    """Make `run` and `cost` do so."""
    w = n.w
    n.runner = w.runner
    n.pricer = w.pricer
    n.model = w.model
    w.model = n
    w.runner = _run
    w.pricer = _price_in_turn if n.prices else _price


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
        if evaluate(n, n.w.initial, test) >= 0:
            fact = n.first_test + test
            include(n.w.initial, fact)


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
        count = _prepare(n, state, action, 0)
        if w.operators != w.actions:
            for rule in range(w.rules[action], w.rules[action + 1]):
                count = _prepare(n, state, rule, count)
        fits = True
        for i in range(count):
            fits &= pending[n.width + 2 * n.changed[i] + 1] != UNSET - 1
        if not fits:
            n.spoiled = True
        applies = fits and n.runner(n.model, state, steps, at, at + 1) - at
        for i in range(count):
            place = n.width + 2 * n.changed[i]
            if applies:
                state[place] = pending[place]
                state[place + 1] = pending[place + 1]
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
    if sets[operator] == sets[operator + 1]:
        return count
    pre = n.w.pre
    for i in range(pre[operator], pre[operator + 1]):
        fact = pre[i]
        if not holds(state, fact):
            return count
    pending = n.pending
    for i in range(sets[operator], sets[operator + 1]):
        row = sets[i]
        fluent = target_of(n, row)
        place = n.width + 2 * fluent
        if pending[place + 1] == UNSET:
            n.changed[count] = fluent
            count += 1
        value = evaluate(n, state, row)
        divisor = divisor_of(n, row)
        if divisor != 1:
            value = BIAS if value % divisor else value // divisor
        limit = stored(n.gauge, GAUGE * fluent + LIMIT)
        if value > limit or value + limit < 0:
            pending[place + 1] = UNSET - 1
        else:
            pending[place] = value + BIAS & 0xFFFF
            pending[place + 1] = value + BIAS >> 16
        n.w.fuel -= 10
    return count


@kernel
def _price(n: Numbers, steps: Words, at: int, end: int) -> int:
    return n.pricer(n.model, steps, at, end)


@kernel
def _price_in_turn(n: Numbers, steps: Words, at: int, end: int) -> int:
    # Steps that do not lead on from the initial state cost what they usually do.
    w = n.w
    copy(n.scratch, w.initial, w.size)
    total = 0
    if _run(n, n.scratch, steps, 0, at) == at:
        while at < end and steps[at] < w.actions:
            row = n.prices[steps[at]]
            price = evaluate(n, n.scratch, row) // divisor_of(n, row) if row else w.costs[steps[at]]
            if _run(n, n.scratch, steps, at, at + 1) == at:
                break
            total += 0 if price < 0 else price if price < 0xFFFF else 0xFFFF
            at += 1
    return total + n.pricer(n.model, steps, at, end)
