"""The least cost of a warehouse problem, by a search that shares no code with caseplan."""

import heapq
from collections import defaultdict
from math import inf

from tools.bench.robots.machines import CAPACITY, CHARGING, FULL, HANDLING, Warehouse

_WAITING, _CARRIED, _DELIVERED = range(3)


def optimum(job: Warehouse) -> int | None:
    """None if there is no plan.

    The robot must have room for every order at once. Then it gains nothing by putting one down on
    the way, and this search need not try that.
    """
    if len(job.orders) > CAPACITY:
        raise ValueError("there are more orders than the robot can carry")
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
