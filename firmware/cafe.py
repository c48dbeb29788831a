"""A drinks machine whose boiler, grinder and arm all work at once (docs/robot.md).

    caseplan upload cafe.cpk --main cafe

Put your own hardware in `operate`, or give each action a function of its own.
"""

import asyncio

from caseplan import Planner
from caseplan.executor import Executor

# needs a planning pack with racked c0
PACK = "cafe.cpk"  # `caseplan upload` writes the pack's name here
SECOND = 0.02  # this pretend machine runs 50 times too fast
ACTIONS = ("heat", "grind", "eject", "load", "move", "serve", "brew", "froth", "fill", "steep")
IDLE = ["vacant group", "vacant frother", "vacant tap", "arm-free", "basket-empty"]
ORDER = ["coffee c0", "milk c0", "served c0", "tea c1", "served c1", "coffee c2", "served c2"]


async def operate(*step: str) -> None:
    print("begin", *step)
    try:
        await asyncio.sleep(executor.duration(*step) * SECOND)
    finally:  # also if the step is cancelled: stop the motor here
        print("end", *step)


actions = {name: lambda *objects, name=name: operate(name, *objects) for name in ACTIONS}
cups = ["racked c0", "racked c1", "racked c2"]
executor = Executor(Planner(PACK, learn=True), IDLE + cups, actions, time_unit=SECOND)
print(asyncio.run(executor.achieve(ORDER)).status)
SAVED = True  # tells `caseplan pull` and `upload` that nothing is left to save
