"""Problems for puzzles, where a walk hardly ever stumbles on a goal.

A part of the state space around a sample is mapped once. Any state on the map from which the
sample's goal is reached is then the start of a new problem.
"""

from collections import defaultdict
from heapq import heappop, heappush

from caseplan_host.training.problems.world import Goal, World, members

_EDGES = 150_000


def solvable_states(world: World, start: int, goal: Goal) -> list[list[int]]:
    """Mapped states by their distance from the goal. Empty if the map does not reach it."""
    if any(value and atom not in world.numbers for atom, value in goal):
        return []
    tested = world.state(atom for atom, _ in goal if atom in world.numbers)
    true = world.state(atom for atom, value in goal if value)

    # Best first by novelty: a state goes ahead if it has a fact that none as near the goal had.
    predecessors: dict[int, list[int]] = {start: []}
    seen: dict[int, int] = defaultdict(int)
    frontier = [(False, 0, 0, start)]
    edges = 0
    while frontier and edges < _EDGES:
        state = heappop(frontier)[-1]
        for action in members(world.applicable(state)):
            edges += 1 + state.bit_length() // 256
            successor = world.apply(action, state)
            if successor not in predecessors:
                predecessors[successor] = []
                unmet = (successor & tested ^ true).bit_count()
                stale = not successor & ~seen[unmet]
                seen[unmet] |= successor
                heappush(frontier, (stale, unmet or len(goal), len(predecessors), successor))
            predecessors[successor].append(state)

    layers = []
    layer = [state for state in predecessors if state & tested == true]
    reached = set(layer)
    while layer:
        layers.append(layer)
        before = (state for successor in layer for state in predecessors[successor])
        layer = [state for state in dict.fromkeys(before) if state not in reached]
        reached.update(layer)
    return layers
