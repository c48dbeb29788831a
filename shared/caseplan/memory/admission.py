"""Retaining a case: abstraction first, then deletion, in bounded steps (docs/guarantee.md)."""

import struct

from caseplan.compat import const, micropython, ptr8
from caseplan.memory.forgetfulness import next_to_abstract
from caseplan.memory.injury import Victims
from caseplan.memory.store import MEMO
from caseplan.memory.utility import halve_uses, utility

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from caseplan.memory.store import Store

PENDING = const(0)
ADMITTED = const(1)
DECLINED = const(2)

_SHARED = const(2)
_DETAIL = const(3)
_USES = const(4)
_KEY_LENGTH = const(8)
_COVER = const(10)

# Bits of store.options.
_WEIGH = const(1)
_DECLINE = const(2)

# Places in store.tallies.
_ADMITTED = const(0)
_DECLINED = const(1)
_OVERSIZE = const(2)
_ABSTRACTED = const(3)
_REFINED = const(4)
_DELETED = const(5)

_DRAFT_SLACK = const(600)  # room for a case that is abstracted before it is stored
_IN_DEMAND = const(1024)  # a case is, if it is reused more than once in so many lookups
_HORIZON = const(16384)  # when lookups or a case's uses reach this, all of them are halved


class Keeper:
    """Changes a store, within its budget. Nothing here allocates but `sections`."""

    def __init__(self, store: "Store", abstract: "Callable[[bytearray, int], int]") -> None:
        """`abstract(buffer, offset)` drops one level of a record's body, and returns its size."""
        self.store = store
        self.abstract = abstract
        self.draft = bytearray(store.max_case + _DRAFT_SLACK)
        self.victims = Victims(store, self.draft)
        # Whether a case or a cover bit has. The caller clears this once it has saved, and sets
        # it if the counts of lookups and uses are worth a save.
        self.changed = False
        self._old = -1
        self._deleting = False
        self._freed = 0  # bytes charged for the victims
        self._balance = 0  # coverage that the draft brings, less what the victims take away
        self._gain = 0  # what it brings, if it is a new case that may be declined

    def find(self) -> int:
        """The offset of the record that has the draft's key, or -1."""
        store = self.store
        place = _place(store.data, store.end, store.key_at, self.draft)
        return place >> 1 if place & 1 else -1

    def offer(self, old: int) -> None:
        """Begin to admit the draft, in place of the record with its key at `old` (or -1)."""
        store = self.store
        self._old = old = self.find() if old < 0 else old
        self._deleting = False
        self._freed = self._balance = self._gain = 0
        self.victims.clear()
        if old >= 0:
            self._freed = self._charge(store.data, old)
            _copy(self.draft, _USES, store.data, old + _USES, 2)
            _copy(self.draft, _COVER, store.data, old + _COVER, store.probes >> 3)

    def step(self) -> int:
        """Do one piece of the admission. Only the last deletes, so it is safe to stop at any."""
        store = self.store
        draft = self.draft
        victims = self.victims
        if _size(draft, 0) > store.max_case:
            if draft[_DETAIL] & 15 == 0:
                self.too_large()
                return DECLINED
            self.drop_level(draft, 0)
            return PENDING
        if store.used - self._freed + self._charge(draft, 0) <= store.budget:
            self._commit()
            return ADMITTED
        declining = store.options & _DECLINE
        victim = -1
        if not self._deleting:
            if store.options & _WEIGH:
                victims.weigh()
            if declining and self._old < 0:
                # No case gives up its detail for a newcomer that is not worth the first victim.
                self._gain = self._balance = victims.gain()
                victim = victims.choose()
                if self._declines(victim):
                    return DECLINED
            at = next_to_abstract(store.data, store.end, store.min_case, store.lookups, self._old)
            if at >= 0 and not (declining and self._in_demand(at)):
                self._abstract_stored(at)
                return PENDING
            self._deleting = True
            if self._old >= 0:
                victims.add(self._old)
        if victim < 0:
            victim = victims.choose()
            if declining and self._declines(victim):
                return DECLINED
        self._balance -= victims.injury[0]
        victims.add(victim)
        self._freed += self._charge(store.data, victim)
        return PENDING

    def drop_level(self, buffer: bytearray, at: int) -> int:
        """Abstract the record at `at` by one level, and return its new size."""
        size = self.abstract(buffer, at)
        _put(buffer, at, size)
        detail = buffer[at + _DETAIL] - 1
        buffer[at + _DETAIL] = detail + 16 if detail < 0xF0 else detail
        self._tally(_ABSTRACTED)
        return size

    def too_large(self) -> None:
        """Count a case that is not stored because of its size."""
        self._tally(_OVERSIZE)

    def looked(self) -> None:
        """Count a lookup."""
        self.store.lookups += 1
        self._age(self.store.lookups)

    def reused(self, at: int) -> None:
        """Count a use of the record at `at`."""
        data = self.store.data
        uses = _size(data, at + _USES) + 1
        _put(data, at + _USES, uses)
        self._age(uses)

    def overlooked(self, at: int) -> bool:
        """Whether the record at `at` is in demand, and at risk because no probe shows that.

        With more cases than probes, giving it one would only take another's away.
        """
        store = self.store
        return (
            store.used + store.max_case > store.budget
            and store.count <= store.probes
            and not self._covers_any(store.data, at)
            and self._in_demand(at)
        )

    def cover(self, at: int, probe: int, flag: int) -> None:
        """Record whether retrieval would accept the record at `at` for `probe`."""
        at += _COVER + (probe >> 3)
        bit = 1 << (probe & 7)
        if bool(self.store.data[at] & bit) != bool(flag):
            self.store.data[at] ^= bit
            self.changed = True

    def sections(self) -> "dict[bytes, bytes | memoryview]":
        """The store as sections of a pack."""
        s = self.store
        limits = (s.budget, s.min_case, s.max_case, s.probes, s.policy, s.options, s.coverage)
        memo = struct.pack(MEMO, *(limits + (s.lookups,) + tuple(s.tallies)))
        return {b"MEMO": memo, b"CASE": memoryview(s.data)[: s.end]}

    def _declines(self, victim: int) -> bool:
        """Whether the draft is not worth the victim last chosen. If so, that is counted."""
        data = self.store.data
        draft = self.draft
        lookups = self.store.lookups
        if self._balance >= self.victims.injury[0]:
            if self._gain:
                if not self._in_demand(victim):
                    return False
                # One probe may be a one-off. More wear the victim down, in case its day is past.
                if self._gain > 1:
                    _put(data, victim + _USES, _size(data, victim + _USES) * 3 >> 2)
            elif self._covers_any(draft, 0) and (
                utility(data, victim, lookups) <= utility(draft, 0, lookups)
            ):
                return False
        self._tally(_DECLINED)
        return True

    def _in_demand(self, at: int) -> bool:
        return (_size(self.store.data, at + _USES) - 1) * _IN_DEMAND > self.store.lookups

    def _covers_any(self, buffer: bytearray, at: int) -> int:
        bits = 0
        for i in range(at + _COVER, at + self.store.key_at):
            bits |= buffer[i]
        return bits

    def _age(self, counter: int) -> None:
        if counter >= _HORIZON:
            self.store.lookups >>= 1
            halve_uses(self.store.data, self.store.end)

    def _tally(self, event: int) -> None:
        self.changed = True
        if self.store.tallies[event] < 0x3FFFFFFF:
            self.store.tallies[event] += 1

    def _charge(self, buffer: bytearray, at: int) -> int:
        return max(_size(buffer, at), self.store.min_case)

    def _abstract_stored(self, at: int) -> None:
        store = self.store
        before = _size(store.data, at)
        after = self.drop_level(store.data, at)
        _copy(store.data, at + after, store.data, at + before, store.end - at - before)
        store.end -= before - after
        store.used -= before - max(after, store.min_case)
        if self._old > at:
            self._old -= before - after

    def _commit(self) -> None:
        store = self.store
        data = store.data
        victims = self.victims
        if self._old >= 0 and not self._deleting:
            victims.add(self._old)
        hole = 0
        for i in range(victims.count):
            at = victims.offsets[i]
            after = at + _size(data, at)
            if at != self._old:
                self._tally(_DELETED)
            if after < store.end:
                data[after + _SHARED] = min(data[after + _SHARED], data[at + _SHARED])
            _copy(data, at - hole, data, after, min(victims.offsets[i + 1], store.end) - after)
            hole += after - at
        store.end -= hole
        store.count += 1 - victims.count
        store.used += self._charge(self.draft, 0) - self._freed

        size = _size(self.draft, 0)
        at = _place(data, store.end, store.key_at, self.draft) >> 1
        if at < store.end:
            data[at + _SHARED] = min(_common(data, at, store.key_at, self.draft), 255)
        _copy(data, at + size, data, at, store.end - at)
        _copy(data, at, self.draft, 0, size)
        store.end += size
        self._tally(_ADMITTED if self._old < 0 else _REFINED)


def _size(buffer: bytearray, at: int) -> int:
    return buffer[at] | buffer[at + 1] << 8


def _put(buffer: bytearray, at: int, number: int) -> None:
    buffer[at] = number & 255
    buffer[at + 1] = number >> 8


@micropython.viper
def _copy(target: ptr8, to: int, source: ptr8, at: int, count: int):  # noqa: ANN202
    """Copy bytes between ranges that may overlap. A slice would allocate."""
    if to < at:
        for i in range(count):
            target[to + i] = source[at + i]
    else:
        while count:
            count -= 1
            target[to + count] = source[at + count]


@micropython.viper
def _common(data: ptr8, at: int, key_at: int, draft: ptr8) -> int:
    """The bytes of key that the record at `at` has in common with the draft."""
    length = data[at + _KEY_LENGTH] | data[at + _KEY_LENGTH + 1] << 8
    other = draft[_KEY_LENGTH] | draft[_KEY_LENGTH + 1] << 8
    end = key_at + (length if length < other else other)
    i = key_at
    while i < end and data[at + i] == draft[i]:
        i += 1
    return i - key_at


@micropython.viper
def _place(records: object, end: int, key_at: int, newcomer: object) -> int:
    """Twice the offset at which the draft belongs, plus 1 if a record there has its key.

    Sets the draft's count of bytes shared with the record before that place.
    """
    data = ptr8(records)
    draft = ptr8(newcomer)
    length = draft[_KEY_LENGTH] | draft[_KEY_LENGTH + 1] << 8
    shared = 0
    found = 0
    at = 0
    while at < end:
        # A record that shares more with the last one than the draft does is smaller as well.
        if data[at + _SHARED] <= shared:
            common = int(_common(records, at, key_at, newcomer))
            ended = common == data[at + _KEY_LENGTH] | data[at + _KEY_LENGTH + 1] << 8
            if common == length:
                found = int(ended)
                break
            if not ended and data[at + key_at + common] > draft[key_at + common]:
                break
            shared = common
        at += data[at] | data[at + 1] << 8
    draft[_SHARED] = shared if shared < 255 else 255
    return at << 1 | found
