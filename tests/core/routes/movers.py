"""Domains in which things move, and untrained packs of them that plan with routes."""

import random

from caseplan import Planner
from caseplan.model.strategy import ROUTES
from caseplan_host import grounding, packs, pddl
from tests.core.planning.worlds import build
from tools.bench.robots.machines import domain_of, draw

# Two carts with timed moves, each with a battery and a limit on weight. A gate is unlocked from
# beside it. A cart has to plug in before it can charge, and unplug before it goes.
_CLINIC = """(define (domain clinic) (:types cart spot parcel)
  (:predicates (near ?c - cart ?s - spot) (hall ?a ?b - spot) (gate ?a ?b - spot) (unlocked)
    (socket ?s - spot) (plugged ?c - cart) (lies ?p - parcel ?s - spot) (on ?p - parcel ?c - cart))
  (:functions (metres ?a ?b - spot) (juice ?c - cart) (borne ?c - cart) (kilos ?p - parcel))
  (:durative-action roll :parameters (?c - cart ?a ?b - spot)
    :duration (= ?duration (/ (metres ?a ?b) 2))
    :condition (and (at start (near ?c ?a)) (at start (hall ?a ?b)) (at start (not (plugged ?c)))
                    (at start (>= (juice ?c) (+ 1 (metres ?a ?b)))))
    :effect (and (at start (not (near ?c ?a))) (at end (near ?c ?b))
                 (at end (decrease (juice ?c) (metres ?a ?b)))))
  (:durative-action cross :parameters (?c - cart ?a ?b - spot) :duration (= ?duration 1)
    :condition (and (at start (near ?c ?a)) (at start (gate ?a ?b)) (over all (unlocked))
                    (at start (not (plugged ?c))) (at start (>= (juice ?c) 2)))
    :effect (and (at start (not (near ?c ?a))) (at end (near ?c ?b))
                 (at end (decrease (juice ?c) 1))))
  (:durative-action unlock :parameters (?c - cart ?a ?b - spot) :duration (= ?duration 2)
    :condition (and (over all (near ?c ?a)) (at start (gate ?a ?b))) :effect (at end (unlocked)))
  (:durative-action plug :parameters (?c - cart ?s - spot) :duration (= ?duration 0.5)
    :condition (and (over all (near ?c ?s)) (at start (socket ?s))) :effect (at end (plugged ?c)))
  (:durative-action unplug :parameters (?c - cart) :duration (= ?duration 0.5)
    :condition (at start (plugged ?c)) :effect (at end (not (plugged ?c))))
  (:durative-action refuel :parameters (?c - cart) :duration (= ?duration 3)
    :condition (over all (plugged ?c)) :effect (at end (assign (juice ?c) 20)))
  (:durative-action lift :parameters (?c - cart ?p - parcel ?s - spot) :duration (= ?duration 1)
    :condition (and (over all (near ?c ?s)) (at start (lies ?p ?s))
                    (at start (<= (+ (borne ?c) (kilos ?p)) 5)))
    :effect (and (at start (not (lies ?p ?s))) (at end (on ?p ?c))
                 (at end (increase (borne ?c) (kilos ?p)))))
  (:durative-action leave :parameters (?c - cart ?p - parcel ?s - spot) :duration (= ?duration 1)
    :condition (and (over all (near ?c ?s)) (at start (on ?p ?c)))
    :effect (and (at start (not (on ?p ?c))) (at end (lies ?p ?s))
                 (at end (decrease (borne ?c) (kilos ?p))))))"""
_HALLS = {"ab": 4, "bc": 6.5, "cd": 8, "de": 5, "ef": 3}
SPOTS = "abcdef"
CLINIC = (
    _CLINIC,
    f"""(define (problem p) (:domain clinic)
      (:objects ann bob - cart {" ".join(SPOTS)} - spot blood linen mail - parcel)
      (:init (near ann a) (near bob d) (gate b e) (gate e b) (socket a) (socket d)
        {" ".join(f"(hall {a} {b}) (= (metres {a} {b}) {n})"
                  for ends, n in _HALLS.items() for a, b in (ends, ends[::-1]))}
        (= (juice ann) 20) (= (juice bob) 12) (= (borne ann) 0) (= (borne bob) 0)
        (= (kilos blood) 1.5) (= (kilos linen) 4) (= (kilos mail) 2)
        (lies blood a) (lies linen c) (lies mail f))
      (:goal (and (lies blood f) (lies linen a) (lies mail b))) (:metric minimize (total-time)))""",
)  # fmt: skip


def clinic_problems(count, parcels=("blood", "linen", "mail")):
    """Random states and goals, as `Planner.plan` takes them."""
    chance = random.Random(count)
    return [
        (
            [f"near {cart} {chance.choice(SPOTS)}" for cart in ("ann", "bob")]
            + [f"juice {cart} = {chance.randint(5, 20)}" for cart in ("ann", "bob")]
            + [f"lies {parcel} {chance.choice(SPOTS)}" for parcel in parcels]
            + ["borne ann = 0", "borne bob = 0"],
            [f"lies {parcel} {chance.choice(SPOTS)}" for parcel in parcels],
        )
        for _ in range(count)
    ]


def robot(name):
    """One of the benchmark's robots, as a world."""
    return domain_of(name).read_text(), str(draw(name, "sample", 1)[0])


def routed(path, world, lessons=(), **strategy):
    """Write a pack that plans with routes, and has learned from `lessons`."""
    usual = {"passes": ROUTES, "effort": 200_000, "merging": False}
    build(path, world, "lifted", ["open", "at"] * ("(open " in world[0]), **usual | strategy)
    planner = Planner(path, learn=True)
    for lesson in lessons:
        planner.plan(*lesson, effort=0)
    planner.save()
    return path


def spelled(pack, problems):
    """Problems that give their PDDL to `str`, as `Planner.plan` takes them."""
    signature = packs.load(pack).signature
    read = [
        grounding.read_problem(pddl.Source("p.pddl", str(each)), signature) for each in problems
    ]
    return [(packs.spell_state(each), packs.spell_goal(each, 0)) for each in read]
