"""Time a pack on a stream of jobs, learning and without cases.

The jobs are those of training/problems/routines.py. With --fresh, each problem comes once.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import NamedTuple

from caseplan_host import packs
from caseplan_host.board import fit, load_board
from caseplan_host.task import Problem
from caseplan_host.toolchain import micropython
from caseplan_host.training.problems.routines import routines
from tools import pico

_SCRIPT = Path(__file__).with_name("on_stream.py")


class Answer(NamedTuple):
    us: int
    cost: float | None
    recalled: str | None


def answer(pack: Path, jobs: Sequence[Problem], mode: str, uf2: Path | None = None) -> list[Answer]:
    """Run the jobs in turn. Without `uf2`, the pack keeps what is learned."""
    with tempfile.TemporaryDirectory() as scratch:
        stream = Path(scratch, "stream")
        lines = ([packs.spell_state(job), packs.spell_goal(job, 0)] for job in jobs)
        stream.write_text("".join(json.dumps(line) + "\n" for line in lines))
        if uf2:
            core = fit.core_for(pack, load_board("pico"))
            if mode == "no-cases":  # training has not seen which kernels that needs to be quick
                core = core._replace(cold=())
            output = pico.run_on_pico(uf2, _SCRIPT, [pack, stream, mode], tailoring=core)
        else:
            output = micropython().run(_SCRIPT, [pack, stream, mode])
    return [Answer(*json.loads(line)) for line in output.splitlines()]


def compare(ours: Sequence[Answer], theirs: Sequence[Answer]) -> str:
    """A line of figures. Times are of the solved jobs, and costs of those that both solved."""
    times = [[each.us / 1000 for each in side if each.cost] for side in (ours, theirs)]
    (quick, slow), (ours_mean, theirs_mean) = map(median, times), map(mean, times)
    pairs = list(zip(ours, theirs, strict=False))
    ratios = [a.cost / b.cost for a, b in pairs if a.cost and b.cost]
    return (
        f"median {quick:.3g} ms against {slow:.3g}: {slow / quick:.2f}x as quick;"
        f" mean {theirs_mean / ours_mean:.2f}x; slowest {max(times[0]):.0f} ms;"
        f" cost {geometric_mean(ratios):.4f}, worst {max(ratios):.2f};"
        f" {sum(bool(each.recalled) for each in ours)} of {len(ours)} recalled;"
        f" {sum(bool(b.cost) and not a.cost for a, b in pairs)} lost"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.streams", description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("problems", type=Path, nargs="+")
    parser.add_argument("--fresh", action="store_true")
    parser.add_argument("--learn", type=int, default=200, help="jobs before those measured")
    parser.add_argument("--measure", type=int, default=100)
    parser.add_argument("--plain", type=int, help="how many of them to run without cases too")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--uf2", type=Path, help="measure on an emulated Pico with this firmware")
    given = parser.parse_args()
    pack = packs.load(given.pack)
    problems = [pack.read_problem(path) for path in given.problems]
    stream = iter(problems) if given.fresh else routines(problems, pack.sensed, given.seed)
    jobs = [job for job, _ in zip(stream, range(given.learn + given.measure), strict=False)]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copyfile(given.pack, Path(scratch, "pack.cpk")))
        answer(copy, jobs[: -given.measure], "learn")
        ours = answer(copy, jobs[-given.measure :], "learn", given.uf2)
        plain = jobs[-given.measure :][: given.plain]
        print(compare(ours, answer(given.pack, plain, "no-cases", given.uf2)))


if __name__ == "__main__":
    main()
