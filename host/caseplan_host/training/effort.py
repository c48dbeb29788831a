"""Choosing a pack's search, and what follows the first plan: the passes, and their work.

For the passes, only the cost of the plans counts. Work is spent until more of it stops paying.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from statistics import geometric_mean, median

from caseplan.model.strategy import (
    BRANCH_AND_BOUND,
    LEAST_EFFORT,
    LOCAL_SEARCH,
    MERGING,
    ROUTES,
    WORK_UNIT,
)
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.records import Settings
from caseplan_host.task import Problem
from caseplan_host.training.candidates import Candidates, Sections
from caseplan_host.training.evaluation import Outcome, best

_PER_STEP = 40 * WORK_UNIT  # the most effort, for each step of a usual plan
_MOST_STEPS = 100
_FOR_A_SCHEDULE = 9 * WORK_UNIT  # likewise
_LEAST_FOR_A_SCHEDULE = 160 * WORK_UNIT
_FOR_WINDOWS = 3  # times as much, since most variations are then late
_MOST_FOR_LUCK = 1200 * WORK_UNIT  # about half a second of a Pico's
_MEASURING = 10_000_000  # work, to see where it stops paying
_NEAR_ENOUGH = 1.01  # times the cost at the greatest effort
_AT_WORST = 1.02  # for any one problem, where a step may cost less than that

_LEAST_RIVAL = 64 * 1024  # so that search finishes any small problem
_OF_SAVINGS = 0.9  # the share of search's savings that the rival's work must reach
_HARDER = 3  # a margin for problems that take more work than any of training

_PROVING = 1_000_000  # work; a problem that takes more is not tiny
_TINY = 64  # actions, up to which one proof is worth the pass and a larger arena
_PROVING_WORDS = 3072
_LEAST_PROVING = 256 * 1024


def choose_search(
    candidates: Candidates, base: Strategy, held_out: Sequence[Problem]
) -> tuple[Strategy, list[Outcome]]:
    """The form of search that finds the best first plans soonest, and its outcomes."""
    tried: dict[Strategy, list[Outcome]] = {}

    def consider(strategy: Strategy) -> None:
        tried[strategy] = candidates.run(candidates.load(strategy, cases=False), held_out)

    consider(base)
    for gaps in (0, 1):
        consider(replace(base, search_agenda=1, search_gaps=gaps))
    consider(replace(best(tried), lookahead=0))
    chosen = best(tried)
    return chosen, tried[chosen]


def rival_work(cases: Sequence[Outcome], search: Sequence[Outcome], most: int) -> int:
    """The work for search to beat a plan from cases, given their outcomes on the same problems."""
    wins = sorted(
        (found.work, 1 - found.cost / reused.cost)
        for reused, found in zip(cases, search, strict=False)
        if reused.cost and found.cost is not None and found.cost < reused.cost
    )
    wanted = _OF_SAVINGS * sum(saving for _, saving in wins)
    for work, saving in wins:
        wanted -= saving
        if wanted <= 0:
            return max(min(_HARDER * work, most), _LEAST_RIVAL)
    return _LEAST_RIVAL


def merging_pays(
    candidates: Candidates,
    strategy: Strategy,
    store: Sections,
    problems: Sequence[Problem],
    *merged: Sequence[Outcome],
) -> bool:
    """Whether first plans are worse without that pass: those from cases, or those from search."""
    plain = replace(strategy, passes=strategy.passes ^ MERGING)
    return any(
        best(
            {
                False: candidates.run(candidates.load(plain, store, cases=cases), problems),
                True: outcomes,
            }
        )
        for cases, outcomes in zip((True, False), merged, strict=True)
    )


def paying_effort(outcomes: Sequence[Outcome], most: int, worst: float = inf) -> int:
    """Halve `most`, the outcomes' effort, for as long as their plans cost nearly as little."""

    def enough(effort: int) -> bool:
        ratios = [each.cost_after(effort) / each.cost for each in outcomes if each.cost] or [1]
        return geometric_mean(ratios) <= _NEAR_ENOUGH and max(ratios) <= worst

    effort = most
    while effort // 2 >= LEAST_EFFORT and enough(effort // 2):
        effort //= 2
    return effort


def choose_passes(
    candidates: Candidates,
    strategy: Strategy,
    store: Sections | Settings,
    problems: Sequence[Problem],
    first: Sequence[Outcome],
) -> tuple[Strategy, list[Outcome]]:
    """Add the passes that the board has room for, and their effort.

    `first` are the problems' first plans. The outcomes that come back are proofs that a plan is
    the cheapest, for which the arena must have room.
    """
    varying = replace(strategy, passes=strategy.passes | LOCAL_SEARCH)
    if not strategy.passes & ROUTES and candidates.fits(varying, store):
        strategy = varying
    samples = candidates.task.samples[:3]
    given = candidates.run(candidates.load(strategy, store), samples)
    steps = max(median([o.length for o in each if o.length] or [1]) for each in (first, given))
    if candidates.task.timelines:  # a schedule gains long after a sequence would have stopped
        effort = max(_FOR_A_SCHEDULE * min(int(steps), 2 * _MOST_STEPS), _LEAST_FOR_A_SCHEDULE)
        return replace(strategy, effort=effort * (_FOR_WINDOWS if candidates.task.timed else 1)), []
    most = _PER_STEP * min(int(steps), _MOST_STEPS)
    effort, fine = most, False
    if strategy.passes & ROUTES or not candidates.task.editable:  # or else the map will differ
        planner = candidates.load(replace(strategy, effort=most), store)
        chancy = not strategy.passes & ROUTES
        work = _MEASURING / candidates.scale * (3 if chancy and not candidates.task.fluents else 1)
        outcomes = candidates.run(planner, [*samples, *problems], work, effort=1)
        fine = chancy and planner.planner.parts.w.weighted
        effort = paying_effort(outcomes, most, _AT_WORST if fine else inf)
    if strategy.passes & LOCAL_SEARCH:  # its gains come by chance, so few problems may show none
        effort = max(effort, most // 8)
        effort = max(effort, min((3 if fine else 2) * effort, _MOST_FOR_LUCK))
    shortest = sorted(zip(first, problems, strict=False), key=lambda pair: pair[0].length or most)
    proofs = _proofs(candidates, strategy, store, [problem for _, problem in shortest[::2]])
    if proofs:
        # That pass takes at most half of the work, and all ends as soon as it has its proof.
        effort = max(2 * effort, 2 * _HARDER * max(each.work for each in proofs), _LEAST_PROVING)
        strategy = replace(strategy, passes=strategy.passes | BRANCH_AND_BOUND)
    return replace(strategy, effort=effort), proofs


def _proofs(
    candidates: Candidates,
    strategy: Strategy,
    store: Sections | Settings,
    problems: Sequence[Problem],
) -> list[Outcome]:
    # The outcomes in which a plan was proved cheapest. None, unless that is so of many.
    passes = strategy.passes & ~LOCAL_SEARCH | BRANCH_AND_BOUND
    proving = replace(strategy, passes=passes, effort=_PROVING, rival=0)
    tiny = len(candidates.task.actions) <= _TINY
    if not tiny:
        proving = replace(proving, arena_words=min(proving.arena_words, _PROVING_WORDS))
    if not candidates.fits(proving, store):
        return []
    planner = candidates.load(proving, store)
    proofs: list[Outcome] = []
    failures = 0
    for problem in (*candidates.task.samples[:1], *problems):
        outcome = planner.attempt(problem, candidates.one_problem, effort=1)
        if outcome.cost and outcome.proof_words is not None:
            proofs.append(replace(outcome, arena_words=outcome.proof_words))
        elif outcome.cost:
            failures += 1
        if failures > 2 + len(proofs):
            break
    return proofs if tiny or len(proofs) > failures else []
