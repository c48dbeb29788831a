"""What a store's records add up to."""

from caseplan.memory.record import JOB, size_of
from caseplan.memory.store import Store


def add_up(s: Store) -> None:
    """The records must be whole."""
    data = s.data
    at = s.used = s.count = s.jobs = 0
    while at < s.end:
        size, is_job = size_of(data, at), data[at + s.key_at] == JOB
        at += size
        s.jobs = s.jobs if is_job else at
        s.used += max(size, s.min_case)
        s.count += 1
