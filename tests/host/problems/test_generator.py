"""Generated problems are solvable, varied, and like the samples."""

from collections import Counter
from pathlib import Path
from random import Random
from statistics import mean, median

import pytest

from caseplan_host.grounding import compile_task, read_problem, signature
from caseplan_host.pddl import Source, read_source, write_problem
from caseplan_host.training.problems import Generator
from caseplan_host.training.problems.world import World, mask, members
from tests.host.random_domains import random_setting
from tests.host.task_semantics import meets, shortest_plan_length

EXAMPLES = Path(__file__).parents[3] / "examples"
POST = """(define (domain post) (:types room parcel)
  (:predicates (here ?r - room) (way ?a ?b - room) (waiting ?p - parcel ?r - room)
    (address ?p - parcel ?r - room) (carried ?p - parcel) (left ?p - parcel ?r - room))
  (:action go :parameters (?a ?b - room) :precondition (and (here ?a) (way ?a ?b))
    :effect (and (not (here ?a)) (here ?b)))
  (:action collect :parameters (?p - parcel ?r - room) :precondition (and (here ?r) (waiting ?p ?r))
    :effect (and (not (waiting ?p ?r)) (carried ?p)))
  (:action leave :parameters (?p - parcel ?r - room) :precondition (and (here ?r) (carried ?p))
    :effect (and (not (carried ?p)) (left ?p ?r))))"""
ROUND = """(define (problem round) (:domain post)
  (:objects a b c d e - room p1 p2 p3 p4 p5 p6 - parcel)
  (:init (here a) (way a b) (way b a) (way b c) (way c b) (way c d) (way d c) (way d e) (way e d)
    (way e a) (way a e) (waiting p1 b) (waiting p2 c) (address p1 d) (address p2 e))
  (:goal {}))"""


def post(goal="(and (left p1 d) (left p2 e))", sensed=("way", "waiting", "address")):
    return compile_task(Source("post", POST), [Source("round", ROUND.format(goal))], sensed)


def load(folder, pattern):
    samples = [read_source(path) for path in sorted(folder.glob(pattern))]
    return compile_task(read_source(folder / "domain.pddl"), samples)


def draw(task, count=30, seed=1, length=lambda problem: None):
    generator = Generator(task, seed, length)
    return [generator.draw() for _ in range(count)]


def facts(problem, predicate):
    return [fact[1:] for fact in problem.state if fact[0] == predicate]


@pytest.mark.parametrize("count", [0, 1, 5, 500, 1000])
def test_sparse_and_dense_masks_list_their_members(count):
    numbers = sorted(Random(count).sample(range(1000), count), reverse=True)
    assert members(mask(numbers)) == numbers


def test_the_seed_decides():
    task = post()
    assert draw(task, 5) == draw(task, 5) != draw(task, 5, seed=2)


def test_problems_of_random_domains_are_solvable_and_fit_the_task():
    real = 0
    for seed in range(40):
        domain, samples, sensed = random_setting(Random(seed))
        sources = [Source("sample", domain.problem_pddl(sample)) for sample in samples]
        task = compile_task(Source("domain", domain.pddl()), sources, sensed)
        for problem in draw(
            task,
            3,
            length=lambda each, t=task: shortest_plan_length(t, each) if each in t.samples else 3,
        ):
            length = shortest_plan_length(task, problem)
            assert length is not None, seed
            real += length > 0
            assert (
                read_problem(Source("p", write_problem(task, problem)), signature(task)) == problem
            )
    assert real > 105


def test_sensed_facts_vary_and_keep_their_form():
    problems = draw(post(), 60)
    for problem in problems:
        ways = set(facts(problem, "way"))
        assert ways == {(b, a) for a, b in ways if a != b}
        waiting, addresses = dict(facts(problem, "waiting")), dict(facts(problem, "address"))
        assert len(waiting) == len(facts(problem, "waiting")) == 2
        assert waiting.keys() == addresses.keys()
        assert {atom[1:] for atom, _ in problem.goals[0]} <= set(addresses.items())
    assert 9 <= mean(len(facts(problem, "way")) for problem in problems) <= 11
    assert len({tuple(facts(problem, "way")) for problem in problems}) > 15
    assert len({order for problem in problems for order in facts(problem, "waiting")}) > 20


@pytest.mark.parametrize(
    "goal",
    [
        "(and)",
        "(here a)",
        "(left p6 a)",
        "(way a c)",
        "(and (here a) (here b))",
        "(not (waiting p1 b))",
    ],
)
def test_any_sample_goal_leads_to_real_problems(goal):
    task = post(goal, sensed=())
    for problem in draw(task, 10, length=lambda each: shortest_plan_length(task, each)):
        assert shortest_plan_length(task, problem)


def test_a_goal_about_every_object_is_kept_whole_where_the_starts_vary():
    task = post("(forall (?p - parcel ?r - room) (not (waiting ?p ?r)))", sensed=["waiting"])
    assert {problem.goals for problem in draw(task)} == {task.samples[0].goals}


def test_a_task_in_which_nothing_can_happen():
    problem = "(define (problem idle) (:domain post) (:init) (:goal (and)))"
    task = compile_task(Source("post", POST), [Source("idle", problem)])
    assert draw(task, 1)[0].goals == ((),)


def test_calibration_follows_the_samples_within_forty_calls():
    task = load(EXAMPLES / "arm", "sample*.pddl")

    def unmet(problem):
        return sum((atom in problem.state) != value for atom, value in problem.goals[0])

    def typical(target):
        calls = []

        def length(problem):
            calls.append(problem)
            return target if problem in task.samples else unmet(problem)

        problems = draw(task, length=length)
        assert len(calls) <= 40
        return median(map(unmet, problems))

    assert typical(2) < typical(6) == 6


def test_the_cart_always_goes_home():
    task = load(EXAMPLES / "cart", "sample*.pddl")
    problems = draw(task)
    assert all((("cart-at", "dock"), True) in problem.goals[0] for problem in problems)
    assert median(len(problem.goals[0]) for problem in problems) == 5
    for predicate in ("open", "battery", "cart-at", "at"):
        assert len({tuple(facts(problem, predicate)) for problem in problems}) > 4


@pytest.mark.parametrize(
    ("folder", "pattern", "kept", "absent"),
    [
        ("blocks", "*12-0*", ["handempty"], ["holding"]),
        ("depot", "p03*", ["available"], ["in", "lifting"]),
        ("logistics00", "prob*", [], ["in"]),
        ("miconic", "s10*", [], ["boarded", "served"]),
        ("nomystery-opt11-strips", "p03*", ["fuel"], ["in"]),
        ("rovers", "p05*", ["at_soil_sample", "empty"], ["have_image", "calibrated"]),
        ("sokoban-opt08-strips", "p02*", [], []),
    ],
)
def test_competition_problems_look_like_their_sample(ipc, folder, pattern, kept, absent):
    task = load(ipc / folder, pattern)
    (sample,) = task.samples
    problems = draw(task)
    wanted = Counter(atom[0] for atom, _ in sample.goals[0])
    for problem in problems:
        assert all(facts(problem, name) == facts(sample, name) for name in kept)
        assert not any(facts(problem, name) for name in absent)
        assert Counter(atom[0] for atom, _ in problem.goals[0]) <= wanted
        assert not meets(problem, problem.state)
    assert median(len(problem.goals[0]) for problem in problems) >= 0.9 * wanted.total()
    assert len({(problem.state, problem.goals) for problem in problems}) > 24


def test_types_are_inferred_where_a_domain_has_none(ipc):
    problems = draw(load(ipc / "logistics00", "prob*"))
    assert all(atom[1].startswith("obj") for each in problems for atom, _ in each.goals[0])


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        ("logistics00", "prob*"),
        ("nomystery-opt11-strips", "p03*"),
        ("sokoban-opt08-strips", "p02*"),
    ],
)
def test_plans_are_about_as_long_as_the_samples(ipc, folder, pattern):
    """Measured without a planner: the relaxed plan is a fair proxy in these three."""
    task = load(ipc / folder, pattern)
    world = World(task)

    def length(problem):
        return world.relaxed_length(world.state(problem.state), problem.goals[0])

    typical = median(map(length, draw(task, length=length)))
    assert 0.7 <= typical / length(task.samples[0]) <= 1.3
