"""Improve each line's [state, goal], and mend it with a step avoided: PACK WORK.

It runs on any interpreter. Under MicroPython the heap is locked while the planner steps.
"""

import json
import sys

from caseplan import Planner

if sys.implementation.name == "micropython":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = int


def finish(planner, work):
    heap_lock()
    try:
        while not planner.step(work):
            pass
    finally:
        heap_unlock()
    result = planner.result()
    return [result.cost, result.steps]


def main(path, work):
    planner = Planner(path)
    for line in sys.stdin:
        state, goal = json.loads(line)
        planner.start(state, goal, effort=0)
        answers = [finish(planner, work)]
        planner.resume()
        answers.append(finish(planner, work))
        steps = answers[-1][1]
        if steps:
            planner.start(state, goal, [steps[len(steps) // 2]])
            answers.append(finish(planner, work))
        print(json.dumps(answers))


main(sys.argv[1], int(sys.argv[2]))
