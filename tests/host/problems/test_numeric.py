"""Generated problems with numbers are solvable, and vary as the samples do."""

from random import Random
from statistics import median

from caseplan_host.training.problems import Generator
from tests.host.pddl.courier import build
from tests.host.random_domains import EXTRAS, random_setting
from tests.host.task_semantics import shortest_plan_length

CORRIDOR = """(define (domain corridor) (:types spot box)
  (:predicates (at ?s - spot) (next ?a ?b - spot) (socket ?s - spot) (on ?b - box ?s - spot)
    (held ?b - box))
  (:functions (battery) (load))
  (:action roll :parameters (?a ?b - spot)
    :precondition (and (at ?a) (or (next ?a ?b) (next ?b ?a)) (>= (battery) 1.5))
    :effect (and (not (at ?a)) (at ?b) (decrease (battery) 1.5)))
  (:action charge :parameters (?s - spot) :precondition (and (at ?s) (socket ?s))
    :effect (assign (battery) 12))
  (:action lift :parameters (?b - box ?s - spot)
    :precondition (and (at ?s) (on ?b ?s) (< (load) 1))
    :effect (and (not (on ?b ?s)) (held ?b) (increase (load) 1)))
  (:action lower :parameters (?b - box ?s - spot) :precondition (and (at ?s) (held ?b))
    :effect (and (on ?b ?s) (not (held ?b)) (decrease (load) 1))))"""
JOB = """(define (problem job) (:objects s0 s1 s2 s3 s4 s5 - spot a b - box)
  (:init (at s0) (socket s0) (next s0 s1) (next s1 s2) (next s2 s3) (next s3 s4) (next s4 s5)
    (on a s1) (on b s2) (= (load) 0) (= (battery) {}))
  (:goal (and (at s0) (on a s{}) (on b s{}) (>= (battery) 3))))"""
DOSING = """(define (domain dosing) (:types cup) (:functions (need ?c - cup) (jug) (refills))
  (:action refill :precondition (>= (refills) 1)
    :effect (and (assign (jug) 50) (decrease (refills) 1)))
  (:action pour :parameters (?c - cup) :precondition (>= (jug) (need ?c))
    :effect (and (decrease (jug) (need ?c)) (assign (need ?c) 0))))"""
TRAY = """(define (problem tray) (:objects a b c d - cup)
  (:init (= (jug) 0) (= (refills) {}) (= (need a) {}) (= (need b) {}) (= (need c) {})
    (= (need d) {}))
  (:goal (forall (?c - cup) (= (need ?c) 0))))"""


def draw(task, count, seed=1):
    generator = Generator(task, seed, lambda problem: None)
    return [generator.draw() for _ in range(count)]


def values(problems, name):
    return {value for each in problems for term, value in each.values if term[0] == name}


def test_errands_on_a_battery():
    task = build(CORRIDOR, JOB.format(2.5, 3, 4), JOB.format(11, 4, 1))
    problems = draw(task, 30)
    assert problems == draw(task, 30) != draw(task, 30, seed=2)
    lengths = [shortest_plan_length(task, problem) for problem in problems]
    assert None not in lengths
    assert median(lengths) >= 10
    assert all(problem.bounds == task.samples[0].bounds for problem in problems)
    assert all(
        len(each.goals[0]) == 3 and (("at", "s0"), True) in each.goals[0] for each in problems
    )
    assert len({problem.goals for problem in problems}) > 8
    levels = values(problems, "battery")
    assert len(levels) > 6
    assert all(2.5 <= level <= 11 and (2 * level).denominator == 1 for level in levels)
    assert values(problems, "load") == {0}


def test_doses_come_from_those_seen_and_the_goal_stays_whole():
    task = build(DOSING, TRAY.format(2, 0, 12.5, 40, 12.5), TRAY.format(4, 40, 40, 0, 12.5))
    problems = draw(task, 30)
    assert all(shortest_plan_length(task, problem) for problem in problems)
    assert values(problems, "need") == {0, 12.5, 40}
    assert values(problems, "refills") == {2, 3, 4}
    assert all(problem.bounds == task.samples[0].bounds for problem in problems)
    assert len({problem.values for problem in problems}) > 20


def test_problems_of_random_domains_are_solvable():
    real = 0
    for seed in range(40):
        domain, samples, sensed = random_setting(Random(seed), EXTRAS)
        task = build(domain.pddl(), *map(domain.problem_pddl, samples), sensed=sensed)
        for problem in draw(task, 2):
            length = shortest_plan_length(task, problem)
            assert length is not None, seed
            real += length > 0
    assert real > 45
