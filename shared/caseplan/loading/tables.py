"""Reading the tables that every pack has, and its cases."""

import sys

from caseplan.compat import collect, const, unload
from caseplan.loading.totals import add_up
from caseplan.memory.store import HAS_JOBS, load_store
from caseplan.model.actions import price_plain, run_plain
from caseplan.model.names import load_names, prepare_steps
from caseplan.model.solution import load_solution
from caseplan.model.strategy import JOBS_ONLY
from caseplan.model.workspace import load_workspace
from caseplan.parts import Assembly
from caseplan.search.best_first import load_search
from caseplan.search.relaxed import load_relaxed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

_MOST_STEPS = const(8192)
_MOST_FLUENTS = const(2048)

# A pack that has passed the checks on the host ends in the CRC-32 of all before it, which always
# makes its own checksum this one. Any change to the pack breaks that seal.
_SEALED = b"\x1c\xdf\x44\x21"


def load_tables(a: Assembly, pack: "Pack", kind: int, arena: "int | None") -> None:
    """Load and check them. `kind` is that of the stored cases."""
    strategy = a.strategy
    sizes = pack.read_words(b"SIZE")
    if len(sizes) != 13:
        raise pack.damaged("section SIZE has a wrong size")
    fluents = 0
    if pack.size(b"WTCH", True):
        fluents = pack.read_words(b"WTCH")[0] - 1
        if not (0 < fluents <= _MOST_FLUENTS and b"AMNT" in pack.tags):
            raise pack.damaged("its numbers are inconsistent")
    w = a.w = load_workspace(pack, sizes, fluents)
    w.origin = w.initial
    w.model = w
    w.payer = w
    w.runner = run_plain
    w.pricer = price_plain
    a.store = load_store(pack)
    if kind == JOBS_ONLY and not a.store.options & HAS_JOBS:
        from caseplan.loading.migration import migrate

        migrate(a.store, w)
        unload("caseplan.loading_migration")
    a.names = load_names(w, pack)
    a.search = load_search(w, pack, load_relaxed(w, pack))
    if sys.implementation.name != "micropython" or pack.checksum != _SEALED:
        from caseplan.loading.checks import check

        check(pack, a, kind)
        unload("caseplan.loading_checks")
        collect()
    else:
        add_up(a.store)
    w.arena_words = (arena or 0) // 2 or strategy.arena_words
    w.most_steps = max(strategy.most_steps, (arena or 0) // 32, min(2 * w.facts, _MOST_STEPS))
    w.most_steps = min(w.most_steps, w.arena_words - 1)
    a.solution = load_solution(w)
    prepare_steps(a.names)
