"""The robots, and their problems."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CAPACITY = 3
FULL = 100
HANDLING = 1
CHARGING = 5
REAGENTS = ("buffer", "dye", "enzyme")
TIP = 200  # microlitres


@dataclass(frozen=True)
class Warehouse:
    """One problem. Without a `battery`, the robot has slots in place of numbers."""

    places: list[str]
    stations: list[str]
    edges: dict[tuple[str, str], int]
    doors: dict[tuple[str, str], str]
    open: list[str]
    dock: str
    chargers: list[str]
    items: list[str]
    orders: dict[str, tuple[str, str]]
    battery: int | None

    def __str__(self) -> str:
        objects = {
            "waypoint": [place for place in self.places if place not in self.stations],
            "station": self.stations,
            "item": self.items,
            "door": list(self.doors.values()),
        }
        init, goal = [f"(robot-at {self.dock})"], [f"(robot-at {self.dock})"]
        for ends, length in self.edges.items():
            door = self.doors.get(ends)
            for a, b in (ends, ends[::-1]):
                init.append(f"(doorway {a} {b} {door})" if door else f"(edge {a} {b})")
                init.append(f"(= (dist {a} {b}) {length})")
        init += [f"(open {door})" for door in self.open]
        for item, (source, target) in self.orders.items():
            init.append(f"(at {item} {source})")
            goal.append(f"(at {item} {target})")
        if self.battery is None:
            objects["slot"] = [f"s{i}" for i in range(CAPACITY)]
            init += [f"(free {slot})" for slot in objects["slot"]]
        else:
            init += [f"(charger {place})" for place in self.chargers]
            init += [f"(= (battery) {self.battery})", "(= (load) 0)"]
        return _problem("warehouse", objects, init, goal)


def warehouse(rng: random.Random, width: int, depth: int, orders: int, numbers: bool) -> Warehouse:
    """Aisles joined by three cross corridors, with a wall of doors down the middle."""
    layout = random.Random(1)
    name = "w{}-{}".format
    corridors = (0, depth // 2, depth - 1)
    dock, wall = name(0, depth // 2), width // 2
    edges = {}
    for y in range(depth):
        for x in range(width):
            if x + 1 < width and y in corridors:
                edges[name(x, y), name(x + 1, y)] = layout.randint(2, 4)
            if y + 1 < depth:
                edges[name(x, y), name(x, y + 1)] = layout.randint(1, 3)
    doors = {(name(wall - 1, y), name(wall, y)): f"d{i}" for i, y in enumerate(corridors)}
    stations = [name(x, y) for x in range(1, width) if x != wall - 1 for y in (1, depth - 2)]
    items = [f"o{i}" for i in range(orders + 1)]
    opened = rng.sample(list(doors.values()), rng.randint(1, 3))
    wanted = {item: rng.sample(stations, 2) for item in rng.sample(items, orders)}
    return Warehouse(
        [name(x, y) for x in range(width) for y in range(depth)],
        stations,
        edges,
        doors,
        opened,
        dock,
        [dock, name(width - 2, depth // 2)] if numbers else [],
        items,
        {item: (source, target) for item, (source, target) in wanted.items()},
        rng.randint(20, FULL) if numbers else None,
    )


@dataclass(frozen=True)
class Plate:
    """One problem for the pipettor: how much of each reagent each well needs."""

    tips: int
    needs: dict[tuple[str, str], float]

    def __str__(self) -> str:
        wells = list(dict.fromkeys(well for well, _ in self.needs))
        objects = {"well": wells, "tube": [f"t-{r}" for r in REAGENTS], "reagent": list(REAGENTS)}
        init = ["(head rack)", "(washable buffer)", "(washable dye)", "(= (held) 0)"]
        init += [f"(= (capacity) {TIP})", f"(= (tips) {self.tips})"]
        init += [f"(stock t-{r} {r})" for r in REAGENTS]
        init += [f"(= (need {w} {r}) {volume})" for (w, r), volume in self.needs.items()]
        goal = [f"(= (need {w} {r}) 0)" for w, r in self.needs]
        return _problem("pipettor", objects, init, [*goal, "(not (has-tip))"])


def plate(rng: random.Random, wells: int) -> Plate:
    tips = rng.randint(1, 8)
    pairs = [(f"a{i}", reagent) for i in range(wells) for reagent in REAGENTS]
    return Plate(tips, {pair: rng.choice((0, 0, 12.5, 20, 50, 80)) for pair in pairs})


Job = Warehouse | Plate

ROBOTS: dict[str, tuple[str, Callable[[random.Random], Job]]] = {
    "warehouse-slots": ("warehouse-slots", lambda rng: warehouse(rng, 8, 5, 3, False)),
    "warehouse": ("warehouse", lambda rng: warehouse(rng, 8, 5, 3, True)),
    "warehouse-large": ("warehouse", lambda rng: warehouse(rng, 15, 10, 8, True)),
    "pipettor-8": ("pipettor", lambda rng: plate(rng, 8)),
    "pipettor-24": ("pipettor", lambda rng: plate(rng, 24)),
}
"""Each one's domain, and what draws a problem."""


def domain_of(robot: str) -> Path:
    return Path(__file__).with_name(f"{ROBOTS[robot][0]}.pddl")


def draw(robot: str, seed: int | str, count: int) -> list[Job]:
    """Problems, each of which gives its PDDL to `str`. The samples have the seed "sample"."""
    return [ROBOTS[robot][1](random.Random(f"{seed} {i}")) for i in range(count)]


def _problem(domain: str, objects: dict[str, list[str]], init: list[str], goal: list[str]) -> str:
    typed = "\n    ".join(f"{' '.join(names)} - {kind}" for kind, names in objects.items())
    return (
        f"(define (problem job) (:domain {domain})\n  (:objects\n    {typed})\n"
        f"  (:init (= (total-cost) 0) {' '.join(init)})\n"
        f"  (:goal (and {' '.join(goal)}))\n  (:metric minimize (total-cost)))\n"
    )
