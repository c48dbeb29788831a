"""Which of the paper's cases to keep: its sections 5 to 7, and minimal injury.

Two cases of one piece are similar if their patterns are at most a *radius* apart. Cases that a
criterion cannot tell apart go by usage.
"""

import functools
import heapq
from collections.abc import Iterator

import numpy as np

from caseplan_host.tetris.casebase import CaseBase
from caseplan_host.tetris.compiled import Array
from caseplan_host.tetris.reinforcement import sample_problems

PROGRESSIVE = ("usage", "value", "sum", "product", "injury")
COMPACTING = ("compact-usage", "compact-value", "compact-density", "compact-nun")
WEIGHTS = {"sum": (7.0, 1.0), "product": (1.0, 1.0)}
"""Alpha and beta, unless others are given."""

_FARTHEST = 28
_COVER_RADIUS = 1


@functools.cache
def distances() -> Array:
    """Between every two patterns: the sum of their differences in height."""
    heights = (np.arange(4096)[:, None] >> np.array([9, 6, 3, 0]) & 7).astype(np.int8)
    return functools.reduce(np.add, (abs(column[:, None] - column) for column in heights.T))


def descending(base: CaseBase, scores: Array) -> Array:
    """The cases' indices, from the highest score down."""
    return np.lexsort((-base.usages, -scores))


def additive(base: CaseBase, alpha: float, beta: float) -> Array:
    """Alpha U + beta V."""
    return alpha * base.usages + beta * base.values


def product(base: CaseBase, alpha: float, beta: float) -> Array:
    """U (alpha V + beta), with V shifted so that the lowest is 0."""
    return base.usages * (alpha * (base.values - base.values.min()) + beta)


def density(base: CaseBase) -> Array:
    """Each case's mean similarity, from 0 to 1, to the k other cases that are nearest to it."""
    result = np.zeros(len(base))
    for members, patterns in _by_piece(base):
        distinct, which = np.unique(patterns, return_inverse=True)
        k = min(base.neighbours, len(members) - 1)
        if k:  # the nearest of all is the case itself, at no distance
            apart = np.partition(distances()[np.ix_(distinct, patterns)], k)[:, : k + 1]
            result[members] = 1 - apart.sum(axis=1)[which] / k / _FARTHEST
    return result


def unlike_distance(base: CaseBase) -> Array:
    """How far each case is from its nearest unlike neighbour: the nearest with another move."""
    result = np.zeros(len(base))
    for members, patterns in _by_piece(base):
        moves = base.names[members] & 15
        for move in np.unique(moves):
            alike = moves == move
            apart = distances()[np.ix_(patterns[alike], np.unique(patterns[~alike]))]
            result[members[alike]] = apart.min(axis=1, initial=_FARTHEST + 1)
    return result


def least_injured(base: CaseBase, problems: Array) -> Array:
    """The cases' indices, in the reverse of the order in which minimal injury deletes them.

    `problems` counts how often each (piece, window) pair was met. A case covers those within
    _COVER_RADIUS of it, and its injury is the count of those that no other case covers.
    """
    covers = {}
    for problem in np.unique(base.names >> 4):
        near = problem & ~4095 | np.flatnonzero(distances()[problem & 4095] <= _COVER_RADIUS)
        covers[problem] = near[problems[near] > 0]
    sets = [covers[problem] for problem in base.names >> 4]
    holders = np.bincount(np.concatenate(sets), minlength=len(problems))
    # Deleting a case never lowers another's injury, so a stale figure is a lower bound.
    queue = [(0, rank, case) for rank, case in enumerate(descending(base, base.usages)[::-1])]
    deleted = []
    while queue:
        bound, rank, case = heapq.heappop(queue)
        covered = sets[case]
        injury = int(problems[covered[holders[covered] == 1]].sum())
        if injury > bound:
            heapq.heappush(queue, (injury, rank, case))
        else:
            holders[covered] -= 1
            deleted.append(case)
    return np.array(deleted[::-1])


def compact(base: CaseBase, order: Array, radius: int) -> Array:
    """The paper's figure 7: take each case in turn, unless one already taken is similar to it.

    A second pass would add nothing, since what is similar to a taken case stays so.
    """
    covered, taken = np.zeros((7, 4096), bool), []
    for case, name in zip(order.tolist(), base.names[order].tolist(), strict=True):
        piece, pattern = name >> 16, name >> 4 & 4095
        if not covered[piece, pattern]:
            covered[piece] |= distances()[pattern] <= radius
            taken.append(case)
    return np.array(taken)


def ranking(
    base: CaseBase, policy: str, alpha: float | None = None, beta: float | None = None
) -> Array:
    """The cases' indices as a policy sorts them, those to keep first."""
    usual = WEIGHTS.get(policy, (0.0, 0.0))
    weights = (usual[0] if alpha is None else alpha, usual[1] if beta is None else beta)
    match policy.removeprefix("compact-"):
        case "usage":
            return descending(base, base.usages)
        case "value":
            return descending(base, base.values)
        case "sum":
            return descending(base, additive(base, *weights))
        case "product":
            return descending(base, product(base, *weights))
        case "density":
            return descending(base, density(base))
        case "nun":
            return descending(base, -unlike_distance(base))
        case "injury":
            return least_injured(base, sample_problems(base))
    raise ValueError(policy)


def forget(
    base: CaseBase, count: int, policy: str, alpha: float | None = None, beta: float | None = None
) -> CaseBase:
    """At most `count` cases, which is 7 or more. Compaction takes the least radius that fits."""
    if len(base) <= count:
        return base
    order = ranking(base, policy, alpha, beta)
    if policy in PROGRESSIVE:
        return base.only(order[:count])
    compacted = (compact(base, order, radius) for radius in range(_FARTHEST + 1))
    return base.only(next(kept for kept in compacted if len(kept) <= count))


def _by_piece(base: CaseBase) -> Iterator[tuple[Array, Array]]:
    """For each piece that has cases: their indices, and their patterns."""
    for piece in np.unique(base.names >> 16):
        members = np.flatnonzero(base.names >> 16 == piece)
        yield members, base.names[members] >> 4 & 4095
