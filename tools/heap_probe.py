"""Under MicroPython: PACK LEARN [HEAP] solves each line's [state, goal], in as little as it can.

With HEAP, all of the heap but that many bytes is taken away first. Prints the modules in use.
"""

import gc
import json
import sys

if len(sys.argv) > 3:
    gc.collect()
    ballast = bytearray(gc.mem_free() - int(sys.argv[3]))  # pyright: ignore

planner = __import__("caseplan").Planner(sys.argv[1], learn=sys.argv[2] == "True")
while line := sys.stdin.readline():
    print(planner.plan(*json.loads(line), effort=0.01).status)
ballast = None  # what runs next on a board has to be compiled there
for name in sys.modules:
    print(name)
