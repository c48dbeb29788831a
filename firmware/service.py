"""A planner on the serial port: one JSON request a line, one JSON reply a line (docs/robot.md).

caseplan upload PACK --main service

{"id": 1, "state": ["at robot dock"], "goal": ["at robot lab"]}
{"id": 1, "status": "solved", "plan": ["(move dock lab)"], "cost": 1, ...}
"""

import json
import sys

import micropython

from caseplan import Planner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# needs a planning pack
PACK = "cart.cpk"  # `caseplan upload` writes the pack's name here
LEARN = True  # in memory, until a "save" request or until the service is stopped
MOST_BYTES = 4096  # in a line; a longer one gets an error
TIMEOUT_MS = 5000  # unless the request has its own
SAVED = False  # tells `caseplan pull` and `upload` that stopping this lost nothing

_FIELDS = {
    "plan": ("state", "goal", "avoid", "want", "timeout_ms", "effort", "events"),
    "improve": ("timeout_ms", "done"),
    "holds": ("plan", "done", "state", "goal", "events"),
    "check": ("plan", "done", "state", "goal", "events"),
    "teach": ("plan", "state", "goal", "events"),
    "apply": ("state", "step"),
    "update": ("changes",),
    "bind": ("name", "type"),
    "release": ("name",),
    "save": (),
}


def names(request: "dict[str, Any]", field: str, default: object = None) -> "list[str]":
    value = request.get(field, default)
    if type(value) is not list or not all(type(item) is str for item in value):
        raise ValueError('"%s" must be a list of strings' % field)
    return value


def facts(request: "dict[str, Any]", field: str) -> "Any":
    value = request.get(field)
    return value if type(value) is dict else names(request, field)


def number(request: "dict[str, Any]", field: str, default: int) -> "Any":
    value = request.get(field, default)
    if type(value) not in (int, float):
        raise ValueError('"%s" must be a number' % field)
    return value


def steps(planner: Planner, request: "dict[str, Any]") -> "list[Any]":
    # A long plan does not fit a line, so "done" stands for the rest of the last one.
    if "done" not in request:
        return names(request, "plan")
    if "plan" in request:
        raise ValueError('give "plan" or "done", not both')
    last, done = planner.result().steps, request["done"]
    if type(done) is not int or not 0 <= done <= len(last):
        raise ValueError("the plan does not have %r steps" % (done,))
    return last[done:]


def perform(planner: Planner, request: "dict[str, Any]") -> "dict[str, Any]":
    operation = request.get("op", "plan")
    if type(operation) is not str or operation not in _FIELDS:
        raise ValueError('"op" must be one of ' + ", ".join(sorted(_FIELDS)))
    for field in request:  # a misspelt "avoid" must not be passed over
        if field not in ("id", "op") + _FIELDS[operation]:
            raise ValueError('"%s" takes no field %r' % (operation, field))
    if operation == "save":
        return {"saved": planner.save()}
    if operation == "update":
        planner.update(request.get("changes", ()))  # only a null goes back to the trained map
        return {"updated": True}
    if operation == "bind":
        return {"bound": planner.bind(request.get("name", ""), request.get("type", ""))}
    if operation == "release":
        planner.release(request.get("name", ""))
        return {"released": True}
    timeout_ms = request.get("timeout_ms", TIMEOUT_MS)
    if type(timeout_ms) is not int or not 0 <= timeout_ms <= 600_000:
        raise ValueError('"timeout_ms" must be an integer from 0 to 600000')
    if operation == "improve":
        return report(planner.improve(timeout_ms, number(request, "done", 0)))
    if operation == "apply":
        return {"state": planner.apply(facts(request, "state"), request.get("step", ""))}
    state, goal, events = facts(request, "state"), facts(request, "goal"), request.get("events", [])
    if type(events) is not list:
        raise ValueError('"events" must be a list')
    if operation == "teach":
        return {"kept": planner.teach(state, goal, names(request, "plan"), events)}
    if operation == "holds":
        return {"holds": planner.holds(steps(planner, request), state, goal, events)}
    if operation == "check":
        failure = planner.check(steps(planner, request), state, goal, events)
        return (
            {"holds": False, "step": failure[0], "lacks": failure[1]}
            if failure
            else {"holds": True}
        )
    want = request.get("want", [])
    if type(want) is not list:
        raise ValueError('"want" must be a list')
    for wish in want:
        names({"want": wish if type(wish) is list else [wish]}, "want")
    avoid, effort = names(request, "avoid", []), number(request, "effort", 1)
    return report(planner.plan(state, goal, avoid, timeout_ms, effort, want, events), want)


def report(result: "Any", want: object = ()) -> "dict[str, Any]":
    reply = {
        "status": result.status,
        "plan": ["(%s)" % " ".join(step) for step in result.steps],
        "cost": result.cost,
        "unreachable": result.unreachable,
        "expansions": result.expansions,
    }
    if want or result.dropped:
        reply["dropped"], reply["given_up"] = result.dropped, result.given_up
    if result.durations:
        reply["starts"], reply["durations"] = result.starts, result.durations
    for field in ("reason", "recalled", "optimal"):
        if getattr(result, field):
            reply[field] = getattr(result, field)
    return reply


def answer(planner: Planner, line: memoryview) -> str:
    reply = {}
    try:
        if len(line) > MOST_BYTES:
            raise ValueError("the line is longer than %d bytes" % MOST_BYTES)
        text = str(line, "utf-8").lstrip("\ufeff")
        # MicroPython's parser may forgive a missing bracket. Then the 0 lands in the wrong place.
        parsed = json.loads("[%s,0]" % text)
        if parsed[1:] != [0] or type(request := parsed[0]) is not dict:
            raise ValueError("a request is one JSON object")
        if "id" in request:
            label = request["id"]
            if type(label) is not int and (type(label) is not str or max(label + " ") > "~"):
                raise ValueError('"id" must be an integer or an ASCII string')
            reply["id"] = label
        reply.update(perform(planner, request))
        return json.dumps(reply)
    except UnicodeError:
        cause = "the line is not UTF-8"
    except (ValueError, TypeError, RuntimeError) as error:  # RuntimeError: nested too deeply
        cause = str(error)
    except OSError as error:
        cause = "the pack could not be saved (%s): is the flash full?" % error
    except MemoryError:
        cause = "the request is too large for the free memory"
    reply = {"id": reply["id"]} if "id" in reply else {}
    reply["error"] = cause[:200]
    return json.dumps(reply)


def serve(planner: Planner) -> None:
    """Answer requests until a line starts with Ctrl-C, as mpremote's first one does. Then save."""
    global SAVED
    line, byte = bytearray(MOST_BYTES + 1), bytearray(1)
    size = 0
    micropython.kbd_intr(-1)  # elsewhere in a line, Ctrl-C is noise
    try:
        print(json.dumps({"ready": PACK}))
        while sys.stdin.buffer.readinto(byte) and (size or byte[0] != 3):  # pyright: ignore
            if byte[0] == 10 or byte[0] == 13:
                if size:
                    print(answer(planner, memoryview(line)[:size]))
                size = 0
            elif size <= MOST_BYTES:
                line[size] = byte[0]
                size += 1
    finally:
        try:
            planner.save()
            SAVED = True
        finally:
            micropython.kbd_intr(3)


if __name__ == "__main__":
    serve(Planner(PACK, learn=LEARN))
