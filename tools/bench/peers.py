"""The desktop planners. Each is timed on its search alone, in CPU time, which favours it."""

import importlib.util
import io
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

from tools.bench.attempt import Attempt

_NO_PLAN = (11, 12)  # Fast Downward's exit statuses


def lama_first(domain: Path, problem: Path, cap: float) -> Attempt:
    """Fast Downward's lama-first. Its driver is left out, which only saves starting two Pythons."""
    from fast_downward.translate import main, options

    binary, search = _downward()
    with tempfile.TemporaryDirectory() as scratch:
        task, log, plan = (Path(scratch, name) for name in ("output.sas", "log", "sas_plan"))
        options.set_options([str(domain), str(problem), "--sas-file", str(task)])
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            main.main()
        # The search logs as it goes, and a file slows it less than a pipe would.
        with task.open() as source, log.open("w") as sink:
            command = [binary, *search, "--internal-plan-file", plan]
            try:
                code = subprocess.run(command, stdin=source, stdout=sink, timeout=cap).returncode
            except subprocess.TimeoutExpired:
                return Attempt(problem.name, "out_of_time", cap * 1e6, [])
        if code in _NO_PLAN:
            return Attempt(problem.name, "unsolvable", 0, [])
        if code:
            raise RuntimeError(f"lama-first exits with {code} on {problem}")
        figures = dict(
            re.findall(r"\] (Actual search time|Plan cost|Expanded):? ([\d.]+)", log.read_text())
        )
        return Attempt(
            problem.name,
            "solved",
            float(figures["Actual search time"]) * 1e6,
            [line for line in plan.read_text().splitlines() if line.startswith("(")],
            expansions=int(figures["Expanded"]),
            cost=int(figures["Plan cost"]),
        )


def pyperplan(domain: Path, problem: Path, cap: float) -> Attempt:
    """pyperplan's greedy best-first search with hFF."""
    from pyperplan import grounding
    from pyperplan.heuristics.relaxation import hFFHeuristic
    from pyperplan.pddl.errors import ParseError
    from pyperplan.pddl.parser import Parser
    from pyperplan.pddl.tree_visitor import SemanticError
    from pyperplan.search import greedy_best_first_search

    parser = Parser(str(domain), str(problem))
    try:
        task = grounding.ground(parser.parse_problem(parser.parse_domain()))
    except (ParseError, SemanticError, ValueError):
        return Attempt(problem.name, "not_read", 0, [])
    heuristic = hFFHeuristic(task)
    signal.signal(signal.SIGPROF, _time_is_up)
    start = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, cap)
        steps = greedy_best_first_search(task, heuristic)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except TimeoutError:
        return Attempt(problem.name, "out_of_time", cap * 1e6, [])
    us = (time.process_time() - start) * 1e6
    if steps is None:
        raise RuntimeError(f"pyperplan finds {problem} unsolvable")
    return Attempt(problem.name, "solved", us, [step.name for step in steps])


def _time_is_up(*_: object) -> None:
    raise TimeoutError


@cache
def _downward() -> tuple[Path, list[str]]:
    """The search program, and the arguments that its own driver gives it for lama-first."""
    package = importlib.util.find_spec("up_fast_downward")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("up-fast-downward is missing: install caseplan[bench]")
    home = Path(package.origin).parent / "downward"
    sys.path.append(str(home))
    aliases = importlib.import_module("driver.aliases").ALIASES
    search = ["".join(argument.split()) for argument in aliases["lama-first"]]
    return home / "builds/release/bin/downward", search
