"""A small clean domain and problem, which tests spoil in one way at a time."""

import re
from random import Random

from caseplan_host.errors import InputError
from caseplan_host.grounding import compile_task
from caseplan_host.pddl import Source

TYPES = "(:types room parcel robot - object dock - room)"
PREDICATES = """(:predicates (at ?x - (either robot parcel) ?r - room) (rung) (door ?a ?b - room)
    (holds ?b - robot ?p - parcel) (blocked ?r - room) (painted ?r - room))"""
FUNCTIONS = "(:functions (length ?a ?b - room) (total-cost) - number)"
REQUIREMENTS = "(:requirements :adl :action-costs)"
DOMAIN = f"""(define (domain courier)
  {REQUIREMENTS}
  {TYPES}
  (:constants base - dock)
  {PREDICATES}
  {FUNCTIONS}
  (:action go
    :parameters (?b - robot ?from ?to - room)
    :precondition (and (at ?b ?from) (door ?from ?to) (not (blocked ?to)) (not (= ?from ?to)))
    :effect (and (not (at ?b ?from)) (at ?b ?to) (increase (total-cost) (length ?from ?to))))
  (:action take
    :parameters (?b - robot ?p - parcel ?r - room)
    :precondition (and (at ?b ?r) (at ?p ?r))
    :effect (and (not (at ?p ?r)) (holds ?b ?p) (increase (total-cost) 1)))
  (:action put
    :parameters (?b - robot ?p - parcel ?r - room)
    :precondition (and (at ?b ?r) (holds ?b ?p))
    :effect (and (at ?p ?r) (not (holds ?b ?p)) (increase (total-cost) 1)))
  (:action ring
    :parameters ()
    :precondition (and)
    :effect (rung)))
"""
OBJECTS = "(:objects café hall attic - room rob - robot box bag - parcel)"
GOAL = "(:goal (and (at box base) (not (at rob café))))"
PROBLEM = f"""(define (problem errand)
  (:domain courier)
  {OBJECTS}
  (:init (at rob base) (at box café) (at bag hall) (painted hall)
    (door base hall) (door hall base) (door hall café) (door café hall)
    (= (length base hall) 2) (= (length hall base) 2)
    (= (length hall café) 3) (= (length café hall) 3) (= (total-cost) 0))
  {GOAL}
  (:metric minimize (total-cost)))
"""


def edit(text, *changes):
    """Replace old with new, for each pair of arguments in turn."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def build(domain=DOMAIN, *problems, sensed=()):
    samples = [Source("problem.pddl", text) for text in problems or [PROBLEM]]
    return compile_task(Source("domain.pddl", domain), samples, sensed)


def refused_slips(domain, problem, count):
    """Spoil a word or two, so many times. Each result compiles, or is refused with its place."""
    random = Random(0)
    refused = 0
    for _ in range(count):
        files = [re.findall(r"[()]|[^\s()]+", text) for text in (domain, problem)]
        words = random.choice(files)
        for _ in range(random.randint(1, 2)):
            place = random.choice([at for at, word in enumerate(words) if word not in "()"])
            other = random.choice([word for word in words if word not in "()"])
            words[place] = random.choice(["", "()", other, f"({other})", f"{words[place]} {other}"])
        try:
            build(*map(" ".join, files))
        except InputError as error:
            assert re.match(r"\w+\.pddl:1: ", str(error))
            refused += 1
    return refused
