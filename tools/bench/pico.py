"""Time blocks-12 on real Pico firmware under rp2040js, which counts cycles at 125 MHz.

The time is the whole of `planner.plan(state, goal, effort=0)`: names in, a checked first plan out.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say
from tools.bench import product, suite
from tools.bench.attempt import Attempt, median_ms
from tools.bench.problem import parse
from tools.bench.trial import BUDGET_KB, CASES
from tools.bench.validator import Validator
from tools.pico import run_on_pico

INSTANCE = "blocks-12"
PROBLEMS = 20


def plan(uf2: Path, pack: Path, problems: list[Path]) -> list[Attempt]:
    """Solve problems on the emulated Pico. They must have no constant facts, as in blocks."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "problems.jsonl")
        with listing.open("w") as file:
            for problem in (parse(path.read_text()) for path in problems):
                parts = (sorted(problem.init), problem.goal)
                print(json.dumps([list(map(" ".join, atoms)) for atoms in parts]), file=file)
        output = run_on_pico(uf2, Path(__file__).with_name("on_pico.py"), [pack, listing])
    return [
        Attempt(path.name, status, us, [f"({' '.join(step)})" for step in steps])
        for path, (status, us, steps) in zip(
            problems, map(json.loads, output.splitlines()), strict=True
        )
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.pico", description=__doc__)
    parser.add_argument("uf2", type=Path, help="MicroPython for the Pico")
    parser.add_argument("--pack", type=Path, help="a pack for blocks-12, to save training one")
    parser.add_argument("--problems", type=int, default=PROBLEMS, help="how many (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="seed of the problems (%(default)s)")
    parser.add_argument("--ipc", type=Path, default=suite.IPC, help="the competition's files")
    given = parser.parse_args()
    if not 1 <= given.problems <= suite.MOST_PROBLEMS:
        parser.error(f"--problems must be from 1 to {suite.MOST_PROBLEMS}")
    for path in (given.uf2, given.pack):
        if path and not path.is_file():
            parser.error(f"there is no file {path}")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = suite.write(suite.SUITE[INSTANCE], given.ipc, folder, given.seed, given.problems)
        pack = given.pack or folder / "blocks.cpk"
        if not given.pack:
            note(f"Training on {INSTANCE}.")
            product.train(files, pack, BUDGET_KB[CASES])
        note("Timing the emulated Pico.")
        attempts = plan(given.uf2, pack, files.problems)
        validator = Validator(files.domain, files.samples[0])
        for path, attempt in zip(files.problems, attempts, strict=True):
            if attempt.solved:
                attempt.valid = validator.cost(path, attempt.plan) is not None

    solved = sum(attempt.solved for attempt in attempts)
    say(f"{INSTANCE} on {given.uf2.name}: valid plans for {solved} of {len(attempts)} problems")
    say(f"median {median_ms(attempts):.1f} ms, slowest {max(a.us for a in attempts) / 1000:.1f} ms")
    return int(solved < len(attempts))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (InputError, product.Refused) as error:
        note(str(error))
        sys.exit(2)
