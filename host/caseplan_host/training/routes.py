"""Deciding whether a pack plans with routes (docs/routes.md). They take heap, so they must pay."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

from caseplan import Planner
from caseplan.model.strategy import LOCAL_SEARCH, ROUTES
from caseplan.routes.first_plan import FirstPlan
from caseplan.routes.insertion import MOST_LABELS, STATE
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.movers import find_movers
from caseplan_host.task import Problem, Task
from caseplan_host.training.candidates import Candidates, Sections
from caseplan_host.training.evaluation import Outcome

# A few sweeps, since the few problems that effort is measured on may all have needed just one.
_LEAST_EFFORT = 160 * 1024
_LEAST_EFFORT_WITH_TANK = 288 * 1024  # doing without one charge takes a longer search
_MOST_EFFORT = 2000 * 1024  # under 3 s on a Pico
_FEWEST_PLACES = 5
_COMPARING = 4_000_000  # work
_PAYS = 0.98  # times the cost without routes
_PAYS_FOR_WAITING = 0.95  # the same, if the first plan comes later with routes
_PLAINLY_PAYS = 0.9  # times that of plain search, so that nothing else need be trained
_FAILURE = 10  # times the other's cost

Trained = tuple[Strategy, Sections]


def has_map(task: Task) -> bool:
    """Whether some mover has enough places. With fewer, plain local search does well."""
    return any(len(mover.places) >= _FEWEST_PLACES for mover in find_movers(task))


def within_reason(strategy: Strategy, task: Task) -> Strategy:
    """The same, with an effort that suits routes."""
    charges = any(mover.tank is not None for mover in find_movers(task))
    least = _LEAST_EFFORT_WITH_TANK if charges else _LEAST_EFFORT
    return replace(strategy, effort=min(max(strategy.effort, least), _MOST_EFFORT))


def plainly_pays(candidates: Candidates, routed: Trained, problems: Sequence[Problem]) -> bool:
    """Whether routes solve every problem, and far more cheaply than search with as much effort."""
    strategy, store = routed
    plain = replace(strategy, passes=strategy.passes ^ ROUTES | LOCAL_SEARCH | candidates.merging)
    ours = candidates.run(candidates.load(strategy, store), problems, _COMPARING, effort=1)
    if any(outcome.cost is None or outcome.expansions > outcome.length for outcome in ours):
        return False  # it is search that does the job, and other cases may do it better
    theirs = candidates.run(
        candidates.load(plain, cases=False), problems[: len(ours)], _COMPARING, effort=1
    )
    return _cost_ratio(ours, theirs) <= _PLAINLY_PAYS


def pays(
    candidates: Candidates, routed: Trained, other: Trained, problems: Sequence[Problem]
) -> bool:
    """Whether the first pack makes cheaper plans than the second, each at its own effort."""
    first = [
        candidates.run(candidates.load(*each), problems, _COMPARING) for each in (routed, other)
    ]
    pairs = list(zip(*first, strict=False))
    if any(ours.cost is None and theirs.cost is not None for ours, theirs in pairs):
        return False
    slower = geometric_mean(ours.work / theirs.work for ours, theirs in pairs) > 1
    both = [
        candidates.run(candidates.load(*each), problems, 2 * _COMPARING, effort=1)
        for each in (routed, other)
    ]
    return _cost_ratio(*both) <= (_PAYS_FOR_WAITING if slower else _PAYS)


def insertion_room(planner: Planner) -> Outcome:
    """An outcome that asks for as much arena as one full layer of labels takes."""
    way = next(way for way in planner.parts.cycle.finder.ways if isinstance(way, FirstPlan))
    label = STATE + way.w.size + way.skeleton.routes.mover_count
    return Outcome(0, None, arena_words=MOST_LABELS * label)


def _cost_ratio(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> float:
    def ratio(one: int | None, other: int | None) -> float:
        if one is None or other is None:
            return _FAILURE ** ((one is None) - (other is None))
        return (one or 1) / (other or 1)

    return geometric_mean(ratio(a.cost, b.cost) for a, b in zip(ours, theirs, strict=False))
