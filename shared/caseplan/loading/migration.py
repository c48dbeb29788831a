"""Rewriting the whole plans of pack formats 1 and 2 as jobs, in memory.

Such a case has no signature, so it gets a number. It is then found as any job near the problem is.
"""

from caseplan.cases.layout import GAP_BYTE, JOB_KEY
from caseplan.compat import struct
from caseplan.memory.record import (
    COVER,
    DETAIL,
    JOB,
    KEY_LENGTH,
    SHARED,
    SIZE,
    field,
    set_field,
    size_of,
)
from caseplan.memory.store import HAS_JOBS, OPTIONS, Store
from caseplan.model.workspace import Workspace


def migrate(s: Store, w: Workspace) -> None:
    """Whatever makes no sense is left for the checks to refuse. The budget grows if it must."""
    old, new, key = s.data, bytearray(), s.key_at
    at = number = largest = used = 0
    while at + key < s.end:
        body, end = at + key + field(old, at, KEY_LENGTH), at + size_of(old, at)
        atoms = old[at + key + 1 : body]
        needs = (len(atoms) >> 1) - old[at + key]
        if not (at + key < body < end <= s.end and needs >= 0):
            return
        needs = min(needs, 255)
        record = (
            old[at : at + COVER] + bytes(key - COVER) + bytes((JOB, 0, number >> 8, number & 255))
        )
        record += bytes((16, 255, old[at + key], needs))
        for i in range(0, 2 * (old[at + key] + needs), 2):
            record += bytes((atoms[i] & 127, atoms[i + 1]))[w.facts <= 256 :]
        i = body + 1
        while i < end:
            gap = old[i] == GAP_BYTE or i + 1 == end
            record += old[i : i + 1] if gap else old[i + (w.actions <= 255) : i + 2]
            i += 1 if gap else 2
        record[DETAIL] = 16 if record[DETAIL] >> 4 else 1
        size = len(record)
        set_field(record, 0, SIZE, size)
        set_field(record, 0, KEY_LENGTH, JOB_KEY)
        record[SHARED] = number and 3 - (not number & 255)
        new += record
        at, number, largest = end, number + 1, max(largest, size)
        used += max(size, s.min_case)
    s.max_case, s.budget, s.end = max(s.max_case, largest), max(s.budget, used), len(new)
    s.data = new + bytes(s.budget - s.end)
    s.migrated = True
    s.memo[OPTIONS] |= HAS_JOBS << 8
    struct.pack_into("<IHH", s.memo, 0, s.budget, s.min_case, s.max_case)
