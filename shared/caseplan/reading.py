"""Reading a pack's tables and cases into a workspace. It is unloaded once it has run."""

from caseplan.checks import check
from caseplan.compat import const, room, unload
from caseplan.memory.store import load_store
from caseplan.model.actions import price_plain, run_plain
from caseplan.model.checking import rows
from caseplan.model.names import load_names, prepare_steps
from caseplan.model.solution import load_solution
from caseplan.model.workspace import load_workspace
from caseplan.parts import Assembly, Code
from caseplan.search.best_first import load_search
from caseplan.search.relaxed import load_relaxed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

_MOST_STEPS = const(8192)


def read_tables(a: Assembly, code: Code, pack: "Pack", arena: "int | None") -> None:
    """Import the code that reads or runs on the tables, and then load and check them."""
    _import_model(code, pack)
    if code.routes:
        from caseplan.route_assembly import import_routes

        code.routes = import_routes()
    strategy = a.strategy
    sizes = pack.read_words(b"SIZE")
    if len(sizes) != 13:
        raise pack.damaged("section SIZE has a wrong size")
    w = a.w = load_workspace(pack, sizes, code.fluents)
    w.origin = room(w.size) if code.routes else w.initial
    w.model = w
    w.runner = run_plain
    w.pricer = price_plain
    if code.rules:
        code.rules(w)
    a.store = load_store(pack)
    a.names = load_names(w, pack)
    relaxed = load_relaxed(w, pack)
    code.explorer(relaxed)
    a.search = load_search(w, pack, relaxed)
    check(pack, w, strategy, a.store, a.names, a.search)
    w.arena_words = (arena or 0) // 2 or strategy.arena_words
    w.most_steps = max(strategy.most_steps, (arena or 0) // 32, min(2 * w.facts, _MOST_STEPS))
    w.most_steps = min(w.most_steps, w.arena_words - 1)
    a.solution = load_solution(w)
    prepare_steps(a.names)
    if code.extras:
        a.amounts = code.extras(a, rows)
        unload("caseplan.extras")
    code.field = code.field and code.field(a, rows, a.amounts)
    code.routes = code.routes and code.routes(w, pack, rows)


def _import_model(code: Code, pack: "Pack") -> None:
    if pack.size(b"COST"):
        from caseplan.search.cheapest import by_cost as explorer
    else:
        from caseplan.search.breadth import by_breadth as explorer
    code.explorer = explorer
    if pack.size(b"RULE"):
        from caseplan.model.rules import with_rules

        code.rules = with_rules
    if b"AMNT" in pack.tags:
        from caseplan.extras import import_extras

        code.fluents, code.extras = import_extras(pack)
    if code.rules or code.fluents:
        from caseplan.improve.needless_in_turn import find_in_turn as finder
    else:
        from caseplan.improve.needless_at_once import find_at_once as finder
    code.finder = finder
    if b"SHRT" in pack.tags or b"SPAR" in pack.tags or b"EDIT" in pack.tags:
        from caseplan.field_assembly import import_field

        code.field = import_field(pack)
