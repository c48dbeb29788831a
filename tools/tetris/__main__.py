"""The figures of docs/tetris.md.

python -m tools.tetris lines [PACK...]       10x10, beside Dellacherie, BCTS and DT-10
python -m tools.tetris endurance [PACK...]   10x20, beside the same
python -m tools.tetris speed [PACK...]       a move and the heap, under MicroPython
    ... --uf2 FIRMWARE                       and on an emulated Pico
"""

import argparse
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from caseplan_host.board.connection import connect
from caseplan_host.board.installed import core_files
from caseplan_host.board.remote import run_script
from caseplan_host.tetris import SHIPPED, features, games, session
from caseplan_host.tetris.results import Summary
from caseplan_host.toolchain import micropython
from tools import interpreters, pico
from tools.footprint import KB, least_heap

HERE = Path(__file__).parent
PEERS = {
    "Dellacherie": features.DELLACHERIE,
    "BCTS": (-12.63, 6.60, -9.22, -19.77, -13.08, -10.49, -1.61, -24.04, 0),
    "DT-10": (-2.18, 2.42, -2.17, -3.31, 0.95, -2.22, -0.81, -9.65, 1.27),
}


def players(packs: Sequence[Path]) -> Iterator[tuple[str, games.Player]]:
    """The packs' players and then the peers, by name."""
    yield from ((pack.name, games.player_of(games.read(pack))) for pack in packs)
    yield from ((name, games.weighted_player(weights)) for name, weights in PEERS.items())


def lines(packs: Sequence[Path], count: int, seed: int) -> None:
    """The same games for every player."""
    for name, player in players(packs):
        began = time.process_time()
        score = Summary.of(games.play_games(player, 10, seed, range(count)))
        print(f"{name:<14}{score}, in {time.process_time() - began:.0f} s of CPU", flush=True)


def endurance(packs: Sequence[Path], moves: int, peer_moves: int, seed: int) -> None:
    """Games in a row until a number of moves is spent, since one game may outlast any run."""
    for name, player in players(packs):
        scores, left = [], peer_moves if name in PEERS else moves
        while left:
            scores += games.play_games(player, 20, seed, [len(scores)], left)
            left -= scores[-1].moves
        total = Summary.of(scores)
        print(f"{name:<14}{total.lost} losses in {total.lines:,} lines", flush=True)


def speed(pack: Path, uf2: Path | None) -> None:
    """A move's time on 10x20 beside Dellacherie's, and the least heap."""
    script, peer = HERE / "timing.py", [HERE / "dellacherie.py"]
    for name, interpreter in (
        ("64-bit unix", micropython()),
        ("32-bit unix", interpreters.unix32()),
    ):
        # Blocks are short and the middle one counts, so that other processes' turns drop out.
        times = _columns(interpreter.run(script, [pack, 20, 1000, 200], modules=peer))
        _report(name, [statistics.median(column) / 200 for column in times])
    arguments = [pack, 20, 0, 1, 1000, 0, 0]
    heap = least_heap(
        lambda b: interpreters.unix32().run(Path(session.__file__), arguments, b), 512 * KB
    )
    print(f"32-bit unix: the least heap is {heap // KB} KB", flush=True)
    if not uf2:
        return
    times = _columns(pico.run_on_pico(uf2, script, [pack, 20, 3000, 1], files=peer))
    _report("emulated Pico", [statistics.mean(column) for column in times])
    print("emulated Pico: the slowest moves take", *(f"{max(column)} us;" for column in times[:3]))
    files = core_files("armv6m") | {"/pack": pack.read_bytes()}
    with pico.emulated_pico(uf2, files) as port, connect(port) as board:

        def run(heap: int) -> None:
            board.reset()
            run_script(board, HERE / "heap.py", ["/pack", heap])

        print(f"emulated Pico: the least heap is {least_heap(run, 128 * KB) // KB} KB")


def _columns(output: str) -> list[tuple[int, ...]]:
    return list(zip(*(map(int, line.split()) for line in output.splitlines()), strict=True))


def _report(where: str, times: Sequence[float]) -> None:
    own, incremental, rescanning = (spent - times[3] for spent in times[:3])
    print(
        f"{where}: a move takes {own:.2f} us; incremental Dellacherie {incremental:.2f} "
        f"({incremental / own:.2f}x); rescanning {rescanning:.2f} ({rescanning / own:.2f}x)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("figure", choices=["lines", "endurance", "speed"])
    parser.add_argument("packs", type=Path, nargs="*", default=[SHIPPED])
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--moves", type=int, default=410_000_000, help="for endurance")
    parser.add_argument("--peer-moves", type=int, default=30_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--uf2", type=Path)
    given = parser.parse_args()
    if given.figure == "lines":
        lines(given.packs, given.games, given.seed)
    elif given.figure == "endurance":
        endurance(given.packs, given.moves, given.peer_moves, given.seed)
    else:
        for pack in given.packs:
            speed(pack.resolve(), given.uf2)


if __name__ == "__main__":
    main()
