"""Offer drafts to stores with the heap locked, on any interpreter, and print each outcome.

A line of input is `open PACK`, or a draft in hexadecimal and the number of lookups before it.
"""

import struct
import sys
from binascii import crc32, unhexlify

from caseplan.loading.check_store import check_store
from caseplan.memory.admission import (
    PENDING,
    Keeper,
    admit,
    count_lookup,
    find_draft,
    load_keeper,
    offer,
    set_cover,
)
from caseplan.memory.record import KEY_LENGTH, field, size_of
from caseplan.memory.store import Store, load_store
from caseplan.pack import Pack

if sys.implementation.name == "micropython":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = int


def open_store(path) -> Store:
    pack = Pack(path)
    store = load_store(pack)
    check_store(store, pack)
    return store


def open_keeper(path) -> Keeper:
    store = open_store(path)

    def abstract(buffer, at):
        """Drop the later half of the body."""
        return (store.key_at + field(buffer, at, KEY_LENGTH) + size_of(buffer, at)) // 2

    return load_keeper(store, abstract, store.max_case + 600)


def admit_whole(keeper: Keeper):
    offer(keeper)
    outcome = PENDING
    while outcome == PENDING:
        outcome = admit(keeper)
    return outcome


def replay(keeper: Keeper, draft, lookups):
    store = keeper.store
    for i, byte in enumerate(draft):
        keeper.draft[i] = byte
    heap_lock()
    for _ in range(lookups):
        count_lookup(keeper, -1)
    outcome = admit_whole(keeper)
    at = find_draft(keeper)
    if at >= 0:
        count_lookup(keeper, at)
        set_cover(keeper, at, lookups % store.probes, lookups & 1)
    heap_unlock()
    checksum = crc32(store.data[: store.end], crc32(store.memo))
    print(outcome, store.used, store.count, *struct.pack("<I", checksum))


def main():
    keeper = None
    for line in sys.stdin:
        first, second = line.strip().split(" ", 1)
        if first == "open":
            keeper = open_keeper(second)
        else:
            replay(keeper, unhexlify(first), int(second))


if __name__ == "__main__":
    main()
