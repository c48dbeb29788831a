"""After an exception, or with no heap left, the planner works and saves a whole store."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import pytest

from caseplan import Planner
from caseplan_host.packs.records import Settings
from tests.core.planning.worlds import BAG, IMPROVING, KINDS, ROOMS, TOWERS, build, problems

HERE = Path(__file__).parent
REPEATS = int(os.environ.get("CASEPLAN_REPEATS", "1"))
"""More interrupts each line at more of the times that it runs."""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs fork and signals")


def crowded(folder, world, kind):
    """A pack that must forget to learn, and problems that have plans."""
    settings = Settings(240, 24, 80, probes=16, decline=False)
    sensed = ["shut"] * (world is ROOMS)
    pack = build(folder / "p.cpk", world, kind, sensed, settings, arena_words=1024)
    planner = Planner(pack, learn=True)
    solved = [order for order in problems(world, 24) if planner.plan(*order).steps]
    planner.save()
    return pack, solved


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "kind"), [(ROOMS, "whole"), (BAG, "ground"), (ROOMS, "lifted")], ids=KINDS
)
def test_an_exception_at_every_line(rung, tmp_path, world, kind):
    pack, solved = crowded(tmp_path, world, kind)
    state, goal = solved[0]
    session = [*solved[:6], (state, [*goal[:1], f"not {state[0]}"]), (state, [f"not {state[0]}"])]
    # One kind is enough for the lines that every pack runs.
    only = ("cases/", "learn/", "memory/", "model/rules", "reuse/", "saving") * (kind != "lifted")
    arguments = [pack, REPEATS, *only]
    output = rung("cpython").run(HERE / "every_line.py", arguments, stdin=json.dumps(session))
    *failures, tried = output.splitlines()
    assert not failures, "\n".join(failures[:30])
    files = {place.partition(":")[0] for place in tried.split()}
    assert {"memory/editing.py", "memory/injury.py", "learn/probes.py", "saving.py"} <= files


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_real_interrupts(rung, tmp_path, kind):
    pack, draw = build(tmp_path / "p.cpk", TOWERS, kind, **IMPROVING), Random(0)
    command, environment = rung("unix64").micropython.invocation(
        HERE / "interrupted.py", [pack, 80]
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        print(json.dumps(problems(TOWERS, 50)), file=process.stdin, flush=True)
        while (line := process.stdout.readline()) == "now\n":
            time.sleep(draw.random() / 2000)
            process.send_signal(signal.SIGINT)
    assert (line, process.returncode) == ("ok\n", 0)
    assert Planner(pack).parts.store.count


@pytest.mark.parametrize("squeeze", ["hoard", "fragment"])
@pytest.mark.parametrize(("form", "kind"), [("littlefs", "lifted"), ("FAT", "whole")])
def test_saving_on_a_full_or_a_fragmented_heap(any_micropython, tmp_path, form, kind, squeeze):
    pack, given = build(tmp_path / "p.cpk", TOWERS, kind), json.dumps(problems(TOWERS, 4)) + "\n"
    modules = [HERE.parent / "ram_flash.py", HERE.parent / "hoarding.py"]
    arguments = [form, squeeze, pack]
    assert any_micropython.run(HERE / "hoarded.py", arguments, 600_000, given, modules) == "ok\n"
