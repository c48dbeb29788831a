"""PDDL as people write it, and as they get it wrong."""

import re
import unicodedata

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import compile_task
from caseplan_host.pddl import read_source
from tests.host.pddl.courier import (
    DOMAIN,
    FUNCTIONS,
    GOAL,
    OBJECTS,
    PREDICATES,
    PROBLEM,
    REQUIREMENTS,
    TYPES,
    build,
    edit,
    refused_slips,
)

SAVED = {
    "upper case": lambda text: text.upper().encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: ("; (\n" + text).replace("\n", "\r\n").encode(),
    "CR": lambda text: ("; (\n" + text).replace("\n", "\r").encode(),
    "Latin-1 comment": lambda text: "; é (\x85 à\n".encode("latin-1") + text.encode(),
    "Shift JIS comment": lambda text: "; ロボット表\n".encode("shift-jis") + text.encode(),
    "unfinished comment": lambda text: text.encode() + b"; \xe2\x82",
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "tight spacing": lambda text: text.replace(" ?", "?").replace("- r", "-r").encode(),
}


def from_files(folder, domain, problem):
    (folder / "d.pddl").write_bytes(domain)
    (folder / "p.pddl").write_bytes(problem)
    return compile_task(read_source(folder / "d.pddl"), [read_source(folder / "p.pddl")])


@pytest.mark.parametrize("form", SAVED)
def test_a_file_saved_another_way_is_the_same(form, tmp_path):
    assert from_files(tmp_path, SAVED[form](DOMAIN), SAVED[form](PROBLEM)) == build()


@pytest.mark.parametrize(
    "changes",
    [
        (REQUIREMENTS, ""),
        (REQUIREMENTS, "(:requirements :strips :fluents :durative-actions)"),
        (TYPES, "", PREDICATES, "", ":effect (rung))", f":effect (rung)) {PREDICATES} {TYPES}"),
        (TYPES, "(:types dock - room parcel robot object)"),
        (":precondition (and)", ""),
        (":precondition (and)", ":precondition ()"),
        (":parameters ()", ""),
        (":precondition (and)", "", ":effect (rung)", ":effect (rung) :precondition (and (and))"),
        ("(and (at ?b ?r) (at ?p ?r))", "(and (and (at ?b ?r) (and)) (and (and (at ?p ?r))))"),
        (":effect (rung)", ":effect (and (and (rung)) ())"),
        ("?from ?to - room)", "?from ?to - (either room dock))"),
        ("(not (= ?from ?to))", "(not (not (not (= ?to ?from))))"),
        (FUNCTIONS, "(:functions (length ?a ?b - room))"),
        ("(total-cost) 1)", "(total-cost) 1.0)"),
        ("(define", '(in-package "PDDL") (define'),
    ],
)
def test_a_domain_written_another_way_is_the_same(changes):
    assert build(edit(DOMAIN, *changes)) == build()


@pytest.mark.parametrize(
    "changes",
    [
        (OBJECTS, "", GOAL, GOAL + OBJECTS),
        ("(:domain courier)", ""),
        ("(:metric minimize (total-cost))", "", "(= (total-cost) 0)", ""),
        ("(:objects", "(:objects base - dock"),
        ("(at rob base)", "(at rob base) (at rob base) (not (rung))"),
        (GOAL, "(:goal (and (and (not (at rob café))) (at box base)))"),
    ],
)
def test_a_problem_written_another_way_is_the_same(changes):
    assert build(DOMAIN, edit(PROBLEM, *changes)) == build()


def test_costs_that_are_used_but_not_declared_count():
    task = build(edit(DOMAIN, FUNCTIONS, "", REQUIREMENTS, ""))
    assert task.actions == build().actions
    assert {action.cost for action in task.actions} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("(at ?p ?r))\n", "(at ?p ?r)\n", 14, "unbalanced brackets: (and ... lacks a )"),
        (":effect (rung)))", ":effect (rung))", 1, "is never closed"),
        ("base - dock)", "base - dock", 4, "lacks a ) before :predicates"),
        ("(at ?p ?r))\n", "(at ?p ?r)))\n", 15, "a ) too many before :effect"),
        (":effect (rung)", ":effect (rang)", 23, "unknown predicate rang (did you mean rung?)"),
        (":effect (rung)", ":effect (rung base)", 23, "takes 0 arguments, but has 1"),
        (":effect (rung)", ":effect (painted ?r)", 23, "unknown variable ?r"),
        (":effect (rung)", ":effect (painted hell)", 23, "unknown object hell"),
        (":effect (rung)", ":effect (or (rung))", 23, "expected a fact"),
        (":effect (rung)", ":effect ((rung) (rung))", 23, "need an (and ...)"),
        (":effect (rung)", ":effects (rung)", 23, "found :effects"),
        ("(at ?b ?r) (holds ?b ?p)", "(holds ?p ?b)", 18, "must be of type robot"),
        ("base - dock", "base - duck", 4, "unknown type duck"),
        ("(:types", "(:types room - dock", 3, "its own ancestor"),
        ("(:action put", "(:action take", 16, "defined twice"),
        ("?from ?to - room)", "?to ?to - room)", 9, "?to is declared twice"),
        ("(:action ring", "(:derived (rung) (and)) (:action ring", 20, "rung, which is derived"),
        ("(:action ring", "(:derived (odd) (not (odd))) (:action ring", 20, "its own negation"),
        ("(:action ring", "(:process ring", 20, "processes are not supported"),
        ("(:action ring", "(:event ring", 20, "events are not supported"),
        (":precondition (and)", ":precondition (> (fuel) 0)", 22, "unknown function fuel"),
        (":precondition (and)", ":precondition (> (total-time) 0)", 22, "outside the metric"),
        (":precondition (and)", ":precondition (> (abs 1) 0)", 22, "operators other than"),
        (":precondition (and)", ":precondition (> ?duration 0)", 22, "expected a function"),
        (":precondition (and)", ":precondition (preference p (rung))", 22, "preferences"),
        (":effect (rung)", ":effect (decrease (fuel) 1)", 23, "unknown function fuel"),
        (":effect (rung)", ":effect (assign (total-cost) 1)", 23, "negative costs"),
        (":effect (rung)", ":effect (decrease (total-cost) 1)", 23, "negative costs"),
        (":effect (rung)", ":effect (at end (rung))", 23, "at the top of a :durative-action"),
        (":effect (rung)", ":observe (rung)", 23, "sensing actions (:observe) are not supported"),
        (":effect (rung)", ":effect (oneof (rung) (and))", 23, "uncertain effects"),
        ("(total-cost) - number", "(home) - room", 7, "object fluents"),
        ("(total-cost) 1)", "(total-cost) -1)", 16, "negative costs"),
    ],
)
def test_a_fault_in_a_domain_is_named_with_its_line(old, new, line, cause):
    with pytest.raises(InputError, match=rf"^domain.pddl:{line}: .*{re.escape(cause)}"):
        build(edit(DOMAIN, old, new))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("(at box café)", "(at boxx café)", 4, "unknown object boxx (did you mean box?)"),
        ("(at box café)", "(at café box)", 4, "must be of type parcel or robot, but café is"),
        ("(at box café)", "(at box)", 4, "(at box) takes 2 arguments, but has 1"),
        ("(at box café)", "(at box café", 4, "unbalanced brackets"),
        ("(at box café)", "(at box café))", 4, "a ) too many before (at bag hall)"),
        ("(at box café)", "(at box café) (not (at box café))", 4, "both true and false"),
        ("(at box café)", "(at 10 (= (total-cost) 1))", 4, "timed values of numbers"),
        ("(at box café)", "(at box\x1b[2J café)", 4, "invisible character"),
        ("café) 3)", "café) 2,5)", 7, "expected a number, found 2,5"),
        ("bag - parcel", "bag - parcel box - room", 3, "both as parcel and as room"),
        ("bag - parcel", "bag \u2013 parcel", 3, "typographic dash"),
        ("(:domain courier)", "(:domain blocks)", 2, "for the domain blocks, not courier"),
        (GOAL, "", 1, "has no (:goal"),
        (GOAL, "(:goal (rung) (at box base))", 8, "needs an (and ...)"),
        (GOAL, "(:goal (preference p (or (rung) (at box base))))", 8, "preferences with"),
        ("minimize", "minimise", 9, "expected minimize or maximize"),
        ("minimize (total-cost)", "minimize (is-violated p)", 9, "unknown preference p"),
        ("minimize (total-cost)", "minimize (* (total-cost) (total-time))", 9, "non-linear"),
    ],
)
def test_a_fault_in_a_problem_is_named_with_its_line(old, new, line, cause):
    with pytest.raises(InputError, match=rf"^problem.pddl:{line}: .*{re.escape(cause)}"):
        build(DOMAIN, edit(PROBLEM, old, new))


def test_swapped_files():
    with pytest.raises(InputError, match=r"domain.pddl:1: this is a problem file.*swapped"):
        build(PROBLEM, DOMAIN)


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 3), ("utf-16", 1), ("utf-16-le", 1)])
def test_names_in_another_encoding_are_refused(encoding, line, tmp_path):
    with pytest.raises(InputError, match=rf"p.pddl:{line}: .*save the file as UTF-8"):
        from_files(tmp_path, DOMAIN.encode(), PROBLEM.encode(encoding))


def test_files_that_are_missing_or_empty(tmp_path):
    for path in (tmp_path / "none.pddl", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_source(path)
    with pytest.raises(InputError, match="the file is empty"):
        build("; nothing\n")


def test_no_slip_of_the_hand_gives_a_traceback():
    assert 500 < refused_slips(DOMAIN, PROBLEM, 800) < 800
