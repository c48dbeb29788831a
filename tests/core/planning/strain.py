"""Load each pack in a folder and plan with it, on any interpreter: FOLDER COUNT.

A pack may be refused, at load or later. Anything else that goes wrong ends the run.
"""

import json
import sys

from caseplan import Planner


def strain(path, problems):
    planner = Planner(path, learn=True)
    for name, *arguments in calls:
        getattr(planner, name)(*arguments)
    for state, goal in problems:
        planner.start(state, goal)
        for _ in range(100):
            if planner.step():
                break
        steps = planner.result().steps
        planner.check(steps, state[1:] if calls else state, goal)
        planner.start(state, goal, steps[:1])


problems = json.loads(sys.stdin.readline())
calls = json.loads(sys.stdin.read() or "[]")  # to make first, each a method and its arguments
for number in range(int(sys.argv[2])):
    print(number, end=" ")
    try:
        strain(f"{sys.argv[1]}/{number}.cpk", problems)
        print("used")
    except ValueError:
        print("refused")
