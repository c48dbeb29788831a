"""Sense, plan, act, replan: a delivery cart's control loop, to copy from (docs/firmware.md).

    caseplan upload cart.cpk --main cart

`deliver` is the loop. `Cart` stands in for the hardware: put your sensors and motors there.
"""

import asyncio

from caseplan import Planner
from caseplan.aio import improve, plan

# needs a planning pack with cart-at dock
PACK = "cart.cpk"  # `caseplan upload` writes the pack's name here
HOME = "cart-at dock"  # ends every goal, so that no plan strands the cart
TIMEOUT_MS = 5000


async def deliver(planner: Planner, cart: "Cart") -> None:
    steps = []
    failed = []  # steps to plan around
    shelved = []  # orders to leave until the cart is next at rest
    while cart.on:
        state = cart.sense()
        orders = [order for order in cart.orders if order not in shelved]
        goal = orders + [HOME]
        if not planner.holds(steps, state, goal):
            result = await plan(planner, state, goal, failed, TIMEOUT_MS)
            steps = result.steps
            print(result.status, "in", len(steps), "steps")
            if result.status != "solved":
                # Shelve the orders to blame. If none is, the newest may be one too many.
                blamed = [order for order in orders if order in result.unreachable] or orders[-1:]
                print("shelved:", ", ".join(blamed))
                shelved += blamed
                if not blamed:  # there is no way home but by a step that failed
                    failed.clear()
                    await cart.rest()
        elif not steps:
            try:
                planner.save()  # at the dock, and only if it has solved something since
            except (OSError, ValueError) as error:  # a full flash or a damaged pack: drive on
                print("not saved:", error)
            shelved.clear()
            failed.clear()
            await cart.rest()
        else:
            # While the cart takes this step, look for a cheaper way on from where it will end.
            planner.resume(done=1)
            thinking = asyncio.create_task(improve(planner))
            try:
                worked = await cart.act(steps[0])
            finally:
                thinking.cancel()
            if worked:
                steps = planner.result().steps
            else:
                print("failed:", " ".join(steps[0]))
                failed.append(steps[0])
                steps = []


class Cart:
    """A pretend cart on a bad day: the office is shut, a box slips, and an order comes late."""

    def __init__(self) -> None:
        self.on = True
        self.orders = ["at box1 lab", "at box2 office"]
        self.place, self.battery = "dock", "full"
        self.boxes = {"box1": "stores", "box2": "stores"}  # where each is: "" on the cart
        self.doors = ["stores-door", "lab-west", "lab-east", "workshop-door"]
        self.slippery = ["box1"]

    def sense(self) -> "list[str]":
        """The facts that are true now."""
        facts = ["cart-at " + self.place, "battery " + self.battery]
        for box, room in self.boxes.items():
            facts.append("at %s %s" % (box, room) if room else "carrying " + box)
        return facts + ["open " + door for door in self.doors]

    async def act(self, step: "tuple[str, ...]") -> bool:
        """Carry out one step, and say whether it worked."""
        await asyncio.sleep(0.05)
        if step[0] == "load" and step[1] in self.slippery:
            self.slippery.remove(step[1])
            return False
        print(" ".join(step))
        if step[0] == "charge":
            self.battery = "full"
        elif step[0] in ("load", "unload"):
            self.boxes[step[1]] = step[2] if step[0] == "unload" else ""
        else:  # drive, enter and leave all end: where to, the charge before, the charge after
            self.place, self.battery = step[-3], step[-1]
        if self.place == "lab" and "box3" not in self.boxes:
            self.boxes["box3"] = "workshop"
            self.orders.append("at box3 stores")
        return True

    async def rest(self) -> None:
        """Wait for something to change."""
        await asyncio.sleep(0.05)
        self.orders = [order for order in self.orders if order not in self.sense()]
        self.on = bool(self.orders)
        print("at rest, with %d orders left" % len(self.orders))
        if "box3" in self.boxes and "office-door" not in self.doors:
            self.doors.append("office-door")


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
