"""Learn from a stream of problems, under MicroPython: learn.py PACK STREAM [rival].

Each problem is tried before it is learned from. With `rival`, the victims of an admission are
asked for on standard output and read from standard input. All else is the product's own code.
"""

import json
import sys
from binascii import hexlify

from patching import substitute  # pyright: ignore[reportMissingImports]

from caseplan import Planner
from caseplan.learn.learner import Learner
from caseplan.memory.admission import offer
from caseplan.memory.injury import choose_victim
from caseplan.memory.record import KEY_LENGTH, field, size_of
from caseplan.memory.store import lookups
from caseplan.model.events import LOOKED_UP
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TextIO


def take_advice(planner: Planner) -> None:
    """Report the order in which cases are used, and ask the host for victims."""
    parts: Assembly = planner.parts
    learner: Learner = parts.cycle.learner  # pyright: ignore[reportAssignmentType]
    store, keeper = parts.store, learner.keeper
    order: list[int] = []

    def touch(data: bytearray, at: int) -> None:
        start = at + store.key_at
        print("used", _hex(data[start : start + field(data, at, KEY_LENGTH)]))

    def noted_offer(_: object) -> None:
        touch(keeper.draft, 0)
        order.clear()
        offer(keeper)

    def ask(_: object) -> int:
        if not order:
            draft = keeper.draft
            records = _hex(store.data[: store.end]), _hex(draft[: size_of(draft, 0)])
            print("choose", lookups(store), keeper.old, *records)
            order.extend(json.loads(sys.stdin.readline()))
        return order.pop(0)

    planner.observe(lambda event, at, _: event == LOOKED_UP and at >= 0 and touch(store.data, at))
    substitute(offer, noted_offer)
    substitute(choose_victim, ask)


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
    if "rival" in sys.argv[3:]:
        take_advice(planner)
    expansions = []
    with open(sys.argv[2]) as stream:
        for line in _lines(stream):
            result = planner.plan(*json.loads(line), effort=0)
            expansions.append(result.expansions if result.status == "solved" else -1)
    planner.save()
    print(json.dumps(expansions))


if __name__ == "__main__":
    main()
