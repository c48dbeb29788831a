"""Putting a planner together from the modules that its pack uses, and no others."""

from caseplan.compat import collect, const, room, unload
from caseplan.cycle import Cycle, Finder, launch_finder, think
from caseplan.improve.tidy import load_tidy
from caseplan.memory.store import load_store
from caseplan.model.actions import price_plain, run_plain
from caseplan.model.names import load_names, prepare_steps
from caseplan.model.routines import launch_runner
from caseplan.model.solution import load_solution
from caseplan.model.strategy import (
    EXHAUST,
    GROUND_GOALS,
    HOIST,
    LIFTED_GOALS,
    MERGE,
    NOVELTY,
    ROUTES,
    VARY,
    WHOLE_PLANS,
    load_strategy,
)
from caseplan.model.workspace import UNLIMITED, load_workspace
from caseplan.pack import PLANNING, Pack
from caseplan.parts import Assembly
from caseplan.search.best_first import load_search
from caseplan.search.relaxed import load_relaxed
from caseplan.search.restarts import load_restarts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_MOST_STEPS = const(8192)


def open_and_assemble(
    path: str, learn: bool, use_cases: bool, arena: "int | None"
) -> "tuple[Pack, Assembly]":
    """The parts for the pack at `path`. The caller is to make the arena."""
    with Pack(path, PLANNING) as pack:
        return pack, _assemble(pack, learn, use_cases, arena)


def _assemble(pack: Pack, learn: bool, use_cases: bool, arena: "int | None") -> Assembly:
    """Import, then allocate, then check.

    In that order, since an ESP32 takes machine code from the memory that buffers have left over.
    """
    a = Assembly()
    a.amendments = []
    strategy = a.strategy = load_strategy(pack)
    sizes = pack.read_words(b"SIZE")
    if len(sizes) != 13:
        raise pack.damaged("section SIZE has a wrong size")
    kind = strategy.kind if use_cases else -1
    skeletons = kind != WHOLE_PLANS and strategy.passes & ROUTES
    by_goal = (kind > WHOLE_PLANS and not skeletons) or strategy.search_agenda
    recipes = (strategy.polish if use_cases else 0, strategy.search_polish)
    recipes = [[recipe >> at & 3 for at in range(0, 16, 2)] for recipe in recipes]

    explorer = finder = with_rules = load_cases = load_recall = None
    load_chain = load_way = load_learner = writer = extras = routing = None
    polishers: dict[int, Any] = {}
    if pack.size(b"COST"):
        from caseplan.search.cheapest import by_cost as explorer
    else:
        from caseplan.search.breadth import by_breadth as explorer
    if pack.size(b"RULE"):
        from caseplan.model.rules import with_rules
    if b"AMNT" in pack.tags:
        from caseplan.extras import import_extras

        extras = import_extras(pack)
    number_words = extras[0] if extras else 0
    if with_rules or number_words:
        from caseplan.improve.needless_in_turn import find_in_turn as finder
    else:
        from caseplan.improve.needless_at_once import find_at_once as finder
    if HOIST in recipes[0] + recipes[1]:
        from caseplan.improve.hoist import load_hoist

        polishers[HOIST] = load_hoist
    if MERGE in recipes[0] + recipes[1]:
        from caseplan.improve.merge import load_merge

        polishers[MERGE] = load_merge
    load_vary = load_exhaust = None
    if strategy.passes & VARY:
        from caseplan.improve.vary import load_vary
    if strategy.passes & EXHAUST:
        from caseplan.improve.exhaust import load_exhaust
    load_novelty = None
    if strategy.passes & NOVELTY:
        from caseplan.search.novelty import load_novelty
    if skeletons:
        from caseplan.route_assembly import import_routes

        routing = import_routes()
    fielding = None
    if any(tag in pack.tags for tag in (b"SHRT", b"SPAR", b"EDIT")):
        from caseplan.field_assembly import import_field

        fielding = import_field(pack)
    if by_goal:
        from caseplan.reuse.chain import load_chain, load_way
    if kind == WHOLE_PLANS:
        from caseplan.cases.whole import load_whole_plans as load_cases
        from caseplan.reuse.recall import load_recall
    elif kind == GROUND_GOALS:
        from caseplan.cases.ground import load_ground as load_cases
    elif kind == LIFTED_GOALS:
        from caseplan.cases.lifted import load_lifted as load_cases
    if learn:
        from caseplan.learn.learner import load_learner

        if kind == LIFTED_GOALS:
            from caseplan.cases.write_lifted import load_lifted_writer as writer
        else:
            from caseplan.cases.write_ground import load_ground_writer as writer

    w = a.w = load_workspace(pack, sizes, number_words)
    w.origin = room(w.size) if skeletons else w.initial
    w.model = w
    w.runner = run_plain
    w.pricer = price_plain
    if with_rules:
        with_rules(w)
    store = a.store = load_store(pack)
    names = a.names = load_names(w, pack)
    relaxed = load_relaxed(w, pack)
    explorer(relaxed)
    search = a.search = load_search(w, pack, relaxed)
    from caseplan.checks import check, rows

    check(pack, w, strategy, store, names, search)
    w.arena_words = (arena or 0) // 2 or strategy.arena_words
    w.most_steps = max(strategy.most_steps, (arena or 0) // 32, min(2 * w.facts, _MOST_STEPS))
    w.most_steps = min(w.most_steps, w.arena_words - 1)
    best = a.solution = load_solution(w)
    amounts = None
    if extras:
        amounts = extras[1](a, rows)
        unload("caseplan.extras")
    add_field = fielding and fielding(a, rows, amounts)
    add_routes = routing and routing(w, pack, rows)
    unload("caseplan.checks")
    collect()

    w.plan = room(w.most_steps)
    prepare_steps(names)
    f = Finder()
    f.path = pack.path
    f.search = search
    f.solution = best
    f.tidy = load_tidy(w, finder)
    for code in polishers:
        polishers[code] = polishers[code](w)
    polish = [[polishers[code] for code in recipe if code in polishers] for recipe in recipes]

    chain = load_chain and load_chain(search)
    ways = []
    cases = a.cases = load_cases and load_cases(w, store, strategy, pack)
    reroute = add_routes and add_routes(f, cases)
    if reroute:
        unload("caseplan.route_assembly")
        ways.append((f.router, strategy.lookahead, ()))
    if cases and not skeletons:
        f.reuser = (
            load_recall(search, cases) if load_recall else load_way(chain, cases, strategy.gaps)
        )
        ways.append((f.reuser, strategy.lookahead, polish[0]))
    if strategy.search_agenda:
        ways.append((load_way(chain, None, strategy.search_gaps), strategy.lookahead, polish[1]))
    if load_novelty:
        for way in (load_novelty(search, best, True), search, load_novelty(search, best, False)):
            ways.append((way, strategy.lookahead, polish[1]))
    else:
        # If the arena fills, the other kind of search goes astray on other problems.
        ways.append((search, strategy.lookahead, polish[1]))
        ways.append((search, not strategy.lookahead, polish[1]))
        ways.append((load_restarts(search, best), False, polish[1]))
    f.ways = ways
    launch_finder(f)

    cycle = a.cycle = Cycle()
    cycle.finder = f
    passes = cycle.passes = []
    if load_exhaust:
        passes.append(load_exhaust(best))
    if reroute:
        passes.append(reroute)
    if load_vary:
        vary = load_vary(search, f.tidy, best)
        passes.append(vary)
        f.mender = vary.mend
    if load_learner and writer:
        learner = load_learner(search, f.tidy, best, writer(a.cases, strategy, pack), pack)
        cycle.learner, a.save = learner
    # Training has not seen the cases that were learned later, so search always checks those.
    if learn or b"LRND" in pack.tags:
        strategy.rival = UNLIMITED
    if add_field:
        add_field()
        unload("caseplan.field_assembly")
    launch_runner(cycle, w, think)
    return a
