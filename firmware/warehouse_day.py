"""A day in a warehouse: new orders, a closed aisle, a flat battery and a reset (docs/field.md).

    caseplan upload day.cpk --main warehouse_day

`work` is the loop to copy from. `Robot` stands in for the hardware, and `shift` for the day.
"""

from caseplan import Planner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# needs a planning pack with robot-at w0-2
PACK = "day.cpk"  # `caseplan upload` writes the pack's name here
DOCK = "w0-2"
AISLE = ("w1-2", "w1-1")  # which a fallen pallet will block
TIMEOUT_MS = 5000


class Robot:
    def __init__(self) -> None:
        self.place, self.battery = DOCK, 100
        self.doors = ["d1"]  # that are open
        self.items: dict[str, str | None] = {}  # where each is; None while it is carried
        self.blocked: tuple[str, ...] = ()

    def sense(self) -> "list[str]":
        state = ["robot-at " + self.place, "battery = %d" % self.battery]
        state.append("load = %d" % list(self.items.values()).count(None))
        state += ["open " + door for door in self.doors]
        for item, place in self.items.items():
            state.append("at %s %s" % (item, place) if place else "carrying " + item)
        return state

    def act(self, step: "tuple[str, ...]") -> bool:
        if step[0] in ("drive", "pass"):
            if step[1] in self.blocked and step[2] in self.blocked:
                return False
            self.place = step[2]
            self.battery -= 1  # the map's distances are the most that a stretch takes
        elif step[0] == "charge":
            self.battery = 100
        else:
            self.items[step[1]] = step[2] if step[0] == "drop" else None
        return True


def set_aisle(planner: Planner, ends: "tuple[str, ...]", is_open: bool) -> None:
    a, b = ends
    planner.update({("edge", a, b): is_open, ("edge", b, a): is_open})
    planner.save()
    print("opened" if is_open else "closed", a, b, "and saved")


def work(
    planner: Planner,
    robot: Robot,
    orders: "list[tuple[str, str, str]]",
    meanwhile: "Callable[[], None] | None" = None,
) -> None:
    """Deliver what can be of `orders`, the most urgent first, and end at the dock."""
    for item, source, _ in orders:
        robot.items[planner.bind(item, "item")] = source
    wishes = ["at %s %s" % (item, target) for item, _, target in orders]
    home = ["robot-at " + DOCK]
    steps: list[tuple[str, ...]] | None = None
    goal = home
    while True:
        state = robot.sense()
        if steps is not None and (failure := planner.check(steps, state, goal)):
            print("step %d of the rest lacks %s" % failure)
            steps = None
        if steps is None:
            result = planner.plan(state, home, want=wishes, timeout_ms=TIMEOUT_MS)
            print(result.status, "in", len(result.steps), "steps at cost", result.cost)
            if result.status != "solved":
                print("towed to the dock")
                robot.place = DOCK
                continue
            for wish in result.dropped:
                print("gave up on" if wish in result.given_up else "impossible:", wish)
            steps, goal = result.steps, home + [w for w in wishes if w not in result.dropped]
        if not steps:
            break
        if not robot.act(steps[0]):
            set_aisle(planner, steps[0][1:3], False)
            continue
        if steps.pop(0)[0] == "pick" and meanwhile:
            meanwhile()
            meanwhile = None
    for item, _, target in orders:
        print("delivered" if robot.items.pop(item) == target else "left", item)
        planner.release(item)


def shift(planner: Planner) -> bool:
    """Work the morning and return True, or the afternoon if the map has the morning's news."""
    robot = Robot()
    robot.blocked = AISLE
    robot.place = AISLE[0]
    morning = planner.holds([("drive",) + AISLE], robot.sense(), [])
    robot.place = DOCK
    if morning:
        work(planner, robot, [("sku4711", "w1-1", "w5-3"), ("sku0815", "w2-3", "w2-1")])

        def run_flat() -> None:
            robot.battery = 0

        work(planner, robot, [("crate-7", "w4-1", "w1-3")], run_flat)
        robot.doors = []
        work(planner, robot, [("rush-1", "w1-3", "w2-3"), ("far-2", "w2-1", "w7-1")])
    else:
        print("the aisle is still closed")
        work(planner, robot, [("sku4712", "w1-1", "w1-3")])
        set_aisle(planner, AISLE, True)
    return morning


if __name__ == "__main__" and shift(Planner(PACK)):
    import machine  # pyright: ignore[reportMissingImports]

    machine.reset()
