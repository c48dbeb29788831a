"""The least cost of a robot's problem, by methods that share no code with caseplan."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import inf

from tools.bench.robots.machines import (
    CAPACITY,
    CHARGING,
    FULL,
    HANDLING,
    REAGENTS,
    TIP,
    Job,
    Plate,
    Warehouse,
)

_WAITING, _CARRIED, _DELIVERED = range(3)

# The pipettor's costs, each with the move before it.
_DISPENSE = 2
_ASPIRATE = 3
_FIRST_TIP_AND_LAST = 5
_NEW_TIP = 6
_WASH = 9


def optima(jobs: Sequence[Job]) -> list[int] | None:
    """None if any of them is beyond these methods."""
    found = [_pipetting(job) if isinstance(job, Plate) else _driving(job) for job in jobs]
    return None if None in found else [cost or 0 for cost in found]


def _pipetting(job: Plate) -> int | None:
    # Each reagent is done at one go, the one that cannot be washed out last. Its wells are packed
    # into as few tipfuls as will hold them.
    volumes = [
        tuple(sorted(v for (_, reagent), v in job.needs.items() if reagent == each and v))
        for each in REAGENTS
    ]
    changes = sum(map(bool, volumes)) - 1
    if changes < 0:
        return 0
    new_tips = min(changes, job.tips - 1)
    cost = _FIRST_TIP_AND_LAST + _NEW_TIP * new_tips + _WASH * (changes - new_tips)
    for each in filter(None, volumes):
        cost += _DISPENSE * len(each) + _ASPIRATE * _packed(each)[0]
    return cost


@cache
def _packed(volumes: tuple[float, ...]) -> tuple[int, float]:
    # The fewest tipfuls, and the least that is then used of the last.
    if not volumes:
        return 1, 0
    options = []
    for volume in set(volumes):
        at = volumes.index(volume)
        count, used = _packed(volumes[:at] + volumes[at + 1 :])
        options.append((count, used + volume) if used + volume <= TIP else (count + 1, volume))
    return min(options)


def _driving(job: Warehouse) -> int | None:
    # A robot with room for every order at once gains nothing by putting one down on the way, so
    # this search does not try that.
    if len(job.orders) > CAPACITY:
        return None
    neighbours = defaultdict(list)
    for (a, b), length in job.edges.items():
        if (a, b) not in job.doors or job.doors[a, b] in job.open:
            neighbours[a].append((b, length))
            neighbours[b].append((a, length))
    orders = list(job.orders.values())
    charge = inf if job.battery is None else job.battery
    waiting = [(0, -charge, job.dock, (_WAITING,) * len(orders))]
    fullest: dict[tuple[str, tuple[int, ...]], float] = defaultdict(lambda: -1)
    while waiting:
        cost, minus_charge, place, stages = heapq.heappop(waiting)
        if -minus_charge <= fullest[place, stages]:
            continue
        charge = fullest[place, stages] = -minus_charge
        if place == job.dock and set(stages) <= {_DELIVERED}:
            return cost
        for other, length in neighbours[place]:
            if length <= charge:
                heapq.heappush(waiting, (cost + length, length - charge, other, stages))
        if place in job.chargers:
            heapq.heappush(waiting, (cost + CHARGING, -FULL, place, stages))
        for i, stage in enumerate(stages):
            if stage != _DELIVERED and orders[i][stage] == place:
                later = (*stages[:i], stage + 1, *stages[i + 1 :])
                heapq.heappush(waiting, (cost + HANDLING, -charge, place, later))
    return None
