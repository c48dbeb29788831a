"""Choosing the kind of case that serves a domain, and filling a store with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from caseplan.cases.layout import GOAL_STEPS
from caseplan.model.strategy import JOBS_ONLY
from caseplan_host import packs
from caseplan_host.packs import records
from caseplan_host.packs.budget import choose_limits, required_bytes
from caseplan_host.packs.files import Strategy
from caseplan_host.task import Problem
from caseplan_host.training.candidates import ONE_SAMPLE, ROOMY, Candidates, Sections
from caseplan_host.training.curriculum import Curriculum
from caseplan_host.training.evaluation import Outcome, best, burdens

_STRIDES = (GOAL_STEPS, 6, 3)
_HOPELESS = 2.5  # cases that are this much worse than search at first are not taught further
_MEASURED_JOBS = 12
_HEADROOM = 1.1  # for jobs larger than those

# Work.
FIRST_LESSONS = 6_000_000
_LESSONS = 35_000_000  # for a store of the usual size; a smaller one is full sooner
_USUAL_BUDGET = 4096


class TrainedStore(NamedTuple):
    """A store, and how to use it."""

    strategy: Strategy
    settings: records.Settings
    store: Sections
    lessons: int
    outcomes: list[Outcome]
    """Of the problems that were held out."""


@dataclass(frozen=True)
class CaseTrainer:
    """`searched` is how search alone does on the `held_out` problems."""

    candidates: Candidates
    curriculum: Curriculum
    held_out: Sequence[Problem]
    searched: Sequence[Outcome]

    def per_goal(self, base: Strategy) -> TrainedStore | None:
        """Cases for single goals, or None if they do not beat search."""
        candidates, asked = self.candidates, self.candidates.options.kind
        if asked == JOBS_ONLY:
            return None
        self.curriculum.progress("trying cases for single goals")
        base = replace(
            base, kind=candidates.per_goal if asked is None else asked, stride=_STRIDES[1]
        )
        sized, early = {}, {}
        for strategy in (replace(base, gaps=1), replace(base, gaps=0)):
            sized[strategy], store = self._first_lessons(strategy, FIRST_LESSONS)
            early[strategy] = candidates.run(candidates.load(strategy, store), self.held_out)
        strategy = best(early)
        if asked is None and self._over_search(early[strategy]) > _HOPELESS:
            return None

        settings = sized[strategy]
        share = min(max(candidates.options.budget / _USUAL_BUDGET, 0.5), 1)
        store, lessons = self._teach(strategy, settings, share * _LESSONS)
        tried = {}
        for stride in _STRIDES:
            strategy = replace(strategy, stride=stride)
            tried[strategy] = candidates.run(candidates.load(strategy, store), self.held_out)
        strategy = best(tried)
        if asked is None and self._over_search(tried[strategy]) > 1:
            return None
        return TrainedStore(strategy, settings, store, lessons, tried[strategy])

    def skeletons(self, base: Strategy) -> TrainedStore:
        """Cases for single goals that hold no routes. `base` has the bit ROUTES."""
        self.curriculum.progress("learning cases without routes")
        strategy = replace(base, stride=_STRIDES[1])
        settings, _ = self._first_lessons(strategy, FIRST_LESSONS // 3)
        store, lessons = self._teach(strategy, settings, FIRST_LESSONS)
        outcomes = self.candidates.run(
            self.candidates.load(strategy, store), self.held_out, FIRST_LESSONS // 3
        )
        return TrainedStore(strategy, settings, store, lessons, outcomes)

    def jobs_only(self, base: Strategy) -> TrainedStore:
        """No cases for single goals, for goals that cannot be taken one at a time."""
        strategy = replace(base, kind=JOBS_ONLY)
        settings, _ = self._first_lessons(strategy, -1)
        store = packs.empty_store(self.candidates.layout.operators.facts, JOBS_ONLY, settings)
        return TrainedStore(strategy, settings, store, 0, list(self.searched))

    def _over_search(self, outcomes: Sequence[Outcome]) -> float:
        scores = burdens({"cases": outcomes, "search": self.searched})
        return scores["cases"] / scores["search"]

    def _first_lessons(self, strategy: Strategy, work: int) -> tuple[records.Settings, Sections]:
        # A short run in a roomy store shows the sizes that Cmin and Cmax must suit.
        options = self.candidates.options
        planner = self.candidates.load(strategy, learn=True)
        self.curriculum.teach(planner, work)
        sizes = [c.size(ROOMY.probes) for c in planner.cases() for _ in range(min(c.uses, 8))]
        jobs = self._job_sizes(strategy, planner.store())
        sizes += jobs * (1 + len(sizes) // len(jobs))
        largest = max(int(_HEADROOM * max(jobs)), options.largest_job)
        if (
            required_bytes(min(sizes), min(sizes), options.coverage, options.policy)
            > options.budget
        ):
            sizes, largest = [ROOMY.min_case, *sizes], 0  # only the shorter jobs can be kept
        limits = choose_limits(options.budget, options.coverage, options.policy, sizes, largest)
        settings = records.Settings(
            options.budget, *limits, policy=options.policy, coverage=options.coverage
        )
        return settings, planner.store()

    def _job_sizes(self, strategy: Strategy, store: Sections) -> list[int]:
        candidates = self.candidates
        planner = candidates.load(strategy, store, learn=True, jobs=True)
        costs = [
            planner.attempt(each, ONE_SAMPLE, 0.1).cost for each in candidates.task.samples[:3]
        ]
        candidates.run(planner, self.held_out[:_MEASURED_JOBS], effort=0.1)
        sizes = [case.size(ROOMY.probes) for case in planner.cases() if case.job]
        return sizes + [candidates.options.budget // 8] * (not sizes or None in costs)

    def _teach(
        self, strategy: Strategy, settings: records.Settings, work: float
    ) -> tuple[Sections, int]:
        planner = self.candidates.load(strategy, settings, learn=True)
        lessons = self.curriculum.teach(planner, work)
        for sample in self.candidates.task.samples:
            planner.attempt(sample, ONE_SAMPLE)
        return planner.store(), lessons
