"""Machines that choose among time slots, and machines that cover many places.

Each function draws a domain, a problem, and its least cost: exact for slots, and a bound for tours.
"""

from itertools import product
from random import Random

from caseplan_host import api, grounding, packs, pddl


def train(pack, machine):
    files = [pack.with_name(f"{n}.pddl") for n in range(4)]
    draws = [machine(Random(f"sample {n}")) for n in range(3)]
    for file, text in zip(files, [draws[0][0], *(each[1] for each in draws)], strict=True):
        file.write_text(text)
    api.train(files[0], files[1:], output=pack, budget=2048)


def drawn(pack, machine, count):
    """Problems as `plan` takes them, each with its least cost."""
    signature = packs.load(pack).signature
    for seed in range(count):
        _, text, best = machine(Random(seed))
        problem = grounding.read_problem(pddl.Source("p.pddl", text), signature)
        yield (packs.spell_state(problem), packs.spell_goal(problem, 0)), best


def _problem(objects, init, goal, metric=""):
    return (
        f"(define (problem p) (:domain d) (:objects {objects})\n(:init ({') ('.join(init)}))\n"
        f"(:goal (and ({') ('.join(goal)}))) {metric and f'(:metric minimize ({metric}))'})"
    )


def _prices(rng, slots):
    return [15 + abs(hour * 24 // slots % 12 - 6) * 3 + rng.randint(0, 8) for hour in range(slots)]


def _cheapest(start, steps):
    # `steps` has a function for each slot, from a state to its successors with their costs.
    costs = {start: 0}
    for successors in steps:
        before, costs = costs, {}
        for state, cost in before.items():
            for after, more in successors(state):
                costs[after] = min(costs.get(after, cost + more), cost + more)
    return costs


PUMP = """(define (domain d) (:requirements :typing :numeric-fluents) (:types slot)
 (:functions (clock) (index ?s - slot) (tariff ?s - slot) (demand ?s - slot) (level) (total-cost))
 (:action rest :parameters (?s - slot)
  :precondition (and (= (clock) (index ?s)) (>= (level) (demand ?s)))
  :effect (and (increase (clock) 1) (decrease (level) (demand ?s))))
 (:action slow :parameters (?s - slot)
  :precondition (and (= (clock) (index ?s)) (>= (+ (level) 3) (demand ?s)) (<= (level) 17))
  :effect (and (increase (clock) 1) (increase (level) (- 3 (demand ?s)))
               (increase (total-cost) (* 2 (tariff ?s)))))
 (:action fast :parameters (?s - slot)
  :precondition (and (= (clock) (index ?s)) (<= (level) 14))
  :effect (and (increase (clock) 1) (increase (level) (- 6 (demand ?s)))
               (increase (total-cost) (* 5 (tariff ?s))))))"""


def pump(rng, slots=24):
    """A water tower. Its clock is a number."""
    tariffs, demands = _prices(rng, slots), [rng.randint(0, 4) for _ in range(slots)]
    level = rng.randint(4, 12)
    init = ["= (clock) 0", f"= (level) {level}", "= (total-cost) 0"]
    for s, (tariff, demand) in enumerate(zip(tariffs, demands, strict=True)):
        init += [f"= (index s{s}) {s}", f"= (tariff s{s}) {tariff}", f"= (demand s{s}) {demand}"]

    def step(tariff, demand):
        return lambda now: [
            (now + flow - demand, power * tariff)
            for flow, power in ((0, 0), (3, 2), (6, 5))
            if now + flow >= demand and now + flow <= 20
        ]

    ends = _cheapest(level, map(step, tariffs, demands))
    objects = " ".join(f"s{s}" for s in range(slots)) + " - slot"
    goal = [f"= (clock) {slots}", ">= (level) 8"]
    best = min(cost for end, cost in ends.items() if end >= 8)
    return PUMP, _problem(objects, init, goal, "total-cost"), best


HEATER = """(define (domain d) (:requirements :typing :numeric-fluents) (:types slot)
 (:predicates (now ?s - slot) (next ?a ?b - slot))
 (:functions (warmth) (least ?s - slot) (tariff ?s - slot) (total-cost))
 (:action coast :parameters (?a ?b - slot)
  :precondition (and (now ?a) (next ?a ?b) (>= (warmth) (least ?a)))
  :effect (and (not (now ?a)) (now ?b) (assign (warmth) (+ 1 (* 0.9 (warmth))))))
 (:action heat :parameters (?a ?b - slot)
  :precondition (and (now ?a) (next ?a ?b) (>= (warmth) (least ?a)) (<= (warmth) 23))
  :effect (and (not (now ?a)) (now ?b) (assign (warmth) (+ 3.5 (* 0.9 (warmth))))
               (increase (total-cost) (tariff ?a)))))"""


def heater(rng, slots=24):
    """A room that cools. No two schedules give it the same temperature."""
    tariffs, warmth = _prices(rng, slots), rng.randint(170, 210) / 10
    least = [19 if 7 <= s * 24 // slots < 10 or s * 24 // slots >= 17 else 15 for s in range(slots)]
    init = ["now s0", f"= (warmth) {warmth}", "= (total-cost) 0"]
    for s in range(slots):
        init += [f"next s{s} s{s + 1}", f"= (tariff s{s}) {tariffs[s]}"]
        init += [f"= (least s{s}) {least[s]}"]

    def step(tariff, floor):
        ways = ((1, 0, 99), (3.5, tariff, 23))
        return lambda now: [
            (round(gain + 0.9 * now, 3), cost) for gain, cost, most in ways if floor <= now <= most
        ]

    best = min(_cheapest(warmth, map(step, tariffs, least)).values())
    objects = " ".join(f"s{s}" for s in range(slots + 1)) + " - slot"
    return HEATER, _problem(objects, init, [f"now s{slots}"], "total-cost"), best


SHOWER = """(define (domain d) (:requirements :typing :numeric-fluents :negative-preconditions)
 (:types slot) (:predicates (now ?s - slot) (next ?a ?b - slot) (used ?s - slot))
 (:functions (litres) (tariff ?s - slot) (total-cost))
 (:action wait :parameters (?a ?b - slot) :precondition (and (now ?a) (next ?a ?b))
  :effect (and (not (now ?a)) (now ?b)))
 (:action warm :parameters (?a ?b - slot) :precondition (and (now ?a) (next ?a ?b) (not (used ?a)))
  :effect (and (used ?a) (increase (litres) 15) (increase (total-cost) (tariff ?a)))))"""


def shower(rng, slots=24):
    """Hot water for the morning. There are 2**24 ways to have used the slots."""
    tariffs, litres = _prices(rng, slots), rng.randint(40, 120)
    init = ["now s0", "= (litres) 0", "= (total-cost) 0"]
    for s, tariff in enumerate(tariffs):
        init += [f"next s{s} s{s + 1}", f"= (tariff s{s}) {tariff}"]
    objects = " ".join(f"s{s}" for s in range(slots + 1)) + " - slot"
    best = sum(sorted(tariffs)[: -(-litres // 15)])
    return SHOWER, _problem(objects, init, [f">= (litres) {litres}"], "total-cost"), best


KILN = """(define (domain d) (:requirements :typing :numeric-fluents :negative-preconditions)
 (:types slot job)
 (:predicates (past ?s - slot) (next ?a ?b - slot) (fired ?j - job) (ready ?j - job ?s - slot))
 (:functions (load ?s - slot) (power ?j - job) (tariff ?s - slot) (total-cost))
 (:action wait :parameters (?a ?b - slot)
  :precondition (and (past ?a) (next ?a ?b) (not (past ?b))) :effect (past ?b))
 (:action fire :parameters (?j - job ?a ?b - slot)
  :precondition (and (past ?a) (next ?a ?b) (not (past ?b)) (not (fired ?j)) (ready ?j ?b)
                     (<= (+ (load ?b) (power ?j)) 5))
  :effect (and (fired ?j) (increase (load ?b) (power ?j))
               (increase (total-cost) (* (power ?j) (tariff ?b))))))"""


def kiln(rng, slots=12):
    """Jobs that share a fuse. Its clock is a growing set of facts, and each slot has a number."""
    tariffs, powers = _prices(rng, slots), [2, 3, 3, 4]
    firsts = [rng.randint(0, slots // 2) for _ in powers]
    init = ["past s0", "= (total-cost) 0", *(f"= (power j{j}) {p}" for j, p in enumerate(powers))]
    for s in range(slots):
        init += [f"next s{s} s{s + 1}", f"= (tariff s{s + 1}) {tariffs[s]}", f"= (load s{s + 1}) 0"]
        init += [f"ready j{j} s{s + 1}" for j, first in enumerate(firsts) if s >= first]
    best = min(
        sum(power * tariffs[s] for power, s in zip(powers, times, strict=True))
        for times in product(*(range(first, slots) for first in firsts))
        if all(sum(p for p, t in zip(powers, times, strict=True) if t == s) <= 5 for s in times)
    )
    objects = " ".join(f"s{s}" for s in range(slots + 1)) + " - slot j0 j1 j2 j3 - job"
    return KILN, _problem(objects, init, [f"fired j{j}" for j in range(4)], "total-cost"), best


_WAYS = {"east": (1, 0), "north": (0, 1), "west": (-1, 0), "south": (0, -1)}
_name = "c{0[0]}-{0[1]}".format


def _floor(rng, side):
    # The cells as objects, the facts about what is blocked, the cells in reach, and all links.
    cells = list(product(range(side), repeat=2))
    blocked = rng.sample([cell for cell in cells if sum(cell) > 1], side * side // 14)
    links = [(a, (a[0] + x, a[1] + y), way) for a in cells for way, (x, y) in _WAYS.items()]
    links = [link for link in links if 0 <= min(link[1]) <= max(link[1]) < side]
    reached = [(0, 0)]
    for cell in reached:
        reached += [b for a, b, _ in links if a == cell and b not in blocked + reached]
    facts = ["at c0-0", *(f"blocked {_name(cell)}" for cell in blocked)]
    return " ".join(map(_name, cells)) + " - cell", facts, sorted(reached), links


VACUUM = """(define (domain d) (:requirements :typing :numeric-fluents :negative-preconditions)
 (:types cell)
 (:predicates (at ?c - cell) (link ?a ?b - cell) (blocked ?c - cell) (dirty ?c - cell)
              (dock ?c - cell))
 (:functions (battery) (capacity))
 (:action move :parameters (?a ?b - cell)
  :precondition (and (at ?a) (link ?a ?b) (not (blocked ?b)) (>= (battery) 1))
  :effect (and (not (at ?a)) (at ?b) (decrease (battery) 1)))
 (:action clean :parameters (?c - cell) :precondition (and (at ?c) (dirty ?c) (>= (battery) 2))
  :effect (and (not (dirty ?c)) (decrease (battery) 2)))
 (:action charge :parameters (?c - cell) :precondition (and (at ?c) (dock ?c))
  :effect (assign (battery) (capacity))))"""


def vacuum(rng, side=8, share=1.0):
    """It cleans as a step of its own, and has to go back to charge."""
    objects, init, cells, links = _floor(rng, side)
    dirty = [_name(cell) for cell in cells if rng.random() < share]
    init += [f"link {_name(a)} {_name(b)}" for a, b, _ in links] + [f"dirty {c}" for c in dirty]
    full = int(1.4 * side * side)
    init += ["dock c0-0", f"= (capacity) {full}", f"= (battery) {rng.randint(full // 2, full)}"]
    goal = ["at c0-0", *(f"not (dirty {cell})" for cell in dirty)]
    return VACUUM, _problem(objects, init, goal), 2 * len(dirty)


SWEEPER = """(define (domain d) (:requirements :typing :adl :action-costs) (:types cell way)
 (:predicates (at ?c - cell) (facing ?w - way) (link ?a ?b - cell ?w - way) (left ?v ?w - way)
              (blocked ?c - cell) (dusty ?c - cell) (swept ?c - cell))
 (:functions (total-cost))
 (:action forward :parameters (?a ?b - cell ?w - way)
  :precondition (and (at ?a) (facing ?w) (link ?a ?b ?w) (not (blocked ?b)))
  :effect (and (not (at ?a)) (at ?b) (when (dusty ?b) (swept ?b)) (increase (total-cost) 3)))
 (:action turn :parameters (?v ?w - way)
  :precondition (and (facing ?v) (or (left ?v ?w) (left ?w ?v)))
  :effect (and (not (facing ?v)) (facing ?w) (increase (total-cost) 1))))"""


def sweeper(rng, side=8):
    """It has a heading, and marks a cell by a conditional effect of moving."""
    objects, init, cells, links = _floor(rng, side)
    init += [f"link {_name(a)} {_name(b)} {way}" for a, b, way in links]
    init += [
        f"left {a} {b}" for a, b in zip(_WAYS, ("north", "west", "south", "east"), strict=True)
    ]
    init += ["facing east", "= (total-cost) 0", *(f"dusty {_name(cell)}" for cell in cells)]
    goal = [f"swept {_name(cell)}" for cell in cells[1:]]
    objects += f" {' '.join(_WAYS)} - way"
    return SWEEPER, _problem(objects, init, goal, "total-cost"), 3 * len(goal) + 2 * side - 2
