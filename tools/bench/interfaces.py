"""Time each feature through each interface, on a warehouse and on one ten times its size.

With --files it takes a machine of your own, and leaves out the features that need a warehouse.
Any other options then go to `train`.
The executor's time is for the whole job, with steps that take none.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from caseplan_host import packs
from caseplan_host.running import answering
from caseplan_host.terminal import note, say
from caseplan_host.toolchain import micropython
from tools.bench import product, report
from tools.bench.robots import machines
from tools.bench.suite import ROOT, Files

SIZES = {"small": (4, 4, 1), "large": (16, 10, 10)}
"""Aisles, places in each, and orders."""
INTERFACES = ("API", "asyncio", "Executor", "Service")
COMMAND = "Command"
_SAMPLES = 2
_FIELD = ("--sensed", "at", "--editable", "edge", "--editable", "dist", "--spare", "item=2")
_LONG_MS = 600_000  # the service always has a deadline, so all get one that is never reached
_FOR_A_WAREHOUSE = ("Plan with avoid", "Update the map", "Bind a name")
_AVOID = "pass * * d0"

Cells = dict[tuple[str, str], list[float | str]]
"""By feature and interface: each problem's milliseconds, or why it has none."""


def lay_out(size: tuple[int, int, int], folder: Path, count: int) -> Files:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.pddl" for number in range(_SAMPLES + count)]
    for path in paths:
        job = machines.warehouse(Random(f"interfaces {path.stem}"), *size, numbers=True)
        job.open[:] = job.doors.values()  # so that there is a way round the door that is avoided
        path.write_text(str(job))
    return Files(machines.domain_of("warehouse"), paths[:_SAMPLES], paths[_SAMPLES:])


def requests(pack: Path, problem: Path) -> dict[str, dict[str, Any]]:
    """What the serial service is sent for each feature. Some follow the first plan."""
    (asked,) = answering.requests(packs.load(pack).read_problem(problem))
    task = {"state": asked["state"], "goal": asked["goal"]}
    timed = task | {"timeout_ms": _LONG_MS}
    return {
        "First plan": timed | {"effort": 0},
        "Default plan": timed,
        "Known job": timed,
        "Teach": task | {"op": "teach"},
        "Plan with avoid": timed | {"avoid": [_AVOID]},
        "Goals as wishes": timed | {"goal": [], "want": task["goal"]},
        "Improve to the end": {"op": "improve", "timeout_ms": _LONG_MS},
        "Check a plan": task | {"op": "check", "done": 0},
        "Update the map": {"op": "update", "changes": {"edge w0-0 w0-1": False}},
        "Bind a name": {"op": "bind", "name": "sku1", "type": "item"},
        "Save": {"op": "save"},
    }


def through_core(pack: Path, asked: dict[str, dict[str, Any]], cells: Cells) -> None:
    script, service = Path(__file__).with_name("on_interface.py"), ROOT / "firmware" / "service.py"
    actions = sorted({action.name[0] for action in packs.load(pack).task.actions})
    for feature in asked:
        for interface in INTERFACES:
            used = shutil.copy(pack, pack.with_name("used.cpk"))
            arguments = [used, interface, feature, *actions]
            output = micropython().run(script, arguments, None, json.dumps(asked), [service])
            if output := output.strip():
                figure = int(output) / 1000 if output.isdigit() else output
                cells.setdefault((feature, interface), []).append(figure)


def through_commands(
    pack: Path, problem: Path, asked: dict[str, dict[str, Any]], cells: Cells
) -> None:
    plan, used, small = (pack.with_name(name) for name in ("plan", "used.cpk", "small.cpk"))
    plan.write_text(product.first_plan(pack, problem))
    shutil.copy(pack, used)
    with _virtual_board() as port:
        for feature, command in {
            "First plan": ("plan", pack, problem, "--effort", 0),
            "Default plan": ("plan", pack, problem),
            "Plan with avoid": ("plan", pack, problem, "--avoid", _AVOID),
            "Check a plan": ("check", pack, problem, plan),
            "Save": ("plan", used, problem, "--effort", 0, "--learn"),
            "Teach": ("teach", used, problem, "--plan", plan),
            "Known job": ("plan", used, problem),
            "explain": ("explain", pack, problem),
            "inspect": ("inspect", pack),
            "prune": ("prune", pack, "--budget", "1KB", "-o", small),
            "upload": ("upload", pack, "--port", port),
        }.items():
            if feature in _FOR_A_WAREHOUSE and feature not in asked:
                continue
            try:
                figure = 1000 * product.cpu_seconds(*command)
            except product.Refused as refusal:
                figure = str(refusal)
            cells.setdefault((feature, COMMAND), []).append(figure)


@contextmanager
def _virtual_board() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "caseplan_host", "sim", "--board", "pico2"]
        command += ["--flash", f"{scratch}/flash.img"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as board:
            try:
                assert board.stdout
                yield board.stdout.readline().strip()
            finally:
                board.terminate()


def measure(files: Files, folder: Path, options: Sequence[str]) -> Cells:
    own = options != _FIELD
    pack = folder / "machine.cpk"
    training = 1000 * product.train(files, pack, 2, *options)
    cells: Cells = {}
    for problem in files.problems:
        every = requests(pack, problem).items()
        asked = {name: each for name, each in every if not (own and name in _FOR_A_WAREHOUSE)}
        through_core(pack, asked, cells)
        through_commands(pack, problem, asked, cells)
    cells["train", COMMAND] = [training]
    return cells


def markdown(measured: list[Cells]) -> str:
    """A cell has a median for each size. One failure makes it a failure, which is listed."""
    failures: dict[str, None] = {}

    def cell(key: tuple[str, str], cells: Cells) -> str:
        causes = [each for each in cells[key] if isinstance(each, str)]
        failures.update(dict.fromkeys(f"{', '.join(key)}: {cause}" for cause in causes))
        return "fails" if causes else report.number(median(map(float, cells[key])))

    rows = [
        {"Feature": feature}
        | {
            way: " / ".join(cell((feature, way), c) for c in measured if (feature, way) in c)
            for way in (*INTERFACES, COMMAND)
        }
        for feature in dict.fromkeys(feature for feature, _ in measured[0])
    ]
    table = report.table(f"CPU milliseconds, {' / '.join(SIZES)}", rows)
    return "\n\n".join(filter(None, (table, report.listing("Failures", list(failures)))))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.interfaces", description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/interfaces"), help="for its files")
    parser.add_argument("--problems", type=int, default=3, choices=range(1, 16, 2))
    names = ("DOMAIN", "SAMPLE", "PROBLEM")
    parser.add_argument("--files", type=Path, nargs=3, metavar=names, action="append", default=[])
    given, options = parser.parse_known_args()
    given.work.mkdir(parents=True, exist_ok=True)
    measured = [measure(Files(d, [s], [p]), given.work, options) for d, s, p in given.files]
    for name, size in () if given.files else SIZES.items():
        note(f"Measuring the {name} warehouse.")
        folder = given.work / name
        measured.append(measure(lay_out(size, folder, given.problems), folder, _FIELD))
    say(markdown(measured))


if __name__ == "__main__":
    main()
