"""What the planner takes on a board.

python -m tools.footprint                                   code size for each processor
python -m tools.footprint PACK PROBLEM... [--learn]         the least heap on 32 bits
python -m tools.footprint PACK PROBLEM... --uf2 FIRMWARE    and figures from an emulated Pico
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from caseplan_host import packs
from caseplan_host.board import board_names, fit, load_board
from caseplan_host.board.connection import connect
from caseplan_host.board.installed import core_files
from caseplan_host.board.remote import run_script
from caseplan_host.toolchain import HeapError, mpy
from caseplan_host.toolchain.thumb.container import machine_code
from tools import interpreters, pico

_HEAP_PROBE = Path(__file__).with_name("heap_probe.py")
_SLICE_PROBE = Path(__file__).with_name("slice_probe.py")
KB = 1024


@dataclass(frozen=True)
class Footprint:
    """The unix port keeps machine code outside its heap, and a Pico keeps it inside."""

    heap: int
    """The least that the 32-bit unix port needs."""
    machine_code: int
    """The armv6m code of the modules in use."""


def requests(pack: Path, problems: Sequence[Path]) -> str:
    """The problems as the probes read them."""
    loaded = packs.load(pack)
    return "".join(
        json.dumps([packs.spell_state(problem), packs.spell_goal(problem, 0)]) + "\n"
        for problem in map(loaded.read_problem, problems)
    )


def least_heap(run: Callable[[int], object], most: int, least: int = 8 * KB) -> int:
    """The least whole number of KB in which `run` does not run out, by bisection."""
    fails, works = least // KB, most // KB
    while works - fails > 1:
        middle = (fails + works) // 2
        try:
            run(middle * KB)
            works = middle
        except HeapError:
            fails = middle
    return works * KB


def footprint(pack: Path, problems: Sequence[Path], learn: bool) -> Footprint:
    """The memory in which the pack is loaded and the problems are answered."""
    stdin, tailoring = requests(pack, problems), fit.core_for(pack, load_board("pico"))
    interpreter = replace(interpreters.unix32(), tailoring=tailoring)

    def run(heap: int) -> str:
        # Each module keeps its path in the heap, so all paths are as short as a board's.
        command, environment = interpreter.invocation(_HEAP_PROBE, ["pack.cpk", learn], heap)
        script, core, _ = environment["MICROPYPATH"].split(":")
        with tempfile.TemporaryDirectory() as folder:
            for name, target in (("app", script), ("lib", core), ("pack.cpk", pack.resolve())):
                Path(folder, name).symlink_to(target)
            environment["MICROPYPATH"] = "app:lib"
            done = subprocess.run(
                command, env=environment, cwd=folder, input=stdin.encode(), capture_output=True
            )
        if done.returncode:
            raise HeapError(done.stderr.decode())
        return done.stdout.decode()

    modules = run(512 * KB).split()
    code = sum(
        machine_code(data)
        for path, data in mpy.compiled_files(
            mpy.core_sources("armv6m", tailoring), "armv6m"
        ).items()
        if path.removesuffix(".mpy").removesuffix("/__init__").replace("/", ".") in modules
    )
    return Footprint(least_heap(run, 512 * KB), code)


def code_sizes(arch: str) -> dict[str, int]:
    """The bytes of `.mpy` files in each room of the core, the top level being `caseplan`."""
    sizes: dict[str, int] = {}
    for path, data in core_files(arch).items():
        room = Path(path).parent.name
        sizes[room] = sizes.get(room, 0) + len(data)
    return sizes


def _on_pico(uf2: Path, pack: Path, problems: Sequence[Path], learn: bool, about: int) -> None:
    stdin = requests(pack, problems)
    files = core_files("armv6m", fit.core_for(pack, load_board("pico"))) | {
        "/pack": pack.read_bytes()
    }
    with pico.emulated_pico(uf2, files) as port, connect(port) as board:

        def run(script: Path, *more: object) -> str:
            board.reset()
            return run_script(board, script, ["/pack", learn, *more], stdin)

        report = json.loads(run(_SLICE_PROBE))
        times = [us / 1000 for us in report["plan_us"]]
        print(f"Pico: loads in {report['load_us'] / 1000:.0f} ms, leaving {report['free']:,} B")
        print(
            f"Pico: plans in {statistics.median(times):.1f} ms (median), {max(times):.1f} at most"
        )
        print(f"Pico: holds() takes {max(report['holds_us']) / 1000:.1f} ms at most")
        print(f"Pico: a garbage collection takes {report['collect_us'] / 1000:.1f} ms")
        print(f"Pico: the longest slice is {report['slice_us'] / 1000:.1f} ms")
        print(f"Pico: plan() may be called {report['spare_calls']} calls deep", flush=True)
        least = least_heap(lambda heap: run(_HEAP_PROBE, heap), about + 32 * KB, about - 32 * KB)
        print(f"Pico: the least heap is {least // KB} KB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pack", type=Path, nargs="?")
    parser.add_argument("problems", type=Path, nargs="*")
    parser.add_argument("--learn", action="store_true")
    parser.add_argument("--uf2", type=Path)
    given = parser.parse_args()
    if not given.pack:
        for arch in sorted({load_board(name).arch for name in board_names()}):
            print(arch, *(f"{room} {size / KB:.1f} KB;" for room, size in code_sizes(arch).items()))
        return
    if not given.problems:
        parser.error("name the problems to solve")
    found = footprint(given.pack, given.problems, given.learn)
    print(f"32-bit unix: the least heap is {found.heap // KB} KB")
    print(f"armv6m machine code, which that leaves out: {found.machine_code / KB:.1f} KB")
    estimate = fit.heap_needed(given.pack, load_board("pico"), given.learn)
    print(f"--board reckons with {estimate / KB:.1f} KB", flush=True)
    if given.uf2:
        _on_pico(given.uf2, given.pack, given.problems, given.learn, estimate)


if __name__ == "__main__":
    main()
