"""Names that look like code stay text, from the file to the terminal and the board."""

import json
import subprocess
import sys
import unicodedata
from itertools import pairwise

import pytest

DOMAIN = r"""(define (domain =$\frac{'"$)
  (:types dock)
  (:predicates (dock ?d - dock) (it's ?a ?b - dock))
  (:action "%s\n{0}[red] :parameters (?a ?b - dock)
    :precondition (and (dock ?a) (it's ?a ?b))
    :effect (and (not (dock ?a)) (dock ?b))))"""
ACTION = r""""%s\n{0}[red]"""
ROUTE = ["dock", "1", "not", "pln", "=1+1", r"'''+__import__\x27", "台所", "éé", "küche"]
ASIDE = ["οδός", "οδόσα", "İzmir"]  # each a step from the dock
LEGS = list(pairwise(ROUTE))
WAYS = " ".join(f"(it's {a} {b})" for a, b in LEGS + [("dock", far) for far in ASIDE])
PROBLEM = f"""(define (problem p) (:objects {" ".join(ROUTE + ASIDE)} - dock)
  (:init (dock dock) {WAYS}) (:goal (dock Küche)))"""
PLAN = [f"({ACTION} {a} {b})" for a, b in LEGS]


def caseplan(*arguments):
    command = [sys.executable, "-m", "caseplan_host", *arguments]
    return subprocess.check_output(command, encoding="utf-8")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    domain, problem, pack = map(tmp_path_factory.mktemp("names").joinpath, ("d", "p", "odd.cpk"))
    domain.write_text(DOMAIN, encoding="utf-8")
    problem.write_text(PROBLEM, encoding="utf-8")
    caseplan("train", domain, problem, "-o", pack, "--cases", "ground")
    return pack, problem


@pytest.mark.parametrize("where", [(), ("--heap", "200KB")])
def test_plans(files, where):
    assert caseplan("plan", *files, *where).splitlines() == [*PLAN, "; cost = 8"]


def test_cases(files):
    assert any(step in caseplan("inspect", files[0]) for step in PLAN)


def test_through_mpremote(files, virtual_board):
    port = ("--port", virtual_board.port)
    caseplan("upload", files[0], *port)
    assert json.loads(caseplan("plan", *files, "--json", *port))["plan"] == PLAN


def test_the_api_takes_any_letter_case_and_decomposed_accents(files, interpreter, tmp_path):
    script = tmp_path / "ask.py"
    script.write_text("""
import sys
from caseplan import Planner
planner = Planner(sys.argv[1])
for goal in sys.stdin.read().split():
    print(len(planner.plan(["DOCK Dock"], ["(Dock %s)" % goal]).steps))
""")
    goals = "NOT Éé KÜCHE ΟΔΌΣ Οδός ΟΔΌΣΑ İZMIR "
    output = interpreter.run(script, [files[0]], stdin=goals + unicodedata.normalize("NFD", goals))
    assert output.split() == ["2", "7", "8", "1", "1", "1", "1"] * 2
