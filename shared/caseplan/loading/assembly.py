"""Putting a planner together from the features that its pack uses, and no others."""

import sys

from caseplan.compat import collect, const, nursery, room
from caseplan.cycle import Cycle, Finder, launch_finder, think
from caseplan.improve.action_elimination import load_elimination
from caseplan.loading.features import FEATURES
from caseplan.loading.tables import load_tables
from caseplan.model.routines import launch_runner
from caseplan.model.strategy import GOALS_LEARNED, NO_CASES, load_strategy
from caseplan.model.workspace import UNLIMITED
from caseplan.pack import PLANNING, Pack
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.loading.features import Steps

_TO_COME = const(105000)  # bytes for the code that is yet to load, and a small pack's data


def open_and_assemble(
    path: str, learn: bool, use_cases: bool, arena: "int | None", free: int
) -> "tuple[Pack, Assembly]":
    """The parts for the pack at `path`. The caller is to make the arena. `free` is the heap."""
    a = Assembly()
    a.learning = learn
    a.amendments = []
    with Pack(path, PLANNING) as pack:
        strategy = a.strategy = load_strategy(pack)
        stored = strategy.kind
        if not use_cases:
            strategy.kind = NO_CASES
        # Training has not seen the cases that were learned later, so search always checks those.
        if (learn or b"LRND" in pack.tags) and not strategy.passes & GOALS_LEARNED:
            strategy.rival = UNLIMITED

        # All code comes first: an ESP32 takes machine code from what the buffers have left over.
        features = [steps for feature in FEATURES if _advance(steps := feature(a, pack))]
        if sys.implementation.name == "micropython":
            FEATURES.clear()  # this file is loaded anew each time, and the others' code can go
        edits = b"EDIT" in pack.tags  # whose feature, the last, saves through the learner
        if learn and (edits or sys.platform == "esp32"):
            from caseplan.loading.learning import learning

            _advance(steps := learning(a, pack))
            features.insert(len(features) - edits, steps)
        if free < _TO_COME + 2 * strategy.arena_words + 4 * pack.size(b"PREC"):
            nursery.clear()
        collect()
        load_tables(a, pack, stored, arena)
        _make_cycle(a, pack)
        while features:
            _advance(features.pop(0))
    return pack, a


def _advance(steps: "Steps") -> bool:
    for _ in steps:
        return True
    return False


def _make_cycle(a: Assembly, pack: Pack) -> None:
    w = a.w
    w.plan = room(w.most_steps)
    cycle = a.cycle = Cycle()
    f = cycle.finder = Finder()
    cycle.passes, f.passes, f.ways = [], [], []
    f.path = pack.path
    f.lookahead = a.strategy.lookahead
    f.search = a.search
    f.solution = a.solution
    f.elimination = load_elimination(w)
    launch_finder(f)
    launch_runner(cycle, w, think)
