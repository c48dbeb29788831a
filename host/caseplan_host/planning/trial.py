"""Running the core on training problems, and comparing the outcomes by counted work."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from math import exp, log, sqrt
from typing import TypeVar

from caseplan import Planner
from caseplan.planning.task import copy
from caseplan_host.planning.packs import spell, spell_state
from caseplan_host.task import Problem

Key = TypeVar("Key", bound=Hashable)

ONE_PROBLEM = 2_000_000
"""The work that a training problem may take."""

_SLICE = 50_000
_WORK_PER_NAME = 100  # reading a fact in, or a step out
_COST_WEIGHT = 2.5  # a plan that is 1% cheaper is worth 2.5% more work
_FAILURE = 20 * ONE_PROBLEM  # what a failure counts as, however soon it came


@dataclass(frozen=True)
class Outcome:
    """What one problem took. A plan's cost is None if there was no plan."""

    work: int
    cost: int | None
    length: int = 0
    expansions: int = 0
    arena_words: int = 0
    polished: Mapping[int, "Outcome"] = field(default_factory=dict)
    """The outcome if each of some recipes had been run on the plan."""


def attempt(
    planner: Planner, problem: Problem, most_work: int, recipes: Iterable[int] = ()
) -> Outcome:
    """Plan for a problem's first alternative, and give up after `most_work`."""
    if not problem.goals:
        return Outcome(1, None)
    planner.start(spell_state(problem), spell(problem.goals[0]))
    work = _WORK_PER_NAME * (len(problem.state) + len(problem.goals[0]))
    peak = 0
    done = False
    while not done and (work < most_work or planner.status == "solved"):
        done = planner.step(_SLICE)
        work += _SLICE - planner.task.fuel
        peak = max(peak, planner.search.top if planner.search.expansions else 0)
    task, expansions = planner.task, planner.search.expansions
    if planner.status != "solved":
        return Outcome(work, None, 0, expansions, peak)

    def outcome(extra: int, polished: Mapping[int, Outcome]) -> Outcome:
        total = work + extra + _WORK_PER_NAME * task.length
        cost = task.cost(task.plan, task.length)
        return Outcome(total, cost, task.length, expansions, peak, polished)

    plan, length = task.plan[:], task.length
    polished = {}
    for recipe in recipes:
        task.fuel = most_work
        planner.polisher.start(recipe)
        if planner.polisher.step():
            polished[recipe] = outcome(most_work - task.fuel, {})
        copy(task.plan, plan, length)
        task.length = length
    return outcome(0, polished)


def with_recipe(outcomes: Sequence[Outcome], recipe: int) -> list[Outcome]:
    """The outcomes as they would have been with a polishing recipe."""
    return [outcome.polished.get(recipe, outcome) for outcome in outcomes]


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
