"""A villager for a game, modelled in Python. Run this file to train it and watch it live a day."""

from unified_planning.model import Fluent, InstantaneousAction, Object, Problem
from unified_planning.model.metrics import MinimizeActionCosts
from unified_planning.shortcuts import BoolType, IntType, Not, UserType

import caseplan_host
from caseplan import Planner

Place = UserType("place")
home, square, forest, river, market = places = [
    Object(name, Place) for name in ("home", "square", "forest", "river", "market")
]
ROADS = [(home, square), (square, forest), (square, market), (market, river), (forest, river)]

at = Fluent("at", BoolType(), p=Place)
road = Fluent("road", BoolType(), a=Place, b=Place)
wolf = Fluent("wolf", BoolType(), p=Place)
has_axe, has_fish, fire, fed = map(Fluent, ("has_axe", "has_fish", "fire", "fed"))
coins = Fluent("coins", IntType(0, 20))
logs = Fluent("logs", IntType(0, 3))  # the bounds say that it cannot carry a fourth


def actions() -> dict[InstantaneousAction, int]:
    """What the villager can do, and the minutes that each takes."""
    walk = InstantaneousAction("walk", a=Place, b=Place)
    a, b = walk.parameters
    for condition in (at(a), road(a, b), Not(wolf(b))):
        walk.add_precondition(condition)
    walk.add_effect(at(a), False)
    walk.add_effect(at(b), True)

    def job(name: str, place: Object, *needs: Fluent) -> InstantaneousAction:
        action = InstantaneousAction(name)
        for condition in (at(place), *needs):
            action.add_precondition(condition)
        return action

    buy_axe = job("buy_axe", market)
    buy_axe.add_decrease_effect(coins, 5)
    buy_axe.add_effect(has_axe, True)
    buy_log = job("buy_log", market)
    buy_log.add_decrease_effect(coins, 3)
    buy_log.add_increase_effect(logs, 1)
    sell_fish = job("sell_fish", market, has_fish)
    sell_fish.add_effect(has_fish, False)
    sell_fish.add_increase_effect(coins, 2)
    chop = job("chop", forest, has_axe)
    chop.add_increase_effect(logs, 1)
    fish = job("fish", river)
    fish.add_effect(has_fish, True)
    light_fire = job("light_fire", home)
    light_fire.add_decrease_effect(logs, 2)
    light_fire.add_effect(fire, True)
    cook = job("cook", home, fire, has_fish)
    cook.add_effect(has_fish, False)
    cook.add_effect(fed, True)
    return {
        walk: 5,
        buy_axe: 1,
        buy_log: 1,
        sell_fish: 1,
        chop: 4,
        fish: 10,
        light_fire: 2,
        cook: 8,
    }


def village(start: Object, purse: int, *goals: Fluent) -> Problem:
    """A sample: the villager is at `start`, and wants `goals`."""
    problem = Problem("villager")
    problem.add_objects(places)
    for fluent in (at, road, wolf, has_axe, has_fish, fire, fed):
        problem.add_fluent(fluent, default_initial_value=False)
    problem.add_fluent(coins, default_initial_value=purse)
    problem.add_fluent(logs, default_initial_value=0)
    minutes = actions()
    problem.add_actions(minutes)
    problem.add_quality_metric(MinimizeActionCosts(minutes))
    for a, b in ROADS:
        problem.set_initial_value(road(a, b), True)
        problem.set_initial_value(road(b, a), True)
    problem.set_initial_value(at(start), True)
    for goal in goals:
        problem.add_goal(goal)
    return problem


def main() -> None:
    samples = [village(square, 6, fire), village(river, 3, has_axe)]
    caseplan_host.train(village(home, 8, fed), samples, output="villager.cpk", sensed="wolf")

    # From here on it is the game's own code, and runs on a board as it stands.
    planner = Planner("villager.cpk")
    for title, state, goal in (
        ("Morning", ["at home", "coins = 6", "logs = 0"], ["fed"]),
        ("Noon", ["at home", "has_axe", "coins = 0", "logs = 0"], ["fire"]),
        ("A wolf", ["at home", "has_axe", "wolf forest", "coins = 4", "logs = 0"], ["fire"]),
        ("Besieged", ["at home", "wolf square", "coins = 9", "logs = 0"], ["fed"]),
    ):
        result = planner.plan(state, goal)
        steps = ", ".join(" ".join(step) for step in result.steps)
        print(f"{title}: {steps or result.status}")


if __name__ == "__main__":
    main()
