"""Measure forgetting under unix MicroPython, and print a report in Markdown."""

import argparse
import sys
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say
from tools.bench import suite
from tools.forgetting import cost, drift, fleet
from tools.forgetting.streams import Workshop


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.forgetting", description=__doc__)
    parser.add_argument("part", choices=("drift", "fleet", "cost"))
    parser.add_argument("--problems", type=int, default=5000, help="in a drifting stream")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ipc", type=Path, default=suite.IPC, help="the competition's problems")
    parser.add_argument(
        "--work",
        type=Path,
        default=suite.ROOT / "build" / "forgetting",
        help="a folder for packs and streams, which a later run uses again",
    )
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    workshop = Workshop(arguments.ipc, arguments.work, arguments.seed)
    streamed = {"drift": drift.report, "fleet": fleet.report}.get(arguments.part)
    for line in streamed(workshop, arguments.problems) if streamed else cost.report(workshop):
        say(line)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        note(f"error: {error}")
        sys.exit(2)
