"""The table of features: all that one pack may need and another does without.

A feature is a generator. If the pack wants it, it imports the code that stays, and yields. When it
is resumed, the common tables have been checked and the cycle has been made. It then reads and
checks its own tables, and makes its parts. Features are resumed from top to bottom, which is the
order in which ways and passes are tried.
"""

from caseplan.cases.jobs import WITH_GAPS
from caseplan.compat import const, unload
from caseplan.memory.store import HAS_JOBS, OPTIONS
from caseplan.model.strategy import (
    BRANCH_AND_BOUND,
    CHARGED,
    GROUND_GOALS,
    JOBS_ONLY,
    LIFTED_GOALS,
    LOCAL_SEARCH,
    MERGING,
    NOVELTY,
    ROUTES,
    TOURS,
)
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from caseplan.pack import Pack

    Steps = Iterator[None]
    Feature = Callable[[Assembly, Pack], Steps]

_CHARGE = const(5000)  # work: about that of a short search

FEATURES: "list[Feature]" = []


def _feature(feature: "Feature") -> None:
    FEATURES.append(feature)


def _has_routes(a: Assembly) -> int:
    return a.strategy.passes & ROUTES


def _has_jobs(a: Assembly, pack: "Pack") -> bool:
    memo = pack.read_words(b"MEMO")
    stored = len(memo) > OPTIONS and memo[OPTIONS] >> 8 & HAS_JOBS
    return a.strategy.kind == JOBS_ONLY or (a.strategy.kind > 0 and bool(a.learning or stored))


def _amounts_vary(pack: "Pack") -> bool:
    # Whether a cost or a duration has more than a divisor and a constant.
    text: bytearray = pack.read(b"AMNT", True)
    return pack.size(b"PAYS") + pack.size(b"TIME") > 0 and text.count(b" ") > text.count(b"\n")


# What actions do and cost.


@_feature
def _heuristic(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"COST"):
        from caseplan.search.relaxed_additive import by_cost as choose
    else:
        from caseplan.search.relaxed_breadth import by_breadth as choose
    yield
    choose(a.search.relaxed)


@_feature
def _action_elimination(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"RULE") or pack.size(b"WTCH", True):
        from caseplan.improve.needless_in_turn import find_in_turn as find
    else:
        from caseplan.improve.needless_at_once import find_at_once as find
    yield
    a.cycle.finder.elimination.find_needless = find


@_feature
def _conditional_effects(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"RULE"):
        from caseplan.model.rules import with_rules

        yield
        with_rules(a.w)


@_feature
def _amounts(a: Assembly, pack: "Pack") -> "Steps":
    if b"AMNT" in pack.tags:
        from caseplan.numbers.amounts import heed_amounts

        yield
        from caseplan.loading.amounts import load_amounts

        a.amounts = heed_amounts(load_amounts(a, pack), a.amendments)
        unload("caseplan.loading_amounts")


@_feature
def _numbers(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"WTCH", True):
        from caseplan.numbers.heuristic import heed_resources
        from caseplan.numbers.parsing import heed_readings
        from caseplan.numbers.state import heed_numbers

        yield
        from caseplan.loading.numbers import load_numbers

        readings = load_numbers(a.w, a.names, pack)
        unload("caseplan.loading_numbers")
        n = a.numbers = readings.n
        assert a.amounts  # or else the workspace has no fluents, and the pack has been refused
        heed_numbers(n)
        heed_readings(readings, a.amounts)
        heed_resources(a.search)


@_feature
def _costs_from_numbers(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"PRIC", True):
        from caseplan.numbers.costs import heed_prices

        yield
        if a.numbers:
            heed_prices(a.numbers)


@_feature
def _exact_values(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"WTCH", True) and (_amounts_vary(pack) or pack.size(b"RANG", True)):
        from caseplan.numbers.exact import heed_exact_values

        yield
        assert a.numbers and a.amounts
        heed_exact_values(a.numbers, a.amounts)


@_feature
def _cases_for_goals(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.kind == GROUND_GOALS:
        from caseplan.cases.ground import load_ground as load
    elif a.strategy.kind == LIFTED_GOALS:
        from caseplan.cases.lifted import load_lifted as load
    else:
        return
    yield
    a.cases = load(a.w, a.store, a.strategy, pack)


@_feature
def _schedule(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True):
        from caseplan.schedule.reporting import heed_timing
        from caseplan.schedule.times import heed_schedule

        yield
        from caseplan.loading.schedule import load_timing

        timing = a.timing = load_timing(a, pack)
        heed_schedule(timing.schedule)
        a.begin_events = heed_timing(timing, a.amendments)


@_feature
def _borrowed_numbers(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True) and pack.size(b"LOAN", True):
        from caseplan.schedule.capacity import heed_capacity

        yield
        from caseplan.loading.schedule import load_capacity

        assert a.timing
        heed_capacity(load_capacity(a, a.timing.schedule, pack))


@_feature
def _durations_in_ranges(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True) and pack.size(b"RANG", True):
        from caseplan.schedule.ranges import heed_ranges

        yield
        from caseplan.loading.schedule import load_ranges

        assert a.timing
        a.last_for = heed_ranges(load_ranges(a, a.timing, pack), a.timing.amounts, a.timing.ticks)


# Ways to a first plan, and passes.


@_feature
def _windows(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True) and pack.size(b"WIND", True):
        from caseplan.schedule.deadlines import heed_deadlines
        from caseplan.schedule.windows import heed_windows

        yield
        from caseplan.loading.schedule import load_windows

        assert a.timing
        windows, deadlines = load_windows(a, a.timing, pack)
        a.timing.read_events = heed_windows(windows)
        a.timing.explain = heed_deadlines(deadlines, windows)
        a.windows = windows
        a.cycle.passes.append(deadlines)


@_feature
def _schedule_loaded(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True):
        yield
        unload("caseplan.loading_schedule")


@_feature
def _merging(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.passes & MERGING:
        from caseplan.improve.merging import load_merging

        yield
        a.cycle.finder.passes.append(load_merging(a.w))


@_feature
def _branch_and_bound(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.passes & BRANCH_AND_BOUND and not pack.size(b"SCHD", True):
        from caseplan.improve.branch_and_bound import load_branch_and_bound

        heed_layers = None
        if pack.size(b"LAYR", True):
            from caseplan.improve.layers import heed_layers
        yield
        from caseplan.loading.uniform_cost import load_layers, load_uniform_cost

        u, table = load_uniform_cost(a, pack, b"LAYR")
        part = load_branch_and_bound(u, a.solution, a.cycle.finder.elimination)
        if heed_layers:
            a.cycle.finder.ways.append(heed_layers(load_layers(a, u, table, pack), part))
        a.cycle.passes.append(part)
        unload("caseplan.loading_uniform_cost")


@_feature
def _shortages(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SHRT", True):
        from caseplan.field.shortage import launch_shortage

        yield
        from caseplan.loading.shortage import load_shortage

        a.cycle.finder.ways.append(launch_shortage(load_shortage(a, pack), a.w))
        unload("caseplan.loading_shortage")


@_feature
def _routes(a: Assembly, pack: "Pack") -> "Steps":
    if _has_routes(a):
        from caseplan.routes.local_search import launch_routes

        yield
        from caseplan.loading.routes import load_routes

        part = launch_routes(load_routes(a, pack), a.w)
        unload("caseplan.loading_routes")
        a.cycle.finder.ways.append(part.first_plan)
        a.cycle.finder.repair = part.repair
        a.cycle.passes.append(part)
        part.first_plan.subplanner.charge = _CHARGE if a.strategy.passes & CHARGED else 0
        a.routes = part


@_feature
def _tours(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.passes & TOURS:
        from caseplan.tours.local_search import launch_tours

        yield
        from caseplan.loading.uniform_cost import load_tours

        f, part = a.cycle.finder, load_tours(a, pack)
        unload("caseplan.loading_uniform_cost")
        first_plan, f.repair = launch_tours(part, a.w)
        f.ways.append(first_plan)
        a.cycle.passes.append(part)


@_feature
def _clocks(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True) and _has_routes(a):
        from caseplan.routes.clocks import heed_clocks

        yield
        from caseplan.loading.schedule import load_clocks

        assert a.timing and a.routes
        heed_clocks(load_clocks(a, a.timing.schedule, pack), a.routes.first_plan.insertion)
        unload("caseplan.loading_schedule")


@_feature
def _local_search(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.passes & LOCAL_SEARCH:
        from caseplan.improve.local_search import load_local_search

        yield
        part = load_local_search(a.search, a.cycle.finder.elimination, a.solution)
        a.cycle.passes.append(part)
        a.cycle.finder.repair = a.cycle.finder.repair or part.repair
        a.local_search = part


@_feature
def _list_scheduling(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SCHD", True) and a.strategy.passes & LOCAL_SEARCH:
        from caseplan.schedule.list_scheduling import add_list_scheduling

        yield
        assert a.timing and a.local_search
        add_list_scheduling(a.local_search, a.timing.schedule)


@_feature
def _jobs(a: Assembly, pack: "Pack") -> "Steps":
    if _has_jobs(a, pack):
        from caseplan.cases.jobs import load_jobs
        from caseplan.reuse.recall import load_recall

        yield
        f, jobs = a.cycle.finder, load_jobs(a.w, a.store)
        recall = f.recall = load_recall(jobs, a.solution, a.search, f.elimination)
        recall.unit = a.strategy.effort >> 4 or 1
        recall.repair = f.repair
        if a.numbers:
            from caseplan.numbers.state import evaluate

            jobs.margin = evaluate
            jobs.priced = len(a.numbers.prices) > 0


@_feature
def _jobs_with_gaps(a: Assembly, pack: "Pack") -> "Steps":
    if _has_jobs(a, pack) and not (_has_routes(a) or a.strategy.passes & TOURS):
        from caseplan.reuse.joining import load_joining
        from caseplan.reuse.script import load_follower

        yield
        recall = a.cycle.finder.recall
        assert recall
        follower = load_follower(a.w, a.solution.steps, a.search, a.search)
        recall.joining = load_joining(follower, a.solution, recall.jobs.wi)
        recall.jobs.reach = WITH_GAPS


@_feature
def _symmetry(a: Assembly, pack: "Pack") -> "Steps":
    if _has_jobs(a, pack) and pack.size(b"SYMM", True):
        from caseplan.cases.symmetry import heed_symmetry, load_symmetry

        yield
        recall = a.cycle.finder.recall
        assert recall
        heed_symmetry(load_symmetry(recall.jobs, pack))


@_feature
def _goal_by_goal(a: Assembly, pack: "Pack") -> "Steps":
    strategy = a.strategy
    from_cases = strategy.kind > JOBS_ONLY and not _has_routes(a)
    if from_cases or strategy.search_agenda:
        from caseplan.reuse.goal_by_goal import load_chain, load_goal_by_goal

        yield
        f, chain = a.cycle.finder, load_chain(a.search)
        if from_cases:
            f.ways.append(load_goal_by_goal(chain, a.cases, strategy.gaps))
            f.doubts = True
        if strategy.search_agenda:
            f.ways.append(load_goal_by_goal(chain, None, strategy.search_gaps))


@_feature
def _search(a: Assembly, pack: "Pack") -> "Steps":
    if a.strategy.passes & NOVELTY:
        from caseplan.search.novelty import load_novelty as load
    else:
        from caseplan.search.restarts import load_restarts as load
    yield
    a.cycle.finder.ways.append(load(a.search, a.solution))


# What a robot does besides planning.


@_feature
def _spares(a: Assembly, pack: "Pack") -> "Steps":
    if pack.size(b"SPAR", True):
        from caseplan.field.spares import heed_spares

        yield
        from caseplan.loading.spares import load_spares

        a.spares = heed_spares(load_spares(a, pack))
        unload("caseplan.loading_spares")


@_feature
def _edits(a: Assembly, pack: "Pack") -> "Steps":
    if b"EDIT" in pack.tags:
        from caseplan.field.edits import heed_edits

        yield
        from caseplan.loading.edits import load_edits

        heed_edits(load_edits(a, pack))
        unload("caseplan.loading_edits")
