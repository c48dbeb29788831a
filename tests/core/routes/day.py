"""A robot's day, on any interpreter: PACK CASES SEED, with the map in JSON on standard input.

Orders arrive while it drives, doors shut and open, and steps fail. The world here is written apart
from the domain, and refuses any step that it does not allow. Prints what the day came to.
"""

import json
import sys

from caseplan import Planner

ORDERS = 200
WAITING = 3  # at a time
MAP = json.loads(sys.stdin.read())
LENGTHS = {(a, b): length for a, b, length, _ in MAP["ways"]}
DOOR_OF = {(a, b): door for a, b, _, door in MAP["ways"]}


class Dice:
    def __init__(self, seed):
        self.number = seed

    def roll(self, sides):
        self.number = (self.number * 7821 + 1) & 0xFFFF
        return self.number * sides >> 16


class World:
    def __init__(self, seed):
        self.demand, self.mishaps = Dice(seed), Dice(seed + 1000)
        self.place, self.battery, self.open = MAP["dock"], 100, list(MAP["doors"])
        self.where, self.wanted = {}, {}  # of each order's item; None while it is carried
        self.ordered = self.served = self.driven = self.failed = self.shut = 0

    def take_order(self):
        stations = list(MAP["stations"])
        item = min(set(MAP["items"]) - set(self.wanted))
        self.where[item], self.wanted[item] = (
            stations.pop(self.demand.roll(len(stations))) for _ in range(2)
        )
        self.ordered += 1
        shut = self.demand.roll(6)
        self.open = [door for i, door in enumerate(MAP["doors"]) if i != shut]
        self.shut += shut < len(MAP["doors"])

    def problem(self):
        carried = [item for item in self.where if not self.where[item]]
        state = [f"robot-at {self.place}", f"battery = {self.battery}", f"load = {len(carried)}"]
        state += [f"open {door}" for door in self.open] + [f"carrying {i}" for i in carried]
        state += [f"at {item} {place}" for item, place in self.where.items() if place]
        goal = [f"at {item} {place}" for item, place in self.wanted.items()]
        return state, goal + [f"robot-at {MAP['dock']}"]  # noqa: RUF005

    def do(self, step):
        """False if the step fails, which leaves all as it was."""
        if not self.mishaps.roll(40):
            self.failed += 1
            return False
        if step[0] in ("drive", "pass"):
            way = step[1], step[2]
            assert way[0] == self.place and (not DOOR_OF[way] or DOOR_OF[way] in self.open)
            self.place, self.battery = way[1], self.battery - LENGTHS[way]
            self.driven += LENGTHS[way]
            assert self.battery >= 0
            return True
        assert step[-1] == self.place
        if step[0] == "charge":
            assert self.place in MAP["chargers"]
            self.battery = 100
        elif step[0] == "pick":
            assert self.where[step[1]] == self.place and list(self.where.values()).count(None) < 3
            self.where[step[1]] = None
        else:
            assert self.where[step[1]] is None
            self.where[step[1]] = self.place
            if self.wanted[step[1]] == self.place:
                del self.where[step[1]], self.wanted[step[1]]
                self.served += 1
        return True


def main(planner, world):
    avoid, plans = [], 0
    while world.served < ORDERS:
        while world.ordered < ORDERS and len(world.wanted) < WAITING:
            world.take_order()
        result = planner.plan(*world.problem(), avoid=avoid)
        if result.status != "solved":  # it waits until the way is clear
            world.open = list(MAP["doors"])
            result = planner.plan(*world.problem())
        assert result.status == "solved", world.problem()
        avoid, served = [], world.served
        plans += 1
        for step in result.steps:
            if not world.do(step):
                avoid = [step] if step[0] in ("drive", "pass") else []
                break
            if world.served > served and world.ordered < ORDERS:
                break
    counts = ("served", "driven", "failed", "shut")
    print(json.dumps(dict([(name, getattr(world, name)) for name in counts], plans=plans)))


main(Planner(sys.argv[1], cases=sys.argv[2] == "True"), World(int(sys.argv[3])))
