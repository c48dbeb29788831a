"""Learn from each line's [state, goal], on any interpreter: PACK WORK ROUNDS.

Under MicroPython the heap is locked while the planner steps. Prints the first round's answers, the
heap in use after each round, and the store.
"""

import gc
import json
import struct
import sys

from caseplan import Planner
from caseplan.memory.store import MEMO
from caseplan.parts import Assembly

if sys.implementation.name == "micropython":
    from gc import mem_alloc

    from micropython import heap_lock, heap_unlock
else:
    mem_alloc = heap_lock = heap_unlock = int


def solve(planner, state, goal, work):
    planner.start(state, goal)
    heap_lock()
    try:
        while not planner.step(work):
            pass
    finally:
        heap_unlock()
    parts: Assembly = planner.parts
    assert parts.store.end <= parts.store.used <= parts.store.budget
    return planner.result()


def main(path, work, rounds):
    planner = Planner(path, learn=True)
    problems = [json.loads(line) for line in sys.stdin]
    for state, goal in problems:
        result = solve(planner, state, goal, work)
        print(json.dumps([result.status, result.steps, result.expansions]))
    heaps = [0] * rounds
    for i in range(rounds):
        for state, goal in problems:
            solve(planner, state, goal, work)
        gc.collect()
        heaps[i] = mem_alloc()
    parts: Assembly = planner.parts
    store = parts.store
    tallies = struct.unpack(MEMO, store.memo)[8:]
    print(json.dumps({"heaps": heaps, "tallies": tallies, "store": store.data[: store.end].hex()}))


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
