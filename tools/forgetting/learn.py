"""Learn from a stream of problems, under MicroPython: learn.py PACK STREAM [rival].

Each problem is tried before it is learned from. With `rival`, the victims of an admission are
asked for on standard output and read from standard input. All else is the product's own code.
"""

import json
import sys
from binascii import hexlify

from caseplan import Planner
from caseplan.memory.admission import Keeper
from caseplan.memory.injury import Victims
from caseplan.memory.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TextIO


class Timekeeper(Keeper):
    """Reports the order in which cases are used, which the board has no room for."""

    def __init__(self, keeper: Keeper) -> None:
        super().__init__(keeper.store, keeper.abstract)
        self.victims = Rival(self.store, self.draft)

    def offer(self, old: int) -> None:
        self._touch(self.draft, 0)
        super().offer(old)

    def reused(self, at: int) -> None:
        self._touch(self.store.data, at)
        super().reused(at)

    def _touch(self, data: bytearray, at: int) -> None:
        start = at + self.store.key_at
        print("used", _hex(data[start : start + (data[at + 8] | data[at + 9] << 8)]))


class Rival(Victims):
    """Takes its victims from the host."""

    def __init__(self, store: Store, newcomer: bytearray) -> None:
        super().__init__(store, newcomer)
        self.order: list[int] = []

    def clear(self) -> None:
        super().clear()
        self.order = []

    def choose(self) -> int:
        if not self.order:
            store, draft = self.store, self.newcomer
            records = _hex(store.data[: store.end]), _hex(draft[: draft[0] | draft[1] << 8])
            print("choose", store.lookups, self.offsets[0], *records)
            self.order = json.loads(sys.stdin.readline())
        return self.order.pop(0)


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
    planner.adapted_polish = 0  # per-goal cases are learned from the plan before its polishing
    learner = planner.learner
    assert learner
    if "rival" in sys.argv[3:]:
        learner.keeper = learner.probes.keeper = Timekeeper(learner.keeper)
    expansions = []
    with open(sys.argv[2]) as stream:
        for line in _lines(stream):
            result = planner.plan(*json.loads(line))
            expansions.append(result.expansions if result.status == "solved" else -1)
    planner.save()
    print(json.dumps(expansions))


if __name__ == "__main__":
    main()
