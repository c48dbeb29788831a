"""Machines whose steps overlap, and a check of their timed plans."""

from dataclasses import dataclass
from pathlib import Path

from caseplan.model.strategy import LOCAL_SEARCH
from caseplan_host import packs
from caseplan_host.pddl.writer import write_timed_plan
from caseplan_host.running.answering import Run, answers
from caseplan_host.running.checking import check_plan
from tests.core.planning.worlds import build

EXAMPLE = Path(__file__).parents[3] / "examples/cafe"

BOTS = (
    """(define (domain bots) (:types bot job)
      (:predicates (idle ?r - bot) (todo ?j - job) (has ?r - bot ?j - job) (done ?j - job)
                   (open ?j - job))
      (:durative-action fetch :parameters (?r - bot ?j - job) :duration (= ?duration 4)
        :condition (at start (and (idle ?r) (todo ?j)))
        :effect (and (at start (and (not (idle ?r)) (not (todo ?j)))) (at end (has ?r ?j))))
      (:durative-action work :parameters (?r - bot ?j - job) :duration (= ?duration 6)
        :condition (and (at start (has ?r ?j)) (over all (open ?j)))
        :effect (and (at start (not (has ?r ?j))) (at end (and (idle ?r) (done ?j))))))""",
    """(define (problem p) (:domain bots) (:objects r1 r2 - bot a b c d - job)
      (:init (idle r1) (idle r2) (todo a) (todo b) (todo c) (todo d)
             (open a) (open b) (open c) (open d))
      (:goal (and (done a) (done b) (done c) (done d))))""",
)

# A washer is busy, and has taken its soap, from the start of a wash.
LAUNDRY = (
    """(define (domain laundry) (:types load washer)
      (:predicates (dirty ?l - load) (wet ?l - load) (dry ?l - load) (due ?l - load)
                   (free ?w - washer) (drum))
      (:functions (soap) (lasts ?w - washer) (dries ?l - load))
      (:durative-action wash :parameters (?l - load ?w - washer) :duration (= ?duration (lasts ?w))
        :condition (at start (and (dirty ?l) (free ?w) (>= (soap) 1)))
        :effect (and (at start (and (not (dirty ?l)) (not (free ?w)) (decrease (soap) 1)))
                     (at end (and (free ?w) (wet ?l)))))
      (:durative-action tumble :parameters (?l - load) :duration (= ?duration (dries ?l))
        :condition (and (at start (and (wet ?l) (drum))) (at end (due ?l)))
        :effect (and (at start (and (not (wet ?l)) (not (drum))))
                     (at end (and (drum) (dry ?l))))))""",
    """(define (problem p) (:domain laundry) (:objects a b c - load quick slow - washer)
      (:init (dirty a) (dirty b) (dirty c) (due a) (due b) (due c) (free quick) (free slow) (drum)
             (= (soap) 3) (= (lasts quick) 30) (= (lasts slow) 45)
             (= (dries a) 25) (= (dries b) 40) (= (dries c) 30)
             (at 56 (not (due a))) (at 96 (not (due b))))
      (:goal (and (dry a) (dry b) (dry c))) (:metric minimize (total-time)))""",
)

# Heaters share a supply, and each counts what it has done.
OVENS = (
    """(define (domain ovens) (:types oven) (:predicates (baked ?o - oven))
      (:functions (load) (supply) (draw ?o - oven) (batches))
      (:durative-action bake :parameters (?o - oven) :duration (= ?duration 10)
        :condition (over all (<= (load) (supply)))
        :effect (and (at start (increase (load) (draw ?o))) (at end (decrease (load) (draw ?o)))
                     (at end (baked ?o)) (at end (increase (batches) 1)))))""",
    """(define (problem p) (:domain ovens) (:objects a b c d - oven)
      (:init (= (load) 0) (= (supply) 5) (= (batches) 0)
             (= (draw a) 3) (= (draw b) 3) (= (draw c) 2) (= (draw d) 2))
      (:goal (and (baked a) (baked b) (baked c) (baked d) (>= (batches) 4))))""",
)

# It charges at 2 a second for as long as it likes, at a price, and drives at 3 a second.
ROVER = (
    """(define (domain rover) (:predicates (out) (back)) (:functions (charge) (bill))
      (:durative-action plug :duration (and (>= ?duration 1) (<= ?duration 60))
        :condition (and (at start (not (out))) (over all (<= (charge) 100)))
        :effect (and (increase (charge) (* #t 2)) (at end (increase (bill) (* 0.5 ?duration)))))
      (:durative-action go :duration (= ?duration 10)
        :condition (and (at start (not (out))) (over all (>= (charge) 5)))
        :effect (and (at start (out)) (decrease (charge) (* 3 #t)) (at end (back)))))""",
    """(define (problem p) (:domain rover) (:init (= (charge) 20) (= (bill) 0))
      (:goal (back)) (:metric minimize (+ (* 2 (total-time)) (bill))))""",
)

_STOPS = [f"s{number}" for number in range(6)]
_ROADS = [(a, b) for a in _STOPS for b in _STOPS if abs(int(a[1]) - int(b[1])) == 1]
VANS = (
    """(define (domain vans) (:types van stop)
      (:predicates (at ?v - van ?s - stop) (road ?a ?b - stop) (open ?s - stop) (served ?s - stop))
      (:functions (far ?a ?b - stop))
      (:durative-action drive :parameters (?v - van ?a ?b - stop)
        :duration (= ?duration (far ?a ?b))
        :condition (at start (and (at ?v ?a) (road ?a ?b)))
        :effect (and (at start (not (at ?v ?a))) (at end (at ?v ?b))))
      (:durative-action serve :parameters (?v - van ?s - stop) :duration (= ?duration 1)
        :condition (over all (and (at ?v ?s) (open ?s))) :effect (at end (served ?s))))""",
    f"""(define (problem p) (:domain vans) (:objects v w - van {" ".join(_STOPS)} - stop)
      (:init (at v s2) (at w s3) {" ".join(f"(open {stop})" for stop in _STOPS)}
             {" ".join(f"(road {a} {b}) (= (far {a} {b}) 5)" for a, b in _ROADS)})
      (:goal (and (served s0) (served s5))))""",
)


def overlapping(path, world, kind="whole", sensed=(), **options):
    usual = {"overlap": True, "passes": LOCAL_SEARCH, "effort": 160_000, "merging": False}
    return build(path, world, kind, sensed, **usual | options)


@dataclass
class Solved:
    reply: dict
    text: str
    fault: str | None


def solve(pack, problem, run=None):
    """Plan for the text of a problem, and check the timed plan against the PDDL."""
    loaded, file, plan = packs.load(pack), pack.with_name("p.pddl"), pack.with_name("p.plan")
    file.write_text(problem)
    (reply,) = answers(pack, [loaded.read_problem(file)], run or Run())
    timed = map(tuple, reply["steps"]), reply.get("starts", ()), reply.get("durations", ())
    plan.write_text(write_timed_plan(*timed))
    return Solved(reply, plan.read_text(), check_plan(loaded, file, plan)[1])
