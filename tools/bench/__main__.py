"""Benchmark caseplan beside Fast Downward's lama-first and pyperplan, on unseen problems.

Prints a report, and writes it to the work folder as report.md and report.json. The exit status is 1
for a fault: a wrong answer, a command that fails, or problems that are too easy.
"""

import argparse
import json
import os
import platform
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from itertools import repeat

from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say
from caseplan_host.toolchain import micropython
from tools import interpreters
from tools.bench import product, report, suite
from tools.bench.figures import faults
from tools.bench.trial import PARTS, Settings, Trial, parts_of

NAMES = tuple(suite.SUITE)
TEN = tuple(name for name in NAMES if suite.SUITE[name].kind is suite.Kind.DECOMPOSABLE)


def main() -> int:
    arguments = _arguments()
    settings = Settings(
        **{field.name: getattr(arguments, field.name) for field in fields(Settings)}
    )
    chosen = (suite.TRIVIAL, *(name for name in NAMES if name in arguments.instances))
    names = [name for name in chosen if parts_of(name) & set(settings.parts)]
    method = _method(settings)
    settings.work.mkdir(parents=True, exist_ok=True)
    micropython32 = None
    if "heap" in settings.parts:
        try:
            rung = interpreters.unix32()
            micropython32 = product.launcher(rung.command, settings.work / "micropython32")
            method.append(f"Least heaps are found by bisection under 32-bit {rung.version}.")
        except interpreters.MissingInterpreter as reason:
            method.append(f"No 32-bit MicroPython, so no least heaps: {reason}")

    trials = [Trial.of(name, settings) for name in names]
    for trial in trials:
        note(f"Measuring {trial.name}.")
        trial.train()
        trial.time()
    note("Validating plans and finding least heaps.")
    with ProcessPoolExecutor(arguments.jobs) as processes:
        trials = list(processes.map(Trial.check, trials, repeat(micropython32)))

    results = (trials, method)
    text = report.markdown(*results)
    (settings.work / "report.md").write_text(text)
    figures = report.as_json(*results)
    (settings.work / "report.json").write_text(json.dumps(figures, indent=1))
    say(text)
    return int(any(map(faults, trials)))


def _method(settings: Settings) -> list[str]:
    return [
        f"{platform.system()} on {platform.machine()}, MicroPython {micropython().version}.",
        f"{settings.problems} problems an instance, from seed {settings.seed}. Every planner gets "
        f"{settings.runs} runs of each, and the median CPU time counts.",
        "caseplan's time is from the names of a state and a goal to those of a checked plan, in a "
        "new process. The peers' is their search alone, without reading or grounding.",
        f"lama-first has {settings.lama_cap:g} s for each, and pyperplan "
        f"{settings.pyperplan_cap:g} s.",
    ]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)

    def option(name: str, default: object, text: str) -> None:
        parser.add_argument(name, type=type(default), default=default, help=f"{text} (%(default)s)")

    def some_of(name: str, choices: tuple[str, ...], default: tuple[str, ...], text: str) -> None:
        text = f"{text}: {', '.join(choices)} (by default {', '.join(default) or 'none'})"
        parser.add_argument(
            name, nargs="+", choices=choices, default=default, metavar="NAME", help=text
        )

    some_of("--instances", NAMES, TEN, "only these")
    some_of("--parts", PARTS, ("compare", "pyperplan"), "only these")
    some_of("--reuse", ("packs", "peers"), (), "take from the work folder what it has of these")
    option("--work", suite.ROOT / "build" / "bench", "folder for problems, packs and results")
    option(
        "--ipc", suite.IPC, "folder of the competition's files, from aibasel/downward-benchmarks"
    )
    option("--seed", 1, "seed of the problems")
    option("--problems", 5, "problems an instance")
    option("--runs", 3, "runs of each problem, an odd number")
    option("--pyperplan-cap", 2.0, "seconds of search that pyperplan gets for each")
    option("--lama-cap", 5.0, "seconds that lama-first gets for each")
    option("--jobs", os.cpu_count() or 1, "processes for checking")
    arguments = parser.parse_args()
    if not 1 <= arguments.problems <= suite.MOST_PROBLEMS:
        parser.error(f"--problems must be from 1 to {suite.MOST_PROBLEMS}")
    if arguments.runs < 1 or arguments.runs % 2 == 0:
        parser.error("--runs must be odd and positive")
    if not min(arguments.pyperplan_cap, arguments.lama_cap, arguments.jobs) > 0:
        parser.error("the caps and --jobs must be positive")
    return arguments


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        note(str(error))
        sys.exit(2)
