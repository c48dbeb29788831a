"""The probes: a sample of the problems lately met, which coverage is counted on."""

from caseplan.compat import const, micropython, ptr8, ptr16

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any

    from caseplan.memory.admission import Keeper
    from caseplan.planning.planner import Planner

_COUNT = const(0)  # the sample's first words
OLDEST = const(1)
_RANDOM = const(2)
_HEADER = const(3)
_COVER = const(10)  # in a record
_GROUND = const(0x80)


class Probes:
    """A ring of states, each followed by one goal fact or, for whole plans, by a whole goal."""

    def __init__(self, planner: "Planner", retriever: "Any", keeper: "Keeper", whole: bool) -> None:
        self.task = planner.task
        self.store = planner.store
        self.retriever = retriever
        self.keeper = keeper
        self.whole = whole
        self.sample = planner.pack.read_words(b"PROB")
        self.stride = self.task.width + (self.task.width if whole else 1)
        self.newest = 0
        self.unmarked = -1  # the first record whose bit for the newest probe is out of date

    def wants(self) -> bool:
        """Whether to sample this lookup: each one until the ring is full, then some at random."""
        chance = 0x8000 if self.whole else 0x800
        return self.sample[_COUNT] < self.store.probes or self._random() < chance

    def add(self, state: "array[int]", goal: "array[int]", fact: int, searched: bool) -> None:
        """Put a probe in place of the oldest. Call `mark` until it is true before admitting.

        One that was `searched` for shields the case learned from it, so that this has a chance to
        be used. Those share a few places, or new cases would crowd out the proven ones.
        """
        sample = self.sample
        probes = self.store.probes
        if not probes:
            return
        if searched and sample[_COUNT] == probes:
            self.newest = self._random() * min(self.store.count // 8 + 1, probes * 3 // 4) >> 16
        else:
            self.newest = sample[OLDEST]
            sample[OLDEST] = (self.newest + 1) % probes
            sample[_COUNT] = max(sample[_COUNT], self.newest + 1)
        width = self.task.width
        at = _HEADER + self.newest * self.stride
        sample[at + width] = fact
        for word in range(width):
            sample[at + word] = state[word]
            if self.whole:
                sample[at + width + word] = goal[word]
        self.unmarked = 0

    def mark(self) -> bool:
        """Bring the cases' bits for the newest probe up to date, until the fuel is spent."""
        data = self.store.data
        while 0 <= self.unmarked < self.store.end:
            if self.task.fuel <= 0:
                return False
            record = self.unmarked
            self.keeper.cover(record, self.newest, self.covers(data, record, self.newest))
            self.unmarked += data[record] | data[record + 1] << 8
            self.task.fuel -= 100
        self.unmarked = -1
        return True

    def _random(self) -> int:
        number = self.sample[_RANDOM] = self.sample[_RANDOM] * 7821 + 1 & 0xFFFF
        return number

    @micropython.viper
    def fill(self, draft: object, probe: int) -> int:
        """Set the draft's cover bits from `probe` on. Return where the fuel ran out, or -1."""
        bits = ptr8(draft)
        if not probe:
            for i in range(int(self.store.probes) >> 3):
                bits[_COVER + i] = 0
        count = ptr16(self.sample)[_COUNT]
        task = self.task
        while probe < count:
            if int(task.fuel) <= 0:
                return probe
            if self.covers(draft, 0, probe):
                bits[_COVER + (probe >> 3)] |= 1 << (probe & 7)
            probe += 1
        return -1

    @micropython.viper
    def covers(self, data: object, record: int, probe: int) -> bool:
        """Whether `probe` is in N(x) of a record: whether the retriever accepts it."""
        task = self.task
        sample = self.sample
        retriever = self.retriever
        state = _HEADER + probe * int(self.stride)
        goal = state + int(task.width)
        task.fuel = int(task.fuel) - 20
        if self.whole:
            distance = int(retriever.distance(data, record, sample, state, sample, goal))
            return distance <= int(retriever.reach)
        fact = ptr16(sample)[goal]
        key = ptr8(data)
        at = record + int(self.store.key_at)
        terms = ptr16(task.terms)
        if key[at] & _GROUND:
            if (key[at] ^ _GROUND) << 8 | key[at + 1] != fact:
                return False
        elif key[at] != terms[terms[fact]]:
            return False  # a case for another kind of goal
        task.fuel = int(task.fuel) - 150
        return bool(retriever.accepts(data, record, fact, sample, state))
