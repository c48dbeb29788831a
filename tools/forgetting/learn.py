"""Learn from a stream of problems, under MicroPython: learn.py PACK STREAM EFFORT [rival].

Each problem is tried before it is learned from. With `rival`, the victims of an admission are
asked for on standard output and read from standard input. All else is the product's own code.
"""

import json
import sys
from binascii import hexlify

from caseplan import Planner
from caseplan.learn.learner import Learner
from caseplan.memory.record import KEY_LENGTH, field, size_of
from caseplan.memory.store import lookups
from caseplan.model.events import LOOKED_UP, RECALLED
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TextIO

_SLICE = 100000


def take_advice(planner: Planner) -> None:
    """Report the order in which cases are used, and ask the host for victims."""
    parts: Assembly = planner.parts
    learner: Learner = parts.cycle.learner  # pyright: ignore[reportAssignmentType]
    store, keeper = parts.store, learner.keeper
    order: list[int] = []

    def hear(event: int, at: int, _: int) -> None:
        if event in (LOOKED_UP, RECALLED) and at >= 0:
            start = at + store.key_at
            print("used", _hex(store.data[start : start + field(store.data, at, KEY_LENGTH)]))

    def ask() -> int:
        if keeper.count <= (keeper.old >= 0):  # no victim has been chosen yet
            draft = keeper.draft
            records = _hex(store.data[: store.end]), _hex(draft[: size_of(draft, 0)])
            print("choose", lookups(store), keeper.old, *records)
            order[:] = json.loads(sys.stdin.readline())
        return order.pop(0)

    planner.observe(hear)
    keeper.adviser = ask


def _hex(data: bytearray) -> str:
    return hexlify(data).decode()


def _lines(stream: "TextIO") -> "Iterator[str]":
    # The unix port's readline makes a system call for each byte, which takes longer than planning.
    rest = ""
    while chunk := stream.read(4096):
        *whole, rest = (rest + chunk).split("\n")
        yield from whole


def main() -> None:
    planner = Planner(sys.argv[1], learn=True)
    parts: Assembly = planner.parts
    if not float(sys.argv[3]):  # first plans, which are what cases for single goals give
        parts.cycle.finder.recall = None
    if "rival" in sys.argv[4:]:
        take_advice(planner)
    expansions, works = [], []
    with open(sys.argv[2]) as stream:
        for line in _lines(stream):
            planner.start(*json.loads(line), effort=float(sys.argv[3]))
            work = done = 0
            while not done:
                done = planner.step(_SLICE)
                work += _SLICE - parts.w.fuel
            result = planner.result()
            expansions.append(result.expansions if result.status == "solved" else -1)
            works.append(work)
    planner.save()
    print(json.dumps([expansions, works]))


if __name__ == "__main__":
    main()
