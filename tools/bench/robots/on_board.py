"""Runs on MicroPython: PACK PROBLEMS CASES WORK EVENT, with one [state, goal] in JSON to a line.

For each problem it prints the default answer and its time. Then it plans again from nothing, and
prints the time, the work and the cost of each plan on the way, until WORK is done.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

SLICE = 5000
IMPROVED = int(sys.argv[5])  # the event's number, which a board has no name for


def trace(planner: Planner, state: list, goal: list, most: int) -> tuple[list, int]:
    points = []
    work = us = longest = 0
    for improving in (False, True):
        began = ticks_us()
        if improving:
            planner.resume()
        else:
            planner.start(state, goal, effort=0)
        us += ticks_diff(ticks_us(), began)
        done = False
        while not done and (work < most or not improving):
            began = ticks_us()
            done = planner.step(SLICE)
            took = ticks_diff(ticks_us(), began)
            us, work, longest = us + took, work + SLICE, max(longest, took)
            if events[0] or (done and not improving):
                events[0] = False
                began = ticks_us()
                cost = planner.result().cost
                points.append((us + ticks_diff(ticks_us(), began), work, cost))
    return points, longest


def observe(event: int, a: int, b: int) -> None:
    events[0] |= event == IMPROVED


events = [False]
planner = Planner(sys.argv[1], cases=sys.argv[3] == "True")
planner.observe(observe)
with open(sys.argv[2]) as problems:
    for line in problems:
        state, goal = json.loads(line)
        planner.plan(state, [])  # so that it has no last plan to go on from
        gc.collect()
        began = ticks_us()
        result = planner.plan(state, goal)
        us = ticks_diff(ticks_us(), began)
        planner.plan(state, [])
        events[0] = False
        points, longest = trace(planner, state, goal, int(sys.argv[4]))
        print(json.dumps([result.status, us, result.cost, result.steps, points, longest]))
