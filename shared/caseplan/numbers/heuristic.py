"""What search knows of numbers: how often a step is needed, when to refill, and what is no gain.

Only `find_rival` drops a state. The rest orders them, so a failed search is still a proof.
"""

from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.costs import add_times, cost_of
from caseplan.model.states import copy, fill, holds, include
from caseplan.model.workspace import UNLIMITED
from caseplan.numbers.state import (
    BIAS,
    FLUENT_MASK,
    GAUGE,
    LESS,
    LIMIT,
    MORE,
    Numbers,
    assigned,
    divisor_of,
    evaluate,
    stored,
    target_of,
    value_of,
    weight,
)
from caseplan.search.best_first import CHAINS, SAME_HASH, STATE, SURCHARGES, Search
from caseplan.search.relaxed import GIVEN, UNREACHED, WANTED, Relaxed, explore, extract

_MOST_TIMES = const(1000)
_IN_VAIN = const(12)  # as times, for a step that brings a test no nearer from here
_LINEAR = const(128)  # of the surcharges; the rest stand for 16 steps each
_SHORT = const(2)  # steps added for a shortage
_STRANDED = const(100)  # and for one that nothing in reach makes good


def heed_resources(s: Search) -> None:
    """Make `s` and its heuristic do so."""
    r = s.relaxed
    r.reach_tests = _reach_tests
    r.again = _needed
    s.reckon = _reckon
    s.find_rival = _find_rival


@kernel
def _apply(n: Numbers, operator: int, times: int) -> int:
    # Change `n.scratch` by `times` what `operator` does to `w.trial`, within the limits.
    # Returns whether doing it again would do more.
    sets = n.sets
    sums = n.sums
    scratch = n.scratch
    adds_up = False
    for i in range(sets[operator], sets[operator + 1]):
        row = sets[i]
        fluent = target_of(n, row)
        limit = stored(n.gauge, GAUGE * fluent + LIMIT)
        change = evaluate(n, n.w.trial, row)
        if divisor_of(n, row) != 1:
            change //= divisor_of(n, row)
        change = change if change < limit else limit
        change = (change if change + limit > 0 else 0 - limit) - value_of(n, n.w.trial, fluent)
        if times > 1:
            most = BIAS // times
            change = most if change > most else 0 - most if change + most < 0 else change
        value = value_of(n, scratch, fluent)
        change *= times
        value = (
            limit
            if change > limit - value
            else value + change
            if change > 0 - limit - value
            else 0 - limit
        )
        scratch[n.width + 2 * fluent] = value + BIAS & 0xFFFF
        scratch[n.width + 2 * fluent + 1] = value + BIAS >> 16
        at = sums[row]
        while (at := at + 2) < sums[row + 1]:
            adds_up |= sums[at] & FLUENT_MASK == fluent
    n.w.fuel -= 20
    return adds_up


@kernel
def _times(n: Numbers, test: int, adds_up: int) -> int:
    # How many changes like that from `w.trial` to `n.scratch` make a test hold; 0 if none do.
    sums = n.sums
    state = n.w.trial
    scratch = n.scratch
    at = sums[test]
    now = then = 0
    while (at := at + 2) < sums[test + 1]:
        place = n.width + 2 * (sums[at] & FLUENT_MASK)
        now += weight(sums, at) * stored(state, place)
        then += weight(sums, at) * stored(scratch, place)
    constant = stored(sums, sums[test])
    if then <= now:
        return 0
    if then + constant >= 0 or constant + BIAS == 0:  # any gain is a refill: see `_refill`
        return 1
    times = (0 - constant - now - 1) // (then - now) + 1 if adds_up else 0
    return times if times < _MOST_TIMES else _MOST_TIMES


@kernel
def _reach_tests(n: Numbers, r: Relaxed, operator: int, total: int, tail: int) -> int:
    # Reach the tests that an operator adds, each at the cost of as many of it as that takes.
    w = n.w
    add = w.add
    supporter = w.marks
    distance = r.w.integers
    adds_up = -1
    for j in range(add[operator], add[operator + 1]):
        fact = add[j]
        if fact < n.first_test or supporter[fact] == GIVEN:
            continue
        if supporter[fact] < WANTED and distance[fact] <= total + 1:
            continue
        if adds_up < 0:
            copy(n.scratch, w.trial, w.size)
            adds_up = _apply(n, operator, 1)
        times = _times(n, fact - n.first_test, adds_up)
        price = (cost_of(w, operator) if times else w.sizes.mean_cost) << w.finer
        price = add_times(w, total, price, times - 1 if times else _IN_VAIN) & -2
        w.fuel -= 10
        if supporter[fact] >= WANTED:
            distance[fact] = price | UNREACHED - supporter[fact]
            supporter[fact] = operator
            w.queue[tail] = fact
            tail += 1
        elif price + 1 < distance[fact]:
            distance[fact] = price | distance[fact] & 1
            supporter[fact] = operator
    return tail


@kernel
def _needed(n: Numbers, r: Relaxed, operator: int) -> int:
    # How often `operator` must be taken from `w.trial` for the tests that are wanted of it.
    w = n.w
    add = w.add
    most = 0
    adds_up = -1
    for j in range(add[operator], add[operator + 1]):
        fact = add[j]
        if fact >= n.first_test and holds(r.wanted, fact) and not holds(w.trial, fact):
            if adds_up < 0:
                copy(n.scratch, w.trial, w.size)
                adds_up = _apply(n, operator, 1)
            times = _times(n, fact - n.first_test, adds_up)
            if times > most and (adds_up or times > 1):
                most = times
    return most


@kernel
def _reckon(n: Numbers, s: Search, count: int) -> int:
    # Returns the priority of `w.trial`, whose relaxed plan has `count` steps. If that plan would
    # run short of something, one to refill it takes its place. `s.planned` is then its length.
    r = s.relaxed
    w = n.w
    extra = 0
    for i in range(count):
        times = _needed(n, r, r.plan[i])
        n.repeats[i] = times or 1
        extra += n.repeats[i] - 1
    extra = extra if extra < _LINEAR else _LINEAR + (extra - _LINEAR >> 4)
    refill = _shortage(n, r, count)
    if refill >= 0:
        steps = _refill(n, r, count, refill)
        extra += _SHORT + steps if steps >= 0 else _STRANDED
        if steps > 0:
            s.planned = steps
            fill(n.repeats, 1, steps)
            n.repeats[0] = 0  # the refill comes too late to help
            extra += _STRANDED * (_shortage(n, r, steps) == refill)
    w.fuel -= 10 * count
    return count + (extra if extra < SURCHARGES else SURCHARGES)


@kernel
def _shortage(n: Numbers, r: Relaxed, count: int) -> int:
    # If some step would lack a number once the others have had their share, returns the first
    # test of that fluent's gauge, or its second if there would be too much. Otherwise -1.
    w = n.w
    pre = w.pre
    sums = n.sums
    copy(n.scratch, w.trial, w.size)
    for i in range(count):
        operator = r.plan[i]
        if n.sets[operator] != n.sets[operator + 1]:
            _apply(n, operator, n.repeats[i])
    for i in range(count):
        operator = r.plan[i]
        for j in range(pre[operator], pre[operator + 1]):
            fact = pre[j]
            test = fact - n.first_test
            if test < 0 or evaluate(n, n.scratch, test) >= 0:
                continue
            _apply(n, operator, -1)
            at = sums[test] if evaluate(n, n.scratch, test) < 0 else sums[test + 1]
            while (at := at + 2) < sums[test + 1]:
                fluent = sums[at] & FLUENT_MASK
                side = MORE if weight(sums, at) > 0 else LESS
                change = value_of(n, n.scratch, fluent) - value_of(n, w.trial, fluent)
                if change and (change < 0) == (side == MORE):
                    return n.first_test + 2 * fluent + side - 1
            _apply(n, operator, 1)
    return -1


@kernel
def _refill(n: Numbers, r: Relaxed, count: int, fact: int) -> int:
    # Make the relaxed plan one for a gauge's test. Unless the goal has set that, any gain meets it.
    # Returns the plan's length; 0 to keep the old one, and -1 if there is no refill either.
    w = n.w
    supporter = w.marks
    if supporter[fact] == GIVEN:
        return 0
    if supporter[fact] >= WANTED:
        supporter[fact] = WANTED
        r.left += 1
        fuel = w.fuel
        w.fuel = UNLIMITED
        explore(r)
        w.fuel += fuel - UNLIMITED
    if supporter[fact] >= WANTED:
        return -1
    copy(n.scratch, w.trial, w.size)
    adds_up = _apply(n, supporter[fact], 1)
    fluent = fact - n.first_test >> 1
    value = value_of(n, w.trial, fluent)
    gain = value_of(n, n.scratch, fluent) - value
    gain = 0 - gain if fact - n.first_test & 1 else gain
    if gain <= 0 or (not adds_up and gain < value >> 1):
        return 0  # not worth the way yet
    operator = supporter[fact]
    for i in range(w.pre[operator], w.pre[operator + 1]):
        way = supporter[w.pre[i]]
        if way != GIVEN and (
            w.pre[i] >= n.first_test or assigned(n, w.trial, way, fluent) == value
        ):
            return 0  # it is full, or the way there takes none: it can wait until it has run out
    for i in range(count):
        r.unmet[r.plan[i]] = 0
    fill(r.wanted, 0, w.width)
    include(r.wanted, fact)
    r.left = r.negatives = 0
    return extract(r)


@kernel
def _find_rival(n: Numbers, s: Search, state: Words) -> int:
    # A stored node with the facts of `state`, and no number that is worse; or 0. Sets `s.chain`.
    arena = n.w.arena
    sides = n.sides
    last = n.first_test >> 4
    mask = (1 << (n.first_test & 15)) - 1
    code = state[last] & mask
    for i in range(last):
        code = (code + state[i] & 0xFFFF) * 8093 >> 3 & 0xFFFF
    for i in range(n.fluents):
        if not sides[i] & (MORE | LESS):
            code = (code + state[n.width + 2 * i] & 0xFFFF) * 8093 >> 3 & 0xFFFF
    s.chain = (code ^ code >> 7) & (CHAINS - 1)
    node = s.chains[s.chain]
    while node:
        at = node + STATE
        i = 0
        while i != last and arena[at + i] == state[i]:
            i += 1
        if i == last and not (arena[at + i] ^ state[i]) & mask:
            at += n.width
            for i in range(n.fluents):
                lead = stored(arena, at + 2 * i) - value_of(n, state, i)
                if lead and not sides[i] & (MORE if lead > 0 else LESS):
                    break
                if n.inexact and arena[node + STATE + n.slacks + i] > state[n.slacks + i]:
                    break
            else:
                return node
        node = arena[node + SAME_HASH]
        n.w.fuel -= 5
    return 0
