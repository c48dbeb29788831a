"""Runs under unix MicroPython, and prints the CPU microseconds of one feature's first use.

on_interface.py PACK INTERFACE FEATURE < REQUESTS

The requests are the serial service's, by feature. Nothing is printed if the interface lacks it.
"""

import asyncio
import json
import sys

import ffi  # pyright: ignore[reportMissingImports]
import service  # pyright: ignore[reportMissingImports]

from caseplan import Planner, aio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_clock = ffi.open(None).func("l", "clock", "")


def call(planner: Planner, operation: str, given: "dict[str, Any]") -> object:
    if operation == "check":
        return planner.check(given["plan"], given["state"], given["goal"])
    if operation == "update":
        return planner.update(given["changes"])
    if operation == "bind":
        return planner.bind(given["name"], given["type"])
    return getattr(planner, operation)(**given)


def main() -> None:
    pack, interface, feature = sys.argv[1:]
    requests = json.loads(sys.stdin.readline())
    line = json.dumps(requests[feature]).encode()
    given = json.loads(line)
    operation = given.pop("op", "plan")
    if interface == "asyncio" and not hasattr(aio, operation):
        return
    planner = Planner(pack, learn=operation == "save")
    if operation in ("improve", "check", "save"):
        steps = planner.plan(**requests["First plan"]).steps
        if operation == "check":
            given["plan"] = steps
    began = _clock()
    if interface == "Service":
        reply = service.answer(planner, memoryview(line))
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
    print(us if status == "solved" else status)


main()
