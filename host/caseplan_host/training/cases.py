"""Choosing the kind of case that serves a domain, and filling a store with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from caseplan import Planner
from caseplan.cases.layout import GOAL_STEPS
from caseplan.learn.learner import Learner, make_whole
from caseplan.model.strategy import LOCAL_SEARCH, WHOLE_PLANS
from caseplan_host import packs
from caseplan_host.packs import records
from caseplan_host.packs.budget import choose_limits
from caseplan_host.packs.files import Strategy
from caseplan_host.task import Problem
from caseplan_host.training.candidates import ONE_SAMPLE, ROOMY, Candidates, Sections
from caseplan_host.training.curriculum import Curriculum
from caseplan_host.training.evaluation import Outcome, attempt, best, burdens

_STRIDES = (GOAL_STEPS, 6, 3)
_HOPELESS = 2.5  # cases that are this much worse than search at first are not taught further

# Work.
FIRST_LESSONS = 6_000_000
_LESSONS = 35_000_000  # for a store of the usual size; a smaller one is full sooner
_USUAL_BUDGET = 4096
_WHOLE_LESSONS = 12_000_000
_ONE_LESSON = 300_000  # to improve a whole plan before it is retained
_SAMPLE_EFFORT = 5  # times that, since a sample is the likeliest task to come again
_SAMPLE_USES = 4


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
        if asked == WHOLE_PLANS:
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
        store, lessons = self._teach(strategy, settings, share * _LESSONS, 0)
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
        store, lessons = self._teach(strategy, settings, FIRST_LESSONS, 0)
        outcomes = self.candidates.run(
            self.candidates.load(strategy, store), self.held_out, FIRST_LESSONS // 3
        )
        return TrainedStore(strategy, settings, store, lessons, outcomes)

    def whole(self, base: Strategy) -> TrainedStore:
        """Whole plans, for goals that cannot be taken one at a time.

        They pay when a task comes again. They serve its neighbours too only if that beats search.
        """
        candidates = self.candidates
        self.curriculum.progress("learning cases for whole tasks")
        goals = median(len(packs.spell_goal(problem, 0)) for problem in self.held_out)
        near = replace(base, kind=WHOLE_PLANS, reach=max(1, int(goals) // 4))
        settings, store = self._first_lessons(near, FIRST_LESSONS // 2)

        def teach(strategy: Strategy) -> tuple[Sections, int]:
            patient = replace(strategy, effort=_ONE_LESSON, passes=strategy.passes | LOCAL_SEARCH)
            return self._teach(patient, settings, _WHOLE_LESSONS, 1)

        if self._over_search(candidates.run(candidates.load(near, store), self.held_out)) < 1:
            store, lessons = teach(near)
            outcomes = candidates.run(candidates.load(near, store), self.held_out)
            if self._over_search(outcomes) < 1:
                return TrainedStore(near, settings, store, lessons, outcomes)
        exact = replace(near, reach=0)
        return TrainedStore(exact, settings, *teach(exact), list(self.searched))

    def _over_search(self, outcomes: Sequence[Outcome]) -> float:
        scores = burdens({"cases": outcomes, "search": self.searched})
        return scores["cases"] / scores["search"]

    def _first_lessons(self, strategy: Strategy, work: int) -> tuple[records.Settings, Sections]:
        # A short run in a roomy store shows the sizes that Cmin and Cmax must suit.
        options = self.candidates.options
        planner = self.candidates.load(strategy, learn=True)
        self.curriculum.teach(planner, work)
        cases = records.records(planner.parts.store)
        sizes = [case.size(ROOMY.probes) for case in cases for _ in range(min(case.uses, 8))]
        limits = choose_limits(options.budget, options.coverage, options.policy, sizes or [64])
        settings = records.Settings(
            options.budget, *limits, policy=options.policy, coverage=options.coverage
        )
        return settings, _learned(planner)

    def _teach(
        self, strategy: Strategy, settings: records.Settings, work: float, effort: float
    ) -> tuple[Sections, int]:
        planner = self.candidates.load(strategy, settings, learn=True)
        samples = self.candidates.task.samples
        if effort:  # first, and more than once, or a full store would find them not worth a place
            for each in (_SAMPLE_EFFORT * effort, *[0] * _SAMPLE_USES):
                samples = [s for s in samples if attempt(planner, s, ONE_SAMPLE, effort=each).cost]
        lessons = self.curriculum.teach(planner, work, effort)
        for sample in samples:
            attempt(planner, sample, ONE_SAMPLE)
        return _learned(planner), lessons


def _learned(planner: Planner) -> Sections:
    learner = planner.parts.cycle.learner
    assert isinstance(learner, Learner)
    make_whole(learner)
    store = planner.parts.store
    sections = {tag: bytes(data) for tag, data in learner.sections if data}
    return sections | {b"CASE": bytes(store.data[: store.end])}
