"""Training a pack: try each way of planning on problems made from the samples, and keep the best.

Every limit is a count of work, so a seed gives the same pack on any machine. docs/training.md
works through an example.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from caseplan.model.strategy import BRANCH_AND_BOUND, GOALS_LEARNED, MERGING, NOVELTY, ROUTES, TOURS
from caseplan_host.board import fit
from caseplan_host.errors import InputError, warn
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.profile import profile_section
from caseplan_host.task import Problem, Task
from caseplan_host.training.candidates import (
    ONE_COMPARISON,
    ONE_SAMPLE,
    Candidates,
    Options,
    Sections,
)
from caseplan_host.training.cases import CaseTrainer
from caseplan_host.training.curriculum import Curriculum
from caseplan_host.training.effort import choose_passes, choose_search, merging_pays, rival_work
from caseplan_host.training.evaluation import ONE_PROBLEM, Evaluator, Outcome, identity
from caseplan_host.training.fitting import lightened
from caseplan_host.training.problems import Generator
from caseplan_host.training.profiling import pace, profile
from caseplan_host.training.specialists import Choice, pays, plainly_pays, specialists, trials
from caseplan_host.training.teaching import alternative, credit, store_job, strongest, work_hard

__all__ = ["Comparison", "Options", "Trained", "UnsolvableError", "train"]

_HELD_OUT = 24  # problems to choose by
_TESTS = 30  # and others to report on
_DRAWING = 2_500_000  # work, for either
_IMPROVED_TESTS = 8_000_000
_HARD = 20  # times the work of a default plan, within these limits
_HARD_WORK = (2_000_000, 8_000_000)
_TAUGHT = 3  # samples get twice that each, and more of them share as much
_JUDGED = 4
_REPEATS = 4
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
    improved: Comparison
    """At the pack's own effort."""
    best: list[Outcome]
    """Of the first few of those problems, with far more work and memory."""
    repeated: list[Outcome]
    """Of fewer still, once a planner has learned them."""
    held_out: bool
    """False if there were too few different problems to keep any from training."""
    pace: float
    """The time that a unit of its work takes, over the usual."""


def train(task: Task, options: Options, scratch: Path, progress: Callable[[str], None]) -> Trained:
    """Train. `scratch` is a folder for trial packs."""
    candidates = Candidates(task, options, scratch)
    base = Strategy(arena_words=candidates.most_arena // 2)
    _refuse_if_unsolvable(candidates.load(base, cases=False), task.samples, _QUICK_PROOF)
    progress("making problems like the samples")
    days = bool(candidates.layers and task.fluents)
    generator = Generator(task, options.seed, _measurer(candidates, base), days)
    held_out, tests = (generator.several(n // (1 + days), _DRAWING) for n in (_HELD_OUT, _TESTS))
    # The samples are always taught. So is all else, if there is hardly anything else.
    known = set(map(identity, task.samples))
    fresh = [problem for problem in tests if identity(problem) not in known]
    varied = 2 * len(set(map(identity, fresh))) > len(tests)
    tests = fresh if varied else tests

    curriculum = Curriculum(
        generator, held_out + tests if varied else (), candidates.scale, progress
    )
    trainer = CaseTrainer(candidates, curriculum, held_out, ())
    choice, problems = None, trials(trainer)
    for other in specialists(trainer, base):
        choice = other if not choice or pays(candidates, other, choice, problems) else choice
    if candidates.crowded_out and not choice:
        what = " or ".join(candidates.crowded_out)
        warn(f"the board has no room for {what}, so plans may be far dearer: try a smaller reserve")
    if not (choice and plainly_pays(candidates, choice, problems)):
        general = _general(candidates, base, curriculum, held_out)
        choice = choice if choice and pays(candidates, choice, general, problems) else general
    strategy = choice.strategy
    asked = options.kind or options.inherit
    if not options.empty and (strategy.passes & ROUTES or (strategy.kind and not asked)):
        # More cases for single goals would cost a board more time and heap than they save.
        choice = choice._replace(strategy=replace(strategy, passes=strategy.passes | GOALS_LEARNED))
    choice = lightened(trainer, choice, problems)
    strategy, store, settings, lessons, proofs, searched = choice
    if options.empty:
        store, lessons = settings, 0
    if options.inherit:
        store = options.inherit(candidates.load(strategy, store, learn=True).planner)

    progress("testing on new problems")
    trained, searcher = candidates.load(strategy, store), candidates.load(strategy, cases=False)
    with_cases = candidates.run(trained, tests, 4 * ONE_COMPARISON)
    without_cases = candidates.run(searcher, tests[: len(with_cases)])
    samples = first = [trained.attempt(sample, ONE_SAMPLE) for sample in task.samples]
    if all(outcome.cost is None for outcome in samples):
        _refuse_if_unsolvable(searcher, task.samples, ONE_PROBLEM)
    strategy = candidates.room.size(
        strategy,
        lambda sized, learn: candidates.taught(sized, store, learn),
        with_cases + samples + proofs,
        without_cases + searched,
        b"LAYR" in candidates.sections(strategy, store),
    )

    trained, searcher = candidates.load(strategy, store), candidates.load(strategy, cases=False)
    improved = candidates.run(trained, tests, _IMPROVED_TESTS, effort=1)
    alone = candidates.run(searcher, tests[: len(improved)], inf, effort=1)
    samples = _in_final_arena(trained, task.samples, samples)

    progress("working hard at the samples")
    strong = strongest(trained.path, scratch / "strongest.cpk")
    hard = min(max(_HARD * max(each.work for each in improved), _HARD_WORK[0]), _HARD_WORK[1])
    share = 2 * hard * _TAUGHT // max(_TAUGHT, len(task.samples))
    taught = [work_hard(strong, each, share) for each in task.samples] * (not options.empty)
    learner = candidates.load(strategy, store, learn=True)
    for sample, outcome in zip(task.samples, taught, strict=False):
        if outcome.steps:
            store_job(learner.planner, alternative(sample, 0), outcome.steps, credit(outcome))
    if learner.planner.save():
        store = {
            tag: bytes(learner.planner.pack.read(tag)) for tag in (b"CASE", b"MEMO", b"PROB")
        } | {tag: b"" for tag in [b"LRND"] if isinstance(store, dict) and tag in store}
    samples = [
        ours if theirs.cost is None else theirs
        for ours, theirs in zip(samples, taught or samples, strict=True)
    ]

    progress("measuring how good the plans are")
    judged = tests[: min(len(improved), _JUDGED)]
    learner = candidates.load(strategy, settings, learn=True, jobs=True)
    tried = zip((*with_cases, *first), (*tests[: len(with_cases)], *task.samples), strict=True)
    _, hardest = max(tried, key=lambda pair: pair[0].work * (pair[0].cost is not None))
    path, others = candidates.load(strategy, store).path, held_out + tests[_JUDGED:]
    shares = profile(path, tests, others, hardest, strategy.effort)
    notes = fit.room_section(options.board, options.reserve) | profile_section(shares)
    learns = candidates.fits(strategy, store, learn=True)
    finished = candidates.taught(strategy, candidates.sections(strategy, store) | notes, learns)
    strategy = candidates.room.trimmed(strategy, finished)
    return Trained(
        candidates.sections(strategy, store) | notes,
        strategy,
        lessons,
        samples,
        Comparison(improved, alone),
        [work_hard(strong, problem, hard) for problem in judged],
        [
            [learner.attempt(each, ONE_SAMPLE, 1) for _ in range(_REPEATS)][-1]
            for each in judged[:3]
        ],
        varied,
        pace(shares),
    )


def _refuse_if_unsolvable(planner: Evaluator, samples: Sequence[Problem], work: int) -> None:
    causes = []
    for sample in samples:
        for number in range(len(sample.goals) or 1):
            cause = planner.attempt(alternative(sample, number), work).refusal
            if not cause:
                return
            causes.append(f"in {sample.name}, {cause}")
    raise UnsolvableError(f"no sample can be solved: {causes[0]}")


def _general(
    candidates: Candidates, base: Strategy, curriculum: Curriculum, held_out: Sequence[Problem]
) -> Choice:
    curriculum.progress("comparing searches")
    strategy, searched = choose_search(
        candidates, replace(base, passes=candidates.merging), held_out
    )
    trainer = CaseTrainer(candidates, curriculum, held_out, searched)
    strategy, settings, store, lessons, reused = trainer.per_goal(strategy) or trainer.jobs_only(
        strategy
    )

    curriculum.progress("choosing the effort")
    if candidates.merging and not merging_pays(
        candidates, strategy, store, held_out, reused, searched
    ):
        strategy = replace(strategy, passes=strategy.passes ^ MERGING)
    strategy = replace(strategy, rival=rival_work(reused, searched, candidates.one_problem))
    strategy, proofs = choose_passes(candidates, strategy, store, held_out, reused)
    return Choice(strategy, store, settings, lessons, proofs, searched)


def _measurer(candidates: Candidates, base: Strategy) -> Callable[[Problem], int | None]:
    # Whichever planner solved the last problem gets the first try at the next.
    base = replace(base, passes=candidates.merging)
    planners = [
        candidates.load(replace(base, kind=candidates.per_goal)),
        candidates.load(base, cases=False),
    ]
    if candidates.routes and candidates.task.fluents:  # which are slow to search move by move
        planners[0] = candidates.load(replace(base, kind=candidates.per_goal, passes=ROUTES))
    if candidates.layers:
        planners.insert(0, candidates.load(replace(base, passes=BRANCH_AND_BOUND), cases=False))
    if candidates.tours:
        planners.insert(0, candidates.load(replace(base, passes=TOURS), cases=False))
    left = 2 * ONE_COMPARISON

    def length(problem: Problem) -> int | None:
        nonlocal left
        for _ in planners:
            if left < 0:
                break
            outcome = planners[0].attempt(problem, ONE_PROBLEM)
            left -= outcome.work
            if outcome.cost is not None:
                return outcome.length
            planners.append(planners.pop(0))
        return None

    return length


def _in_final_arena(
    planner: Evaluator, problems: Sequence[Problem], outcomes: Sequence[Outcome]
) -> list[Outcome]:
    # The outcomes, with those tried again that needed a larger arena than the pack has, and those
    # that failed before it had the novelty search.
    novel = planner.planner.parts.strategy.passes & NOVELTY
    return [
        planner.attempt(problem, ONE_SAMPLE)
        if (
            novel
            if outcome.cost is None
            else outcome.arena_words >= planner.planner.parts.w.arena_words
        )
        else outcome
        for problem, outcome in zip(problems, outcomes, strict=True)
    ]
