"""Loads a pack and puts it to work. A board must get the same outcome as the host does."""

import gc
import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_SLICES = 400  # a few seconds on a Pico
_MOST_MOVES = 50


def exercise(path: str, request: "dict[str, Any]") -> "tuple[object, list[Any], int]":
    """What was loaded; an outcome that starts with its summary; and the microseconds of work."""
    from caseplan.compat import ticks_diff, ticks_us

    if request:
        from caseplan import Planner

        loaded = Planner(path, learn=request["learn"])
        began = ticks_us()
        outcome = _plan(loaded, request["state"], request["goal"])
    else:
        from caseplan.tetris import Board, load

        loaded = load(path)
        began = ticks_us()
        outcome = _play(loaded, Board())
    return loaded, outcome, ticks_diff(ticks_us(), began)


def _plan(planner: "Any", state: "list[str]", goal: "list[str]") -> "list[Any]":
    planner.start(state, goal)
    for _ in range(_MOST_SLICES):
        if planner.step():
            break
    result = planner.result()
    steps = [" ".join(step) for step in result.steps]
    solved = result.status == "solved"
    summary = "a plan of %d steps" % len(steps) if solved else result.status + ", as on the host,"
    return [summary, result.expansions, steps]


def _play(player: "Any", board: "Any") -> "list[Any]":
    moves = []
    while len(moves) < _MOST_MOVES and (move := player.choose(board, len(moves) % 7)) >= 0:
        board.play(move)
        moves.append(move)
    return ["%d moves" % len(moves), moves]


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[2])
    loaded, outcome, us = exercise(sys.argv[1], json.loads(sys.stdin.readline()))
    gc.collect()
    print(json.dumps([outcome, us, gc.mem_free()]))
