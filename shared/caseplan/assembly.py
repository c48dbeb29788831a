"""Putting a planner together from the modules that its pack uses, and no others.

All code is imported before any table is read, since an ESP32 takes machine code from the memory
that buffers have left over. This file is unloaded once it has run, so nothing that stays may be
defined here.
"""

from caseplan.compat import collect, const, room, unload
from caseplan.cycle import Cycle, Finder, launch_finder, think
from caseplan.frame import Frame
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
    Strategy,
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

    from caseplan.improve.vary import Vary


_MOST_STEPS = const(8192)


class Code(Frame):
    """What makes each optional part, or None if this pack does without it."""

    number_words: int
    explorer: "Any"
    rules: "Any"
    finder: "Any"
    polishers: "dict[int, Any]"  # by their digit in a recipe
    novelty: "Any"
    chain: "Any"
    way: "Any"
    recall: "Any"
    cases: "Any"
    exhaust: "Any"
    vary: "Any"
    learner: "Any"
    writer: "Any"
    # These three have sections of their own, and each a file like this one. Called once the other
    # tables have been checked, they read theirs. The last two return what makes their parts.
    extras: "Any"
    routes: "Any"
    field: "Any"


def open_and_assemble(
    path: str, learn: bool, use_cases: bool, arena: "int | None"
) -> "tuple[Pack, Assembly]":
    """The parts for the pack at `path`. The caller is to make the arena."""
    a = Assembly()
    a.amendments = []
    code = Code()
    with Pack(path, PLANNING) as pack:
        strategy = a.strategy = load_strategy(pack)
        if not use_cases:
            strategy.polish = 0
        # Training has not seen the cases that were learned later, so search always checks those.
        if learn or b"LRND" in pack.tags:
            strategy.rival = UNLIMITED
        _import_model(code, pack)
        _import_ways(code, strategy, strategy.kind if use_cases else -1)
        _import_passes(code, strategy)
        if learn:
            _import_learning(code, strategy)
        _read_tables(a, code, pack, arena)
        _make_cycle(a, code, pack)
    return pack, a


def _import_model(code: Code, pack: Pack) -> None:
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

        code.number_words, code.extras = import_extras(pack)
    if code.rules or code.number_words:
        from caseplan.improve.needless_in_turn import find_in_turn as finder
    else:
        from caseplan.improve.needless_at_once import find_at_once as finder
    code.finder = finder
    if b"SHRT" in pack.tags or b"SPAR" in pack.tags or b"EDIT" in pack.tags:
        from caseplan.field_assembly import import_field

        code.field = import_field(pack)


def _import_ways(code: Code, strategy: Strategy, kind: int) -> None:
    # `kind` is -1 for a planner without cases.
    if kind != WHOLE_PLANS and strategy.passes & ROUTES:
        from caseplan.route_assembly import import_routes

        code.routes = import_routes()
    if (kind > WHOLE_PLANS and not code.routes) or strategy.search_agenda:
        from caseplan.reuse.chain import load_chain, load_way

        code.chain, code.way = load_chain, load_way
    if strategy.passes & NOVELTY:
        from caseplan.search.novelty import load_novelty

        code.novelty = load_novelty
    if kind == WHOLE_PLANS:
        from caseplan.cases.whole import load_whole_plans
        from caseplan.reuse.recall import load_recall

        code.cases, code.recall = load_whole_plans, load_recall
    elif kind == GROUND_GOALS:
        from caseplan.cases.ground import load_ground

        code.cases = load_ground
    elif kind == LIFTED_GOALS:
        from caseplan.cases.lifted import load_lifted

        code.cases = load_lifted


def _import_passes(code: Code, strategy: Strategy) -> None:
    digits = _digits(strategy.polish) + _digits(strategy.search_polish)
    code.polishers = {}
    if HOIST in digits:
        from caseplan.improve.hoist import load_hoist

        code.polishers[HOIST] = load_hoist
    if MERGE in digits:
        from caseplan.improve.merge import load_merge

        code.polishers[MERGE] = load_merge
    if strategy.passes & EXHAUST:
        from caseplan.improve.exhaust import load_exhaust

        code.exhaust = load_exhaust
    if strategy.passes & VARY:
        from caseplan.improve.vary import load_vary

        code.vary = load_vary


def _import_learning(code: Code, strategy: Strategy) -> None:
    from caseplan.learn.learner import load_learner

    if strategy.kind == LIFTED_GOALS:
        from caseplan.cases.write_lifted import load_lifted_writer as writer
    else:
        from caseplan.cases.write_ground import load_ground_writer as writer
    code.learner, code.writer = load_learner, writer


def _read_tables(a: Assembly, code: Code, pack: Pack, arena: "int | None") -> None:
    strategy = a.strategy
    sizes = pack.read_words(b"SIZE")
    if len(sizes) != 13:
        raise pack.damaged("section SIZE has a wrong size")
    w = a.w = load_workspace(pack, sizes, code.number_words)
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
    from caseplan.checks import check, rows

    check(pack, w, strategy, a.store, a.names, a.search)
    w.arena_words = (arena or 0) // 2 or strategy.arena_words
    w.most_steps = max(strategy.most_steps, (arena or 0) // 32, min(2 * w.facts, _MOST_STEPS))
    w.most_steps = min(w.most_steps, w.arena_words - 1)
    a.solution = load_solution(w)
    amounts = None
    if code.extras:
        amounts = code.extras(a, rows)
        unload("caseplan.extras")
    code.field = code.field and code.field(a, rows, amounts)
    code.routes = code.routes and code.routes(w, pack, rows)
    unload("caseplan.checks")
    collect()


def _make_cycle(a: Assembly, code: Code, pack: Pack) -> None:
    w, search, best = a.w, a.search, a.solution
    w.plan = room(w.most_steps)
    prepare_steps(a.names)
    a.cases = code.cases and code.cases(w, a.store, a.strategy, pack)
    f = Finder()
    f.path = pack.path
    f.search = search
    f.solution = best
    f.tidy = load_tidy(w, code.finder)
    cycle = a.cycle = Cycle()
    cycle.finder = f

    passes = cycle.passes = []
    if code.exhaust:
        passes.append(code.exhaust(best))
    if code.routes:
        passes.append(code.routes(f, a.cases))
        unload("caseplan.route_assembly")
    if code.vary:
        vary: Vary = code.vary(search, f.tidy, best)
        passes.append(vary)
        f.mender = vary.mend

    f.ways = _make_ways(a, code, f)
    launch_finder(f)
    if code.learner:
        writer = code.writer(a.cases, a.strategy, pack)
        cycle.learner, a.save = code.learner(search, f.tidy, best, writer, pack)
    if code.field:
        code.field()
        unload("caseplan.field_assembly")
    launch_runner(cycle, w, think)


def _make_ways(a: Assembly, code: Code, f: Finder) -> "list[Any]":
    # The ways to a first plan, in the order in which they are tried.
    search, strategy, best = a.search, a.strategy, a.solution
    lookahead = strategy.lookahead
    polishers = {digit: code.polishers[digit](a.w) for digit in code.polishers}
    after_cases, after_search = (
        [polishers[digit] for digit in _digits(recipe) if digit in polishers]
        for recipe in (strategy.polish, strategy.search_polish)
    )
    chain = code.chain and code.chain(search)
    ways: list[Any] = []
    if code.routes:
        ways.append((f.router, lookahead, ()))
    elif a.cases:
        whole = code.recall
        f.reuser = whole(search, a.cases) if whole else code.way(chain, a.cases, strategy.gaps)
        ways.append((f.reuser, lookahead, after_cases))
    if strategy.search_agenda:
        ways.append((code.way(chain, None, strategy.search_gaps), lookahead, after_search))
    if code.novelty:
        for way in (code.novelty(search, best, True), search, code.novelty(search, best, False)):
            ways.append((way, lookahead, after_search))
    else:
        # If the arena fills, the other kind of search goes astray on other problems.
        ways.append((search, lookahead, after_search))
        ways.append((search, not lookahead, after_search))
        ways.append((load_restarts(search, best), False, after_search))
    return ways


def _digits(recipe: int) -> "list[int]":
    return [recipe >> at & 3 for at in range(0, 16, 2)]
