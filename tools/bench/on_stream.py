"""Runs on MicroPython: PACK STREAM MODE, with one [state, goal] in JSON to a line.

MODE is "learn", "plain" or "no-cases". Prints each job's time, cost and recalled job.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

planner = Planner(sys.argv[1], sys.argv[3] == "learn", sys.argv[3] != "no-cases")
with open(sys.argv[2]) as stream:
    for line in stream:
        state, goal = json.loads(line)
        gc.collect()
        began = ticks_us()
        result = planner.plan(state, goal)
        us = ticks_diff(ticks_us(), began)
        print(json.dumps([us, result.cost if result.steps else None, result.recalled]))
planner.save()
