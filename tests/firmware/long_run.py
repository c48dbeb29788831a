"""On a board: PACK JOBS BALLAST serves random orders in the cafe, while one step in ten fails.

Prints the jobs achieved, the steps that failed, and the heap in use after each tenth of the jobs.
"""

import asyncio
import gc
import random
import sys

ballast = bytearray(int(sys.argv[3]))

from caseplan import Planner  # noqa: E402
from caseplan.executor import Executor  # noqa: E402

ACTIONS = ("heat", "grind", "eject", "load", "move", "serve", "brew", "froth", "fill", "steep")
DRINKS = (("coffee",), ("coffee", "milk"), ("coffee", "water"), ("tea",))
CUPS = ("c0", "c1", "c2", "c3")
failures = [0]
new_cups = {}


async def operate(*_):
    await asyncio.sleep(0)
    failed = not random.randrange(10)
    failures[0] += failed
    return not failed


def sense():
    found = new_cups.copy()
    new_cups.clear()
    return found


async def main(jobs):
    idle = ["vacant group", "vacant frother", "vacant tap", "arm-free", "basket-empty"]
    actions = {name: operate for name in ACTIONS}
    planner = Planner(sys.argv[1], learn=True)
    planner.teach(idle, [], [])  # the executor may first need that code at any job
    executor = Executor(planner, idle, actions, sense, retries=5)
    achieved, heaps = 0, [0] * 10
    for job in range(jobs):
        goal = []
        for cup in CUPS:
            for fact in ("racked", "served", "coffee", "milk", "water", "tea"):
                new_cups[f"{fact} {cup}"] = fact == "racked"
        for cup in CUPS[: random.randint(1, 3)]:
            goal += [f"{fact} {cup}" for fact in random.choice(DRINKS) + ("served",)]  # noqa: RUF005
        outcome = await executor.achieve(goal)
        achieved += all(map(executor.state.get, goal)) and not outcome.unsaved
        goal = outcome = None
        gc.collect()
        heaps[10 * job // jobs] = gc.mem_alloc()
    print(achieved, failures[0], *heaps)


random.seed(1)
asyncio.run(main(int(sys.argv[2])))
