"""Planning under asyncio, so that motors and a watchdog are served meanwhile."""

import asyncio

from caseplan.compat import ticks_ms
from caseplan.planner import SLICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from caseplan.planner import Facts, Planner, Result


async def plan(
    planner: "Planner",
    state: "Facts",
    goal: "Facts",
    avoid: "Iterable[Any]" = (),
    timeout_ms: "float | None" = None,
    work: int = SLICE,
    effort: float = 1,
    want: "Facts" = (),
    events: "Iterable[Any]" = (),
) -> "Result":
    """`planner.plan`, letting the other tasks run after every `work` units of planning.

    The time that they take counts toward `timeout_ms`. A planner holds one problem, so this
    raises RuntimeError if another task gives it a new one meanwhile.
    """
    began = ticks_ms()
    planner.start(state, goal, avoid, effort, timeout_ms, want, events)
    return await finish(planner, began, timeout_ms, work)


async def improve(
    planner: "Planner", timeout_ms: "float | None" = None, done: int = 0, work: int = SLICE
) -> "Result":
    """`planner.improve`, in the same way. If it is cancelled, `planner.result()` has the plan."""
    began = ticks_ms()
    planner.resume(done)
    return await finish(planner, began, timeout_ms, work)


async def finish(
    planner: "Planner", began: int, timeout_ms: "float | None", work: int = SLICE
) -> "Result":
    """`planner.finish`, in the same way. The time counts from `began`, in `ticks_ms`."""
    ours = planner.problem
    finished = False
    while True:
        await asyncio.sleep(0)  # also after reading the names in, and before spelling them out
        if planner.problem != ours:
            raise RuntimeError("another task used the planner in mid-plan")
        if finished:
            return planner.result()
        finished = planner.step(work, timeout_ms is not None) or planner.overdue(began, timeout_ms)
