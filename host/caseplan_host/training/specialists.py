"""Routes, tours and layers each suit one kind of task. They take heap, so they must pay."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from caseplan.model.strategy import (
    BRANCH_AND_BOUND,
    CHARGED,
    JOBS_ONLY,
    LOCAL_SEARCH,
    ROUTES,
    TOURS,
    WORK_UNIT,
)
from caseplan.routes.first_plan import FirstPlan
from caseplan.routes.insertion import MOST_LABELS, STATE
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.movers import find_movers
from caseplan_host.packs.records import Settings
from caseplan_host.task import Problem
from caseplan_host.training.candidates import ONE_SAMPLE, Candidates, Sections
from caseplan_host.training.cases import CaseTrainer
from caseplan_host.training.effort import choose_passes, paying_effort
from caseplan_host.training.evaluation import Evaluator, Outcome, cost_ratio, work_ratio

# A few sweeps, since the few problems that effort is measured on may all have needed just one.
_LEAST_EFFORT = 160 * WORK_UNIT
_LEAST_EFFORT_WITH_TANK = 288 * WORK_UNIT  # doing without one charge takes a longer search
_MOST_EFFORT = 2000 * WORK_UNIT  # under 3 s on a Pico
_FOR_CASES = 400 * WORK_UNIT  # more, since each case that is used takes from the effort
_FEWEST_PLACES = 5  # with fewer, plain local search does well
_REBUILDS = 2.5  # a tour's effort, over the work of its first plan
_FOR_A_BEAM = 1400  # words of the arena, which is made a few times as large
_FEW = 4  # problems
_COMPARING = 4_000_000  # work
_PAYS = 0.98  # times the other's cost
_PAYS_FOR_WAITING = 0.95  # the same, if its first plan comes later
_AS_CHEAP = 1.002
AS_QUICK = 1.15  # times the other's work
_FAR_QUICKER = 0.5  # times the other's work, for which the same cost will do
_PLAINLY_PAYS = 0.9  # times that of plain search, so that nothing else need be trained


class Choice(NamedTuple):
    """A way to plan, trained."""

    strategy: Strategy
    store: Sections
    settings: Settings
    lessons: int
    proofs: list[Outcome]
    """The arena must have room for these, and within reason for the `others`."""
    others: list[Outcome]


def specialists(trainer: CaseTrainer, base: Strategy) -> Iterator[Choice]:
    """Those that suit the task, and that the board has room for."""
    for make in (_with_layers, _with_tours, _with_routes):
        if choice := make(trainer, replace(base, rival=0)):
            yield choice


def _with_layers(trainer: CaseTrainer, base: Strategy) -> Choice | None:
    candidates = trainer.candidates
    layered = replace(base, passes=BRANCH_AND_BOUND, effort=_MOST_EFFORT)
    if not (
        candidates.layers and not candidates.options.kind and _fits(candidates, layered, "layers")
    ):
        return None
    trainer.curriculum.progress("searching by layers")
    problems = trials(trainer)[: 2 * _FEW]
    outcomes = candidates.run(candidates.load(layered), problems, 2 * _COMPARING, effort=1)
    proofs = [replace(o, arena_words=o.proof_words) for o in outcomes if o.proof_words]
    effort = max([paying_effort(outcomes, _MOST_EFFORT), *(2 * each.work for each in proofs)])
    if len(proofs) < len(outcomes):  # a beam gains by chance
        effort = max(effort, _MOST_EFFORT // 2)
    strategy, settings, store, _, _ = trainer.jobs_only(replace(layered, effort=effort))
    return Choice(strategy, store, settings, 0, proofs, [Outcome(0, 0, arena_words=_FOR_A_BEAM)])


def _with_tours(trainer: CaseTrainer, base: Strategy) -> Choice | None:
    candidates, strategy = trainer.candidates, replace(base, passes=TOURS)
    if not (candidates.tours and _fits(candidates, strategy, "tours")):
        return None
    trainer.curriculum.progress("trying tours")
    planner, first = candidates.load(strategy), []
    for sample in candidates.task.samples[:_FEW]:
        first.append(planner.attempt(sample, ONE_SAMPLE // 2))
        if first[-1].expansions or (first[-1].cost is None and not first[-1].refusal):
            return None  # search had to step in
    effort = min(int(_REBUILDS * median(each.work for each in first)), _MOST_EFFORT // 2)
    strategy, settings, store, _, _ = trainer.jobs_only(replace(strategy, effort=effort))
    return Choice(strategy, store, settings, 0, [], first)


def _with_routes(trainer: CaseTrainer, base: Strategy) -> Choice | None:
    candidates = trainer.candidates
    movers = find_movers(candidates.task) if candidates.routes else []
    base = replace(base, kind=candidates.options.kind or JOBS_ONLY, passes=ROUTES)
    if not (
        any(len(m.places) >= _FEWEST_PLACES for m in movers) and _fits(candidates, base, "routes")
    ):
        return None
    base = replace(base, kind=base.kind or candidates.per_goal)
    strategy, settings, store, lessons, first = trainer.skeletons(base)
    strategy, proofs = choose_passes(candidates, strategy, store, trainer.held_out, first)
    least = _LEAST_EFFORT_WITH_TANK if any(m.tank is not None for m in movers) else _LEAST_EFFORT
    strategy = replace(strategy, effort=min(max(strategy.effort, least), _MOST_EFFORT))

    def for_cases(strategy: Strategy) -> Strategy:
        if strategy.kind == JOBS_ONLY:
            return strategy
        effort = strategy.effort + min(strategy.effort, _FOR_CASES)
        return replace(strategy, effort=effort, passes=strategy.passes | CHARGED)

    def as_good(lesser: Evaluator, work: int) -> bool:
        planners = lesser, candidates.load(for_cases(strategy), store)
        both = [candidates.run(each, trials(trainer), work, effort=1) for each in planners]
        return cost_ratio(*both) <= _AS_CHEAP and work_ratio(*both) <= AS_QUICK

    # Cases for single goals take heap too, and search finds the few main actions of most goals.
    alone = replace(strategy, kind=JOBS_ONLY)
    if candidates.options.kind is None and (
        not candidates.fits(strategy, store) or as_good(candidates.load(alone), _COMPARING)
    ):
        strategy, settings, store, lessons, _ = trainer.jobs_only(alone)

    # The pass tells of a gain only when its sweep ends, so that may have come much earlier.
    brief = strategy if candidates.task.timelines else replace(strategy, effort=least)
    if brief != strategy and as_good(candidates.load(for_cases(brief), store), 2 * _COMPARING):
        strategy = brief
    strategy = for_cases(strategy)

    # The arena is to hold one full layer of labels.
    ways = candidates.load(strategy, store).planner.parts.cycle.finder.ways
    way = next(way for way in ways if isinstance(way, FirstPlan))
    label = STATE + way.w.size + way.skeleton.routes.mover_count
    room = Outcome(0, None, arena_words=MOST_LABELS * label)
    return Choice(strategy, store, settings, lessons, proofs, [room])


def trials(trainer: CaseTrainer) -> list[Problem]:
    """The problems to compare by. Samples come first, since few may be tried."""
    return [*trainer.candidates.task.samples[:3], *trainer.held_out]


def _fits(candidates: Candidates, strategy: Strategy, what: str) -> bool:
    fits = candidates.fits(replace(strategy, most_steps=256), candidates.empty)
    candidates.crowded_out += [what] * (not fits)
    return fits


def plainly_pays(candidates: Candidates, choice: Choice, problems: Sequence[Problem]) -> bool:
    """Whether it solves every problem, and at best, or far more cheaply than plain search."""
    strategy = choice.strategy
    plain = replace(strategy, passes=LOCAL_SEARCH | candidates.merging)
    ours = candidates.run(candidates.load(*choice[:2]), problems, _COMPARING, effort=1)
    if all(each.proof_words is not None or each.refusal for each in ours):
        return True
    if any(each.cost is None and not each.refusal for each in ours):
        return False
    if strategy.passes & ROUTES and any(each.expansions > each.length for each in ours):
        return False  # it is search that does the job, and other cases may do it better
    theirs = candidates.run(
        candidates.load(plain, cases=False), problems[: len(ours)], _COMPARING, effort=1
    )
    return cost_ratio(ours, theirs) <= _PLAINLY_PAYS


def pays(candidates: Candidates, one: Choice, other: Choice, problems: Sequence[Problem]) -> bool:
    """Whether the first makes cheaper plans, or as cheap far sooner, each at its own effort."""
    planners = [candidates.load(*each[:2]) for each in (one, other)]
    first = [candidates.run(each, problems, _COMPARING) for each in planners]
    pairs = list(zip(*first, strict=False))
    if any(ours.cost is None and theirs.cost is not None for ours, theirs in pairs):
        return False
    slower = work_ratio(*first) > 1
    both = [candidates.run(each, problems, 2 * _COMPARING, effort=1) for each in planners]
    if work_ratio(*both) <= _FAR_QUICKER:
        return cost_ratio(*both) <= 1
    return cost_ratio(*both) <= (_PAYS_FOR_WAITING if slower else _PAYS)
