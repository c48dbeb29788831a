"""Random problems for the domains in which every such problem has a plan.

Each generator keeps its sample's objects and constant facts, and draws the rest afresh.
"""

from itertools import pairwise
from math import isqrt
from random import Random

from tools.bench.problem import Atom, Problem


def blocks(sample: Problem, random: Random) -> Problem:
    """Scattered towers, to be rebuilt as one to three."""
    count = len(sample.objects)
    state: list[Atom] = [("handempty",)]
    for tower in _towers(sample.objects, random.randint(1, isqrt(count) + 2), random):
        state += [("ontable", tower[0]), *_stacked(tower), ("clear", tower[-1])]
    wanted = _towers(sample.objects, random.randint(1, min(3, count // 4)), random)
    goal = [atom for tower in wanted for atom in _stacked(tower)]
    return sample.varied({"on", "ontable", "clear"}, state, goal)


def gripper(sample: Problem, random: Random) -> Problem:
    """Balls in both rooms, of which three in four must change room."""
    rooms = sample.those("room")
    state: list[Atom] = [("at-robby", random.choice(rooms))]
    goal: list[Atom] = []
    for ball in sample.those("ball"):
        here, there = random.sample(rooms, 2)
        state.append(("at", ball, here))
        goal.append(("at", ball, there if random.random() < 0.75 else here))
    return sample.varied({"at", "at-robby"}, state, goal)


def logistics(sample: Problem, random: Random) -> Problem:
    """Each truck stays in its own city."""
    packages, places = sample.those("package"), sample.those("location")
    city, start = sample.mapping("in-city"), sample.mapping("at")
    state = _scatter("at", packages, places, random)
    state += _scatter("at", sample.those("airplane"), sample.those("airport"), random)
    for truck in sample.those("truck"):
        state += _scatter(
            "at", [truck], [p for p in places if city[p] == city[start[truck]]], random
        )
    return sample.varied({"at"}, state, _scatter("at", packages, places, random))


def depot(sample: Problem, random: Random) -> Problem:
    """Every crate is restacked. Hoists and pallets cannot move."""
    start = sample.mapping("at")
    fixed = sample.those("hoist") + sample.those("pallet")
    state: list[Atom] = [("at", thing, start[thing]) for thing in fixed]
    state += _scatter("at", sample.those("truck"), sample.those("place"), random)
    for pile in _pallet_piles(sample, random):
        state += [*_stacked(pile), ("clear", pile[-1])]
        state += [("at", crate, start[pile[0]]) for crate in pile[1:]]
    goal = [atom for pile in _pallet_piles(sample, random) for atom in _stacked(pile)]
    return sample.varied({"at", "on", "clear"}, state, goal)


def driverlog(sample: Problem, random: Random) -> Problem:
    things = sample.those("driver") + sample.those("truck") + sample.those("obj")
    junctions = sorted({start for start, _ in sample.facts("link")})
    goal = _scatter("at", random.sample(things, len(sample.goal)), junctions, random)
    return sample.varied({"at"}, _scatter("at", things, junctions, random), goal)


def rovers(sample: Problem, random: Random) -> Problem:
    """The rovers start anywhere on their own maps, and other data is asked for."""
    state: list[Atom] = []
    for rover, _ in sample.facts("at"):
        stops = sorted({to for who, _, to in sample.facts("can_traverse") if who == rover})
        state += _scatter("at", [rover], stops, random)
    objectives = sorted({objective for objective, _ in sample.facts("visible_from")})
    modes = sorted({mode for _, mode in sample.facts("supports")})
    data: list[Atom] = [("communicated_image_data", o, mode) for o in objectives for mode in modes]
    for kind in ("soil", "rock"):
        data += [(f"communicated_{kind}_data", at) for at in sample.those(f"at_{kind}_sample")]
    return sample.varied({"at"}, state, random.sample(data, len(sample.goal)))


def miconic(sample: Problem, random: Random) -> Problem:
    """Journeys are constant, so what varies is who has called, who is aboard, and the lift."""
    passengers = [passenger for passenger, _ in sample.facts("origin")]
    floors = sorted({floor for pair in sample.facts("above") for floor in pair})
    calling = random.sample(passengers, random.randint(len(passengers) * 4 // 5, len(passengers)))
    state: list[Atom] = [("lift-at", random.choice(floors))]
    state += [("boarded", passenger) for passenger in calling if random.random() < 0.2]
    return sample.varied({"lift-at"}, state, [("served", passenger) for passenger in calling])


def satellite(sample: Problem, random: Random) -> Problem:
    satellites, directions = sample.those("satellite"), sample.those("direction")
    images = sum(atom[0] == "have_image" for atom in sample.goal)
    aimed = random.sample(satellites, len(sample.goal) - images)
    goal = _scatter("have_image", random.sample(directions, images), sample.those("mode"), random)
    goal += _scatter("pointing", aimed, directions, random)
    return sample.varied({"pointing"}, _scatter("pointing", satellites, directions, random), goal)


def zenotravel(sample: Problem, random: Random) -> Problem:
    planes, cities = sample.those("aircraft"), sample.those("city")
    travellers = planes + sample.those("person")
    state = _scatter("at", travellers, cities, random)
    state += _scatter("fuel-level", planes, sample.those("flevel"), random)
    goal = _scatter("at", random.sample(travellers, len(sample.goal)), cities, random)
    return sample.varied({"at", "fuel-level"}, state, goal)


def transport(sample: Problem, random: Random) -> Problem:
    """Every package must move. The trucks keep their capacities."""
    places = sorted({start for start, _ in sample.facts("road")})
    state = _scatter("at", [truck for truck, _ in sample.facts("capacity")], places, random)
    goal: list[Atom] = []
    for _, package, _ in sample.goal:
        here, there = random.sample(places, 2)
        state.append(("at", package, here))
        goal.append(("at", package, there))
    return sample.varied({"at"}, state, goal)


def _scatter(predicate: str, things: list[str], places: list[str], random: Random) -> list[Atom]:
    return [(predicate, thing, random.choice(places)) for thing in things]


def _stacked(tower: list[str]) -> list[Atom]:
    return [("on", above, below) for below, above in pairwise(tower)]


def _towers(names: tuple[str, ...], count: int, random: Random) -> list[list[str]]:
    order = random.sample(names, len(names))
    cuts = [0, *sorted(random.sample(range(1, len(names)), count - 1)), len(names)]
    return [order[start:end] for start, end in pairwise(cuts)]


def _pallet_piles(sample: Problem, random: Random) -> list[list[str]]:
    piles = [[pallet] for pallet in sample.those("pallet")]
    crates = sample.those("crate")
    for crate in random.sample(crates, len(crates)):
        random.choice(piles).append(crate)
    return piles
