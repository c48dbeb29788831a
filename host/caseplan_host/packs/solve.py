"""Answering problems with the core. This file also runs as a script under MicroPython:

    solve.py PACK [learn] [no-cases] [arena=BYTES]

reads a request per line, {"state": [...], "goal": [...]}, and prints an answer per line.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def open_planner(path: str, options: "list[str]") -> Planner:
    """Load a pack with the script's options."""
    arena = [int(option[6:]) for option in options if option.startswith("arena=")]
    return Planner(path, "learn" in options, "no-cases" not in options, arena[0] if arena else None)


class Scene:
    """While it is entered, a planner has a request's map and objects in place of its own."""

    def __init__(self, planner: Planner, request: "dict[str, Any]") -> None:
        self.planner = planner
        self.changes, self.objects = request.get("update"), request.get("bind", ())

    def __enter__(self) -> None:
        planner = self.planner
        if self.changes is not None:
            self.own = planner.update(None)
            try:
                planner.update(self.changes)
            except ValueError:
                planner.update(self.own)
                raise
        for name, kind in self.objects:
            planner.bind(name, kind)

    def __exit__(self, *_: object) -> None:
        if self.changes is not None:
            self.planner.update(None)
            self.planner.update(self.own)
        for name, _kind in self.objects:
            self.planner.release(name)


def answer(planner: Planner, request: "dict[str, Any]") -> "dict[str, Any]":
    """Plan for a request, and empty it: a small heap has no room for it beside the plan."""
    with Scene(planner, request):
        return _plan(planner, request)


def _plan(planner: Planner, request: "dict[str, Any]") -> "dict[str, Any]":
    began = ticks_us()
    extras = request.get("avoid", ()), request.get("effort", 1), None, request.get("want", ())
    planner.start(request["state"], request["goal"], *extras, events=request.get("events", ()))
    us = ticks_diff(ticks_us(), began)
    timeout_ms = request.get("timeout_ms")
    request.clear()
    began = ticks_us()
    result = planner.finish(timeout_ms)
    us += ticks_diff(ticks_us(), began)
    reply = {
        "status": result.status,
        "steps": result.steps,
        "cost": result.cost,
        "unreachable": result.unreachable,
        "expansions": result.expansions,
        "us": us,
    }
    if result.dropped:
        reply["dropped"], reply["given_up"] = result.dropped, result.given_up
    if result.recalled:
        reply["recalled"] = result.recalled
    if result.optimal:
        reply["optimal"] = True
    if result.reason:
        reply["reason"] = result.reason
    if result.exact:  # a board's floats have too few digits for a timed plan
        reply["exact"] = result.exact
    return reply


def main() -> None:
    """Serve standard input, and end with a line about the interpreter."""
    planner = open_planner(sys.argv[1], sys.argv[2:])
    gc.collect()
    loaded = gc.mem_alloc()  # pyright: ignore[reportAttributeAccessIssue]
    while line := sys.stdin.readline():
        request = json.loads(line)
        line = None
        json.dump(answer(planner, request), sys.stdout)
        print()
        gc.collect()  # so that the next request is not scattered among this one's remains
    if "learn" in sys.argv[2:]:
        planner.save()
    version = ".".join(str(part) for part in sys.implementation.version[:3])
    print(json.dumps({"runtime": sys.implementation.name + " " + version, "heap": loaded}))


if __name__ == "__main__":
    main()
