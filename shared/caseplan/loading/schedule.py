"""Loading and checking the tables of schedules."""

from caseplan.compat import array, words
from caseplan.loading.rows import rows
from caseplan.model.costs import INFINITE
from caseplan.numbers.amounts import amount_at
from caseplan.numbers.state import BIAS, stored
from caseplan.parts import Assembly
from caseplan.routes.clocks import Clocks
from caseplan.schedule.capacity import AMOUNT, BORROW, LOANS, NUMBER, TEST, Capacity
from caseplan.schedule.deadlines import Deadlines
from caseplan.schedule.ranges import GAINS, LEAST, QUANTUM, SAVING, Ranges
from caseplan.schedule.reporting import Timing
from caseplan.schedule.times import CLEAR, Schedule
from caseplan.schedule.windows import CHANGES, EVENT, Windows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def _settings(pack: "Pack", line: int, count: int) -> "list[int]":
    # That line of the section SCHD, which has `count` numbers unless that is 0.
    try:
        found = [int(part) for part in bytes(pack.read(b"SCHD")).split(b"\n")[line].split()]
    except (ValueError, IndexError):
        found = []
    _require(pack, count in (0, len(found)) and min([0] + found) == 0)
    return found


def _require(pack: "Pack", sound: object) -> None:
    if not sound:
        raise pack.damaged("its schedule is inconsistent")


def _ints(count: int) -> "array[int]":
    return array("i", range(count))


def load_timing(a: Assembly, pack: "Pack") -> Timing:
    w = a.w
    gap, shift, rate, variables, borrowed = _settings(pack, 0, 5)
    over, under, weight, parts = _settings(pack, 1, 4)
    uses = pack.read_words(b"USES")
    _require(pack, a.amounts and a.amounts.durations and w.wide and over and under and parts)
    _require(pack, 0 < gap < 0x10000 and shift < 30 and rate < INFINITE and borrowed < 256)
    _require(pack, 0 < variables <= 8192 and rows(uses, w.actions, 8 * variables))
    s = Schedule()
    s.w = w
    s.uses = uses
    s.gap, s.shift, s.rate = gap, shift, rate
    s.first = w.operators * (w.weighted > 2 * w.operators + 2)
    s.stateful = bool(a.numbers and len(a.numbers.prices) >= s.first + w.actions)
    s.size = 3 * variables + 2 * LOANS * borrowed
    s.last = _ints(s.size)
    s.floor = _ints(s.size)
    s.starts = _ints(w.most_steps)
    s.state = words(w.size)
    t = Timing()
    t.schedule = s
    assert a.amounts
    t.amounts = a.amounts
    t.locks = _settings(pack, 4, 0)
    t.ticks, t.weight = (over, under), (weight, parts)
    return t


def load_windows(a: Assembly, t: Timing, pack: "Pack") -> "tuple[Windows, Deadlines]":
    w, v, d = a.w, Windows(), Deadlines()
    room, sound = _settings(pack, 2, 2)
    needs = v.needs = pack.read_words(b"WIND")
    _require(pack, room < 4096 and rows(needs, w.actions, 0x10000))
    for action in range(w.actions):
        _require(pack, not needs[action + 1] - needs[action] & 1)
        for at in range(needs[action], needs[action + 1], 2):
            _require(pack, needs[at] & ~CHANGES < w.sizes.positives)
            _require(pack, 3 * (needs[at + 1] >> 3) + CLEAR < t.schedule.size)
    v.room, d.sound = room, sound > 0
    v.schedule = t.schedule
    v.events = _ints(EVENT * room)
    v.real = words(w.width)
    v.names = a.names
    v.timed = str(pack.read(b"TIMD"), "utf-8").split()
    v.ticks = t.ticks
    d.schedule = t.schedule
    d.solution = a.solution
    d.search = a.search
    d.elimination = a.cycle.finder.elimination
    d.times = _ints(w.facts)
    return v, d


def load_capacity(a: Assembly, s: Schedule, pack: "Pack") -> Capacity:
    c, n = Capacity(), a.numbers
    *_, variables, borrowed = _settings(pack, 0, 5)
    borrows = c.borrows = pack.read_words(b"LOAN")
    _require(pack, n and rows(borrows, a.w.actions, 0x10000))
    assert n
    for action in range(a.w.actions):
        _require(pack, not (borrows[action + 1] - borrows[action]) % BORROW)
        for at in range(borrows[action], borrows[action + 1], BORROW):
            _require(pack, borrows[at + NUMBER] < borrowed and borrows[at + TEST] < n.tests)
            _require(pack, 0 <= stored(borrows, at + AMOUNT) < BIAS // LOANS)
    c.first = 3 * variables
    c.schedule = s
    c.numbers = n
    return c


def load_ranges(a: Assembly, t: Timing, pack: "Pack") -> Ranges:
    w, r, n = a.w, Ranges(), a.numbers
    table = r.rows = pack.read_words(b"RANG")
    _require(pack, n and t.amounts.take and rows(table, w.actions, 0x10000))
    assert n
    for action in range(w.actions):
        row = table[table[action] : table[action + 1]]
        if row:
            _require(pack, len(row) % 3 == GAINS % 3 and len(row) > GAINS and row[QUANTUM])
            _require(pack, 0 <= stored(row, LEAST) < BIAS)
            _require(pack, all(row[at] < w.fluents for at in range(GAINS, len(row), 3)))
            try:
                saving = amount_at(t.amounts, row[SAVING])
            except ValueError:
                saving = []
            _require(pack, len(saving) == 2 and saving[0] > 0)
    r.schedule = t.schedule
    r.numbers = n
    r.cuts = _ints(w.most_steps)
    r.trial = words(w.size)
    return r


def load_clocks(a: Assembly, s: Schedule, pack: "Pack") -> Clocks:
    assert a.routes
    c, r = Clocks(), a.routes.first_plan.skeleton.routes
    shift, factor, share = _settings(pack, 3, 3)
    _require(pack, shift < 128 and factor <= 256 and share < 16)
    c.shift, c.factor, c.share = shift - 32, factor, share
    c.count = r.mover_count
    c.first = a.w.size + c.count + (a.w.size - a.w.width + c.count & 1)
    c.schedule = s
    c.state = r.state
    return c
