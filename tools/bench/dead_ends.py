"""Random problems for the domains with dead ends. A search shows each to have a plan."""

from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from itertools import permutations
from math import ceil
from random import Random

from tools.bench.problem import Atom, Problem

FUEL_MARGIN = 1.5
"""The fuel given, over the least that would do. The competition's problem has the same margin."""

Position = tuple[str, tuple[str, ...]]
"""The cell of the player, and of each stone."""


def sokoban(sample: Problem, random: Random) -> Problem:
    """Any position that can be won, and needs three fifths of the moves that the sample needs."""
    player, stones = random.choice(_hard_positions(sample))
    goals = sample.those("is-goal")
    floor = {*sample.those("clear"), *(cell for _, cell in sample.facts("at"))}
    player_name, stone_names = _pieces(sample)
    state: list[Atom] = [("at", player_name, player)]
    state += [("clear", cell) for cell in floor - {player, *stones}]
    for stone, cell in zip(stone_names, stones, strict=True):
        state += [("at", stone, cell)] + [("at-goal", stone)] * (cell in goals)
    return sample.varied({"at", "clear", "at-goal"}, state, sample.goal)


def nomystery(sample: Problem, random: Random) -> Problem:
    """Every package must move, with as little fuel to spare as in the sample."""
    ((truck, tank),) = sample.facts("fuel")
    roads: dict[str, dict[str, int]] = {}
    for level, start, end in sample.facts("fuelcost"):
        roads.setdefault(start, {})[end] = _amount(level)
    levels = {_amount(tank)}
    for level in range(_amount(tank), 0, -1):
        if level in levels:
            levels.update(level - cost for ends in roads.values() for cost in ends.values())
    while True:
        start = random.choice(sorted(roads))
        trips = {package: random.sample(sorted(roads), 2) for _, package, _ in sample.goal}
        least = _least_fuel(roads, start, list(trips.values()), int(_amount(tank) / FUEL_MARGIN))
        if least is not None:
            break
    fuel = min(level for level in levels if level >= ceil(least * FUEL_MARGIN))
    state: list[Atom] = [("at", truck, start), ("fuel", truck, f"level{fuel}")]
    state += [("at", package, here) for package, (here, _) in trips.items()]
    goal = [("at", package, there) for package, (_, there) in trips.items()]
    return sample.varied({"at", "fuel"}, state, goal)


def _pieces(sample: Problem) -> tuple[str, list[str]]:
    stones = [stone for _, stone in sample.goal]
    (player,) = (thing for thing, _ in sample.facts("at") if thing not in stones)
    return player, stones


@cache
def _hard_positions(sample: Problem) -> list[Position]:
    """Play backwards, breadth first, from every won position."""
    ahead: dict[str, dict[str, str]] = {}
    behind: dict[tuple[str, str], str] = {}
    for start, end, direction in sample.facts("move-dir"):
        ahead.setdefault(start, {})[direction] = end
        behind[end, direction] = start
    player, stones = _pieces(sample)
    at = sample.mapping("at")

    def earlier(cell: str, taken: tuple[str, ...]) -> Iterator[Position]:
        for direction in sorted({direction for _, direction in behind}):
            back = behind.get((cell, direction))
            if back and back not in taken:
                yield back, taken
                pushed = ahead[cell].get(direction)
                yield back, tuple(cell if stone == pushed else stone for stone in taken)

    def pushable(cell: str) -> set[str]:
        """Where a stone could get to from a cell, were nothing in the way."""
        cells = [cell]
        for here in cells:
            cells += [e for d, e in ahead[here].items() if (here, d) in behind and e not in cells]
        return set(cells)

    won = permutations(sample.those("is-goal"), len(stones))
    queue = [(cell, taken) for taken in won for cell in ahead if cell not in taken]
    moves = dict.fromkeys(queue, 0)
    for position in queue:
        for before in earlier(*position):
            if before not in moves:
                moves[before] = moves[position] + 1
                queue.append(before)
    needed = moves[at[player], tuple(at[stone] for stone in stones)]
    ranges = [pushable(at[stone]) for stone in stones]
    return [
        position
        for position in queue
        if 5 * moves[position] >= 3 * needed and all(map(set.__contains__, ranges, position[1]))
    ]


def _amount(level: str) -> int:
    return int(level.removeprefix("level"))


def _least_fuel(
    roads: dict[str, dict[str, int]], start: str, trips: list[list[str]], limit: int
) -> int | None:
    """Dijkstra's search over the truck's place and how many ends of each trip it has seen."""
    queue = [(0, start, (0,) * len(trips))]
    seen = set()
    while queue:
        fuel, place, stages = heappop(queue)
        stages = tuple(
            stage + (stage < 2 and trip[stage] == place)
            for stage, trip in zip(stages, trips, strict=True)
        )
        if min(stages) == 2:
            return fuel
        if (place, stages) not in seen:
            seen.add((place, stages))
            for end, cost in roads[place].items():
                if fuel + cost <= limit:
                    heappush(queue, (fuel + cost, end, stages))
    return None
