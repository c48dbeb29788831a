"""The orders in which the board's two policies and their rivals give cases up.

Every policy that goes by coverage breaks its ties by utility, as the board does.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

from caseplan_host.errors import InputError


@dataclass(frozen=True)
class Candidate:
    """What a policy may know of a case."""

    charge: int
    cover: int
    """Bit p is set if the case covers probe p."""
    uses: int = 0
    utility: int = 0
    last_used: int = 0


Policy = Callable[[Sequence[Candidate], int, Random], Iterator[int]]
"""Yields the cases' positions, first to go first, given the cover of a case that must stay."""


def minimal_injury(cases: Sequence[Candidate], staying: int, _: Random) -> Iterator[int]:
    """Formula 3: the case that alone covers the fewest probes."""
    held = _Holders(cases, staying)
    return _greedy(cases, lambda i: (held.injury(i), cases[i].utility), held.remove)


def injury_per_byte(cases: Sequence[Candidate], staying: int, _: Random) -> Iterator[int]:
    held = _Holders(cases, staying)

    def cost(i: int) -> tuple[Fraction, int]:
        return Fraction(held.injury(i), cases[i].charge), cases[i].utility

    return _greedy(cases, cost, held.remove)


def at_random(cases: Sequence[Candidate], _: int, random: Random) -> Iterator[int]:
    return iter(random.sample(range(len(cases)), len(cases)))


def least_used(cases: Sequence[Candidate], _: int, __: Random) -> Iterator[int]:
    return iter(sorted(range(len(cases)), key=lambda i: (cases[i].uses, cases[i].last_used)))


def least_recent(cases: Sequence[Candidate], _: int, __: Random) -> Iterator[int]:
    return iter(sorted(range(len(cases)), key=lambda i: (cases[i].last_used, cases[i].uses)))


def least_utility(cases: Sequence[Candidate], _: int, __: Random) -> Iterator[int]:
    """Minton's rule: formula 1 alone."""
    return iter(sorted(range(len(cases)), key=lambda i: cases[i].utility))


def footprint(cases: Sequence[Candidate], staying: int, _: Random) -> Iterator[int]:
    """Smyth and Keane: auxiliary cases, then support, spanning and pivotal ones.

    Here a case is auxiliary if another covers more than all its probes, support if another covers
    just the same, spanning if several others cover them between them, and pivotal otherwise.
    """
    held = _Holders(cases, staying)
    covers = [*(case.cover for case in cases), staying]

    def category(i: int) -> tuple[int, int]:
        if held.injury(i):
            return 3, cases[i].utility
        others = held.covering(i)
        if not covers[i] or any(covers[other] != covers[i] for other in _members(others)):
            return 0, cases[i].utility
        return 1 if others else 2, cases[i].utility

    return _greedy(cases, category, held.remove)


def case_addition(cases: Sequence[Candidate], staying: int, _: Random) -> Iterator[int]:
    """Zhu and Yang: rebuild the store, always adding the case that covers the most new probes."""
    uncovered = ~staying

    def add(i: int) -> None:
        nonlocal uncovered
        uncovered &= ~cases[i].cover

    def benefit(i: int) -> tuple[int, int]:
        return -(cases[i].cover & uncovered).bit_count(), -cases[i].utility

    return reversed(list(_greedy(cases, benefit, add)))


BY_NAME: dict[str, Policy] = {
    "injury": minimal_injury,
    "per-byte": injury_per_byte,
    "random": at_random,
    "least-used": least_used,
    "least-recent": least_recent,
    "utility": least_utility,
    "footprint": footprint,
    "addition": case_addition,
}


def named(name: str) -> Policy:
    """The policy that a user asked for."""
    if name not in BY_NAME:
        raise InputError(f"there is no policy {name!r}: choose from {', '.join(BY_NAME)}")
    return BY_NAME[name]


def victims(cases: Sequence[Candidate], order: Iterator[int], excess: int) -> list[int]:
    """The first cases of `order` whose charges free `excess` bytes."""
    chosen = []
    while excess > 0:
        chosen.append(next(order))
        excess -= cases[chosen[-1]].charge
    return chosen


class _Holders:
    """Which cases cover each probe, as cases are removed. The one that stays comes last."""

    def __init__(self, cases: Sequence[Candidate], staying: int) -> None:
        self.covers = [*(case.cover for case in cases), staying]
        self.present = (1 << len(self.covers)) - 1
        self.holders: dict[int, int] = defaultdict(int)
        for i, cover in enumerate(self.covers):
            for probe in _members(cover):
                self.holders[probe] |= 1 << i
        self.once = sum(1 << p for p, holders in self.holders.items() if holders.bit_count() == 1)

    def injury(self, i: int) -> int:
        return (self.covers[i] & self.once).bit_count()

    def covering(self, i: int) -> int:
        """The other cases that cover all that case `i` does."""
        others = self.present & ~(1 << i)
        for probe in _members(self.covers[i]):
            others &= self.holders[probe]
        return others

    def remove(self, i: int) -> None:
        self.present &= ~(1 << i)
        for probe in _members(self.covers[i]):
            if (self.holders[probe] & self.present).bit_count() == 1:
                self.once |= 1 << probe


def _greedy(
    cases: Sequence[Candidate], cost: Callable[[int], Any], take: Callable[[int], None]
) -> Iterator[int]:
    """Keep taking the cheapest case. Taking one may raise other costs, but never lower them."""
    queue = [(cost(i), i) for i in range(len(cases))]
    heapq.heapify(queue)
    while queue:
        known, i = heapq.heappop(queue)
        if (current := cost(i)) == known:
            take(i)
            yield i
        else:
            heapq.heappush(queue, (current, i))


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
