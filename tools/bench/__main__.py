"""Benchmark caseplan beside Fast Downward's lama-first and pyperplan, on unseen problems.

Prints a report, and writes it to the work folder as report.md, report.json and report.png. A missed
target is reported. The exit status is 1 only for a fault: a wrong answer, a command that fails, or
problems that are too easy.
"""

import argparse
import json
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import fields
from itertools import repeat
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.runtime import micropython
from caseplan_host.terminal import note, say
from tools import rungs
from tools.bench import chart, pico, product, report, suite
from tools.bench.attempt import median_ms
from tools.bench.targets import faults, targets
from tools.bench.trial import (
    CASES,
    HEAP_KB,
    PARTS,
    ROUNDS,
    USUAL_HEAP_KB,
    Settings,
    Trial,
    parts_of,
)

NAMES = (*suite.SUITE, *suite.EXAMPLES)


def main() -> int:
    arguments = _arguments()
    settings = Settings(
        **{field.name: getattr(arguments, field.name) for field in fields(Settings)}
    )
    names = [n for n in NAMES if n in arguments.instances and parts_of(n) & set(settings.parts)]
    method = _method(settings, arguments.jobs)
    settings.work.mkdir(parents=True, exist_ok=True)
    micropython32 = None
    if "heap" in settings.parts:
        try:
            rung = rungs.unix32()
            micropython32 = product.launcher(rung.command, settings.work / "micropython32")
            method.append(f"Least heaps are found by bisection under 32-bit {rung.version}.")
        except rungs.MissingRung as reason:
            method.append(f"No 32-bit MicroPython, so no least heaps: {reason}")

    trials = [Trial.of(name, settings) for name in names]
    note(f"Training on {len(trials)} instances.")
    with ThreadPoolExecutor(arguments.jobs) as threads:
        list(threads.map(Trial.train, trials))
    for trial in trials:
        note(f"Timing {trial.name}.")
        trial.time()
    pico_ms = None
    for trial in trials:
        if arguments.uf2 and trial.name == pico.INSTANCE and CASES in trial.training:
            note("Timing the emulated Pico.")
            problems = trial.files.problems[: pico.PROBLEMS]
            trial.runs["pico"] = pico.plan(arguments.uf2, trial.pack(CASES), problems)
            pico_ms = median_ms(trial.runs["pico"])
            method.append(
                f"The Pico is {arguments.uf2.name} under rp2040js, on {len(problems)} problems."
            )
    note("Validating plans and finding least heaps.")
    with ProcessPoolExecutor(arguments.jobs) as processes:
        trials = list(processes.map(Trial.check, trials, repeat(micropython32)))

    results = (trials, targets(trials, pico_ms), method)
    text = report.markdown(*results)
    (settings.work / "report.md").write_text(text)
    figures = report.as_json(*results)
    (settings.work / "report.json").write_text(json.dumps(figures, indent=1))
    chart.draw(figures, settings.work / "report.png")
    say(text)
    return int(any(map(faults, trials)))


def _method(settings: Settings, jobs: int) -> list[str]:
    return [
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores. "
        f"Timed runs go one at a time, and training {jobs} at a time.",
        f"caseplan runs under MicroPython {micropython().version} in a heap of {USUAL_HEAP_KB} KB "
        f"({', '.join(f'{kind.value}: {size:,} KB' for kind, size in HEAP_KB.items())}). "
        f"Its time is elapsed time from state and goal to a checked plan, the least of {ROUNDS}.",
        "The peers' time is the CPU time of their search alone, without reading or grounding.",
        f"{settings.problems} problems an instance, from seed {settings.seed}; "
        f"{settings.growth_problems} for the extra sizes of blocks. "
        f"lama-first has {settings.lama_cap:g} s for each. pyperplan gets the first "
        f"{settings.pyperplan_problems}, with {settings.pyperplan_cap:g} s for each.",
    ]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)

    def option(name: str, default: object, text: str) -> None:
        parser.add_argument(name, type=type(default), default=default, help=f"{text} (%(default)s)")

    def some_of(name: str, choices: tuple[str, ...], default: tuple[str, ...], text: str) -> None:
        text = f"{text}: {', '.join(choices)}"
        parser.add_argument(
            name, nargs="+", choices=choices, default=default, metavar="NAME", help=text
        )

    some_of("--instances", NAMES, NAMES, "only these")
    some_of("--parts", PARTS, PARTS, "only these")
    some_of("--reuse", ("packs", "peers"), (), "take from the work folder what it has of these")
    option("--work", suite.ROOT / "build" / "bench", "folder for problems, packs and results")
    option(
        "--ipc", suite.IPC, "folder of the competition's files, from aibasel/downward-benchmarks"
    )
    option("--seed", 1, "seed of the problems")
    option("--problems", 100, "problems an instance")
    option("--growth-problems", 5, "problems for each extra size of blocks")
    option("--pyperplan-problems", 5, "how many of the problems pyperplan gets")
    option("--pyperplan-cap", 2.0, "seconds of search that pyperplan gets for each")
    option("--lama-cap", 5.0, "seconds that lama-first gets for each")
    option("--jobs", os.cpu_count() or 1, "processes for training and checking")
    parser.add_argument("--uf2", type=Path, help="MicroPython for the Pico: time it in an emulator")
    arguments = parser.parse_args()
    for name in ("problems", "growth_problems", "pyperplan_problems"):
        if not 1 <= getattr(arguments, name) <= suite.MOST_PROBLEMS:
            parser.error(f"--{name.replace('_', '-')} must be from 1 to {suite.MOST_PROBLEMS}")
    if not min(arguments.pyperplan_cap, arguments.lama_cap, arguments.jobs) > 0:
        parser.error("the caps and --jobs must be positive")
    if arguments.uf2 and not arguments.uf2.is_file():
        parser.error(f"--uf2: there is no file {arguments.uf2}")
    return arguments


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        note(str(error))
        sys.exit(2)
