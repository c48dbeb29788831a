"""The cart example's promise: a cart on its way back to the dock is never stranded."""

from tools.bench import suite
from tools.bench.problem import parse


def moves_home(moves):
    distance, queue = {"dock": 0}, ["dock"]
    for place in queue:
        for start, end in moves:
            if end == place and start not in distance:
                distance[start] = distance[place] + 1
                queue.append(start)
    return distance


def test_no_shut_door_makes_the_way_home_longer():
    files = suite.example("cart")
    for path in files.samples + files.problems:
        problem = parse(path.read_text())
        assert ("cart-at", "dock") in problem.goal
        doorways = problem.facts("doorway")
        all_shut = problem.facts("corridor") + [(room, hall) for _, hall, room in doorways]
        all_open = all_shut + [(hall, room) for _, hall, room in doorways]
        assert moves_home(all_shut) == moves_home(all_open)
        assert len(moves_home(all_shut)) == 7
