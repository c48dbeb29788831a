"""The JSON-lines service: its replies, and that no line can stop it."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
import serial

from caseplan import Planner
from caseplan.model.strategy import JOBS_ONLY
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.packs.records import Settings
from caseplan_host.shipping.uploading import upload

SERVICE = Path(__file__).parents[2] / "firmware/service.py"
HEAPS = {"unix32": 135_000, "unix64": 200_000}  # room for the service, but not for any request


@pytest.fixture
def request_(trained):
    state, goal = packs.load(trained("cart")).sample()
    return {"state": state, "goal": goal}


@pytest.fixture
def ask(trained, tmp_path, rung):
    """Send lines to the service in a board's heap, and return the reply to each."""
    shutil.copy(trained("cart"), tmp_path)

    def ask(*lines, on="unix64"):
        command, environment = rung(on).micropython.invocation(SERVICE, heap=HEAPS[on])
        data = b"".join(
            (line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n"
            for line in lines
        )
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, input=data, capture_output=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, b"")
        ready, *replies = (json.loads(line.decode()) for line in done.stdout.splitlines())
        assert ready == {"ready": "cart.cpk"} and len(replies) == len(lines)
        return replies

    return ask


def test_it_plans_checks_and_saves_when_asked_or_stopped(ask, request_, trained, tmp_path):
    steps = Planner(str(trained("cart"))).plan(**request_).steps
    plan = [f"({' '.join(step)})" for step in steps]
    check = {"op": "holds", **request_}
    first, whole, short, detour = ask(
        {"id": 7, **request_},
        {**check, "plan": plan},
        {**check, "plan": plan[:-1]},
        {**request_, "avoid": plan[:1]},
    )
    assert (first["id"], first["status"], first["plan"]) == (7, "solved", plan)
    assert (whole, short) == ({"holds": True}, {"holds": False})
    assert plan[0] not in detour["plan"]
    assert (tmp_path / "cart.cpk").read_bytes() != trained("cart").read_bytes()
    save = {"op": "save"}
    assert [reply.get("saved") for reply in ask(save, request_, save, save)] == [
        *(False, None, True, False)
    ]


def test_it_checks_the_rest_of_its_last_plan_without_being_sent_it(ask):
    goal = ["at box1 lab"]
    doors = ["at box1 stores", "open stores-door", "open lab-west"]
    later = {"state": ["cart-at west", "battery b7", *doors], "goal": goal}
    early, first, *refused, rest, again, shut = ask(
        {"op": "holds", "done": 0, **later},
        {"state": ["cart-at dock", "battery full", *doors], "goal": goal},
        *({"op": "holds", "done": done, **later} for done in (-1, 1000, "1")),
        {"op": "holds", "done": 1, "plan": [], **later},
        {"op": "holds", "done": 1, **later},
        {"op": "check", "done": 0, **later},
        {"op": "check", "done": 0, "state": later["state"][:-1], "goal": goal},
    )
    assert all("error" in reply for reply in (early, *refused))
    assert rest == again == {"holds": True}
    assert shut["lacks"] == "open lab-west" and "lab-west" in first["plan"][1 + shut["step"]]


def test_it_improves_the_rest_of_a_plan(ask, request_, tmp_path):
    planner = Planner(tmp_path / "cart.cpk")  # whose sample has been taught its best plan
    empty = packs.empty_store(0, JOBS_ONLY, Settings.of(planner.parts.store))
    write(planner.pack.path, PLANNING, empty, planner.pack)
    early, first, rest, better, *refused = ask(
        {"op": "improve"},
        {**request_, "effort": 0},
        {"op": "improve", "done": 2, "timeout_ms": 0},
        {"op": "improve", "timeout_ms": 60_000},
        {"op": "improve", "done": 1000},
        {"op": "improve", "done": "1"},
        {**request_, "effort": -1},
    )
    assert "no problem" in early["error"] and all("error" in reply for reply in refused)
    assert rest["plan"] == first["plan"][2:] and better["cost"] < rest["cost"]
    (whole,) = ask({"op": "holds", "plan": first["plan"][:2] + better["plan"], **request_})
    assert whole == {"holds": True}


@pytest.mark.parametrize("on", ["unix64", "unix32"])
def test_bad_lines_name_their_cause(ask, request_, on):
    good = json.dumps(request_).encode()
    causes = [
        (b"hello", "JSON"),
        (b"[1]", "one JSON object"),
        (good[:-1], "JSON"),
        (good[: good.rindex(b",")], "JSON"),
        (good[: good.rindex(b",")] + b"}", "JSON"),
        (good + good, "JSON"),
        (b"\xff\xfe", "UTF-8"),
        (b'{"state":' + b"[" * 2000 + b"]" * 2000 + b"}", "memory"),
        (good.ljust(4097), "longer than 4096"),
        (b"x" * 100_000, "longer than 4096"),
        ({"op": "dance"}, '"op" must be'),
        ({"goal": []}, '"state" must be a list'),
        ({**request_, "goal": "at box1 lab"}, '"goal" must be a list'),
        ({**request_, "avoids": []}, "no field 'avoids'"),
        ({**request_, "timeout_ms": 1.5}, "timeout_ms"),
        ({**request_, "id": [1]}, '"id" must be'),
        ({**request_, "goal": ["at box1 moon"]}, "moon"),
    ]
    *replies, longest, marked = ask(
        *(line for line, _ in causes), good.ljust(4096), b"\xef\xbb\xbf" + good + b"\r", on=on
    )
    for (line, cause), reply in zip(causes, replies, strict=True):
        assert cause in reply.get("error", ""), line
    assert longest["status"] == marked["status"] == "solved"


@pytest.mark.parametrize("on", ["unix64", "unix32"])
def test_no_line_stops_it(ask, request_, on):
    chance = random.Random(on)
    good = json.dumps({"id": "a", **request_, "avoid": ["charge b1"], "timeout_ms": 50}).encode()
    splices = [b"\\ud800", b"\\u0000", b"\\u00e9", b"\0", b"\x03", b"\xc3", b"\xf0\x9f\x98\x80"]
    splices += [b"[" * 300, b"{", b"}", b"]", b'"', b"\\", b"null", b"1e999", b"9" * 400, b"not "]
    splices += [b"\xf7\xbf\xbf\xbf", b"\xc0\x80", b"%s", b'"id":', b"[[]]", b"{[]:1}", b"-"]
    lines = []
    for _ in range(3000):
        line = bytearray(good if chance.random() < 0.9 else chance.randbytes(40))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(line) + 1)
            line[at : at + chance.choice((0, 0, 1, 9))] = chance.choice(
                [*splices, chance.randbytes(2), b""]
            )
        lines.append(b" " + bytes(line).replace(b"\n", b"").replace(b"\r", b""))
    *replies, last = ask(*lines, request_, on=on)
    assert all("error" in reply or "status" in reply for reply in replies)
    assert sum("status" in reply for reply in replies) > 5
    assert last["status"] == "solved"


def test_any_well_formed_request_gets_the_hosts_answer(ask, request_, trained):
    chance = random.Random(0)
    planner = Planner(str(trained("cart")), learn=True)
    steps = [" ".join(step) for step in Planner(str(trained("cart"))).plan(**request_).steps]
    facts = [*request_["state"], *request_["goal"], "carrying box1", "battery flat", "cart-at lab"]

    def some(items, most):
        return chance.choices(items, k=chance.randint(0, most))

    requests = [
        {
            "state": chance.sample(request_["state"], len(request_["state"]) - 1) + some(facts, 1),
            "goal": some(facts, 3) + [f"not {fact}" for fact in some(facts, 1)],
            "avoid": some(steps, 3),
            "timeout_ms": 600_000,
        }
        for _ in range(100)
    ]
    replies = ask(*requests, on="unix32")
    for request, reply in zip(requests, replies, strict=True):
        result = planner.plan(**request)
        assert (reply["status"], reply["unreachable"]) == (result.status, result.unreachable)
        assert reply["plan"] == [f"({' '.join(step)})" for step in result.steps]
    assert {"solved", "unsolvable"} <= {reply["status"] for reply in replies}


def test_on_a_board_it_outlives_noise_and_yields_to_upload(
    start_board, uploaded_flash, trained, request_, tmp_path
):
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    upload(trained("cart"), board.port, "service")
    with serial.Serial(board.port, timeout=60) as line:
        line.write(b"\x04")
        assert line.read_until(b'{"ready"').endswith(b'{"ready"')
        line.readline()
        line.write(b"noise \x03\x04\x01\n" + json.dumps(request_).encode() + b"\r")
        assert "error" in json.loads(line.readline())
        assert json.loads(line.readline())["status"] == "solved"
    assert "passed" in upload(trained("cart"), board.port)
