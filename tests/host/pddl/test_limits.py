"""Each limit at N and N + 1, and inputs that explode."""

import re
import subprocess
import sys
from itertools import combinations

import pytest

from caseplan_host.errors import InputError
from caseplan_host.pddl import limits, read_source
from tests.host.pddl.courier import build

MEMORY_CAP = 512 << 20
CPU_CAP = 30


def repeat(pattern, count):
    return " ".join(pattern.format(number) for number in range(count))


def files(sections="", precondition="()", effect="(done)", parameters="", **problem):
    domain = f"""(define (domain d) (:predicates (done) (p ?x) (q ?x) (r ?x ?y)) {sections}
        (:action act :parameters ({parameters}) :precondition {precondition} :effect {effect}))"""
    return domain, problem_file(**problem)


def problem_file(objects=0, init="", goal="(done)"):
    names = repeat("o{}", objects)
    return f"(define (problem p) (:domain d) (:objects {names}) (:init {init}) (:goal {goal}))"


def pairs(count):
    return " ".join(f"(r o{number // 200} o{number % 200})" for number in range(count))


def changing(name):
    return f"(:action undo :parameters (?x) :precondition ({name} ?x) :effect (not ({name} ?x)))"


def choices(count):
    """A goal with exactly this many alternatives."""
    goal = f"(or {pairs(count)})"
    return files(effect="(forall (?x) (not (r ?x ?x)))", objects=200, goal=goal)


def eithers(count):
    pairs = list(combinations(range(40), 2))[:count]
    predicates = " ".join(f"(e{a}-{b} ?x - (either t{a} t{b}))" for a, b in pairs)
    return files(f"(:types {repeat('t{}', 40)}) (:predicates {predicates})")


SIZED = {
    "FILE_BYTES": lambda n: (files()[0].ljust(n), files()[1]),
    "NESTING": lambda n: files(precondition="(and " * (n - 2) + ")" * (n - 2)),
    "NAME_BYTES": lambda n: files(f"(:constants {'x' * n})"),
    "TYPES": lambda n: files(f"(:types {repeat('t{}', n)})"),
    "EITHERS": eithers,
    "OBJECTS": lambda n: files("(:constants c)", objects=n - 1),
    "ARGUMENTS": lambda n: files(parameters=repeat("?x{}", n), objects=1),
    "FACTS": lambda n: files(
        effect="(and (done) (forall (?x) (not (r ?x ?x))))", objects=200, init=pairs(n - 1)
    ),
    "ACTIONS": lambda n: files(
        parameters="?x ?y", precondition="(r ?x ?y)", objects=200, init=pairs(n)
    ),
    "CONDITIONS": lambda n: files(
        changing("p"), "(forall (?x) (p ?x))", objects=n, init=repeat("(p o{})", n)
    ),
    "DIGITS": lambda n: files(effect=f"(and (done) (increase (total-cost) {'9' * n}))"),
    "FLUENTS": lambda n: files(
        "(:functions (f ?x) (g))",
        "(> (g) (f o0))",
        "(and (increase (g) 1) (increase (f o0) 1))",
        objects=n - 1,
        init="(= (g) 0)" + repeat("(= (f o{}) 0)", n - 1),
    ),
    "DERIVED": lambda n: files(repeat("(:derived (d{}) (done))", n)),
    "ALTERNATIVES": choices,
}
OTHER_ROUTES = [
    ("ARGUMENTS", lambda n: files(f"(:predicates (wide {repeat('?x{}', n)}))")),
    ("ARGUMENTS", lambda n: files(precondition=f"(forall ({repeat('?x{}', n)}) (done))")),
    (
        "ACTIONS",
        lambda n: files(
            "(:action undo :parameters (?x) :precondition (q ?x) :effect (not (p ?x)))",
            "(r ?x ?y)",
            "(when (p ?x) (done))",
            "?x ?y",
            objects=200,
            init=pairs(n // 2) + repeat("(p o{})", 200) + "(q o0)" * (n % 2),
        ),
    ),
    (
        "CONDITIONS",
        lambda n: files(
            changing("p"),
            effect="(when (forall (?x) (p ?x)) (done))",
            objects=n,
            init=repeat("(p o{})", n),
        ),
    ),
    ("DIGITS", lambda n: files(precondition=f"(> (* {'10 ' * (n - 1)}) 0)")),
    (
        "NESTING",
        lambda n: files(
            "(:derived (d1) (done))"
            + "".join(f"(:derived (d{k + 1}) (d{k}))" for k in range(1, n)),
            f"(d{n})",
        ),
    ),
]


@pytest.mark.parametrize(("name", "make"), [*SIZED.items(), *OTHER_ROUTES])
def test_a_limit_admits_n_and_refuses_one_more(name, make):
    limit = getattr(limits, name)
    build(*make(limit))
    with pytest.raises(InputError, match=rf"^\w+\.pddl:.*limit (of|is) {limit:,}\b"):
        build(*make(limit + 1))


def test_the_size_of_a_file_is_in_bytes(tmp_path):
    path = tmp_path / "large.pddl"
    path.write_bytes("é".encode() * (limits.FILE_BYTES // 2))
    read_source(path)
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(InputError, match="larger than the limit"):
        read_source(path)


def test_a_sensed_predicate_with_too_many_facts():
    domain, problem = files("(:predicates (wide ?a ?b ?c ?d ?e))", objects=2000)
    with pytest.raises(InputError, match="wide is sensed, so all its type-correct facts count"):
        build(domain, problem, sensed=["wide"])


EITHER = "(forall (?x) (or (p ?x) (q ?x)))"
MAKE_ALL = "(:action make :parameters (?x) :effect (and (p ?x) (q ?x)))"
FAR = "(or (r ?x ?y) (exists (?z) (and (r ?x ?z) (far ?z ?y))))"
EXPLOSIONS = {
    "parameters": ("bindings tried.*act", files(parameters=repeat("?x{}", 16), objects=2000)),
    "facts": ("bindings tried", files(effect="(forall (?x ?y) (r ?x ?y))", objects=2000)),
    "precondition": ("action act .*alternatives", files(MAKE_ALL, EITHER, objects=2000)),
    "goal": ("the goal .*alternatives", files(MAKE_ALL, objects=60, goal=f"(or (done) {EITHER})")),
    "sums": (
        "action act .*combinations",
        files(MAKE_ALL, effect="(forall (?x) (when (p ?x) (increase (total-cost) 1)))", objects=60),
    ),
    "recursion": (
        "bindings tried|steps to expand|alternatives",
        files(
            f"(:derived (far ?x ?y) {FAR}) (:action tie :parameters (?x ?y) :effect (r ?x ?y))",
            "(far o0 o1)",
            objects=30,
        ),
    ),
    "quantifiers": (
        "steps to expand",
        files(precondition=f"(forall ({repeat('?x{}', 8)}) (not (p ?x0)))", objects=100),
    ),
    "effects": (
        "steps to expand",
        files(effect=f"(forall ({repeat('?x{}', 8)}) (not (done)))", objects=100),
    ),
    "alternatives of many actions": (
        "steps to expand",
        files(MAKE_ALL, EITHER, parameters="?a ?b ?c ?d", objects=11),
    ),
    "wide conditions of many actions": (
        "steps to expand",
        files(MAKE_ALL, "(forall (?x) (p ?x))", parameters="?a ?b", objects=240),
    ),
    "actions": (
        "bindings tried",
        files(repeat("(:action a{} :parameters (?x) :precondition (p ?x))", 3000), objects=2000),
    ),
    "tokens": ("expected", ("()" * (limits.FILE_BYTES // 2), "")),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
@pytest.mark.parametrize("name", EXPLOSIONS)
def test_an_explosion_is_refused_under_a_cap_on_memory_and_time(name, tmp_path):
    script = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP}, {MEMORY_CAP}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_CAP}, {CPU_CAP}))
from caseplan_host.errors import InputError
from caseplan_host.grounding import compile_task
from caseplan_host.pddl import read_source
try:
    compile_task(read_source("domain"), [read_source("problem")])
except InputError as error:
    print(error)
"""
    cause, (domain, problem) = EXPLOSIONS[name]
    (tmp_path / "domain").write_text(domain)
    (tmp_path / "problem").write_text(problem)
    message = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert re.search(cause, message), message


def test_peak_memory_at_ten_times_the_usual_size(tmp_path):
    """The mid-size competition problems have 100 to 850 ground actions."""
    script = """
from memory_profiler import memory_usage
from caseplan_host.grounding import compile_task
from caseplan_host.pddl import read_source
from caseplan_host.training.problems import Generator

def run():
    task = compile_task(read_source("domain"), [read_source("problem")])
    Generator(task, 1, lambda problem: None).draw()
    return len(task.actions)

if __name__ == "__main__":
    before = memory_usage(-1, max_usage=True)
    peak, actions = memory_usage(run, interval=0.01, max_usage=True, retval=True)
    print(actions, round(peak - before))
"""
    lift = """(:action lift :parameters (?x ?y) :precondition (and (r ?x ?y) (p ?x) (done))
        :effect (and (not (r ?x ?y)) (not (p ?x)) (not (done)) (p ?y) (q ?x)))"""
    domain, problem = files(
        lift,
        "(and (q ?x) (p ?y))",
        "(and (not (q ?x)) (not (p ?y)) (r ?x ?y) (p ?x) (done))",
        "?x ?y",
        objects=66,
        init="(q o0)" + repeat("(p o{})", 66).removeprefix("(p o0)"),
        goal="(r o0 o1)",
    )
    domain = domain.replace(lift, lift + MAKE_ALL.replace("(p ?x) (q ?x)", "(q ?x)"))
    for name, text in (("domain", domain), ("problem", problem), ("measure.py", script)):
        (tmp_path / name).write_text(text)
    output = subprocess.check_output([sys.executable, "measure.py"], cwd=tmp_path, text=True)
    print(f"ground actions, and peak megabytes above the interpreter's: {output}")
    actions, megabytes = map(int, output.split())
    assert actions > 8500
    assert megabytes < 100
