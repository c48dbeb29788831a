"""A case store as Python values, and back as the sections of a pack."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from os.path import commonprefix

from caseplan.memory.record import JOB
from caseplan.memory.store import DECLINES, HAS_JOBS, MEMO, Store

POLICIES = ("injury", "per-byte")
"""What a board can delete by, in the order of the pack's numbers."""

TALLIES = ("admitted", "declined", "oversize", "abstracted", "refined", "deleted")
LARGEST_BUDGET = 1024 * 1024
LARGEST_CASE = 8192

_HEADER = struct.Struct("<HBBHHH")
_MILLION = 1_000_000


@dataclass(frozen=True)
class Settings:
    """What is fixed for the life of a store."""

    budget: int
    min_case: int
    max_case: int
    probes: int = 64
    policy: str = "injury"
    coverage: Fraction = Fraction(63, 100)
    """The guarantee that was asked for. It is kept in millionths, rounded down."""
    decline: bool = True
    """Decline a newcomer that is worth less than its victims."""

    @classmethod
    def of(cls, store: Store) -> "Settings":
        return cls(
            store.budget,
            store.min_case,
            store.max_case,
            store.probes,
            POLICIES[store.policy],
            Fraction(struct.unpack(MEMO, store.memo)[6], _MILLION),
            decline=bool(store.options & DECLINES),
        )


@dataclass(frozen=True)
class Record:
    """One case. Only its planner can read the key and the body."""

    key: bytes
    body: bytes = b""
    cover: int = 0
    """Bit p is set if the case covers probe p."""
    uses: int = 0
    saving: int = 0
    levels: int = 0
    """How many more times it can be abstracted."""
    abstracted: int = 0

    @property
    def job(self) -> str | None:
        """Its name, if it is a whole job."""
        return self.key[1:].hex() if self.key[0] == JOB else None

    def size(self, probes: int) -> int:
        return _HEADER.size + probes // 8 + len(self.key) + len(self.body)

    def encode(self, probes: int, previous: bytes = b"") -> bytes:
        """The record as stored after one whose key is `previous`."""
        shared = min(len(commonprefix([previous, self.key])), 255)  # noqa: RUF071
        detail = self.abstracted << 4 | self.levels
        header = (self.size(probes), shared, detail, self.uses, self.saving, len(self.key))
        cover = self.cover.to_bytes(probes // 8, "little")
        return _HEADER.pack(*header) + cover + self.key + self.body


def decode(data: bytes | bytearray, probes: int) -> list[Record]:
    """The records that fill `data`."""
    found = []
    at = 0
    while at < len(data):
        size, _, detail, uses, saving, length = _HEADER.unpack_from(data, at)
        key_at = at + _HEADER.size + probes // 8
        cover = int.from_bytes(data[at + _HEADER.size : key_at], "little")
        key, body = data[key_at : key_at + length], data[key_at + length : at + size]
        found.append(Record(bytes(key), bytes(body), cover, uses, saving, detail & 15, detail >> 4))
        at += size
    return found


def tallies(store: Store) -> tuple[int, ...]:
    """How often each of `TALLIES` has happened."""
    return struct.unpack(MEMO, store.memo)[8:]


def records(store: Store) -> list[Record]:
    """The records of a store, in key order."""
    return decode(store.data[: store.end], store.probes)


def sections(
    settings: Settings,
    cases: Iterable[Record] = (),
    lookups: int = 0,
    tallies: Iterable[int] = (0,) * len(TALLIES),
) -> dict[bytes, bytes]:
    """The sections MEMO and CASE of a store that holds `cases`."""
    cases = list(cases)
    memo = struct.pack(
        MEMO,
        settings.budget,
        settings.min_case,
        settings.max_case,
        settings.probes,
        POLICIES.index(settings.policy),
        settings.decline * DECLINES | HAS_JOBS * any(case.job for case in cases),
        int(settings.coverage * _MILLION),
        lookups,
        *tallies,
    )
    data = bytearray()
    previous = b""
    for case in sorted(cases, key=lambda case: case.key):
        data += case.encode(settings.probes, previous)
        previous = case.key
    return {b"MEMO": memo, b"CASE": bytes(data)}


def covered(cases: Iterable[Record]) -> int:
    """The number of probes that at least one of `cases` covers."""
    union = 0
    for case in cases:
        union |= case.cover
    return union.bit_count()
