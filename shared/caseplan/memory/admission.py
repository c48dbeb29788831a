"""Retaining a case: abstraction first, then deletion, in bounded steps (docs/guarantee.md)."""

from caseplan.compat import const
from caseplan.frame import inline
from caseplan.memory.editing import commit, keep_all, let_go, load_edit, place
from caseplan.memory.forgetfulness import next_to_abstract
from caseplan.memory.injury import Victims, choose_victim
from caseplan.memory.record import (
    COVER,
    DETAIL,
    JOB,
    MOST_USES,
    SIZE,
    USES,
    covers,
    field,
    levels_left,
    set_field,
    size_of,
    toggle_cover,
)
from caseplan.memory.store import DECLINES, LOOKUPS, TALLIES, Store, lookups
from caseplan.memory.utility import utility

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The tallies. The first two are also what `admit` answers once it has finished.
PENDING = const(0)
ADMITTED = const(1)
DECLINED = const(2)
OVERSIZE = const(3)
_ABSTRACTED = const(4)
_REFINED = const(5)
_DELETED = const(6)

_IN_DEMAND = const(1024)  # a case is, if it is reused more than once in so many lookups


class Keeper(Victims):
    """Changes a store, within its budget. The newcomer is written at the start of `draft`."""

    # Whether a case or a cover bit has changed. The caller clears this once it has saved, and sets
    # it if the counts of lookups and uses are worth a save.
    changed: int
    old: int  # the record that the newcomer replaces, or -1
    forced: int  # whether it was taught, and so is never declined
    deleting: int
    freed: int  # bytes charged for the victims
    brought: int  # the coverage that the newcomer brings, if it is a new case
    balance: int  # that, less what the victims take away
    abstract: "Callable[[bytearray, int], int]"
    adviser: "Callable[[], int] | None"  # chooses victims by another policy, for comparison


def load_keeper(store: Store, abstract: "Callable[[bytearray, int], int]", longest: int) -> Keeper:
    """`abstract(buffer, offset)` drops one level of a record's body, and returns its size.

    A newcomer may have `longest` bytes before it is abstracted to fit.
    """
    k = Keeper()
    load_edit(k, store, max(longest, 2 * store.max_case))
    k.overlap = bytearray(store.probes // 4)
    k.abstract = abstract
    return k


def find_draft(k: Keeper) -> int:
    """The offset of the record that has the newcomer's key, or -1."""
    at = place(k, 0)
    return at >> 1 if at & 1 else -1


def offer(k: Keeper) -> None:
    """Begin to admit the newcomer, in place of the record with its key if there is one."""
    s = k.store
    old = k.old = find_draft(k)
    k.deleting = k.freed = k.balance = k.brought = 0
    keep_all(k)
    if old >= 0:
        k.freed = _charge(s, s.data, old)
        uses = field(s.data, old, USES)
        set_field(k.draft, 0, USES, uses)
        for i in range(COVER, s.key_at if old < s.jobs else 0):
            k.draft[i] = s.data[old + i]


def admit(k: Keeper) -> int:
    """Do one piece of the admission. Only the last deletes, so it is safe to stop at any."""
    s, draft = k.store, k.draft
    if size_of(draft, 0) > s.max_case:
        # An abstract job covers nothing, so it may not take the place of one that does.
        if not levels_left(draft, 0) or (k.old >= s.jobs and _covers_any(s, s.data, k.old)):
            tally(k, OVERSIZE)
            return DECLINED
        drop_level(k, draft, 0)
        return PENDING
    if s.used - k.freed + _charge(s, draft, 0) <= s.budget:
        for _ in range(k.count - (k.deleting and k.old >= 0)):
            tally(k, _DELETED)
        if k.old >= 0 and not k.deleting:
            let_go(k, k.old)
        tally(k, ADMITTED if k.old < 0 else _REFINED)
        commit(k, 0)
        return ADMITTED
    declining = s.options & DECLINES and not k.forced
    victim = -1
    if not k.deleting:
        if declining and k.old < 0:
            # No case gives up its detail for a newcomer that is not worth the first victim.
            victim = choose_victim(k)
            k.brought = k.balance = k.gain
            if _declines(k, victim):
                return DECLINED
        at = next_to_abstract(s, k.old)
        if at >= 0 and not (declining and _in_demand(s, at)):
            _abstract_stored(k, at)
            return PENDING
        k.deleting = True
        if k.old >= 0:
            let_go(k, k.old)
    if victim < 0:
        victim = k.adviser() if k.adviser else choose_victim(k)
        if declining and _declines(k, victim):
            return DECLINED
    k.balance -= k.injury
    let_go(k, victim)
    k.freed += _charge(s, s.data, victim)
    return PENDING


def forget(k: Keeper, at: int) -> None:
    """Delete the record at `at`."""
    keep_all(k)
    let_go(k, at)
    tally(k, _DELETED)
    commit(k, -1)


def drop_level(k: Keeper, buffer: bytearray, at: int) -> None:
    """Abstract a record that is not in the store by one level."""
    shrink(k, buffer, at)
    tally(k, _ABSTRACTED)


def shrink(k: Keeper, buffer: bytearray, at: int) -> None:
    """The same, without counting it."""
    size = k.abstract(buffer, at)
    set_field(buffer, at, SIZE, size)
    detail = buffer[at + DETAIL] - 1
    buffer[at + DETAIL] = detail + 16 if detail < 0xF0 else detail
    key = at + k.store.key_at
    for i in range(at + COVER, key if buffer[key] == JOB else 0):
        buffer[i] = 0


def count_lookup(k: Keeper, at: int) -> None:
    """Count a lookup, and a use of the record at `at` unless that is -1."""
    s = k.store
    data = s.data
    if lookups(s) == MOST_USES or (at >= 0 and field(data, at, USES) == MOST_USES):
        s.memo[LOOKUPS] >>= 1
        each = 0
        while each < s.end:
            uses = field(data, each, USES) >> 1
            set_field(data, each, USES, uses)
            each += size_of(data, each)
    s.memo[LOOKUPS] += 1
    if at >= 0:
        uses = field(data, at, USES) + 1
        set_field(data, at, USES, uses)


def overlooked(k: Keeper, at: int) -> bool:
    """Whether the record at `at` is in demand, and at risk because no probe shows that.

    With more cases than probes, giving it one would only take another's away.
    """
    s = k.store
    return (
        s.used + s.max_case > s.budget
        and s.count <= s.probes
        and _in_demand(s, at)
        and not _covers_any(s, s.data, at)
    )


def set_cover(k: Keeper, at: int, probe: int, flag: bool) -> None:
    """Record whether retrieval would accept the record at `at` for `probe`."""
    data = k.store.data
    if covers(data, at, probe) != flag:
        k.changed = True
        toggle_cover(data, at, probe)


def tally(k: Keeper, event: int) -> None:
    """Count an event, up to 2**30 - 1."""
    k.changed = True
    memo = k.store.memo
    at = TALLIES + 2 * (event - 1)
    count = min((memo[at] | memo[at + 1] << 16), 0x3FFFFFFE) + 1
    memo[at], memo[at + 1] = count & 0xFFFF, count >> 16


@inline
def _charge(s: Store, buffer: bytearray, at: int) -> int:
    return max(size_of(buffer, at), s.min_case)


def _declines(k: Keeper, victim: int) -> bool:
    # Whether the newcomer is not worth the victim last chosen. If so, that is counted.
    s = k.store
    if k.balance >= k.injury:
        if k.brought:
            uses = field(s.data, victim, USES)
            enough = uses if victim >= s.jobs else 2  # a job's uses say how often it really comes
            recurs = k.draft[s.key_at] == JOB and k.brought >= enough and k.balance > k.injury
            if recurs or not _in_demand(s, victim):
                return False
            # One probe may be a one-off. More wear the victim down, in case its day is past.
            if k.brought > 1:
                uses = uses * 3 >> 2
                set_field(s.data, victim, USES, uses)
        elif _covers_any(s, k.draft, 0) and (
            utility(s.data, victim, lookups(s)) <= utility(k.draft, 0, lookups(s))
        ):
            return False
    tally(k, DECLINED)
    return True


def _in_demand(s: Store, at: int) -> bool:
    return (field(s.data, at, USES) - 1) * _IN_DEMAND > lookups(s)


def _covers_any(s: Store, buffer: bytearray, at: int) -> int:
    bits = 0
    for i in range(at + COVER, at + s.key_at):
        bits |= buffer[i]
    return bits


def _abstract_stored(k: Keeper, at: int) -> None:
    # In a copy, which lies after the newcomer.
    s, draft = k.store, k.draft
    data, spare = s.data, s.max_case
    size = size_of(data, at)
    for i in range(size):
        draft[spare + i] = data[at + i]
    drop_level(k, draft, spare)
    if k.old > at:
        k.old -= size - size_of(draft, spare)
    let_go(k, at)
    commit(k, spare)
    keep_all(k)
