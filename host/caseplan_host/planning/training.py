"""Training a pack: try each way of planning on problems made from the samples, and keep the best.

Every limit here is a count of work, so a seed gives the same pack on any machine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from caseplan import Planner
from caseplan.cases.layout import GOAL_STEPS
from caseplan.learn.learner import Learner, make_whole
from caseplan.model.strategy import GROUND_GOALS, HOIST, LIFTED_GOALS, MERGE, WHOLE_PLANS
from caseplan_host.errors import InputError
from caseplan_host.memory import records
from caseplan_host.memory.budget import choose_limits
from caseplan_host.planning import fit, packs
from caseplan_host.planning.arena import Room
from caseplan_host.planning.packs import Strategy
from caseplan_host.planning.tables import Layout
from caseplan_host.planning.teaching import Teacher, identity
from caseplan_host.planning.trial import ONE_PROBLEM, Outcome, attempt, best, burdens, with_recipe
from caseplan_host.problems import Generator
from caseplan_host.task import Problem, Task

if TYPE_CHECKING:
    from caseplan_host.board import Board

Sections = dict[bytes, bytes]

_HELD_OUT = 24  # problems to choose by
_TESTS = 30  # and others to report on
_STRIDES = (GOAL_STEPS, 6, 3)
_TOLERATED = 1.1  # whole plans that are worse than search by more are kept for exact matches
_HOPELESS = 2.5  # cases that are this much worse than search at first are not taught further

# Work allowed, in the core's units. A domain of more than the usual size gets more.
_USUAL_OPERATORS = 500
_MOST_SCALE = 6
_ONE_SAMPLE = 20_000_000
_ONE_COMPARISON = 8_000_000
FIRST_LESSONS = 6_000_000
_LESSONS = 35_000_000

ROOMY = records.Settings(budget=32 * 1024, min_case=16 + 64 // 8, max_case=1024)


@dataclass(frozen=True)
class Options:
    """What the user asks of training."""

    budget: int = 4096
    coverage: Fraction = Fraction(63, 100)
    policy: str = "injury"
    seed: int = 0
    board: "Board | None" = None
    kind: int | None = None
    """The kind of case, or None to find out which serves."""
    empty: bool = False
    """Choose everything as usual, but leave the store empty."""
    reserve: int | None = None
    """The heap of `board` to leave for the user's program."""
    inherit: Callable[[Planner], Sections] | None = None
    """Given a planner with the trained store, returns one that has other packs' cases too."""


@dataclass(frozen=True)
class Trained:
    """A pack's sections, and how it did on problems that it was not trained on."""

    sections: Sections
    strategy: Strategy
    lessons: int
    samples: list[Outcome]
    with_cases: list[Outcome]
    without_cases: list[Outcome]
    held_out: bool
    """False if there were too few different problems to keep any from training."""


class _Schooled(NamedTuple):
    strategy: Strategy
    settings: records.Settings
    store: Sections
    lessons: int


class Trainer:
    """One run of training. `scratch` is a folder for trial packs."""

    def __init__(
        self, task: Task, options: Options, scratch: Path, progress: Callable[[str], None]
    ) -> None:
        self.task = task
        self.options = options
        self.progress = progress
        self.paths = (scratch / f"{number}.cpk" for number in count())
        self.layout = Layout(task)
        self.tables = {False: self.layout.sections(False)}
        # Refuse a hopeless budget, or a board that is too small, before any time is spent.
        limits = choose_limits(options.budget, options.coverage, options.policy, [ROOMY.min_case])
        empty = records.Settings(options.budget, *limits)
        lean = Strategy(most_steps=256)
        reserve = fit.USUAL_RESERVE if options.reserve is None else options.reserve
        self.room = Room(task, options.board, reserve)
        self.most_arena = self.room.most_arena(self._load(lean, empty))
        if self.layout.liftable:
            try:  # the index of constant atoms may be too large for a pack, or for the board
                self.tables[True] = self.layout.sections(True)
                self.room.most_arena(self._load(replace(lean, kind=LIFTED_GOALS), empty))
            except InputError:
                if options.kind == LIFTED_GOALS:
                    raise
                self.tables.pop(True, None)
        liftable = True in self.tables
        self.per_goal = LIFTED_GOALS if liftable else GROUND_GOALS
        if options.kind == LIFTED_GOALS and not liftable:
            raise InputError(
                "cases cannot have variables here: that takes a domain with no conditional"
                " effects, and at most 256 objects, 62 actions and 128 actions and predicates"
            )
        self.scale = min(max(1, len(self.layout.operators.all) / _USUAL_OPERATORS), _MOST_SCALE)
        simple = len(self.layout.operators.all) == len(task.actions) and not task.fluents
        self.recipes = (0, MERGE, HOIST | MERGE << 2) if simple else (0,)

    def run(self) -> Trained:
        """Train."""
        base = Strategy(arena_words=self.most_arena // 2)
        self.progress("making problems like the samples")
        generator = Generator(self.task, self.options.seed, self._measurer(base))
        held_out = [generator.draw() for _ in range(_HELD_OUT)]
        tests = [generator.draw() for _ in range(_TESTS)]

        self.progress("comparing searches")
        strategy, searched = self._choose_search(base, held_out)
        # The samples are always taught. So is all else, if there is hardly anything else.
        known = set(map(identity, self.task.samples))
        fresh = [problem for problem in tests if identity(problem) not in known]
        varied = 2 * len(set(map(identity, fresh))) > _TESTS
        tests = fresh if varied else tests
        teacher = Teacher(generator, held_out + tests if varied else (), self.scale, self.progress)
        schooled = self._per_goal(strategy, teacher, held_out, searched)
        strategy, settings, store, lessons = schooled or self._whole(
            strategy, teacher, held_out, searched
        )
        if self.options.empty:
            store = packs.empty_store(self.layout.operators.facts, strategy.kind, settings)
            lessons = 0
        if self.options.inherit:
            store = self.options.inherit(self._load(strategy, store, learn=True))

        self.progress("testing on new problems")
        trained = self._load(strategy, store)
        with_cases = self._try(trained, tests, 4 * _ONE_COMPARISON)
        searcher = self._load(strategy, cases=False)
        without_cases = self._try(searcher, tests, _ONE_COMPARISON)
        samples = [attempt(trained, sample, _ONE_SAMPLE) for sample in self.task.samples]
        strategy = self.room.size(
            strategy,
            lambda sized, learn: self._load(sized, store, learn),
            with_cases + samples,
            without_cases + searched,
        )
        return Trained(
            self.tables[strategy.kind == LIFTED_GOALS]
            | strategy.section()
            | store
            | fit.reserve_section(self.options.reserve),
            strategy,
            lessons,
            samples,
            with_cases,
            without_cases,
            varied,
        )

    def _load(
        self,
        strategy: Strategy,
        store: Sections | records.Settings = ROOMY,
        learn: bool = False,
        cases: bool = True,
    ) -> Planner:
        if isinstance(store, records.Settings):
            store = packs.empty_store(self.layout.operators.facts, strategy.kind, store)
        path = next(self.paths)
        packs.save(path, self.tables[strategy.kind == LIFTED_GOALS] | strategy.section() | store)
        return Planner(str(path), learn, cases)

    def _measurer(self, base: Strategy) -> Callable[[Problem], int | None]:
        # Whichever of two planners solved the last problem gets the first try at the next.
        polish = self.recipes[-1]
        base = replace(base, polish=polish, search_polish=polish)
        planners = [self._load(replace(base, kind=self.per_goal)), self._load(base, cases=False)]
        left = 2 * _ONE_COMPARISON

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

    def _try(
        self,
        planner: Planner,
        problems: Sequence[Problem],
        work: float,
        recipes: Sequence[int] = (),
    ) -> list[Outcome]:
        # As many of the problems as the work allows, and at least a few.
        outcomes: list[Outcome] = []
        for problem in problems:
            outcomes.append(attempt(planner, problem, int(ONE_PROBLEM * self.scale), recipes))
            work -= outcomes[-1].work / self.scale
            if work < 0 and len(outcomes) >= 4:
                break
        return outcomes

    def _polished(
        self, planner: Planner, problems: Sequence[Problem], recipes: Sequence[int] = ()
    ) -> tuple[int, list[Outcome]]:
        recipes = recipes or self.recipes
        outcomes = self._try(planner, problems, _ONE_COMPARISON, recipes)
        recipe = best({recipe: with_recipe(outcomes, recipe) for recipe in recipes})
        return recipe, with_recipe(outcomes, recipe)

    def _choose_search(
        self, base: Strategy, held_out: Sequence[Problem]
    ) -> tuple[Strategy, list[Outcome]]:
        candidates: dict[Strategy, list[Outcome]] = {}

        def consider(strategy: Strategy) -> None:
            recipe, outcomes = self._polished(self._load(strategy, cases=False), held_out)
            candidates[replace(strategy, search_polish=recipe)] = outcomes

        consider(base)
        for gaps in (0, 1):
            consider(replace(base, search_agenda=1, search_gaps=gaps))
        consider(replace(best(candidates), lookahead=0, search_polish=0))
        chosen = best(candidates)
        return chosen, candidates[chosen]

    def _per_goal(
        self, base: Strategy, teacher: Teacher, held_out: Sequence[Problem], searched: list[Outcome]
    ) -> _Schooled | None:
        # None if cases for single goals do not beat search.
        asked = self.options.kind
        if asked == WHOLE_PLANS:
            return None
        self.progress("trying cases for single goals")
        base = replace(base, kind=self.per_goal if asked is None else asked, stride=_STRIDES[1])
        sized, early = {}, {}
        for strategy in (replace(base, gaps=1), replace(base, gaps=0)):
            sized[strategy], store = self._first_lessons(strategy, teacher)
            early[strategy] = self._polished(self._load(strategy, store), held_out)[1]
        strategy = best(early)
        scores = burdens({"cases": early[strategy], "search": searched})
        if asked is None and scores["cases"] > _HOPELESS * scores["search"]:
            return None

        schooled = self._school(strategy, sized[strategy], teacher)
        candidates = {}
        for stride in _STRIDES:
            strategy = replace(strategy, stride=stride)
            recipe, outcomes = self._polished(self._load(strategy, schooled.store), held_out)
            candidates[replace(strategy, polish=recipe)] = outcomes
        strategy = best(candidates)
        scores = burdens({"cases": candidates[strategy], "search": searched})
        if asked is None and scores["cases"] > scores["search"]:
            return None
        return schooled._replace(strategy=strategy)

    def _whole(
        self, base: Strategy, teacher: Teacher, held_out: Sequence[Problem], searched: list[Outcome]
    ) -> _Schooled:
        # For goals that cannot be taken one at a time. Whole plans cost little, and pay when a
        # task, or one within a few facts of it, comes again.
        self.progress("learning cases for whole tasks")
        goals = median(len(packs.spell_goal(problem, 0)) for problem in held_out)
        strategy = replace(base, kind=WHOLE_PLANS, reach=max(1, int(goals) // 4))
        settings, store = self._first_lessons(strategy, teacher)
        recipe, outcomes = self._polished(self._load(strategy, store), held_out)
        scores = burdens({"cases": outcomes, "search": searched})
        reach = strategy.reach if scores["cases"] < _TOLERATED * scores["search"] else 0
        return self._school(replace(strategy, reach=reach, polish=recipe), settings, teacher)

    def _first_lessons(
        self, strategy: Strategy, teacher: Teacher
    ) -> tuple[records.Settings, Sections]:
        # A short run in a roomy store shows the sizes that Cmin and Cmax must suit.
        options = self.options
        planner = self._load(strategy, learn=True)
        teacher.teach(planner, FIRST_LESSONS)
        cases = records.records(planner.parts.store)
        sizes = [case.size(ROOMY.probes) for case in cases for _ in range(min(case.uses, 8))]
        limits = choose_limits(options.budget, options.coverage, options.policy, sizes or [64])
        settings = records.Settings(
            options.budget, *limits, policy=options.policy, coverage=options.coverage
        )
        return settings, _learned(planner)

    def _school(
        self, strategy: Strategy, settings: records.Settings, teacher: Teacher
    ) -> _Schooled:
        planner = self._load(strategy, settings, learn=True)
        lessons = teacher.teach(planner, _LESSONS // (3 if strategy.kind == WHOLE_PLANS else 1))
        for sample in self.task.samples:
            attempt(planner, sample, _ONE_SAMPLE)
        return _Schooled(strategy, settings, _learned(planner), lessons)


def _learned(planner: Planner) -> Sections:
    learner = planner.parts.cycle.learner
    assert isinstance(learner, Learner)
    make_whole(learner)
    store = planner.parts.store
    sections = {tag: bytes(data) for tag, data in learner.sections if data}
    return sections | {b"CASE": bytes(store.data[: store.end])}
