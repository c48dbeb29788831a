"""Plans are ranked as their true costs are, whatever their sizes and their sources."""

from fractions import Fraction
from itertools import permutations
from random import Random

import pytest

from caseplan import Planner
from caseplan.model.costs import INFINITE, combine
from caseplan.model.strategy import BRANCH_AND_BOUND, ROUTES
from caseplan_host import grounding, packs, pddl, train
from caseplan_host.packs.pricing import decode
from tests.core.planning.worlds import build
from tests.core.routes import yards
from tests.core.routes.movers import routed, spelled
from tests.core.safety.robots import INPUTS, request
from tests.host.task_semantics import least_cost

# A robot has to ring a bell at the far end. A leg costs its length, and a toll that is sensed.
ROADS = """(define (domain roads) (:types place)
  (:predicates (at ?p - place) (bell ?p - place) (rung))
  (:functions (dist ?a ?b - place) (toll ?p - place) (total-cost))
  (:action go :parameters (?a ?b - place) :precondition (at ?a)
    :effect (and (not (at ?a)) (at ?b)
                 (increase (total-cost) (+ (dist ?a ?b) (* 1.4 (toll ?b))))))
  (:action ring :parameters (?p - place) :precondition (and (at ?p) (bell ?p)) :effect (rung)))"""
PLACES = "abcde"
LEGS = list(permutations(PLACES, 2))
SIZES = ("0.003", "0.02", "0.333", "1", "7", "14.142135623730951", "700", "99999", "1000000", "1e9")


def roads(lengths, tolls):
    values = [f"(= (dist {a} {b}) {lengths[a, b]})" for a, b in LEGS]
    values += [f"(= (toll {place}) {tolls[place]})" for place in PLACES]
    return f"""(define (problem p) (:domain roads) (:objects {" ".join(PLACES)} - place)
      (:init (at a) (bell e) {" ".join(values)}) (:goal (rung)) (:metric minimize (total-cost)))"""


def optimum(domain, problem):
    task = grounding.compile_task(
        pddl.Source("d.pddl", domain), [pddl.Source("p.pddl", problem)], ()
    )
    return least_cost(task, task.samples[0])


def trained_on(name, tmp_path, **options):
    samples = sorted((INPUTS / name).glob("s*.pddl"))
    return train(INPUTS / name / "domain.pddl", samples, output=tmp_path / "p.cpk", **options).path


def test_sums_and_differences_of_costs_are_right_to_seven_digits():
    draw = Random(0)
    for _ in range(3000):
        a, b = (draw.randrange(1 << draw.randint(1, 29)) for _ in "ab")
        for sign, exact in ((1, decode(a) + decode(b)), (-1, abs(decode(a) - decode(b)))):
            error = abs(decode(combine(a, b, sign)) - exact)
            assert error <= max(decode(a), decode(b)) >> 23
    assert combine(INFINITE, INFINITE, 1) == INFINITE


@pytest.mark.parametrize("passes", [BRANCH_AND_BOUND, ROUTES])
@pytest.mark.parametrize("source", ["constant", "sensed", "edited"])
def test_costs_of_any_size_are_told_apart(tmp_path, source, passes):
    draw, free, usual = Random(source), dict.fromkeys(PLACES, 0), dict.fromkeys(LEGS, 2)
    for _ in range(12):
        lengths = {leg: draw.choice(SIZES) for leg in LEGS}
        tolls = {p: draw.choice(["0", "0.5", "21", "22.86", "101"]) for p in PLACES}
        tolls = tolls if source == "sensed" else free
        sample = roads(usual if source == "edited" else lengths, dict.fromkeys(PLACES, 30))
        sample = sample if source == "sensed" else sample.replace(" 30)", " 0)")
        sensed, editable = ["toll"] * (source == "sensed"), ["dist"] * (source == "edited")
        world, options = (ROADS, sample), {"passes": passes, "effort": 100_000}
        planner = Planner(
            build(tmp_path / "p.cpk", world, "ground", sensed, None, editable, **options)
        )
        if editable:
            planner.update({f"dist {a} {b}": length for (a, b), length in lengths.items()})
        state = ["at a", *(f"toll {place} = {tolls[place]}" for place in PLACES if sensed)]
        cost = Fraction(*planner.plan(state, ["rung"]).exact[0])
        best = optimum(ROADS, roads(lengths, tolls))
        assert best <= cost <= best * (1 + Fraction(1, 10**6))


@pytest.mark.parametrize("seed", [0, 2, 24, 26])
def test_a_thriftier_route_is_taken_if_it_saves_a_recharge(tmp_path, seed):
    problems = yards.yard(seed, 7)
    pack = routed(tmp_path / "p.cpk", (yards.DOMAIN, problems[0]), effort=288 * 1024)
    loaded = packs.load(pack)
    for text, problem in zip(problems, spelled(pack, problems), strict=True):
        best = least_cost(
            loaded.task, grounding.read_problem(pddl.Source("p", text), loaded.signature)
        )
        result = Planner(pack).plan(*problem)
        assert (result.cost if result.status == "solved" else None) == best


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sensed", "problem", "cost"),
    [
        ("sensed-cost-factor", ["a", "b"], "problem", 101),
        ("one-dear-action", [], "s0", 3),
        ("needless-recharge", [], "problem", 8),
    ],
)
def test_a_trained_pack_finds_the_cheapest_plan(tmp_path, name, sensed, problem, cost):
    pack = trained_on(name, tmp_path, sensed=sensed)
    assert Planner(pack).plan(*request(pack, INPUTS / name / f"{problem}.pddl")).cost == cost


@pytest.mark.slow
def test_an_edited_cost_may_be_far_from_the_samples(tmp_path):
    planner = Planner(trained_on("edited-cost-saturates", tmp_path, editable="dist"))
    planner.update({"dist a b": 700, "dist a d": 99999})
    assert planner.plan(["at a"], ["at d"]).cost == 702
    planner.update({"dist a b": 0.001, "dist b c": 0.001, "dist c d": 0.001, "dist a d": 0.02})
    assert planner.plan(["at a"], ["at d"]).cost == 0.003


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 4])
def test_the_effort_suits_a_map_that_training_has_not_seen(tmp_path, seed):
    options = {"editable": "fee", "spares": {"item": 1}, "seed": seed}
    planner = Planner(trained_on("effort-after-update", tmp_path, **options))
    planner.update({"fee t1 t2": 40, "fee t1 t3": 0})
    state = ["raw j1", "raw j2", "raw j3", "stock l1", "heat = 0"]
    state += ["level t1 = 3", "level t2 = 1", "level t3 = 3"]
    assert planner.plan(state, ["boxed j2", "not raw j3"]).cost == 8
