"""Putting a planner together from the modules that its pack uses, and no others.

This file is unloaded once it has run, so nothing that stays may be defined here.
"""

import sys

from caseplan.compat import collect, room, unload
from caseplan.cycle import Cycle, Finder, launch_finder, think
from caseplan.improve.tidy import load_tidy
from caseplan.model.routines import launch_runner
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
from caseplan.model.workspace import UNLIMITED
from caseplan.pack import PLANNING, Pack
from caseplan.parts import Assembly, Code
from caseplan.search.restarts import load_restarts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.improve.vary import Vary


# On a Pico, code that is imported after reading.py has been unloaded fills the holes that it left.
# Elsewhere all code comes first: an ESP32 takes machine code from what the buffers have left over.
_CODE_SHARES_HEAP = sys.platform == "rp2"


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
        kind = strategy.kind if use_cases else -1
        code.routes = kind != WHOLE_PLANS and strategy.passes & ROUTES
        if not _CODE_SHARES_HEAP:
            _import_parts(code, strategy, kind, learn)
        from caseplan.reading import read_tables

        read_tables(a, code, pack, arena)
        unload("caseplan.reading")
        collect()
        if _CODE_SHARES_HEAP:
            _import_parts(code, strategy, kind, learn)
        _make_cycle(a, code, pack)
    return pack, a


def _import_parts(code: Code, strategy: Strategy, kind: int, learn: bool) -> None:
    # `kind` is -1 for a planner without cases.
    _import_ways(code, strategy, kind)
    _import_passes(code, strategy)
    if learn:
        _import_learning(code, strategy)


def _import_ways(code: Code, strategy: Strategy, kind: int) -> None:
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


def _make_cycle(a: Assembly, code: Code, pack: Pack) -> None:
    w, search, best = a.w, a.search, a.solution
    w.plan = room(w.most_steps)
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
