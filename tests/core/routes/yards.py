"""Small random maps on which a move's cost says nothing of what it drains."""

import random

DOMAIN = """(define (domain yard) (:types place item)
  (:predicates (at ?p - place) (edge ?a ?b - place) (plug ?p - place)
               (in ?i - item ?p - place) (has ?i - item) (free))
  (:functions (toll ?a ?b - place) (slope ?a ?b - place) (fee) (fuel) (total-cost))
  (:action go :parameters (?a ?b - place)
    :precondition (and (edge ?a ?b) (at ?a) (>= (fuel) (slope ?a ?b)))
    :effect (and (not (at ?a)) (at ?b) (decrease (fuel) (slope ?a ?b))
                 (increase (total-cost) (toll ?a ?b))))
  (:action fill :parameters (?p - place) :precondition (and (plug ?p) (at ?p) (<= (fuel) 3))
    :effect (and (increase (fuel) 4) (increase (total-cost) (fee))))
  (:action take :parameters (?i - item ?p - place) :precondition (and (at ?p) (in ?i ?p) (free))
    :effect (and (not (in ?i ?p)) (has ?i) (not (free))))
  (:action put :parameters (?i - item ?p - place) :precondition (and (at ?p) (has ?i))
    :effect (and (not (has ?i)) (in ?i ?p) (free) (increase (total-cost) 1))))"""
PLACES = [f"p{number}" for number in range(7)]


def yard(seed, count):
    """Problems on one map."""
    draw = random.Random(seed)
    edges = set(zip(PLACES, PLACES[1:] + PLACES[:1], strict=True))
    edges |= {tuple(draw.sample(PLACES, 2)) for _ in range(9)}
    slopes = draw.choice([[1], [0, 1, 1, 2]])
    site = [f"(= (fee) {draw.choice([3, 100])})", *(f"(plug {p})" for p in draw.sample(PLACES, 2))]
    for a, b in sorted(edges):
        site += [f"(edge {a} {b}) (= (toll {a} {b}) {draw.choice([0, 0, 1, 2, 5])})"]
        site += [f"(= (slope {a} {b}) {draw.choice(slopes)})"]

    def problem():
        items = "ab"[: draw.randint(1, 2)]
        return f"""(define (problem p) (:domain yard)
          (:objects {" ".join(PLACES)} - place a b - item)
          (:init {" ".join(site)} (free) (at {draw.choice(PLACES)}) (= (fuel) {draw.randint(2, 8)})
            (in a {draw.choice(PLACES)}) (in b {draw.choice(PLACES)}))
          (:goal (and {" ".join(f"(in {item} {draw.choice(PLACES)})" for item in items)}))
          (:metric minimize (total-cost)))"""

    return [problem() for _ in range(count)]
