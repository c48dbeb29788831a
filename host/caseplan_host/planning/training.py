"""Training a pack: try each way of planning on problems made from the samples, and keep the best.

Every limit is a count of work, so a seed gives the same pack on any machine. docs/training.md
works through an example.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from caseplan import Planner
from caseplan.model.strategy import MERGING, NOVELTY, ROUTES
from caseplan_host.errors import InputError
from caseplan_host.memory.records import Settings
from caseplan_host.planning import fit, routing
from caseplan_host.planning.effort import choose_passes, merging_pays, rival_work
from caseplan_host.planning.packs import Strategy
from caseplan_host.planning.rig import ONE_COMPARISON, ONE_SAMPLE, Options, Rig, Sections
from caseplan_host.planning.schooling import School
from caseplan_host.planning.teaching import Teacher, identity
from caseplan_host.planning.trial import ONE_PROBLEM, Outcome, attempt, best
from caseplan_host.problems import Generator
from caseplan_host.task import Problem, Task

__all__ = ["Comparison", "Options", "Trained", "UnsolvableError", "train"]

_HELD_OUT = 24  # problems to choose by
_TESTS = 30  # and others to report on
_IMPROVED_TESTS = 5_000_000  # work
_QUICK_PROOF = 100_000


class UnsolvableError(InputError):
    """No sample has a plan."""


class Comparison(NamedTuple):
    """The outcomes of the same problems, in the same order."""

    with_cases: list[Outcome]
    without_cases: list[Outcome]


@dataclass(frozen=True)
class Trained:
    """A pack's sections, and how it did on problems that it was not trained on."""

    sections: Sections
    strategy: Strategy
    lessons: int
    samples: list[Outcome]
    first: Comparison
    """At effort 0."""
    improved: Comparison
    """At the pack's own effort."""
    held_out: bool
    """False if there were too few different problems to keep any from training."""


class _Choice(NamedTuple):
    strategy: Strategy
    store: Sections
    settings: Settings
    lessons: int
    proofs: list[Outcome]
    """The arena must have room for these, and within reason for the `others`."""
    others: list[Outcome]


def train(task: Task, options: Options, scratch: Path, progress: Callable[[str], None]) -> Trained:
    """Train. `scratch` is a folder for trial packs."""
    rig = Rig(task, options, scratch)
    base = Strategy(arena_words=rig.most_arena // 2)
    _refuse_if_unsolvable(rig.load(base, cases=False), task.samples, _QUICK_PROOF)
    progress("making problems like the samples")
    generator = Generator(task, options.seed, _measurer(rig, base))
    held_out = [generator.draw() for _ in range(_HELD_OUT)]
    tests = [generator.draw() for _ in range(_TESTS)]
    # The samples are always taught. So is all else, if there is hardly anything else.
    known = set(map(identity, task.samples))
    fresh = [problem for problem in tests if identity(problem) not in known]
    varied = 2 * len(set(map(identity, fresh))) > _TESTS
    tests = fresh if varied else tests

    teacher = Teacher(generator, held_out + tests if varied else (), rig.scale, progress)
    choice = routed = _with_routes(rig, base, teacher, held_out)
    if not (choice and routing.plainly_pays(rig, choice[:2], held_out)):
        choice = _without_routes(rig, base, teacher, held_out)
        if routed and routing.pays(rig, routed[:2], choice[:2], held_out):
            choice = routed
    strategy, store, settings, lessons, proofs, searched = choice
    if options.empty:
        store, lessons = settings, 0
    if options.inherit:
        store = options.inherit(rig.load(strategy, store, learn=True))

    progress("testing on new problems")
    trained, searcher = rig.load(strategy, store), rig.load(strategy, cases=False)
    with_cases = rig.run(trained, tests, 4 * ONE_COMPARISON)
    without_cases = rig.run(searcher, tests[: len(with_cases)])
    samples = [attempt(trained, sample, ONE_SAMPLE) for sample in task.samples]
    if all(outcome.cost is None for outcome in samples):
        _refuse_if_unsolvable(searcher, task.samples, ONE_PROBLEM)
    strategy = rig.room.size(
        strategy,
        lambda sized, learn: rig.load(sized, store, learn),
        with_cases + samples + proofs,
        without_cases + searched,
    )

    trained, searcher = rig.load(strategy, store), rig.load(strategy, cases=False)
    improved = rig.run(trained, tests, _IMPROVED_TESTS, effort=1)
    alone = rig.run(searcher, tests[: len(improved)], inf, effort=1)
    return Trained(
        rig.sections(strategy, store) | fit.reserve_section(options.reserve),
        strategy,
        lessons,
        _in_final_arena(trained, task.samples, samples),
        Comparison(with_cases[: len(without_cases)], without_cases),
        Comparison(improved, alone),
        varied,
    )


def _refuse_if_unsolvable(planner: Planner, samples: Sequence[Problem], work: int) -> None:
    causes = []
    for sample in samples:
        for number in range(len(sample.goals) or 1):
            goals, bounds = sample.goals[number:], sample.bounds[number:]
            cause = attempt(planner, replace(sample, goals=goals, bounds=bounds), work).refusal
            if not cause:
                return
            causes.append(f"in {sample.name}, {cause}")
    raise UnsolvableError(f"no sample can be solved: {causes[0]}")


def _without_routes(
    rig: Rig, base: Strategy, teacher: Teacher, held_out: Sequence[Problem]
) -> _Choice:
    teacher.progress("comparing searches")
    strategy, searched = _choose_search(rig, replace(base, passes=rig.merging), held_out)
    school = School(rig, teacher, held_out, searched)
    strategy, settings, store, lessons, reused = school.per_goal(strategy) or school.whole(strategy)

    teacher.progress("choosing the effort")
    if rig.merging and not merging_pays(rig, strategy, store, held_out, reused, searched):
        strategy = replace(strategy, passes=strategy.passes ^ MERGING)
    strategy = replace(strategy, rival=rival_work(reused, searched, rig.one_problem))
    strategy, proofs = choose_passes(rig, strategy, store, held_out, reused)
    return _Choice(strategy, store, settings, lessons, proofs, searched)


def _with_routes(
    rig: Rig, base: Strategy, teacher: Teacher, held_out: Sequence[Problem]
) -> _Choice | None:
    # None if nothing moves about a map, or if the board has no room for routes.
    if not (rig.routes and routing.has_map(rig.task)):
        return None
    base = replace(base, kind=rig.options.kind or rig.per_goal, passes=ROUTES, rival=0)
    if not rig.room.holds(rig.load(replace(base, most_steps=256), rig.empty)):
        return None
    strategy, settings, store, lessons, first = School(rig, teacher, held_out, ()).skeletons(base)
    strategy, proofs = choose_passes(rig, strategy, store, held_out, first)
    strategy = routing.within_reason(strategy, rig.task)
    room = routing.insertion_room(rig.load(strategy, store))
    return _Choice(strategy, store, settings, lessons, proofs, [room])


def _measurer(rig: Rig, base: Strategy) -> Callable[[Problem], int | None]:
    # Whichever of two planners solved the last problem gets the first try at the next.
    base = replace(base, passes=rig.merging)
    planners = [rig.load(replace(base, kind=rig.per_goal)), rig.load(base, cases=False)]
    if rig.routes and rig.task.fluents:  # which are slow to search through, move by move
        planners[0] = rig.load(replace(base, kind=rig.per_goal, passes=ROUTES))
    left = 2 * ONE_COMPARISON

    def length(problem: Problem) -> int | None:
        nonlocal left
        for _ in planners:
            if left < 0:
                break
            outcome = attempt(planners[0], problem, ONE_PROBLEM)
            left -= outcome.work
            if outcome.cost is not None:
                return outcome.length
            planners.reverse()
        return None

    return length


def _choose_search(
    rig: Rig, base: Strategy, held_out: Sequence[Problem]
) -> tuple[Strategy, list[Outcome]]:
    candidates: dict[Strategy, list[Outcome]] = {}

    def consider(strategy: Strategy) -> None:
        candidates[strategy] = rig.run(rig.load(strategy, cases=False), held_out)

    consider(base)
    for gaps in (0, 1):
        consider(replace(base, search_agenda=1, search_gaps=gaps))
    consider(replace(best(candidates), lookahead=0))
    chosen = best(candidates)
    return chosen, candidates[chosen]


def _in_final_arena(
    planner: Planner, problems: Sequence[Problem], outcomes: Sequence[Outcome]
) -> list[Outcome]:
    # The outcomes, with those tried again that needed a larger arena than the pack has, and those
    # that failed before it had the novelty search.
    novel = planner.parts.strategy.passes & NOVELTY
    return [
        attempt(planner, problem, ONE_SAMPLE)
        if (novel if outcome.cost is None else outcome.arena_words >= planner.parts.w.arena_words)
        else outcome
        for problem, outcome in zip(problems, outcomes, strict=True)
    ]
