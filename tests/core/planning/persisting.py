"""Search alone for each line's [state, goal], on any interpreter: PACK ARENA WORK SLICES.

The first SLICES steps are timed. Under MicroPython the heap is locked while the planner steps.
"""

import json
import sys

from caseplan import Planner

if sys.implementation.name == "micropython":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = int

arena, work, slices = map(int, sys.argv[2:])
for line in sys.stdin:
    planner = Planner(sys.argv[1], cases=False, arena=arena)
    planner.start(*json.loads(line), effort=0)
    left = slices
    heap_lock()
    while not planner.step(work, left > 0):
        left -= 1
    heap_unlock()
    result = planner.result()
    print(json.dumps([result.status, result.steps, result.expansions]))
