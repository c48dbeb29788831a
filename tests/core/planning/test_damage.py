"""Packs with a right checksum and wrong contents. Viper has no bounds checks, and CPython has."""

import json
import os
import random
import struct
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.model.events import PLANNED
from caseplan.pack import PLANNING, Pack, PackError
from caseplan_host import packs
from tests.core.planning import worlds
from tests.core.planning.worlds import BAG, GARDEN, ROOMS, TOWERS, build

STRAIN = Path(__file__).with_name("strain.py")
COUNT = int(os.environ.get("CASEPLAN_MUTANTS", "150"))
PACKS = {
    "towers-lifted": (TOWERS, "lifted", []),
    "rooms-lifted": (ROOMS, "lifted", ["shut"]),
    "rooms-whole": (ROOMS, "whole", ["shut"]),
    "bag-ground": (BAG, "ground", []),
    "garden-lifted": (GARDEN, "lifted", []),
}


def mutate(draw, sections):
    tag = draw.choice([*sorted(set(sections) - {b"HOST"}), *[b"CASE"] * 6])
    data = bytearray(sections[tag])
    how = draw.random()
    if how < 0.1 or len(data) < 2:
        data = data[: draw.randrange(len(data) + 1)] + bytes(draw.choice((0, 2, 4)))
    elif how < 0.4 or tag == b"CASE":
        at = draw.randrange(len(data))
        data[at] = draw.choice(
            (0, 255, data[at] + 1 & 255, data[at] - 1 & 255, draw.randrange(256))
        )
    else:
        at, other = (draw.randrange(len(data) // 2) * 2 for _ in range(2))
        word, another = (struct.unpack_from("<H", data, i)[0] for i in (at, other))
        value = draw.choice((0, 65535, word + 1, word - 1, another, another, draw.randrange(32)))
        struct.pack_into("<H", data, at, value & 65535)
    return sections | {tag: bytes(data)}


@pytest.fixture(scope="module", params=PACKS)
def mutants(request, tmp_path_factory):
    world, kind, sensed = PACKS[request.param]
    folder = tmp_path_factory.mktemp("mutants")
    planner = Planner(build(folder / "sound.cpk", world, kind, sensed), learn=True)
    problems = worlds.problems(world, 20)
    for problem in problems[3:]:
        planner.plan(*problem)
    planner.save()
    pack = Pack(str(folder / "sound.cpk"), PLANNING)
    sections = {tag: bytes(pack.read(tag)) for tag in pack.sections}
    draw = random.Random(request.param)
    for number in range(COUNT):
        mutant = sections
        for _ in range(draw.choice((1, 1, 2, 3))):
            mutant = mutate(draw, mutant)
        packs.save(folder / f"{number}.cpk", mutant)
    return folder, json.dumps(problems[:5], ensure_ascii=False)


@pytest.mark.slow
def test_a_wrong_pack_is_refused_or_harmless(rung, mutants):
    folder, problems = mutants
    checked, native = (
        rung(name).run(STRAIN, [folder, COUNT], None, problems) for name in ("cpython", "unix64")
    )
    assert checked == native
    assert min(checked.count("used"), checked.count("refused")) > COUNT // 10


def test_a_plan_that_fails_its_replay_is_not_returned(tmp_path):
    planner = Planner(build(tmp_path / "p.cpk", ROOMS, "whole", ["shut"], merging=False))
    w = planner.parts.w
    planner.observe(lambda event, *_: event == PLANNED and setattr(w, "length", w.length - 1))
    planner.start(["at hall"], ["at store"])
    with pytest.raises(PackError, match="replay"):
        planner.finish()


@pytest.mark.parametrize("value", [0, 65535])
@pytest.mark.parametrize("tag", [b"SIZE", b"PLAN"])
def test_each_setting_at_its_extremes(rung, tmp_path, tag, value):
    planner = Planner(build(tmp_path / "sound.cpk", ROOMS, "lifted", ["shut"]), learn=True)
    problems = worlds.problems(ROOMS, 6)
    for problem in problems:
        planner.plan(*problem)
    planner.save()
    sections = {tag: bytes(planner.pack.read(tag)) for tag in planner.pack.sections}
    count = len(sections[tag]) // 2
    for number in range(count):
        data = bytearray(sections[tag])
        struct.pack_into("<H", data, 2 * number, value)
        packs.save(tmp_path / f"{number}.cpk", sections | {tag: bytes(data)})
    checked, native = (
        rung(name).run(STRAIN, [tmp_path, count], None, json.dumps(problems))
        for name in ("cpython", "unix64")
    )
    assert checked == native and "refused" in native
