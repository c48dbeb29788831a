"""A map that changes and objects that come and go: the API, files, the service and the example."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.model.strategy import ROUTES
from caseplan.pack import Pack
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.running.answering import Run, answers
from caseplan_host.shipping.uploading import upload
from tests.core.field.interrupting import interruptions
from tests.core.planning.test_damage import COUNT, STRAIN, mutate
from tests.core.planning.worlds import ROOMS, build
from tests.test_manual import blocks

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
WORLD = [
    (ROOT / f"examples/warehouse-day/{name}.pddl").read_text() for name in ("domain", "sample1")
]
START = ["robot-at w0-2", "battery = 50", "load = 0", "open d1"]

# Parcels appear from nowhere, have a weight, and are all to be sealed before the van leaves.
DEPOT = (
    """(define (domain depot) (:types parcel gate)
      (:predicates (made ?p - parcel) (sealed ?p - parcel) (gone) (lifted ?g - gate))
      (:functions (tape) (width ?p - parcel) (toll ?g - gate) (total-cost))
      (:action make :parameters (?p - parcel) :effect (made ?p))
      (:action seal :parameters (?p - parcel) :precondition (and (made ?p) (>= (tape) (width ?p)))
        :effect (and (sealed ?p) (decrease (tape) (width ?p))))
      (:action leave :parameters (?g - gate)
        :precondition (and (lifted ?g) (< (toll ?g) (tape)) (forall (?p - parcel) (sealed ?p)))
        :effect (and (gone) (decrease (tape) (toll ?g)) (increase (total-cost) (toll ?g)))))""",
    """(define (problem p) (:domain depot) (:objects box - parcel east west - gate)
      (:init (lifted east) (lifted west) (= (toll east) 1) (= (toll west) 2) (= (tape) 9)
        (= (width box) 2)) (:goal (gone)) (:metric minimize (total-cost)))""",
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("warehouse") / "day.cpk"
    options = {"passes": ROUTES, "effort": 50_000, "arena_words": 3072}
    return build(path, WORLD, "lifted", ["open"], None, ["edge", "dist"], {"item": 2}, **options)


@pytest.fixture
def pack(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


def depot(path):
    return build(path, DEPOT, "ground", ["width"], None, ["lifted", "toll"], {"parcel": 2})


def test_behaviour(interpreter, original, tmp_path):
    script, orders = HERE / "warehouse_checks.py", 10_000 if interpreter.name == "unix64" else 20
    arguments = [original, tmp_path / "copy.cpk", orders]
    output = interpreter.run(script, arguments, modules=[HERE / "checking.py"])
    assert output.count("passed") == script.read_text().count("def check_")


def test_the_manual(rung, pack, monkeypatch):
    source = "\n".join(blocks("docs/robot.md", "python", "## A site that changes"))
    monkeypatch.chdir(pack.parent)
    Path("example.py").write_text(source)
    stated = re.findall(r"print\(.*  # (.*)", source)
    assert stated and rung("unix64").run(Path("example.py")).splitlines() == stated


def test_editables_are_no_part_of_a_state(original):
    task = packs.load(original).task
    assert not {"edge", "dist"} & {atom[0] for atom in task.facts + task.fluents}
    assert Pack(str(original)).version == 3


def test_a_spare_with_no_name_is_not_there(tmp_path):
    planner = Planner(depot(tmp_path / "p.cpk"))
    state = ["tape = 9", "width box = 2"]
    assert planner.plan(state, ["gone"]).steps == [
        ("make", "box"),
        ("seal", "box"),
        ("leave", "east"),
    ]
    planner.bind("tube", "parcel")
    with pytest.raises(ValueError, match="no value for 'width tube'"):
        planner.plan(state, ["gone"])
    assert ("seal", "tube") in planner.plan([*state, "width tube = 5"], ["gone"]).steps
    assert planner.plan([*state, "width tube = 6"], ["gone"]).status == "unsolvable"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"editable": ["at"]}, "actions change at"),
        ({"editable": ["wya"]}, "predicate or function"),
        ({"editable": ["shut"]}, "no sample has shut"),
        ({"editable": ["way"], "sensed": ["way"]}, "both"),
        ({"spares": {"crate": 1}}, "type"),
        ({"spares": {"box": 0}}, "give 1 to"),
        ({"spares": {"place": 1}}, "could be like either; train with --sensed"),
        ({"spares": {"place": 1}, "editable": ["far"]}, "would pass from one place to the next"),
    ],
)
def test_options_that_cannot_be_met(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        build(tmp_path / "p.cpk", ROOMS, "ground", **options)


@pytest.mark.parametrize("run", [Run(), Run(learn=True), Run(learn=True, heap=1 << 20)], ids=str)
def test_a_file_has_its_own_map_and_names(pack, tmp_path, run):
    planner = Planner(pack)
    planner.update({"edge w1-2 w1-1": False})
    planner.save()
    text = WORLD[1].partition("(:goal")[0].replace("o3", "pallet") + "(:goal (carrying pallet)))"
    text = text.replace("(at pallet w4-1)", "(at pallet w1-1)")
    shut = text.replace("(edge w1-2 w1-1)", "").replace("(edge w1-0 w1-1)", "")
    near = text.replace("(= (dist w1-2 w1-1)", "(= (dist w1-2 w1-1) 0.5) (= (dist w7-4 w0-0)")
    problems = []
    for each in (shut, near):
        (tmp_path / "problem.pddl").write_text(each)
        problems.append(packs.load(pack).read_problem(tmp_path / "problem.pddl"))
    first, second = answers(pack, problems, run)
    assert (first["status"], first["unreachable"]) == ("unsolvable", ["carrying pallet"])
    assert (tuple(second["steps"][-1]), second["cost"] % 1) == (("pick", "pallet", "w1-1"), 0.5)
    assert Planner(pack).update(None) == {"edge w1-2 w1-1": False}


def test_a_file_with_more_than_the_pack_allows(pack, tmp_path):
    for old, new, cause in (
        ("o3 - item", "o3 a b c - item", "larger --spare item"),
        ("(charger w0-2)", "(edge w0-0 w7-4)", "always false; add this file to the samples"),
        ("(= (dist w0-0 w1-0) 2)", "(= (dist w0-0 w1-0) -2)", "problem.pddl.* negative"),
    ):
        (tmp_path / "problem.pddl").write_text(WORLD[1].replace(old, new))
        with pytest.raises(InputError, match=cause):
            packs.load(pack).read_problem(tmp_path / "problem.pddl")


def test_the_service(rung, pack, tmp_path):
    pack.rename(tmp_path / "cart.cpk")
    state, stretch = [*START, "at sku w1-1"], ["(drive w0-2 w1-2)"]
    asked = [
        {"op": "bind", "name": "SKU", "type": "item"},
        {"op": "update", "changes": {"edge w0-2 w1-2": False, "dist w0-2 w0-1": 0.5}},
        {"op": "check", "plan": stretch, "state": state, "goal": []},
        {"op": "release", "name": "sku"},
        {"op": "release", "name": "sku"},
        {"op": "update"},
        {
            "state": START,
            "goal": [],
            "avoid": ["drive w0-1 *"],
            "want": [["robot-at w0-1"], "open d0"],
        },
    ]
    command, environment = rung("unix64").micropython.invocation(ROOT / "firmware/service.py")
    lines = "".join(json.dumps(each) + "\n" for each in asked).encode()
    done = subprocess.run(command, env=environment, cwd=tmp_path, input=lines, capture_output=True)
    _, *replies, again, empty, planned = map(json.loads, done.stdout.splitlines())
    lacks = {"holds": False, "step": 0, "lacks": "edge w0-2 w1-2"}
    assert replies == [{"bound": "sku"}, {"updated": True}, lacks, {"released": True}]
    assert "not bound" in again["error"] and "is a dict" in empty["error"]
    assert (planned["cost"], planned["dropped"], planned["given_up"]) == (0.5, ["open d0"], [])
    assert len(Planner(tmp_path / "cart.cpk").update(None)) == 2


@pytest.mark.parametrize("learn", [False, True])
def test_an_exception_at_every_line_of_an_update_and_a_save(tmp_path, monkeypatch, learn):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    path = depot(tmp_path / "p.cpk")
    sound, state = path.read_bytes(), ["tape = 9", "width box = 2"]
    changes, costs = {"lifted east": False, "toll west": 5}, set()

    for lines, cut in enumerate(interruptions("edits", "planner", "actions")):
        path.write_bytes(sound)
        planner = Planner(path, learn, arena=2048)
        planner.start(state, ["gone"])
        with cut:
            planner.update(changes)
            planner.save()
        if lines & 1:
            planner.save()
        cost = planner.plan(state, ["gone"]).cost
        planner.save()
        assert Planner(path, arena=2048).update(None) == {1: {}, 5: changes}[cost]
        costs.add(cost)
    assert costs == {1, 5}


@pytest.mark.parametrize("form", ["littlefs", "FAT"])
def test_a_power_cut_leaves_the_old_map_or_the_new(rung, tmp_path, form):
    world = [each.replace("way", "edge").replace("far", "dist") for each in ROOMS]
    for old, new in (("hall", "w0-2"), ("lab", "w0-1"), ("store", "w1-2")):
        world[1] = world[1].replace(old, new)
    path = build(tmp_path / "p.cpk", world, "ground", editable=["edge", "dist"])
    modules = [HERE.parent / "ram_flash.py"]
    output = rung("unix64").run(HERE / "cut_short.py", [path, form], 4 << 20, modules=modules)
    old, new = map(int, output.splitlines()[-1].split())
    assert old > 3 and new


def test_a_wrong_pack_is_refused_or_harmless(rung, tmp_path):
    planner = Planner(depot(tmp_path / "sound.cpk"))
    planner.update({"toll east": 3})
    planner.save()
    sections = {tag: bytes(planner.pack.read(tag)) for tag in planner.pack.sections}
    ours = (b"SHRT", b"SPAR", b"EDIT", b"EDEF", b"EVAL", b"EKEY", b"EFRM", b"GATE", b"CASE")
    draw, some = random.Random(0), {tag: sections[tag] for tag in ours}
    for number in range(2 * COUNT):
        packs.save(tmp_path / f"{number}.cpk", sections | mutate(draw, mutate(draw, some)))
    problems = [
        [["made box", f"tape = {tape}", "width box = 2", "width tube = 3"], ["gone"]]
        for tape in (9, 6)
    ]
    calls = [["bind", "tube", "parcel"], ["update", {"lifted east": False, "toll west": 1}]]
    given = f"{json.dumps(problems)}\n{json.dumps(calls)}"
    checked, native = (
        rung(name).run(STRAIN, [tmp_path, 2 * COUNT], None, given) for name in ("cpython", "unix64")
    )
    assert checked == native
    assert min(checked.count("used"), checked.count("refused")) > COUNT // 10


@pytest.mark.slow
def test_the_warehouse_day(start_board, uploaded_flash, pack, tmp_path):
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    upload(pack, board.port)
    board.mpremote("cp", ROOT / "firmware/warehouse_day.py", ":")
    shift = "import warehouse_day as w; print(w.asyncio.run(w.shift(w.Planner(w.PACK))))"
    morning = board.mpremote("exec", shift).splitlines()
    assert morning == [
        "closed w1-2 w1-1 and saved",
        "delivered sku4711",
        "delivered sku0815",
        "unsolvable - towed to the dock",
        "delivered crate-7",
        "delivered rush-1",
        "left far-2",
        "True",
    ]
    board.reset()
    options = {"passes": ROUTES, "arena_words": 3072}  # a new pack takes the closed aisle over
    build(pack, WORLD, "lifted", ["open"], None, ["edge", "dist"], {"item": 3}, **options)
    upload(pack, board.port, keep_cases=True)
    closed, *rest = board.mpremote("exec", shift).splitlines()
    assert closed == "the aisle is still closed"
    assert rest == ["delivered sku4712", "opened w1-2 w1-1 and saved", "False"]
