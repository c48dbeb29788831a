"""Slips that get a warning and the plan, misspellings that do not, and other tools' numbers."""

import re
import warnings
from fractions import Fraction

import pytest

import caseplan_host
from caseplan_host import InputError, InputWarning
from caseplan_host.grounding import compile_task
from caseplan_host.pddl import read_source
from tests.host.pddl.courier import DOMAIN, GOAL, PROBLEM, TYPES, build, edit
from tests.host.training.test_commands import caseplan

LAMP = """(define (domain lamp)
 (:types room)
 (:constants dim bright - level)
 (:predicates (set ?r - room ?l - level))
 (:functions (charge))
 (:action turn :parameters (?r - room ?l - level)
  :precondition (>= (charge) 5) :effect (and (set ?r ?l) (decrease (charge) 5))))"""
EVENING = """(define (problem evening) (:domain lamp)
 (:objects den - room)
 (:init (= (charge) 9) (= (left-over) 0))
 (:goal (set den dim)))"""
TYPE = "domain.pddl:3: the type level is not in (:types ...); it is taken as a new type"
VALUE = "problem.pddl:3: the domain has no function left-over; its values are ignored"


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write the two files, and return their task and its warnings."""
    monkeypatch.chdir(tmp_path)

    def read(domain, problem):
        (tmp_path / "domain.pddl").write_text(domain, encoding="utf-8")
        (tmp_path / "problem.pddl").write_text(problem, encoding="utf-8")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            task = compile_task(read_source("domain.pddl"), [read_source("problem.pddl")])
        return task, [str(each.message) for each in caught]

    return read


def test_clean_files_draw_no_warning(read):
    named = edit(DOMAIN, "?from", "?from-room", "?to", "?to-room")
    assert read(DOMAIN, PROBLEM) == read(named, PROBLEM) == (build(), [])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (TYPES, "(:types room robot - object dock - room)", ["5: the type parcel is not in"]),
        (TYPES, "(:types dock - room)", ["5: the type robot is", "5: the type parcel is"]),
        ("(?b - robot ?from", "(?b-robot ?from", ["9: ?b-robot is read as ?b - robot"]),
        ("?from ?to - room", "?from ?to-room", ["9: ?to-room is read as ?to - room"]),
        ("?from ?to - room", "?from ?to- room", []),
        ("?from ?to - room", "?from ?to -room", []),
        ("?x - (either", "?x-(either", []),
        ("dock - room", "dock- room", []),
    ],
)
def test_a_slip_in_a_domain_gets_the_clean_reading(read, old, new, said):
    task, warned = read(edit(DOMAIN, old, new), PROBLEM)
    assert task == build()
    assert len(warned) == len(said)
    assert all(map(str.startswith, warned, (f"domain.pddl:{each}" for each in said)))


def test_a_glued_dash_in_a_quantifier_keeps_its_type(read):
    def goal(variable):
        return edit(PROBLEM, GOAL, f"(:goal (forall ({variable}) (at ?p base)))")

    task, (warning,) = read(DOMAIN, goal("?p-parcel"))
    assert task == build(DOMAIN, goal("?p - parcel")) and warning.startswith("problem.pddl:8: ")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "(:init",
            "(:init (= (mass box) 2) (= (mass bag) 3)",
            "4: the domain has no function mass",
        ),
        (
            "(:init",
            "(:init (= (length2 base hall) 9)",
            "4: the domain has no function length2 (did",
        ),
        ("(:init", "(:init (= version 2)", "4: the domain has no function version"),
        ("(:init", "(:init (= (width base hall) 1)", "4: the domain has no function width"),
        ("(:objects", "(:objects eye - camera", "3: the domain has no type camera"),
    ],
)
def test_a_slip_in_a_problem_leaves_the_task_as_it_was(read, old, new, said):
    task, (warning,) = read(DOMAIN, edit(PROBLEM, old, new))
    assert (task.actions, task.samples) == (build().actions, build().samples)
    assert warning.startswith(f"problem.pddl:{said}")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(?r - room", "(?r - rom", "domain.pddl:6: unknown type rom (did you mean room?)"),
        ("(?r - room", "(?r - orom", "domain.pddl:6: unknown type orom (did you mean room?)"),
        ("(?r - room", "(?r - chamber", "domain.pddl:6: unknown type chamber"),
        ("bright - level", "bright - levle", "unknown type levle (did you mean level?)"),
        ("bright - level", "bright - setting", "problem.pddl:4: wrong type in (set den dim)"),
        ("den - room", "den - room hall - rooms", "problem.pddl:2: unknown type rooms (did you"),
        ("den - room", "den - chamber", "problem.pddl:4: wrong type in (set den dim)"),
        (
            "(charge) 9",
            "(chrage) 9",
            "problem.pddl:3: unknown function chrage (did you mean charge",
        ),
        ("(charge) 9", "(chrage den) 9", "unknown function chrage (did you mean charge?)"),
        ("(left-over)", "(set den dim)", "problem.pddl:3: set is a predicate"),
        ("(left-over) 0", "(left-over) den", "problem.pddl:3: expected a number, found den"),
        ("(set den dim)", "(> (left-over) 0)", "problem.pddl:4: unknown function left-over"),
        ("(?r - room", "(?r-rom", "domain.pddl:7: ?r is not declared, since ?r-rom is one name"),
        ("(?r - room", "(?r\u2013room", "?r is not declared, since ?r\u2013room is one name"),
        ("(set ?r - room", "(set ?r-room", "on line 4, ?r-room is one name"),
        ("den - room", "den-room", "problem.pddl:4: den is not declared, since den-room is one"),
        ("(charge) 9", "(charge) 9,5", "found 9,5; write it with a decimal point"),
        ("(>= (charge) 5)", "(>= (charge) 1,000)", "found 1,000; write it with a decimal point"),
        ("(charge) 9", "(charge) nan", "problem.pddl:3: expected a number, found nan"),
        ("(charge) 9", "(charge) 1/0", "problem.pddl:3: expected a number, found 1/0"),
        ("(charge) 9", "(charge) (/ 1 0)", "problem.pddl:3: expected a number, found (/ 1 0)"),
    ],
)
def test_a_misspelling_is_an_error(read, old, new, cause):
    assert old in LAMP + EVENING
    with pytest.raises(InputError, match=re.escape(cause)):
        read(LAMP.replace(old, new), EVENING.replace(old, new))


def test_a_misspelt_cost_or_one_misspelt_distance_is_an_error():
    with pytest.raises(InputError, match=r"unknown function lenght \(did you mean length"):
        build(edit(DOMAIN, "(length ?from", "(lenght ?from"))
    with pytest.raises(InputError, match=r"unknown function len \(did you mean length"):
        build(DOMAIN, edit(PROBLEM, "(length hall base)", "(len hall base)"))


def test_a_stray_value_points_to_the_function_that_lacks_one(read):
    _, (warning,) = read(DOMAIN, edit(PROBLEM, "(length hall base)", "(span hall base)"))
    assert "no function span (did you mean length?)" in warning


def test_an_undeclared_type_may_look_like_one_that_is_also_in_use(read):
    task, (warning,) = read(LAMP.replace("level", "zoom"), EVENING.replace("(= (left-over) 0)", ""))
    assert len(task.actions) == 2 and "the type zoom is not in" in warning


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-05", Fraction(1, 100_000)),
        ("1.0E3", 1000),
        ("1.5E+003", 1500),
        ("2e-0004", Fraction(1, 5000)),
        (".5", Fraction(1, 2)),
        ("-.5", Fraction(-1, 2)),
        ("5.", 5),
        ("5.e1", 50),
        ("+3", 3),
        ("007", 7),
        ("-0.0", 0),
        ("22.360679774997898", Fraction(22360679774997898, 10**15)),
        ("6.123233995736766e-17", Fraction(6123233995736766, 10**32)),
        ("7/3", Fraction(7, 3)),
        ("(/ 7 3)", Fraction(7, 3)),
        ("(- 5)", -5),
    ],
)
def test_a_number_is_read_exactly(text, value):
    domain = edit(LAMP, "(>= (charge) 5)", f"(= (charge) {text})")
    task = build(domain, edit(EVENING, "(charge) 9", f"(charge) {text}"))
    assert task.samples[0].values == ((("charge",), value),)
    assert task.actions[0].comparisons[0].expression.constant == -value


@pytest.mark.slow
def test_each_command_warns_once_of_the_files_that_it_is_given(read, tmp_path):
    def warned(done):
        return re.findall(r"^warning: (.*)", done.stderr, re.M)

    read(LAMP, EVENING)
    files = ("domain.pddl", "problem.pddl", "--test", "problem.pddl")
    assert warned(caseplan("train", *files, "-o", "p.cpk")) == [TYPE, VALUE]
    done = caseplan("plan", "p.cpk", "problem.pddl")
    assert (warned(done), done.stdout) == ([VALUE], "(turn den dim)\n; cost = 1\n")
    (tmp_path / "plan.txt").write_text(done.stdout)
    assert warned(caseplan("check", "p.cpk", "problem.pddl", "plan.txt")) == [VALUE]
    assert warned(caseplan("explain", "p.cpk", "problem.pddl")) == [VALUE]
    assert warned(caseplan("inspect", "p.cpk")) == []


@pytest.mark.slow
def test_python_gets_each_warning_once(read):
    read(LAMP, EVENING)
    with pytest.warns(InputWarning) as caught:
        training = caseplan_host.train("domain.pddl", "problem.pddl", output="p.cpk")
    assert [str(each.message) for each in caught] == [*training.warnings] == [TYPE, VALUE]
    assert training.report.startswith(f"warning: {TYPE}\nwarning: {VALUE}\nCompiled")
