"""On a board: PACK LEARN times loading, then each line's [state, goal], whole and in slices.

The slices are those of the default effort, and the whole times those of the first plan.
"""

import asyncio
import gc
import json
import sys
import time

ticks_us, ticks_diff = time.ticks_us, time.ticks_diff  # pyright: ignore
began = ticks_us()
planner = __import__("caseplan").Planner(sys.argv[1], learn=sys.argv[2] == "True")
report = {"load_us": ticks_diff(ticks_us(), began), "plan_us": [], "holds_us": [], "slice_us": 0}
gc.collect()
began = ticks_us()
gc.collect()
report["collect_us"] = ticks_diff(ticks_us(), began)
report["free"] = gc.mem_free()  # pyright: ignore

from caseplan.aio import plan  # noqa: E402


def forget_the_last_plan(state: list[str]) -> None:
    """What remains of it would otherwise stand for a problem with the same goal."""
    planner.plan(state, [])


async def longest_wait(state: list[str], goal: list[str]) -> int:
    """The longest that a control task is kept waiting, scheduler and names included."""
    task = asyncio.create_task(plan(planner, state, goal))
    longest = 0
    while not task.done():
        then = ticks_us()
        await asyncio.sleep(0)
        longest = max(longest, ticks_diff(ticks_us(), then))
    return longest


def spare_calls(state: list[str], goal: list[str], depth: int = 0) -> int:
    """How many calls deep a program can be when it plans."""
    try:
        return spare_calls(state, goal, depth + 1)
    except RuntimeError:
        forget_the_last_plan(state)
        planner.plan(state, goal)
        return depth


problems = [json.loads(line) for line in sys.stdin]
for state, goal in problems:
    forget_the_last_plan(state)
    gc.collect()
    report["slice_us"] = max(report["slice_us"], asyncio.run(longest_wait(state, goal)))
for state, goal in problems:
    forget_the_last_plan(state)
    gc.collect()
    began = ticks_us()
    steps = planner.plan(state, goal, effort=0).steps
    report["plan_us"].append(ticks_diff(ticks_us(), began))
    began = ticks_us()
    planner.holds(steps, state, goal)
    report["holds_us"].append(ticks_diff(ticks_us(), began))
report["spare_calls"] = spare_calls(*problems[0])
print(json.dumps(report))
