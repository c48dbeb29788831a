"""Time admissions and solves from scratch, under MicroPython: admit.py PACK STREAM.

An admission is all the work for one new case: writing it, testing it on each probe, abstracting,
choosing victims and moving records. Only those that deleted a case are counted.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us
from caseplan.planning.retain import Learner

_ADMISSIONS = 200
_SOLVES = 100
_DELETED = 5  # in the tallies


def admissions(planner: Planner, path: str) -> "list[int]":
    learner, tallies = planner.learner, planner.store.tallies
    assert learner
    times: list[int] = []

    def step() -> bool:
        planner.task.fuel = 0x1000000
        began = deleted = 0
        while learner.phase:
            if learner.phase is Learner._draft:  # pyright: ignore[reportPrivateUsage]
                began, deleted = ticks_us(), tallies[_DELETED]
            learner.phase(learner)
            if began and tallies[_DELETED] > deleted:
                times.append(ticks_diff(ticks_us(), began))
                began = 0
        return True

    learner.step = step
    with open(path) as stream:
        while len(times) < _ADMISSIONS and (line := stream.readline()):
            planner.plan(*json.loads(line))
    return times


def solves(planner: Planner, path: str) -> "list[int]":
    times = []
    with open(path) as stream:
        for _ in range(_SOLVES):
            state, goal = json.loads(stream.readline())
            began = ticks_us()
            planner.plan(state, goal)
            times.append(ticks_diff(ticks_us(), began))
    return times


def main() -> None:
    pack, stream = sys.argv[1:]
    planner = Planner(pack, learn=True)
    gc.collect()
    figures = {
        "working": gc.mem_alloc() - planner.store.budget,  # pyright: ignore[reportAttributeAccessIssue]
        "admissions": admissions(planner, stream),
        "solves": solves(Planner(pack, cases=False), stream),
        "cases": planner.store.count,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
