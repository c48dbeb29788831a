"""Packs, and calls on them, that between them run every kernel of the core.

Each function in SCENARIOS is given a path to write a pack to, and the `trained` fixture. It yields
a planner's options and the calls to make on it, as on_board.py takes them.
"""

import json
import shutil
from pathlib import Path
from random import Random

from caseplan import Planner
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH, NOVELTY, ROUTES
from caseplan_host.packs.records import Settings
from tests.core.field import test_shortage, test_warehouse
from tests.core.planning import test_full_arena, test_layers, test_tours, worlds
from tests.core.planning.worlds import BAG, GARDEN, IMPROVING, LANE, ROOMS, TOOLS, TOWERS, build
from tests.core.routes.movers import CLINIC, clinic_problems, robot, routed, spelled
from tests.core.schedule import machines, test_schedules
from tests.core.schedule.machines import overlapping
from tests.machines import heater, shower, sweeper, vacuum
from tools import footprint
from tools.bench.robots.machines import draw

EXAMPLES = Path(__file__).parents[2] / "examples"
SCENARIOS = []
LEARN = {"learn": True}

# Numbers below zero, a quotient, a conditional change and a cost that is sensed.
FREEZER = (
    """(define (domain freezer) (:predicates (lid) (powered))
      (:functions (heat) (ice) (price) (total-cost))
      (:action chill :precondition (and (powered) (not (lid)) (> (heat) -12))
        :effect (and (decrease (heat) 3) (when (< (heat) 0) (increase (ice) 1))
                     (increase (total-cost) (* 1.4 (price)))))
      (:action air :precondition (lid)
        :effect (and (assign (heat) (/ (heat) 2)) (increase (total-cost) 1)))
      (:action raise :effect (and (lid) (increase (total-cost) 1)))
      (:action shut :effect (and (not (lid)) (increase (total-cost) 1))))""",
    """(define (problem p) (:domain freezer)
      (:init (powered) (= (heat) 4.5) (= (ice) 0) (= (price) 2) (= (total-cost) 0))
      (:goal (>= (ice) 1)) (:metric minimize (total-cost)))""",
)


def scenario(function):
    SCENARIOS.append(function)
    return function


def call(method, *arguments, **options):
    return [method, arguments, options]


def plans(problems, **options):
    return [call("start", *problem, **options) for problem in problems]


def lifetime(problems):
    """Search alone, then learn and save, and then plan from what was saved."""
    yield {"cases": False}, plans(problems, effort=0)
    yield LEARN, [*plans(problems[:1]), *plans(problems[1:], effort=0.1), call("save")]
    yield {}, plans(problems, effort=0)


def example(name, path, trained):
    shutil.copy(trained(name), path)
    lines = footprint.requests(
        path, sorted((EXAMPLES / name.split("+")[0]).glob("problems/*.pddl"))
    )
    return lifetime([json.loads(line) for line in lines.splitlines()])


@scenario
def cart(path, trained):
    yield from example("cart", path, trained)


@scenario
def arm(path, trained):
    yield from example("arm+lifted", path, trained)


@scenario
def warehouse(path, trained):
    """It begins with the README's problem."""
    shutil.copy(trained("warehouse"), path)
    rest = ["robot-at north1", "payload = 6", "carrying cables", "at bolts shelf-c"]
    goal = ["at bolts packing", "at cables outbound", "robot-at dock"]
    calls = [call("start", [*rest, "battery = 7.5"], goal)]
    levels = ("0.5", "100", "15/2", "22.8654321", "1e1")
    calls += plans((([*rest, f"battery = {level}"], goal) for level in levels), effort=0)
    state = [*rest, "battery = 30"]
    calls += [call("start", state, goal, effort=0), call("resume"), call("resume", 2)]
    calls += [call("start", state, goal, ["drive north1 north2"], effort=0)]
    calls += [call("start", state, goal[:1], effort=0, want=[*goal[1:], "battery >= 90"])]
    yield {}, calls
    yield from example("warehouse", path, trained)


@scenario
def two_carts_on_routes(path, _):
    routed(path, CLINIC, effort=50_000)
    yield LEARN, [*plans(clinic_problems(4)), call("save")]


@scenario
def a_pipettor_on_routes(path, _):
    routed(path, robot("pipettor-8"), effort=50_000)
    yield LEARN, plans(spelled(path, draw("pipettor-8", "problem", 2)))


@scenario
def a_large_map(path, _):
    """Its operators are too many for a byte to number."""
    build(path, robot("warehouse-large"), "ground", ["open", "at"], arena_words=8192)
    problems = spelled(path, draw("warehouse-large", "problem", 2))
    yield {}, plans([(state, goal[-2:]) for state, goal in problems], effort=0)


@scenario
def a_long_lane(path, _):
    build(path, LANE, "ground")
    problems = [(["has c0"], ["has c9"]), (["has c250"], ["has c299"]), (["has c0"], ["has c299"])]
    yield LEARN, [*plans(problems), call("save")]


@scenario
def a_map_that_changes(path, _):
    options = {"passes": ROUTES, "effort": 50_000, "arena_words": 3072}
    world = test_warehouse.WORLD
    build(path, world, "lifted", ["open"], None, ["edge", "dist"], {"item": 2}, **options)
    state = [*test_warehouse.START, "at sku7 w1-1", "at o0 w2-1"]
    order = call("start", state, ["at sku7 w1-3", "at o0 w5-1"])
    calls = [call("bind", "sku7", "item"), order]
    for changes in ({"edge w0-2 w1-2": False}, {"dist w0-2 w0-1": 3.25}, {"dist w0-2 w0-3": 40}):
        calls += [call("update", changes), order]
    calls += [call("check", [("drive", "w0-2", "w1-2")], state, []), call("save")]
    yield LEARN, [*calls, call("update", None), order, call("release", "sku7")]


@scenario
def edited_numbers(path, _):
    test_warehouse.depot(path)
    state = ["tape = 9", "width box = 2", "width bag = 3"]
    leave = call("start", state, ["gone"])
    calls = [call("bind", "bag", "parcel"), leave]
    for changes in ({"toll east": 3}, {"lifted west": False}, {"toll east": 99_999}, None):
        calls += [call("update", changes), leave]
    yield LEARN, calls


@scenario
def garden(path, _):
    build(path, GARDEN, "lifted", **IMPROVING)
    problems = worlds.problems(GARDEN, 5)
    state = {"at tap": True, "battery": 10, "can": 0.5, "wet a": 0, "wet b": "1/2", "wet tap": 0}
    goals = ("wet a = 1.5", "battery <= 5", "wet b > 1.25")
    problems += [(state, [goal]) for goal in goals]
    low = state | {"battery": "7.1234567"}
    problems += [(low, [goal]) for goal in ("wet a >= 1", "battery <= 5")]
    yield LEARN, [*plans(problems, effort=0.5), call("save")]
    yield {"cases": False}, plans(worlds.problems(GARDEN, 6, seed=1), effort=0)


@scenario
def signs_and_division(path, _):
    build(path, FREEZER, "ground", ["price", "lid"], None, ["powered"], **IMPROVING)
    rest = ["ice = 0", "price = 2"]
    readings = ("-8", "-7", "12", "-0.5", "3.141592653589793", "99999999999")
    problems = [([*rest, f"heat = {each}", "lid"], ["ice >= 2", "not lid"]) for each in readings]
    problems += [([*rest, "heat = -12"], [goal]) for goal in ("heat = -3", "heat > -1.75")]
    problems += [(["ice = 0", "heat = 4", f"price = {n}"], ["heat < 0"]) for n in (0, 9.5, 10**5)]
    problems += [(state, ["lid"]) for state in (rest, [*rest, "heat > 1"], [*rest, "ice = 1"])]
    fact = Planner(path).fact
    values = {fact("heat"): -4, fact("ice"): 0, fact("price"): 1.5}
    calls = [*plans(problems), call("start", values, ["ice >= 1"])]
    calls += [call("start", values | {fact("heat"): 10**8}, ["ice >= 1"])]
    calls += [call("update", {"powered": False}), call("start", values, ["ice >= 1"], effort=0)]
    yield LEARN | {"arena": 2048}, calls


def shortages(path, form):
    chance, facts = Random(form), test_shortage.FACTS
    numbers = form != "levels"
    sensed = ["mains", *facts, "tank", *["leak"] * numbers]
    build(path, test_shortage.world(chance, form), "ground", sensed, None, ["thirst"] * numbers)
    problems = []
    for _ in range(25):
        level, goal = chance.randrange(7), chance.sample(facts, chance.randint(1, 4))
        state = [fact for fact in facts if chance.random() < 0.15]
        state += [f"tank = {level}", "crop = 0", "leak = 1"] if numbers else [f"tank l{level}"]
        goal += chance.choice([[], ["tank >= 1"], ["crop >= 3"]] if numbers else [[], ["tank l1"]])
        problems.append((state, goal))
    yield {}, plans(problems, effort=0)


@scenario
def short_of_levels(path, _):
    yield from shortages(path, "levels")


@scenario
def short_of_a_number(path, _):
    yield from shortages(path, "falling")


@scenario
def novelty_in_a_small_arena(path, _):
    build(path, test_full_arena.puzzle(9), "whole", passes=NOVELTY)
    yield {"arena": 2048}, plans([test_full_arena.request("4513826_7")], effort=0)


@scenario
def novelty_with_costs(path, _):
    build(path, ROOMS, "ground", ["shut"], passes=NOVELTY | BRANCH_AND_BOUND, effort=16384)
    yield {"cases": False}, plans(worlds.problems(ROOMS, 8, seed=1))


@scenario
def novelty_with_a_battery(path, _):
    build(path, CLINIC, "ground", passes=NOVELTY)
    yield {"cases": False, "arena": 4096}, plans(clinic_problems(3, ["mail"]), effort=0)


@scenario
def novelty_with_numbers(path, _):
    build(path, robot("pipettor-8"), "ground", passes=NOVELTY)
    problems = spelled(path, draw("pipettor-8", "problem", 1))
    yield {"cases": False, "arena": 2048}, plans(problems, effort=0)


@scenario
def novelty_among_dead_ends(path, _):
    build(path, TOOLS, "whole", passes=NOVELTY)
    yield {"arena": 2048}, plans(worlds.problems(TOOLS, 1), effort=0)


@scenario
def restarts_in_a_small_arena(path, _):
    build(path, test_full_arena.puzzle(9), "whole")
    yield {"arena": 2048}, plans([test_full_arena.request("4513826_7")], effort=0)


@scenario
def towers(path, _):
    build(path, TOWERS, "lifted", passes=LOCAL_SEARCH | BRANCH_AND_BOUND, effort=8192)
    yield LEARN, [*plans(worlds.problems(TOWERS, 16)), call("save")]
    yield {"cases": False, "arena": 2048}, plans(worlds.problems(TOWERS, 4, seed=1), effort=8)


@scenario
def whole_jobs(path, _):
    build(path, ROOMS, "whole", ["shut"], Settings(256, 28, 140), **IMPROVING)
    goals = (["at lab", "at store"], ["not at hall"], ["at lab", "not at lab"], ["not busy"])
    problems = worlds.problems(ROOMS, 30) + [(["at hall"], goal) for goal in goals]
    problems += [(["at hall", "at lab"], ["at café", "at store"])]
    fact = Planner(path).fact
    problems += [([fact("at hall"), fact("in red lab")], [fact("in red store")])]
    yield LEARN, [*plans(problems), call("save")]


@scenario
def jobs_under_other_names(path, _):
    build(path, TOWERS, "whole", settings=Settings(512, 20, 140, 16, decline=False), **IMPROVING)
    problems = worlds.problems(TOWERS, 24)
    swap = str.maketrans("abf", "bfa")

    def renamed(facts):
        words = map(str.split, facts)
        return [" ".join([kind, *(name.translate(swap) for name in rest)]) for kind, *rest in words]

    again = [(renamed(state), renamed(goal)) for state, goal in problems]
    near = [(state, goal[1:]) for state, goal in again]
    stream = [each for three in zip(problems, again, near, strict=True) for each in three]
    stream[1::3], stream[2::3] = again[-1:] + again[:-1], near[-2:] + near[:-2]
    taught = call("teach", ["idle", "low a", "top a"], ["held a"], [("lift", "a")])
    yield LEARN, [*plans(stream, effort=0.2), taught, call("save")]


@scenario
def conditional_effects(path, _):
    build(path, BAG, "ground", settings=Settings(256, 28, 140, policy="per-byte"), **IMPROVING)
    yield LEARN, [*plans(worlds.problems(BAG, 12)), call("save")]


@scenario
def goals_that_compete(path, _):
    build(path, TOOLS, "ground", search_agenda=1, search_gaps=1)
    yield LEARN, plans(worlds.problems(TOOLS, 2))


@scenario
def windows_and_shared_work(path, _):
    overlapping(path, machines.BOTS, timed=["open"], effort=40_000)
    state, goal = test_schedules.IDLE, test_schedules.DONE
    calls = [call("start", state, goal), call("resume", 2)]
    for events in (
        [(10.5, "not open c"), (10.5, "not open d")],
        [(9, "not open c")],
        [(1, "not open a"), (3, "open a"), (5, "not open a"), (30, "open a"), (40, "open a")],
    ):
        calls += [call("start", state, goal, events=events), call("holds", [], state, [], events)]
    yield LEARN, [*calls, call("apply", state, "fetch r1 a")]


@scenario
def borrowed_power(path, _):
    overlapping(path, machines.OVENS, sensed=["supply"], effort=20_000)
    goal = [f"baked {oven}" for oven in "abcd"]
    yield {}, plans([(["load = 0", f"supply = {n}", "batches = 0"], goal) for n in (5, 10)])


@scenario
def a_charge_that_suits(path, _):
    overlapping(path, machines.ROVER, effort=20_000)
    yield {}, plans([([f"charge = {charge}"], ["back"]) for charge in (20, "0.1234567")])


@scenario
def vans_with_clocks(path, _):
    overlapping(path, machines.VANS, "lifted", timed=["open"], passes=ROUTES, effort=50_000)
    state = ["at v s2", "at w s3", "open s0", "open s4", "open s5"]
    events = [(15, "open s1"), (12, "not open s0")]
    yield {}, [call("start", state, [f"served s{n}" for n in (0, 1, 4, 5)], events=events)]


def slots(path, machine, **options):
    problems = test_layers.prepared(path, machine, 2, **options)
    yield {}, plans(problem for problem, _ in problems)


@scenario
def slots_with_a_counter(path, _):
    yield from slots(path, shower, effort=200_000)


@scenario
def slots_in_a_beam(path, _):
    yield from slots(path, heater, effort=200_000, arena_words=1024)


@scenario
def a_tour_with_a_battery(path, _):
    problems = test_tours.prepared(path, vacuum, 2, effort=100_000)
    yield {}, plans(problem for problem, _ in problems)


@scenario
def a_tour_that_is_mended(path, _):
    (((state, goal), _),) = test_tours.prepared(path, sweeper, 1, effort=100_000)
    blocked = [*state, "blocked c3-3"], [fact for fact in goal if fact != "swept c3-3"]
    yield {"arena": 3072}, plans([(state, goal), blocked])
