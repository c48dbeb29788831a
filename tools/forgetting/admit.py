"""Time admissions and solves from scratch, under MicroPython: admit.py PACK STREAM.

An admission is all the learning from one problem: writing cases, testing them on each probe,
abstracting, choosing victims and moving records. Only those that deleted a case are counted.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us
from caseplan.cycle import DONE
from caseplan.memory.store import TALLIES
from caseplan.parts import Assembly

_ADMISSIONS = 200
_SOLVES = 100
_DELETED = TALLIES + 10


def admissions(planner: Planner, path: str) -> "list[int]":
    parts: Assembly = planner.parts
    times: list[int] = []
    with open(path) as stream:
        while len(times) < _ADMISSIONS and (line := stream.readline()):
            deleted = parts.store.memo[_DELETED]
            planner.start(*json.loads(line), effort=0)
            began = ticks_us()
            while not planner.step(0) and parts.cycle.stage != DONE:
                began = ticks_us()
            while not planner.step():
                pass
            if parts.store.memo[_DELETED] != deleted:
                times.append(ticks_diff(ticks_us(), began))
    return times


def solves(planner: Planner, path: str) -> "list[int]":
    times = []
    with open(path) as stream:
        for _ in range(_SOLVES):
            state, goal = json.loads(stream.readline())
            began = ticks_us()
            planner.plan(state, goal, effort=0)
            times.append(ticks_diff(ticks_us(), began))
    return times


def main() -> None:
    pack, stream = sys.argv[1:]
    planner = Planner(pack, learn=True)
    parts: Assembly = planner.parts
    gc.collect()
    figures = {
        "working": gc.mem_alloc() - parts.store.budget,  # pyright: ignore[reportAttributeAccessIssue]
        "admissions": admissions(planner, stream),
        "solves": solves(Planner(pack, cases=False), stream),
        "cases": parts.store.count,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
