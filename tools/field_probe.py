"""Time the features of docs/robot.md on a board, with the greenhouse's pack or with day.cpk.

python -m tools.pico FIRMWARE.uf2 tools/field_probe.py /PACK --file PACK
"""

import gc
import sys

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def held() -> int:
    gc.collect()
    return gc.mem_alloc()  # pyright: ignore[reportAttributeAccessIssue]


def timed(label: str, call: "Callable[[], object]") -> None:
    before, began = held(), ticks_us()
    call()
    ms = ticks_diff(ticks_us(), began) / 1000
    print(f"{label:32} {ms:7.1f} ms {held() - before:6} bytes more")


def longest_slice(planner: Planner) -> None:
    longest, done = 0, False
    while not done:
        began = ticks_us()
        done = planner.step()
        longest = max(longest, ticks_diff(ticks_us(), began))
    print(f"{'the longest slice':32} {longest / 1000:7.1f} ms")


def greenhouse(planner: Planner) -> None:
    state = [f"dry b{bed}" for bed in range(6)]
    wet = ["not " + fact for fact in state]
    state.append("tank l3")
    timed("short of water", lambda: planner.plan(state, wet))
    for label, effort in (("six wishes, the first time", 1), ("again", 1), ("at effort 0", 0)):
        timed(label, lambda: planner.plan(state, [], effort=effort, want=wet))  # noqa: B023
        planner.plan(state, [])  # or the next would take this plan up
    planner.start(state, [], want=wet)
    longest_slice(planner)


def warehouse(planner: Planner) -> None:
    state = ["robot-at w0-2", "battery = 71", "load = 0", "open d1", "at o0 w1-1", "at o1 w5-3"]
    goal = ["robot-at w0-2", "at o0 w5-1", "at o1 w2-1"]
    steps = planner.plan(state, goal, effort=0).steps
    for label in ("the first time", "again"):
        timed("check, all well, " + label, lambda: planner.check(steps, state, goal))
    for label in ("the first time", "again"):
        timed("check, failing, " + label, lambda: planner.check(steps, state[:-1], goal))
    timed("start", lambda: planner.start(state, goal))
    for label in ("the first time", "again"):
        timed("with a pattern, " + label, lambda: planner.start(state, goal, ["pick o0 *"]))
    timed("update, one edge", lambda: planner.update({"edge w1-2 w1-1": False}))
    timed("update, one distance", lambda: planner.update({"dist w1-2 w2-2": 7.5}))
    timed("save", planner.save)
    timed("update(None)", lambda: planner.update(None))
    timed("bind", lambda: planner.bind("sku4711", "item"))
    timed("release", lambda: planner.release("sku4711"))
    planner.start(state, goal[:1], want=goal[1:])
    longest_slice(planner)


if __name__ == "__main__":
    loaded = Planner(sys.argv[1])
    print(held(), "bytes are in use after loading")
    (warehouse if "day" in sys.argv[1] else greenhouse)(loaded)
