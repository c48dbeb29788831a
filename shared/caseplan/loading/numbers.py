"""Loading and checking the tables of numbers."""

from caseplan.compat import words
from caseplan.loading.rows import rows
from caseplan.model.costs import INFINITE, NEGATIVE
from caseplan.model.spelling import Names
from caseplan.model.workspace import Workspace
from caseplan.numbers.costs import TERM
from caseplan.numbers.parsing import Readings
from caseplan.numbers.state import (
    BETWEEN,
    BIAS,
    FLUENT_MASK,
    GAUGE,
    LIMIT,
    ROUGH_TERM,
    SCALE,
    Numbers,
    stored,
    target_of,
    weight,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def load_numbers(w: Workspace, names: Names, pack: "Pack") -> Readings:
    """Raises PackError unless all is in range."""
    n = _read_tables(w, pack)
    r = _load_readings(n, names, pack)
    if not (
        w.weighted >= w.operators
        and _tables(n, r)
        and _ranges(n)
        and _prices(n)
        and pack.size(b"EXCT", True) in (0, 2 * (n.rows - n.tests))
    ):
        raise pack.damaged("its numbers are inconsistent")
    return r


def _read_tables(w: Workspace, pack: "Pack") -> Numbers:
    n = Numbers()
    n.w = w
    n.width = w.width
    n.first_test = w.sizes.positives + w.sizes.negations
    n.tests = w.facts - n.first_test
    n.fluents = w.fluents
    n.slacks = w.width + 2 * w.fluents
    read = pack.read_words
    n.sums = read(b"SUMS")
    n.results = read(b"RSLT")
    n.rows = n.tests + len(n.results) // 2
    n.rests = read(b"REST", True)
    if not n.rests:  # format 2 does not say which tests are exact
        n.rests = words(n.rows)
        for test in range(n.tests):
            n.rests[test] = BETWEEN
    n.sets = read(b"SETS")
    n.rates = read(b"RATE", True)
    n.watchers = read(b"WTCH")
    n.prices = read(b"PRIC")
    n.gauge = read(b"GAGE")
    n.gauges = len(n.gauge) // GAUGE
    n.sides = bytearray(n.fluents)
    n.pending = words(w.size)
    n.changed = words(n.fluents)
    n.scratch = words(w.size)
    n.repeats = words(w.facts + 1)
    return n


def _load_readings(n: Numbers, names: Names, pack: "Pack") -> Readings:
    r = Readings()
    r.n = n
    r.names = names
    r.asked = words(n.width)
    gauges = r.gauges = Names()
    gauges.w = n.w
    gauges.salt = names.salt
    gauges.spelling = names.spelling
    gauges.starts = names.starts
    gauges.slots = pack.read_words(b"GHSH")
    gauges.slot_count = len(gauges.slots)
    lines = str(pack.read(b"FUNC"), "utf-8").split("\n")
    r.ignored, r.constant, r.sums = lines[0].split(), " ".join(lines[1:2]).split(), lines[2:]
    return r


def _tables(n: Numbers, r: Readings) -> bool:
    w, slots = n.w, r.gauges.slots
    count = n.rows
    first_row = w.operators + 1
    return (
        len(n.gauge) == GAUGE * (n.fluents + len(r.sums))
        and 2 * n.gauges <= n.tests
        and rows(n.sums, count, 0x10000)
        and rows(n.watchers, n.fluents, n.tests)
        and rows(n.sets, w.operators, count)
        and all(row >= n.tests for row in memoryview(n.sets)[first_row:])
        and all(
            n.results[i] < n.fluents and n.results[i + 1]
            for i in range(0, 2 * (count - n.tests), 2)
        )
        and len(n.rests) == count
        and 0 < len(slots) <= 0x8000
        and min(slots) == 0
        and all(not slot or 0 < slot - n.first_test <= 2 * n.fluents for slot in slots)
    )


def _prices(n: Numbers) -> bool:
    # It also finds out whether they vary.
    w, rates = n.w, n.rates
    if len(n.prices) not in (w.actions, w.wide and w.weighted // 2 - 1) or not n.prices:
        return not n.prices
    if not w.wide:
        w.varies = True
        return all(not row or n.tests <= row < n.rows for row in n.prices)
    count = max(n.prices)
    if not rows(rates, count, 0x10000):
        return False
    changed = {target_of(n, row) for row in range(n.tests, n.rows)}
    for row in range(count):
        start, end = rates[row], rates[row + 1]
        if (end - start) % TERM != 2:
            return False
        for at in range(start, end, TERM):
            if rates[at + 1] & ~NEGATIVE >= INFINITE >> 16:
                return False
            if at != start:
                if rates[at - 1] >= n.fluents:
                    return False
                w.varies |= rates[at - 1] in changed
    return True


def _ranges(n: Numbers) -> bool:
    # No sum can leave the small integers.
    sums, gauge = n.sums, n.gauge
    for at in range(0, len(gauge), GAUGE):
        if not (0 < stored(gauge, at + SCALE) < BIAS and 0 <= stored(gauge, at + LIMIT) < BIAS):
            return False
    for row in range(sums[0] - 1):
        start, end = sums[row], sums[row + 1]
        if end == start or (end - start) & 1 or stored(sums, start) >= BIAS:
            return False
        reach, rough = 0, n.rests[row] // ROUGH_TERM
        for at in range(start + 2, end, 2):
            fluent = sums[at] & FLUENT_MASK
            if fluent >= n.fluents:
                return False
            reach += (abs(weight(sums, at)) + (rough & 1)) * stored(gauge, GAUGE * fluent + LIMIT)
            rough >>= 1
        if reach >= BIAS:
            return False
    return True
