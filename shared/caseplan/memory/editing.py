"""The one way in which records leave and enter the store, which no interrupt can leave half done.

An edit is a list of records to delete, and perhaps one to insert. Its progress is written down as
it goes, and each line may be run twice. So after an exception, `settle` finishes the edit.
"""

from caseplan.compat import array, const
from caseplan.frame import Bytes, Frame, Ints, kernel
from caseplan.memory.record import JOB, KEY_LENGTH, SHARED, field, size_of
from caseplan.memory.store import Store

NO_MORE = const(0x3FFFFFFF)


class Edit(Frame):
    count: int  # of `leaving`
    source: int  # the offset in `draft` of the record to insert, or -1
    jobs: int  # still to do: the deletions from the highest offset down, and last the insertion
    prepared: int  # the job that the next four describe
    at: int  # where the store opens or closes
    shift: int  # how far the rest moves
    left: int  # bytes of it still to move
    end: int  # of the records afterwards
    store: Store
    draft: Bytes
    leaving: Ints  # offsets, rising, and ended by NO_MORE


def load_edit(e: Edit, store: Store, draft_size: int) -> None:
    e.store = store
    e.draft = bytearray(draft_size)
    # At most r leave (formula 4 of the planning paper), and the form that is being replaced.
    e.leaving = array("i", range(store.max_case // store.min_case + 3))


def keep_all(e: Edit) -> None:
    """Begin an edit."""
    e.count = 0
    e.leaving[0] = NO_MORE


def let_go(e: Edit, at: int) -> None:
    """Add the record at `at` to those that will leave."""
    leaving = e.leaving
    i = e.count = e.count + 1
    while i and leaving[i - 1] > at:
        leaving[i] = leaving[i - 1]
        i -= 1
    leaving[i] = at


def commit(e: Edit, source: int) -> None:
    """Make the edit, inserting the record at `draft[source]` unless that is -1."""
    e.source = source
    e.prepared = 0
    e.jobs = e.count + 1
    settle(e)


def settle(e: Edit) -> None:
    """Finish the edit that is under way, if one is."""
    s = e.store
    while e.jobs:
        inserting = e.jobs == 1
        if e.prepared != e.jobs:
            if not inserting:
                e.at = at = e.leaving[e.jobs - 2]
                e.shift = -size_of(s.data, at)
            elif e.source < 0:
                e.at, e.shift = s.end, 0
            else:
                e.at = place(e, e.source) >> 1
                e.shift = size_of(e.draft, e.source)
            e.left = s.end - e.at + min(e.shift, 0)
            e.end = s.end + e.shift
            e.prepared = e.jobs
        _splice(e)
        if inserting:
            _recount(s)
        e.jobs -= 1


@kernel
def place(e: Edit, source: int) -> int:
    """Twice the offset at which `draft[source]` belongs, plus 1 if a record there has its key."""
    s = e.store
    data = s.data
    draft = e.draft
    length = field(draft, source, KEY_LENGTH)
    at = 0
    while at < s.end:
        other = field(data, at, KEY_LENGTH)
        order = other - length
        for i in range(s.key_at, s.key_at + (length if order > 0 else other)):
            if data[at + i] != draft[source + i]:
                order = data[at + i] - draft[source + i]
                break
        if order >= 0:
            return at << 1 | (order == 0)
        at += size_of(data, at)
    return at << 1


@kernel
def _splice(e: Edit) -> None:
    data = e.store.data
    shift = e.shift
    while e.left:
        i = e.at + shift + e.left - 1 if shift > 0 else e.end - e.left
        data[i] = data[i - shift]
        e.left -= 1
    for i in range(shift):
        data[e.at + i] = e.draft[e.source + i]
    e.store.end = e.end


@kernel
def _recount(s: Store) -> None:
    # Derive all that depends on the records together.
    data = s.data
    s.count = s.used = s.jobs = at = before = known = 0
    while at < s.end:
        length = field(data, at, KEY_LENGTH)
        most = known if known < length else length
        i = 0
        while i != most and data[before + s.key_at + i] == data[at + s.key_at + i]:
            i += 1
        data[at + SHARED] = i
        before = at
        known = length if length < 255 else 255
        size = size_of(data, at)
        s.count += 1
        s.used += size if size > s.min_case else s.min_case
        if data[at + s.key_at] != JOB:
            s.jobs = at + size
        at += size
