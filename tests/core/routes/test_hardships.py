"""Routes in a world that changes, on maps at random, with damaged packs, and under interrupts."""

import json
import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.pack import PLANNING, Pack
from caseplan_host import packs
from tests.core.planning.test_damage import COUNT, STRAIN, mutate
from tests.core.routes.movers import CLINIC, clinic_problems, robot, routed, spelled
from tools.bench.robots import machines
from tools.bench.robots.optimum import optima

HERE = Path(__file__).parent
SECTIONS = (b"ROUT", b"ROLE", b"PLAC", b"MOVR", b"CHOR", b"KINS", b"CASE")


def small(seed, numbers):
    """A warehouse of 16 places and two orders."""
    return machines.warehouse(random.Random(seed), 4, 4, 2, numbers)


def run_day(interpreter, pack, cases, seed):
    (job,) = machines.draw("warehouse", "sample", 1)
    ways = [
        (*way, length, job.doors.get(ends))
        for ends, length in job.edges.items()
        for way in (ends, ends[::-1])
    ]
    site = {name: getattr(job, name) for name in ("dock", "stations", "chargers", "items")}
    site |= {"ways": ways, "doors": list(job.doors.values())}
    return json.loads(interpreter.run(HERE / "day.py", [pack, cases, seed], None, json.dumps(site)))


def test_two_hundred_orders_are_served_while_doors_shut_and_steps_fail(rung, tmp_path):
    pack = routed(tmp_path / "p.cpk", robot("warehouse"))
    routed(pack, robot("warehouse"), spelled(pack, machines.draw("warehouse", 9, 3)))
    reusing, searching = (run_day(rung("unix64"), pack, cases, 1) for cases in (True, False))
    for day in (reusing, searching):
        assert day["served"] == 200 and day["failed"] > 20 and day["shut"] > 50
    assert reusing["driven"] <= 1.05 * searching["driven"]  # one other plan changes the whole day


@pytest.mark.parametrize("seed", range(3))
def test_on_any_map_a_plan_is_found_if_there_is_one_and_is_near_the_optimum(tmp_path, seed):
    chance, job = random.Random(seed), small(seed, True)
    edges = {ends: chance.randint(1, 12) for ends in job.edges}
    edges = {ends: n for ends, n in edges.items() if n < 12 or ends in job.doors}
    site = {"edges": edges, "chargers": chance.sample(job.places, 2)}
    pack = routed(tmp_path / "p.cpk", (robot("warehouse")[0], str(replace(job, **site))))
    jobs = [replace(small(n, True), battery=chance.randint(0, 40), **site) for n in range(6)]
    planner = Planner(pack, learn=True)
    for job, problem in zip(jobs, spelled(pack, jobs), strict=True):
        result, least = planner.plan(*problem), optima([job])
        if least:
            assert least[0] <= result.cost <= 1.08 * least[0]
            assert planner.holds(result.steps, *problem)
        else:
            assert result.status in ("unsolvable", "out_of_memory")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clinic", "slots"])
def test_wrong_tables_of_routes_are_refused_or_harmless(rung, tmp_path, name):
    world = CLINIC if name == "clinic" else (robot("warehouse-slots")[0], str(small(0, False)))
    sound = routed(tmp_path / "sound.cpk", world)
    problems = clinic_problems(1, ["mail"]) if name == "clinic" else spelled(sound, world[1:])
    pack = Pack(str(routed(sound, world, problems, effort=8000, arena_words=1024)), PLANNING)
    sections = {tag: bytes(pack.read(tag)) for tag in pack.sections}
    chance, count = random.Random(name), COUNT // 2
    for number in range(count):
        changed = mutate(chance, {tag: sections[tag] for tag in SECTIONS})
        while changed[b"CASE"] != sections[b"CASE"]:
            changed = mutate(chance, {tag: sections[tag] for tag in SECTIONS})
        packs.save(tmp_path / f"{number}.cpk", sections | changed)
    checked, native = (
        rung(each).run(STRAIN, [tmp_path, count], None, json.dumps(problems))
        for each in ("cpython", "unix64")
    )
    assert checked == native
    assert min(checked.count("used"), checked.count("refused")) > count // 10


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it needs fork and signals")
def test_an_exception_at_every_line_leaves_routes_usable(rung, tmp_path):
    world = robot("warehouse")[0], str(small(0, True))
    pack = routed(tmp_path / "p.cpk", world, effort=16_000, arena_words=1024)
    (problem,) = spelled(pack, [replace(small(0, True), battery=12)])
    easy = problem[0], ["robot-at w1-2"]
    files = [
        "routes/first_plan.py",
        "routes/local_search.py",
        "routes/reachability.py",
        "routes/shortest_paths.py",
    ]
    files += ["routes/subplans.py", "routes/completion.py", "model/solution.py", "numbers/state.py"]
    script, session = HERE.parent / "safety/every_line.py", json.dumps([problem, easy])
    *failures, tried = rung("cpython").run(script, [pack, 1, *files], stdin=session).splitlines()
    assert not failures, "\n".join(failures[:30])
    assert set(files) <= {place.partition(":")[0] for place in tried.split()}
