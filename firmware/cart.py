"""A delivery cart that takes orders as they come, and plans around what fails (docs/robot.md).

    caseplan upload cart.cpk --main cart

`deliver` is the loop. `Cart` stands in for the hardware: put your sensors and motors there.
"""

import asyncio

from caseplan import Planner
from caseplan.executor import Executor

# needs a planning pack with cart-at dock
PACK = "cart.cpk"  # `caseplan upload` writes the pack's name here
HOME = ["cart-at dock"]  # the goal, so that no plan strands the cart; the orders are wishes
DOORS = ("stores-door", "lab-west", "lab-east", "workshop-door", "office-door")


async def deliver(planner: Planner, cart: "Cart") -> None:
    names = ("drive", "enter", "leave", "load", "unload", "charge")
    actions = {name: lambda *objects, name=name: cart.act(name, *objects) for name in names}
    executor = Executor(planner, HOME + ["battery full"], actions, cart.sense)
    while cart.orders:
        outcome = await executor.achieve(HOME, want=list(cart.orders))
        print(outcome.status, "in", len(outcome.steps), "steps")
        cart.orders = [order for order in cart.orders if order not in executor.state]
        await cart.rest()


class Cart:
    """A pretend cart on a bad day: the office is shut, a box slips, and an order comes late."""

    def __init__(self) -> None:
        self.orders = ["at box1 lab", "at box2 office"]
        self.scanned = ["at box1 stores", "at box2 stores"]  # since the last call of `sense`
        self.shut = ["office-door"]
        self.slippery = ["box1"]

    def sense(self) -> "dict[str, bool]":
        """What the sensors know. The executor keeps track of all the rest."""
        facts = {"open " + door: door not in self.shut for door in DOORS}
        while self.scanned:
            facts[self.scanned.pop()] = True
        return facts

    async def act(self, *step: str) -> bool:
        """Carry out one step, and say whether it worked."""
        await asyncio.sleep(0.05)
        if step[0] == "load" and step[1] in self.slippery:
            self.slippery.remove(step[1])
            print("failed:", *step)
            return False
        print(*step)
        if step == ("unload", "box1", "lab"):
            self.scanned.append("at box3 workshop")
            self.orders.append("at box3 stores")
        return True

    async def rest(self) -> None:
        """Wait for something to change."""
        print("at rest, with %d orders left" % len(self.orders))
        await asyncio.sleep(0.05)
        self.shut.clear()


if __name__ == "__main__":
    import micropython

    planner = Planner(PACK, learn=True)
    try:
        asyncio.run(deliver(planner, Cart()))
    finally:  # Ctrl-C too, which is how `caseplan pull` and `upload` stop a program
        micropython.kbd_intr(-1)  # a second one must not cut the save short
        try:
            planner.save()
            SAVED = True  # tells those commands that nothing was lost
        finally:
            micropython.kbd_intr(3)
