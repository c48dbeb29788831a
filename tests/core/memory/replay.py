"""Offer drafts to stores with the heap locked, on any interpreter, and print each outcome.

A line of input is `open PACK`, or a draft in hexadecimal and the number of lookups before it.
"""

import struct
import sys
from binascii import crc32, unhexlify

from caseplan.memory.admission import PENDING, Keeper
from caseplan.memory.store import Store
from caseplan.pack import Pack

if sys.implementation.name == "micropython":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = int


def open_keeper(path):
    store = Store(Pack(path))

    def abstract(buffer, at):
        """Drop the later half of the body."""
        body_at = store.key_at + (buffer[at + 8] | buffer[at + 9] << 8)
        return (body_at + (buffer[at] | buffer[at + 1] << 8)) // 2

    return Keeper(store, abstract)


def admit(keeper):
    keeper.offer(keeper.find())
    outcome = PENDING
    while outcome == PENDING:
        outcome = keeper.step()
    return outcome


def replay(keeper, draft, lookups):
    keeper.draft[: len(draft)] = draft
    heap_lock()
    for _ in range(lookups):
        keeper.looked()
    outcome = admit(keeper)
    at = keeper.find()
    if at >= 0:
        keeper.reused(at)
        keeper.cover(at, lookups % keeper.store.probes, lookups & 1)
    heap_unlock()
    sections = keeper.sections()
    checksum = crc32(sections[b"CASE"], crc32(sections[b"MEMO"]))
    print(outcome, keeper.store.used, keeper.store.count, *struct.pack("<I", checksum))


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
