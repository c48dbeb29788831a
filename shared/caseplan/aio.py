"""Planning under asyncio, so that motors and a watchdog are served meanwhile."""

import asyncio

from caseplan.compat import ticks_diff, ticks_us
from caseplan.planning.planner import SLICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from caseplan.planning.planner import Facts, Planner, Result


async def plan(
    planner: "Planner",
    state: "Facts",
    goal: "Facts",
    avoid: "Iterable[Any]" = (),
    timeout_ms: "int | None" = None,
    work: int = SLICE,
) -> "Result":
    """`planner.plan`, letting the other tasks run after every `work` units of planning.

    The time that they take counts toward `timeout_ms`. A planner holds one problem, so this
    raises RuntimeError if another task gives it a new one meanwhile.
    """
    then = ticks_us()
    spent_ms = spent_us = 0
    planner.start(state, goal, avoid)
    ours = planner.problem
    finished = False
    while True:
        await asyncio.sleep(0)  # also after reading the names in, and before spelling them out
        if planner.problem != ours:
            raise RuntimeError("another task used the planner in mid-plan")
        if finished:
            planner.hurry()
            return planner.result()
        finished = planner.step(work)
        if timeout_ms is not None:
            now = ticks_us()
            spent_us += ticks_diff(now, then)
            then = now
            spent_ms += spent_us // 1000
            spent_us %= 1000
            finished = finished or spent_ms >= timeout_ms
