"""A day in a warehouse: new orders, a closed aisle, a flat battery and a reset (docs/robot.md).

    caseplan upload day.cpk --main warehouse_day

`work` is the loop to copy from. `Robot` stands in for the hardware, and `shift` for the day.
"""

import asyncio

from caseplan import Planner
from caseplan.executor import Executor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# needs a planning pack with robot-at w0-2
PACK = "day.cpk"  # `caseplan upload` writes the pack's name here
HOME = ["robot-at w0-2"]
AISLE = ("w1-2", "w1-1")  # which a fallen pallet will block


class Robot:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.news: dict[str, Any] = {}  # from the sensors
        self.flat_after_pick = False
        actions = {"drive": self.drive, "pass": self.drive, "pick": self.pick}
        actions.update({"drop": self.wait, "charge": self.wait})
        state = HOME + ["battery = 100", "load = 0", "open d1"]
        self.executor = Executor(planner, state, actions, self.sense, retries=0)

    def sense(self) -> "dict[str, Any]":
        news, self.news = self.news, {}
        return news

    async def drive(self, start: str, end: str, *_: str) -> bool:
        if start in AISLE and end in AISLE:
            set_aisle(self.planner, False)
            return False
        return True

    async def pick(self, *_: str) -> None:
        if self.flat_after_pick:
            self.news["battery"], self.flat_after_pick = 0, False

    async def wait(self, *_: str) -> None:
        pass


def set_aisle(planner: Planner, is_open: bool) -> None:
    a, b = AISLE
    planner.update({("edge", a, b): is_open, ("edge", b, a): is_open})
    planner.save()
    print("opened" if is_open else "closed", a, b, "and saved")


async def work(robot: Robot, orders: "list[tuple[str, str, str]]") -> None:
    """Deliver what can be of `orders`, the most urgent first, and end at the dock."""
    planner, executor = robot.planner, robot.executor
    for item, source, _ in orders:
        robot.news["at %s %s" % (planner.bind(item, "item"), source)] = True
    wishes = ["at %s %s" % (item, target) for item, _, target in orders]
    while (outcome := await executor.achieve(HOME, want=wishes)).status != "achieved":
        print(outcome.status, "- towed to the dock")
        robot.news[HOME[0]] = True
    for (item, _, _), wish in zip(orders, wishes):
        print("left" if wish in outcome.dropped else "delivered", item)
        executor.state = {fact: value for fact, value in executor.state.items() if item not in fact}
        planner.release(item)


async def shift(planner: Planner) -> bool:
    """Work the morning and return True, or the afternoon if the map has the morning's news."""
    robot = Robot(planner)
    beside = ["robot-at " + AISLE[0], "battery = 100", "load = 0"]
    morning = planner.holds([("drive",) + AISLE], beside, [])
    if morning:
        await work(robot, [("sku4711", "w1-1", "w5-3"), ("sku0815", "w2-3", "w2-1")])
        robot.flat_after_pick = True
        await work(robot, [("crate-7", "w4-1", "w1-3")])
        robot.news["open d1"] = False
        await work(robot, [("rush-1", "w1-3", "w2-3"), ("far-2", "w2-1", "w7-1")])
    else:
        print("the aisle is still closed")
        await work(robot, [("sku4712", "w1-1", "w1-3")])
        set_aisle(planner, True)
    return morning


if __name__ == "__main__" and asyncio.run(shift(Planner(PACK))):
    import machine  # pyright: ignore[reportMissingImports]

    machine.reset()
