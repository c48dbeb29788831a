"""`train`, `plan` and `inspect`, through the real command line."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from caseplan_host.tetris import SHIPPED
from tests.core.planning.worlds import ROOMS, TOWERS, build

EXAMPLES = Path(__file__).parents[3] / "examples"
ARM = sorted((EXAMPLES / "arm/problems").glob("*.pddl"))


def caseplan(*arguments, status=0):
    command = [sys.executable, "-m", "caseplan_host", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def answers(*arguments, status=0):
    lines = caseplan("plan", *arguments, "--json", status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def rooms(tmp_path):
    """Write problems for an untrained pack, which is `rooms.pack`."""

    def problem(goal, more=""):
        text = ROOMS[1].replace("(and (in red hall) (in blue hall))", goal)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.pddl"
        path.write_text(text.replace("(:init", f"(:init {more}"), encoding="utf-8")
        return path

    problem.pack = build(tmp_path / "rooms.cpk", ROOMS, "lifted", ["shut"])
    return problem


def test_a_plan_is_printed_in_the_competitions_format(rooms):
    done = caseplan("plan", rooms.pack, rooms("(at store)"))
    assert (done.stdout, done.stderr) == ("(go hall lab)\n(go lab store)\n; cost = 4\n", "")


def test_no_plan_is_status_1_and_names_the_goal(rooms):
    files = rooms("(and (at lab) (not (shut lab)))", "(shut lab)"), rooms("(at café)")
    done = caseplan("plan", rooms.pack, *files, status=1)
    assert "; unsolvable" in done.stdout and "(go hall café)" in done.stdout
    assert "unreachable: (at lab), (not (shut lab))" in done.stderr


@pytest.mark.parametrize("where", [(), ("--heap", "160KB")])
def test_the_cheapest_alternative_of_a_goal_wins(rooms, where):
    files = (
        rooms("(or (at store) (at lab) (shut lab))"),
        rooms("(way pit hall)"),
        rooms("(at hall)"),
    )
    either, never, already = answers(rooms.pack, *files, *where, status=1)
    assert either["plan"] == ["(go hall lab)"]
    assert (never["status"], never["unreachable"]) == ("unsolvable", ["way pit hall"])
    assert (already["status"], already["plan"]) == ("solved", [])


def test_micropython_gives_the_plans_of_cpython(trained):
    here, there = (
        answers(trained("arm+lifted"), *ARM, *where) for where in ((), ("--heap", "128KB"))
    )
    assert [reply["plan"] for reply in here] == [reply["plan"] for reply in there]
    assert here[0]["runtime"].startswith("cpython 3") and "micropython 1." in there[0]["runtime"]
    assert [reply["problem"] for reply in there] == [str(path) for path in ARM]


def test_the_heap_is_really_capped(trained):
    assert (
        "too small" in caseplan("plan", trained("arm"), ARM[0], "--heap", "40KB", status=2).stderr
    )


@pytest.mark.parametrize("where", [(), ("--heap", "160KB")])
def test_only_learn_changes_the_pack(rooms, where):
    problem = rooms("(in blue café)")
    before = rooms.pack.read_bytes()
    (first,) = answers(rooms.pack, problem, *where)
    assert rooms.pack.read_bytes() == before
    answers(rooms.pack, problem, "--learn", *where)
    assert answers(rooms.pack, problem)[0]["expansions"] == 0 < first["expansions"]
    assert answers(rooms.pack, problem, "--no-cases")[0]["expansions"]
    assert sorted(path.suffix for path in rooms.pack.parent.iterdir()) == [".cpk", ".pddl"]


def test_only_cpython_searches_past_the_packs_arena(tmp_path):
    pack = build(tmp_path / "p.cpk", TOWERS, "whole", arena_words=1024)
    problem = tmp_path / "p.pddl"
    hands_off = " ".join(f"(not (held {block}))" for block in "abcd")
    problem.write_text(
        "(define (problem p) (:domain towers) (:objects a b c d e f)"
        " (:init (idle) (low a) (on b a) (on c b) (on d c) (top d))"
        f" (:goal (and (not (idle)) {hands_off})))"
    )
    done = caseplan("plan", pack, problem, status=1)
    assert done.stdout == "; unsolvable\n" and "a board would answer out_of_memory" in done.stderr
    for option in (("--heap", "160KB"), ("--arena", "2KB")):
        assert answers(pack, problem, *option, status=1)[0]["status"] == "out_of_memory"
    assert answers(pack, problem, "--timeout", 0, status=1)[0]["status"] == "out_of_time"


@pytest.mark.parametrize("where", [(), ("--heap", "160KB")])
def test_a_damaged_pack_is_refused_and_left_alone(rooms, where):
    data = bytearray(rooms.pack.read_bytes())
    data[len(data) // 2] ^= 1
    rooms.pack.write_bytes(data)
    done = caseplan("plan", rooms.pack, rooms("(at lab)"), "--learn", *where, status=2)
    assert "checksum" in done.stderr and rooms.pack.read_bytes() == data


def test_inspect_takes_a_tetris_pack():
    facts = json.loads(caseplan("inspect", SHIPPED, "--json").stdout)
    assert facts["player"] == "summed" and 1900 < facts["cases"] == facts["used"] <= 2048
    assert f"{facts['used']:,} bytes" in caseplan("inspect", SHIPPED).stdout


def test_inspect(trained):
    facts = json.loads(caseplan("inspect", trained("arm+lifted"), "--json").stdout)
    charged = [max(case["bytes"], facts["min_case"]) for case in facts["stored"]]
    assert len(charged) == facts["cases"] and max(charged) <= facts["max_case"]
    assert sum(charged) == facts["used"] <= facts["budget"] == facts["bytes"]["cases"] == 2048
    assert 0.63 <= facts["guarantee"] < 1
    text = caseplan("inspect", trained("arm+lifted")).stdout
    assert text.count("  Wi ") == facts["cases"] and facts["meaning"] in text


def test_train_reports_and_tests(rooms, tmp_path):
    (tmp_path / "domain.pddl").write_text(ROOMS[0])
    samples = rooms("(and (in red hall) (in blue hall))"), rooms("(in red café)", "(shut store)")
    tests = ("--test", rooms("(at lab)"), "--test", rooms("(at lab)", "(shut lab)"))
    pack = tmp_path / "new.cpk"
    done = caseplan("train", tmp_path / "domain.pddl", *samples, "-o", pack, *tests, status=1)
    for line in ("Constant   way\n", "Sensed     shut\n", " new problems are solved"):
        assert line in done.stdout
    assert re.search(r"Plans +([23]\d) of \1 new", done.stdout)
    assert ": solved, 1 steps" in done.stdout and ": unsolvable" in done.stdout
    assert "for one that it has learned" in done.stdout and "making problems" in done.stderr
    assert answers(pack, samples[0])[0]["expansions"] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--budget", "60"), "60"),
        (("--budget", "lots"), "lots"),
        (("--coverage", "1"), "coverage"),
        (("--policy", "random"), "random"),
        (("--board", "uno"), "uno"),
        (("--sensed", "opne"), "opne"),
        (("-o", "sample1.pddl"), "would be lost"),
        (("-o", "nowhere/cart.cpk"), "folder"),
    ],
)
def test_train_refuses_bad_options_and_loses_nothing(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "cart", tmp_path / "cart"))
    Path("cart.cpk").write_text("an older pack")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = caseplan("train", "domain.pddl", "sample1.pddl", "-o", "cart.cpk", *options, status=2)
    assert cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_train_says_when_nothing_could_be_held_out(tmp_path):
    (tmp_path / "d.pddl").write_text(
        "(define (domain d) (:predicates (lit)) (:action on :effect (lit)))"
    )
    (tmp_path / "p.pddl").write_text("(define (problem p) (:domain d) (:goal (lit)))")
    done = caseplan("train", tmp_path / "d.pddl", tmp_path / "p.pddl", "-o", tmp_path / "p.cpk")
    assert "too few to hold any out" in done.stdout and "new problems" not in done.stdout


def test_learning_through_a_link_updates_its_target(rooms, tmp_path):
    link = tmp_path / "link.cpk"
    link.symlink_to(rooms.pack)
    before = rooms.pack.read_bytes()
    answers(link, rooms("(in blue café)"), "--learn")
    assert link.is_symlink() and rooms.pack.read_bytes() != before
