"""The asyncio wrapper, on any interpreter: PACK, with a state and a goal on standard input."""

import asyncio
import json
import sys

from caseplan import Planner
from caseplan.aio import plan

planner = Planner(sys.argv[1], cases=False)
state, goal = json.loads(sys.stdin.readline())
expected = planner.plan(state, goal).steps


def forget_the_last_plan():
    planner.plan(state, [])


async def other_tasks_run_between_slices():
    planner.start(state, goal)
    slices = 1
    while not planner.step(500):
        slices += 1
    forget_the_last_plan()
    task = asyncio.create_task(plan(planner, state, goal, work=500))
    turns = 0
    while not task.done():
        turns += 1
        await asyncio.sleep(0)
    assert turns >= slices > 10
    assert (await task).steps == expected


async def a_deadline_and_avoid_are_honoured():
    assert (await plan(planner, state, goal, timeout_ms=0, work=1)).status == "out_of_time"
    assert expected[0] not in (await plan(planner, state, goal, expected[:1], 600_000)).steps


async def no_task_gets_the_plan_of_another():
    async def first():
        try:
            return await plan(planner, state, goal, work=1)
        except RuntimeError:
            return "refused"

    task = asyncio.create_task(first())
    await asyncio.sleep(0)
    assert planner.plan(state, goal[:1]).status == "solved"
    assert await task == "refused"


async def a_cancelled_plan_leaves_the_planner_usable():
    task = asyncio.create_task(plan(planner, state, goal, work=1))
    for _ in range(5):
        await asyncio.sleep(0)
    task.cancel()
    assert (await plan(planner, state, goal)).steps == expected


for check in (
    other_tasks_run_between_slices,
    a_deadline_and_avoid_are_honoured,
    no_task_gets_the_plan_of_another,
    a_cancelled_plan_leaves_the_planner_usable,
):
    forget_the_last_plan()
    asyncio.run(check())
print(json.dumps(expected))
