"""Running the core on training problems, and comparing the outcomes by counted work."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import exp, log, sqrt
from typing import TypeVar

from caseplan import Planner
from caseplan.cycle import FINDING
from caseplan.model.actions import cost
from caseplan.model.events import IMPROVED
from caseplan.model.solution import NO_PLAN
from caseplan.model.workspace import work_left
from caseplan_host.packs.files import spell, spell_goal, spell_state
from caseplan_host.packs.pricing import decode
from caseplan_host.task import Problem
from caseplan_host.terminal import as_pddl

Key = TypeVar("Key", bound=Hashable)

ONE_PROBLEM = 2_000_000
"""The work that a training problem may take."""

_SLICE = 50_000
_WORK_PER_NAME = 100  # reading a fact in, or a step out
_COST_WEIGHT = 2.5  # a first plan that is 1% cheaper is worth 2.5% more work
_FAILURE = 20 * ONE_PROBLEM  # what a failure counts as, however soon it came


@dataclass(frozen=True)
class Outcome:
    """What one problem took. A plan's cost is in the pack's units, and None if there was none."""

    work: int
    cost: int | None
    length: int = 0
    expansions: int = 0
    arena_words: int = 0
    gains: Sequence[tuple[int, int]] = ()
    """For each time that a pass made the plan cheaper: the effort so far, and the cost before."""
    refusal: str = ""
    """If search has ended without a plan, and not for lack of memory or work: why."""

    def cost_after(self, effort: int) -> int:
        """What the plan cost when the passes had done this much work."""
        return next((before for spent, before in self.gains if spent > effort), self.cost or 0)


def attempt(
    planner: Planner,
    problem: Problem,
    most_work: int,
    effort: float = 0,
) -> Outcome:
    """Plan for a problem's first alternative, and give up if `most_work` finds no plan."""
    if not problem.goals:
        return Outcome(1, None, refusal=_no_way_to(spell(problem.impossible)))
    parts = planner.parts
    w, search, best = parts.w, parts.search, parts.solution
    state, goal = spell_state(problem), spell_goal(problem, 0)
    best.length = 0  # what remains of the last plan is no part of the trial
    gains: list[tuple[int, int]] = []
    learner = w.observer

    def observe(event: int, a: int, b: int) -> None:
        if event == IMPROVED:
            gains.append((parts.cycle.effort - work_left(w), decode(a)))
        if learner:
            learner(event, a, b)

    w.observer = observe if effort else learner
    planner.start(state, goal, effort=effort)
    work = _WORK_PER_NAME * (len(state) + len(goal))
    peak = 0
    done = False
    while not done and (work < most_work or parts.cycle.stage != FINDING):
        done = planner.step(_SLICE)
        work += _SLICE - w.fuel
        peak = max(peak, search.top if search.expansions else 0)
    planner.hurry()
    w.observer = learner
    result = planner.result()
    expansions = result.expansions
    if best.cost == NO_PLAN:
        ended = result.status in ("unsolvable", "no_plan_found")
        refusal = _no_way_to(result.unreachable) if ended else ""
        return Outcome(work, None, 0, expansions, peak, refusal=refusal)
    price = decode(cost(w, best.steps, 0, best.length))
    spelled = work + _WORK_PER_NAME * best.length
    return Outcome(spelled, price, best.length, expansions, peak, gains=gains)


def _no_way_to(goals: Sequence[str]) -> str:
    if goals:
        return "nothing leads to " + ", ".join(map(as_pddl, goals))
    return "no sequence of its actions reaches the goal"


def burdens(candidates: Mapping[Key, Sequence[Outcome]]) -> dict[Key, float]:
    """Score ways of solving the same problems: lower is better.

    Work is averaged as square roots, between a mean that one hard problem would decide and a
    median that would ignore it.
    """
    worst = [
        max(outcome.cost or 0 for outcome in outcomes)
        for outcomes in zip(*candidates.values(), strict=False)
    ]

    def burden(outcomes: Sequence[Outcome]) -> float:
        pairs = list(zip(outcomes, worst, strict=False))
        work = sum(sqrt(_FAILURE if o.cost is None else o.work) for o, _ in pairs)
        cost = sum(log(1 + (most if o.cost is None else o.cost)) for o, most in pairs)
        return (work / len(pairs)) ** 2 * exp(_COST_WEIGHT * cost / len(pairs))

    return {key: burden(outcomes) for key, outcomes in candidates.items()}


def best(candidates: Mapping[Key, Sequence[Outcome]]) -> Key:
    """The candidate of least burden; the first, in a tie.

    They meet in pairs, so that one that got through few problems does not cut the others short.
    """

    def better(one: Key, other: Key) -> Key:
        scores = burdens({key: candidates[key] for key in (one, other)})
        return min(scores, key=scores.__getitem__)

    return reduce(better, candidates)
