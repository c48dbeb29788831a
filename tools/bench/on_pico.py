"""Runs on the Pico. Solves the problems of a file, one [state, goal] in JSON to a line."""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

planner = Planner(sys.argv[1])
with open(sys.argv[2]) as problems:
    for line in problems:
        state, goal = json.loads(line)
        gc.collect()  # reading the problem is not the planner's litter
        start = ticks_us()
        result = planner.plan(state, goal, effort=0)
        us = ticks_diff(ticks_us(), start)
        print(json.dumps([result.status, us, result.steps or []]))
