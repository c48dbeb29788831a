"""Train a pack for each robot, and set its plans beside the optimum's and the peers'."""

import argparse
import json
import sys
import tempfile
from functools import cache
from pathlib import Path

from caseplan.model.events import IMPROVED
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say
from caseplan_host.toolchain import micropython
from tools.bench import peers, product
from tools.bench.robots import machines, optimum, report
from tools.bench.robots.outsiders import enhsp, judged_cost
from tools.bench.suite import Files
from tools.pico import run_on_pico

_SAMPLES = 3
_TRACED_WORK = 2_700_000  # about 3 s on a Pico


def measure(robot: str, folder: Path, given: argparse.Namespace) -> report.Findings:
    """Run everything on one robot. A pack that is already in `folder` is used as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = machines.draw(robot, given.seed, given.problems)
    samples = _write(folder, "sample", machines.draw(robot, "sample", _SAMPLES))
    files = Files(machines.domain_of(robot), samples, _write(folder, "problem", jobs))
    pack = folder / "robot.cpk"
    if not pack.exists():
        note(f"Trained in {product.train(files, pack, 2, '--board', 'pico-w'):.0f} s.")
    listing = folder / "problems.jsonl"
    with listing.open("w") as file:
        for problem in map(packs.load(pack).read_problem, files.problems):
            print(json.dumps([packs.spell_state(problem), packs.spell_goal(problem, 0)]), file=file)

    judge, runs = cache(judged_cost), {}
    for label, cases in (("with cases", True), ("without cases", False)):
        script = Path(__file__).with_name("on_board.py")
        arguments = [pack, listing, cases, _TRACED_WORK, IMPROVED]
        output = (
            run_on_pico(given.uf2, script, arguments)
            if given.uf2
            else micropython().run(script, arguments)
        )
        runs[label] = []
        for path, line in zip(files.problems, output.splitlines(), strict=True):
            status, us, cost, steps, points, longest = json.loads(line)
            if status != "solved":
                raise product.Refused(f"{robot}, {label}: {path.name} is {status}")
            plan = tuple(f"({' '.join(step)})" for step in steps)
            if len(runs[label]) < given.judged and judge(files.domain, path, plan) != cost:
                raise product.Refused(f"{robot}, {label}: {path.name} does not cost {cost}")
            runs[label].append(report.Run(us, cost, points, longest))

    rivals = {"ENHSP": enhsp} | (
        {} if "fluents" in files.domain.read_text() else {"lama-first": peers.lama_first}
    )
    return report.Findings(
        runs,
        {
            label: [peer(files.domain, path, given.cap) for path in files.problems[: given.peers]]
            for label, peer in rivals.items()
        },
        optimum.optima(jobs),
    )


def _write(folder: Path, stem: str, problems: list[machines.Job]) -> list[Path]:
    paths = [folder / f"{stem}{number}.pddl" for number in range(len(problems))]
    for path, problem in zip(paths, problems, strict=True):
        path.write_text(str(problem))
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench.robots", description=__doc__)
    add = parser.add_argument
    add("robots", nargs="*", help=f"some of {', '.join(machines.ROBOTS)} (all)")
    add("--uf2", type=Path, help="MicroPython for the Pico, to time that and not this computer")
    add("--problems", type=int, default=20, help="how many (%(default)s)")
    add("--peers", type=int, default=20, help="how many of them the peers get (%(default)s)")
    add("--judged", type=int, default=20, help="and the outside validator (%(default)s)")
    add("--cap", type=float, default=30, help="a peer's seconds for one (%(default)s)")
    add("--seed", type=int, default=0, help="seed of the problems (%(default)s)")
    add("--folder", type=Path, help="where to keep the packs, and to find them next time")
    add("--chart", type=Path, help="a picture to write")
    given = parser.parse_args()
    if unknown := set(given.robots) - machines.ROBOTS.keys():
        parser.error(f"there is no robot {min(unknown)}")
    if given.problems < 1 or given.peers < 0:
        parser.error("--problems must be 1 or more, and --peers 0 or more")
    if given.uf2 and not given.uf2.is_file():
        parser.error(f"there is no file {given.uf2}")

    findings = {}
    with tempfile.TemporaryDirectory() as scratch:
        for robot in given.robots or machines.ROBOTS:
            say(robot)
            findings[robot] = measure(robot, Path(given.folder or scratch, robot), given)
            for line in report.lines(findings[robot]):
                say(line)
    if given.chart:
        report.draw(findings, "emulated Pico" if given.uf2 else "desktop", given.chart)


if __name__ == "__main__":
    try:
        main()
    except (InputError, ModuleNotFoundError, product.Refused) as error:
        note(str(error))
        sys.exit(2)
