"""One planner's attempt at one problem, and the averages taken over such attempts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean, median


@dataclass
class Attempt:
    problem: str
    """The file's name."""
    status: str
    us: float
    """Microseconds of planning alone: no parsing, no grounding, no starting up."""
    plan: list[str]
    expansions: int | None = None
    cost: int | None = None
    valid: bool | None = None
    """None until the validator has seen the plan."""

    @property
    def solved(self) -> bool:
        return self.status == "solved" and self.valid is not False


def typical(run: Callable[[], Attempt], runs: int) -> Attempt:
    """The run of median time, among an odd number. A failure counts as slower than any plan."""
    attempts = sorted((run() for _ in range(runs)), key=lambda each: (not each.solved, each.us))
    return attempts[runs // 2]


def solved_share(attempts: list[Attempt]) -> float:
    return sum(attempt.solved for attempt in attempts) / len(attempts)


def median_ms(attempts: list[Attempt]) -> float:
    """A failed attempt counts with the time it took to fail, which is a lower bound."""
    return median(attempt.us for attempt in attempts) / 1000


def speed_up(ours: list[Attempt], theirs: list[Attempt]) -> float | None:
    """How many times faster: the geometric mean over the problems that `ours` solved.

    Where the peer gave up, the time that it spent stands in for the time that it needed.
    """
    pairs = zip(ours, theirs, strict=False)
    return mean_ratio(max(peer.us, 1) / max(own.us, 1) for own, peer in pairs if own.solved)


def plan_ratio(ours: list[Attempt], theirs: list[Attempt]) -> float | None:
    """How many times dearer: the geometric mean over the problems that both solved."""
    sizes = [
        (own.cost, peer.cost)
        for own, peer in zip(ours, theirs, strict=False)
        if own.solved and peer.solved
    ]
    return mean_ratio(own / peer for own, peer in sizes if own and peer)


def mean_ratio(ratios: Iterable[float | None]) -> float | None:
    """The geometric mean, or None if there are no ratios or one is missing."""
    every = list(ratios)
    known = [ratio for ratio in every if ratio is not None]
    return geometric_mean(known) if known and len(known) == len(every) else None
