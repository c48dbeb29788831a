"""Runs under unix MicroPython, and prints the CPU microseconds of one feature's first use.

on_interface.py PACK INTERFACE FEATURE ACTION... < REQUESTS

The requests are the serial service's, by feature. Nothing is printed if the interface lacks it.
"""

import asyncio
import json
import sys

import ffi  # pyright: ignore[reportMissingImports]
import service  # pyright: ignore[reportMissingImports]

from caseplan import Planner, aio
from caseplan.executor import Executor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LESSONS = 4
_clock = ffi.open(None).func("l", "clock", "")


def call(planner: Planner, operation: str, given: "dict[str, Any]") -> object:
    if operation == "check":
        return planner.check(given["plan"], given["state"], given["goal"])
    if operation == "teach":
        return planner.teach(given["state"], given["goal"], given["plan"])
    if operation == "update":
        return planner.update(given["changes"])
    if operation == "bind":
        return planner.bind(given["name"], given["type"])
    return getattr(planner, operation)(**given)


async def act(*_: str) -> None:
    """A step that takes no time."""


def main() -> None:
    pack, interface, feature, *actions = sys.argv[1:]
    requests = json.loads(sys.stdin.readline())
    given = requests[feature]
    operation = given.get("op", "plan")
    if interface == "asyncio" and not hasattr(aio, operation):
        return
    if interface == "Executor" and feature not in ("Default plan", "Known job"):
        return
    planner = Planner(pack, learn=operation in ("save", "teach") or feature == "Known job")
    if operation in ("improve", "check", "save", "teach"):
        steps = (
            (Planner(pack) if operation == "teach" else planner)
            .plan(**requests["First plan"])
            .steps
        )
        if operation == "teach":
            given["plan"] = [" ".join(step) for step in steps]
    for _ in range(_LESSONS * (feature == "Known job")):
        planner.plan(**given)
        planner.plan(given["state"], [])  # so that it has no last plan to go on from
    line = json.dumps(given).encode()
    given.pop("op", None)
    if operation == "check":
        given["plan"] = steps  # pyright: ignore[reportPossiblyUnboundVariable]
    began = _clock()
    if interface == "Service":
        reply = service.answer(planner, memoryview(line))
    elif interface == "Executor":
        executor = Executor(planner, given["state"], {name: act for name in actions})
        reply = asyncio.run(executor.achieve(given["goal"]))
    elif interface == "asyncio":
        reply = asyncio.run(getattr(aio, operation)(planner, **given))
    else:
        reply = call(planner, operation, given)
    us = _clock() - began
    if interface == "Service":
        reply = json.loads(str(reply))
        status = reply.get("error") or reply.get("status", "solved")
    else:
        status = getattr(reply, "status", "solved")
    print(us if status in ("solved", "achieved") else status)


main()
