"""Answering problems with the core. This file also runs as a script under MicroPython:

    solve.py PACK [learn] [no-cases] [arena=BYTES]

reads a request per line, {"state": [...], "goals": [[...], ...]}, and prints an answer per line.
"""

import gc
import json
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# When a goal has alternatives, the answer is the one that comes first here, then the cheapest.
_PREFERENCE = ("solved", "out_of_memory", "out_of_time", "unsolvable")


def open_planner(path: str, options: "list[str]") -> Planner:
    """Load a pack with the script's options."""
    arena = [int(option[6:]) for option in options if option.startswith("arena=")]
    return Planner(path, "learn" in options, "no-cases" not in options, arena[0] if arena else None)


def answer(planner: Planner, request: "dict[str, Any]") -> "dict[str, Any]":
    """Plan for each alternative of the request's goal, and report on the best."""
    best = None
    expansions = us = 0
    for goal in request["goals"]:
        began = ticks_us()
        result = planner.plan(request["state"], goal, (), request.get("timeout_ms"))
        us += ticks_diff(ticks_us(), began)
        expansions += result.expansions
        rank = (_PREFERENCE.index(result.status), result.cost)
        if not best or rank < best[0]:
            best = (rank, result)
    result = best[1] if best else None
    return {
        "status": result.status if result else "unsolvable",
        "steps": result.steps if result else [],
        "cost": result.cost if result else 0,
        "unreachable": result.unreachable if result else [],
        "expansions": expansions,
        "us": us,
        "cases": planner.store.count,
        "used": planner.store.used,
    }


def main() -> None:
    """Serve standard input, and end with a line about the interpreter."""
    planner = open_planner(sys.argv[1], sys.argv[2:])
    gc.collect()
    loaded = gc.mem_alloc()  # pyright: ignore[reportAttributeAccessIssue]
    while line := sys.stdin.readline():
        request = json.loads(line)
        line = None
        reply = answer(planner, request)
        request = None
        json.dump(reply, sys.stdout)
        reply = None
        print()
    planner.save()
    version = ".".join(str(part) for part in sys.implementation.version[:3])
    print(json.dumps({"runtime": sys.implementation.name + " " + version, "heap": loaded}))


if __name__ == "__main__":
    main()
