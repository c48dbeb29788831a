"""Small domains, and untrained packs of them with chosen settings."""

import random

from caseplan.model.strategy import (
    BRANCH_AND_BOUND,
    GROUND_GOALS,
    JOBS_ONLY,
    LIFTED_GOALS,
    LOCAL_SEARCH,
    MERGING,
    NOVELTY,
    ROUTES,
    TOURS,
)
from caseplan_host import grounding, packs, pddl
from caseplan_host.packs.layer_tables import layer_sections
from caseplan_host.packs.records import Settings
from caseplan_host.packs.route_tables import route_sections
from caseplan_host.packs.tables import Layout
from caseplan_host.packs.tour_tables import tour_sections

KINDS = {"whole": JOBS_ONLY, "ground": GROUND_GOALS, "lifted": LIFTED_GOALS}
IMPROVING = {"passes": LOCAL_SEARCH | BRANCH_AND_BOUND | NOVELTY, "effort": 16384}
"""For `build`: the passes and the searches that any domain may have."""

# Section 4 of the planning paper: act(x, y) deletes x and inserts y.
PAPER = (
    """(define (domain paper) (:predicates (has ?x) (link ?x ?y))
      (:action act :parameters (?x ?y) :precondition (and (has ?x) (link ?x ?y))
        :effect (and (not (has ?x)) (has ?y))))""",
    """(define (problem p) (:domain paper) (:objects a b c d g h j)
      (:init (has a) (has b) (link a g) (link g h) (link h j) (link j c) (link b d))
      (:goal (and (has c) (has d))))""",
)

# hall - lab - store is cheap, hall - store is dear, and nothing leads out of the pit.
ROOMS = (
    """(define (domain rooms) (:types place box)
      (:predicates (at ?p - place) (in ?b - box ?p - place) (held ?b - box) (busy)
                   (shut ?p - place) (way ?p ?q - place))
      (:functions (total-cost) (far ?p ?q - place))
      (:action go :parameters (?p ?q - place)
        :precondition (and (at ?p) (way ?p ?q) (not (shut ?q)))
        :effect (and (not (at ?p)) (at ?q) (increase (total-cost) (far ?p ?q))))
      (:action take :parameters (?b - box ?p - place)
        :precondition (and (at ?p) (in ?b ?p) (not (busy)))
        :effect (and (not (in ?b ?p)) (held ?b) (busy) (increase (total-cost) 1)))
      (:action put :parameters (?b - box ?p - place) :precondition (and (at ?p) (held ?b))
        :effect (and (in ?b ?p) (not (held ?b)) (not (busy)) (increase (total-cost) 1))))""",
    """(define (problem p) (:domain rooms)
      (:objects hall lab store pit café - place red blue - box)
      (:init (at hall) (in red lab) (in blue store)
        (way hall lab) (way lab hall) (way lab store) (way store lab) (way hall store)
        (way store hall) (way hall pit) (way hall café) (way café hall)
        (= (far hall lab) 2) (= (far lab hall) 2) (= (far lab store) 2) (= (far store lab) 2)
        (= (far hall store) 9) (= (far store hall) 9) (= (far hall pit) 1)
        (= (far hall café) 1) (= (far café hall) 1))
      (:goal (and (in red hall) (in blue hall))) (:metric minimize (total-cost)))""",
)

# Moving the bag moves what is in it.
BAG = (
    """(define (domain bag) (:types place thing)
      (:predicates (bag-at ?p - place) (at ?t - thing ?p - place) (packed ?t - thing))
      (:action move :parameters (?p ?q - place) :precondition (and (bag-at ?p) (not (= ?p ?q)))
        :effect (and (not (bag-at ?p)) (bag-at ?q)
          (forall (?t - thing) (when (packed ?t) (and (not (at ?t ?p)) (at ?t ?q))))))
      (:action pack :parameters (?t - thing ?p - place)
        :precondition (and (bag-at ?p) (at ?t ?p)) :effect (packed ?t))
      (:action unpack :parameters (?t - thing) :precondition (packed ?t)
        :effect (not (packed ?t))))""",
    """(define (problem p) (:domain bag) (:objects home work gym - place key pen cup - thing)
      (:init (bag-at home) (at key home) (at pen work) (at cup gym))
      (:goal (and (at key work) (at pen gym) (at cup home))))""",
)

# Numbers and durations. Filling takes longer the emptier the can is.
GARDEN = (
    """(define (domain garden) (:types place) (:constants tap - place)
      (:predicates (at ?p - place))
      (:functions (battery) (can) (wet ?p - place) (far ?p ?q - place) (poured))
      (:durative-action go :parameters (?p ?q - place) :duration (= ?duration (far ?p ?q))
        :condition (at start (and (at ?p) (>= (battery) (far ?p ?q))))
        :effect (and (at start (not (at ?p)))
                     (at end (and (at ?q) (decrease (battery) (far ?p ?q))))))
      (:durative-action fill :duration (= ?duration (/ (- 4 (can)) 3))
        :condition (at start (and (at tap) (< (can) 3))) :effect (at end (assign (can) 3)))
      (:durative-action pour :parameters (?p - place) :duration (= ?duration 0.25)
        :condition (at start (and (at ?p) (>= (can) 0.5)))
        :effect (at end (and (decrease (can) 0.5) (increase (wet ?p) 0.5) (increase (poured) 1))))
      (:action charge :precondition (at tap) :effect (assign (battery) 10)))""",
    """(define (problem p) (:domain garden) (:objects a b - place)
      (:init (at tap) (= (battery) 10) (= (can) 0) (= (wet a) 0) (= (wet b) 0) (= (wet tap) 0)
        (= (far tap a) 2.5) (= (far a tap) 2.5) (= (far a b) 1) (= (far b a) 1))
      (:goal (and (>= (wet b) 1) (> (wet a) (wet b)))))""",
)

TOWERS = (
    """(define (domain towers) (:predicates (on ?x ?y) (low ?x) (top ?x) (held ?x) (idle))
      (:action lift :parameters (?x) :precondition (and (low ?x) (top ?x) (idle))
        :effect (and (held ?x) (not (low ?x)) (not (top ?x)) (not (idle))))
      (:action lower :parameters (?x) :precondition (held ?x)
        :effect (and (low ?x) (top ?x) (idle) (not (held ?x))))
      (:action unpile :parameters (?x ?y) :precondition (and (on ?x ?y) (top ?x) (idle))
        :effect (and (held ?x) (top ?y) (not (on ?x ?y)) (not (top ?x)) (not (idle))))
      (:action pile :parameters (?x ?y) :precondition (and (held ?x) (top ?y) (not (= ?x ?y)))
        :effect (and (on ?x ?y) (top ?x) (idle) (not (held ?x)) (not (top ?y)))))""",
    """(define (problem p) (:domain towers) (:objects a b c d e f)
      (:init (idle) (low a) (on b a) (on c b) (on d c) (on e d) (on f e) (top f))
      (:goal (and (on a b) (on b c) (on c d))))""",
)

# Any tool suits the first five jobs, and only the first five tools suit the rest.
_FITS = [f"(fits t{t} j{j})" for j in range(10) for t in range(10 if j < 5 else 5)]
TOOLS = (
    """(define (domain tools) (:types tool job)
      (:predicates (sharp ?t - tool) (fits ?t - tool ?j - job) (done ?j - job))
      (:action work :parameters (?t - tool ?j - job) :precondition (and (sharp ?t) (fits ?t ?j))
        :effect (and (done ?j) (not (sharp ?t)))))""",
    f"""(define (problem p) (:domain tools)
      (:objects {" ".join(f"t{n} - tool j{n} - job" for n in range(10))})
      (:init {" ".join(_FITS)} {" ".join(f"(sharp t{n})" for n in range(10))})
      (:goal (and {" ".join(f"(done j{n})" for n in range(10))})))""",
)

# More objects than a byte can number.
_CELLS = [f"c{number}" for number in range(300)]
LANE = (
    PAPER[0],
    f"""(define (problem p) (:domain paper) (:objects {" ".join(_CELLS)})
      (:init (has c0) {" ".join(f"(link c{n} c{n + 1})" for n in range(299))}) (:goal (has c9)))""",
)


def build(
    path, world, kind, sensed=(), settings=None, editable=(), spares=None, merging=True, **strategy
):
    """Write a pack with an empty store, and return its path."""
    domain, sample = pddl.Source("domain.pddl", world[0]), pddl.Source("sample.pddl", world[1])
    timing = strategy.pop("timed", ()), not strategy.pop("overlap", False)
    task = grounding.compile_task(domain, [sample], sensed, editable, spares, None, *timing)
    layout = Layout(task)
    plain = len(layout.operators.all) == len(task.actions) and not task.fluents
    strategy["passes"] = strategy.get("passes", 0) | MERGING * (plain and merging)
    usual = {"stride": 6}
    usual |= {"arena_words": 4096, "most_steps": 256}
    routes = route_sections(layout) if strategy.get("passes", 0) & ROUTES else {}
    routes |= tour_sections(layout) if strategy["passes"] & TOURS else {}
    routes |= layer_sections(layout) if strategy["passes"] & BRANCH_AND_BOUND else {}
    packs.save(
        path,
        layout.sections(kind == "lifted")
        | routes
        | packs.Strategy(KINDS[kind], **usual | strategy).section()
        | packs.empty_store(
            layout.operators.facts, KINDS[kind], settings or Settings(1024, 28, 140)
        )
        | packs.host_section(domain, [sample], task),
    )
    return path


def per_goal(planner):
    """`planner`, which from now on neither recalls nor learns whole jobs."""
    planner.parts.cycle.finder.recall = None
    return planner


def problems(world, count, seed=0):
    """Random states and goals, as `Planner.plan` takes them. Some have no plan."""
    draw = random.Random(seed)

    def towers():
        names = draw.sample("abcdef", 6)
        facts = [f"low {names[0]}", f"top {names[-1]}"]
        for below, above in zip(names, names[1:], strict=False):  # noqa: RUF007
            split = draw.random() < 0.3
            facts += [f"top {below}", f"low {above}"] if split else [f"on {above} {below}"]
        return facts

    def problem():
        if world is TOWERS:
            return ["idle", *towers()], [fact for fact in towers() if fact.startswith("on")]
        if world is TOOLS:
            return [f"sharp t{n}" for n in range(10)], [f"done j{n}" for n in range(10)]
        if world is GARDEN:
            names = ("battery", "can", "wet a", "wet b", "wet tap")
            state = ["at tap", *(f"{name} = {draw.randrange(6) / 2}" for name in names)]
            return state, [f"wet {draw.choice('ab')} >= 3", f"at {draw.choice(['a', 'tap'])}"]
        if world is BAG:
            places = ["home", "work", "gym"]
            state, goal = (
                [f"at {t} {draw.choice(places)}" for t in ("key", "pen", "cup")] for _ in "sg"
            )
            return [f"bag-at {draw.choice(places)}", *state], goal
        places = ["hall", "lab", "store", "café"]
        state, goal = ([f"in {b} {draw.choice(places)}" for b in ("red", "blue")] for _ in "sg")
        shut = [f"shut {place}" for place in places if draw.random() < 0.15]
        return [f"at {draw.choice(places)}", *state, *shut], goal

    return [problem() for _ in range(count)]
