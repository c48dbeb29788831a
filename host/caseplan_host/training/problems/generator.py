"""Drawing problems, and tuning them to be about as hard as the samples."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from random import Random
from statistics import median
from typing import NamedTuple

from caseplan_host.task import Bound, Problem, Task
from caseplan_host.training.problems.atlas import solvable_states
from caseplan_host.training.problems.numeric import IDLE, NumericProblems
from caseplan_host.training.problems.numeric_goals import Target
from caseplan_host.training.problems.scrambling import Scrambler
from caseplan_host.training.problems.sensing import Sensors, Twins
from caseplan_host.training.problems.shapes import (
    Quota,
    default_shape,
    fit,
    loosen,
    pick_goal,
    study_goal,
)
from caseplan_host.training.problems.variables import Variables
from caseplan_host.training.problems.walking import Walk
from caseplan_host.training.problems.world import Goal, World

_TEMPLATES = 12
"""At most this many samples are imitated."""
_MEASURED_SAMPLES = 7
_PROBLEMS_PER_EFFORT = 11
_PROBES = 5
_STARTS = 30
_MAPS = 3
_ATTEMPTS = 4
_GOOD_ENOUGH = 0.1
"""A walk is accepted at once if its shortfall is within this of the least that was seen."""
_POOR = 0.4
_FEWEST = 6
_PER_PROBLEM = 20_000
_PER_STEP = 100
_LONG_ATTEMPT = 500_000


@dataclass(frozen=True)
class _Effort:
    share: float
    """Goal literals to achieve, relative to the sample's."""
    wandering: int
    """Steps of wandering, for each goal literal."""
    candidates: int
    """Problems made, of which the one that looks hardest is kept."""


_EFFORTS = (
    _Effort(0.4, 0, 1),
    _Effort(0.7, 0, 1),
    _Effort(1, 0, 1),
    _Effort(1, 6, 1),
    _Effort(1, 12, 2),
    _Effort(1.5, 12, 3),
    _Effort(3, 20, 5),
)


@dataclass
class _Template:
    """A sample, as a pattern for problems."""

    sample: Problem
    state: int
    goal: Goal
    targets: list[Target]
    solvable: bool
    quotas: list[Quota]
    scrambler: Scrambler
    atlas: list[list[int]] = field(default_factory=list)
    tolerance: float = 0
    few_starts: bool = False
    """Whether initial states repeat so soon that the goals must make the problems differ."""
    luck: int = 1
    """Draws that came near the sample's goal, less those that did not. Below 0 it is given up."""


class _Attempt(NamedTuple):
    shortfall: float
    state: int
    goal: Goal


class Generator:
    """Draws solvable problems like a task's samples. The same seed gives the same problems.

    `length` gives the length of a plan for a problem, or None if it finds none. It is called up
    to 40 times here, and never by `draw`. With fluents it is called only on samples: the goals
    are then the samples' size, and are not tuned.

    If problems must be `whole`, as a day of time slots must, each is a sample with other readings,
    and `length` is asked whether it has a plan.
    """

    def __init__(
        self, task: Task, seed: int, length: Callable[[Problem], int | None], whole: bool = False
    ) -> None:
        self._task, self._length, self._whole = task, length, whole
        if task.timed:  # as though each event that makes a fact true had come
            task = replace(task, samples=tuple(map(_without_events, task.samples)))
        self._world = World(task)
        self._random = Random(seed)
        self._variables = Variables(self._world)
        self._sensors = Sensors(self._world)
        self._numeric = NumericProblems(self._world, self._random) if task.fluents else None
        samples = self._random.sample(task.samples, min(len(task.samples), _TEMPLATES))
        solved = {each: steps for each in samples[:_MEASURED_SAMPLES] if (steps := length(each))}
        self.sample_length = median(solved.values()) if solved else None
        """The median plan length of the samples that need a plan and have one."""

        self._templates = self._make_templates(samples, solved)
        pinned = [q.facts for template in self._templates for q in template.quotas if q.pinned]
        fixtures = {name for bits in pinned for name in self._world.atoms(bits)[0][1:]}
        fixtures.update(name for fluent in task.fluents for name in fluent[1:])
        self._twins = Twins(self._world, task.objects if task.shorthands else fixtures)
        self._effort = _EFFORTS[len(_EFFORTS) // 2]
        self._drawn = 0
        if self._numeric or whole:
            return
        self._try_templates()
        if self.sample_length:
            self._calibrate(length, self.sample_length)

    @property
    def work(self) -> int:
        """What drawing has taken so far, in the core's units."""
        steps = self._numeric.machine.steps if self._numeric else 0
        return _PER_PROBLEM * self._drawn + _PER_STEP * (steps + 2 * self._world.looks)

    def several(self, most: int, work: float) -> list[Problem]:
        """That many problems, or fewer if they take more than that work."""
        end, problems = self.work + work, []
        while len(problems) < most and (self.work < end or len(problems) < _FEWEST):
            problems.append(self.draw())
        return problems

    def draw(self) -> Problem:
        """A problem, which has a sample's events and may miss their deadlines."""
        problem, task = self._draw(), self._task
        if not task.timed:
            return problem
        sample = self._random.choice(task.samples)
        if any(atom[0] not in task.sensed for _, atom, _ in sample.events):
            return replace(sample, name=problem.name, wishes=())
        state = [fact for fact in problem.state if fact[0] not in task.timed & task.sensed]
        state += [fact for fact in sample.state if fact[0] in task.timed & task.sensed]
        return replace(problem, state=tuple(sorted(state)), events=sample.events)

    def _draw(self) -> Problem:
        template = self._random.choice(self._templates)
        self._drawn += 1
        name = f"generated-{self._drawn}"
        if self._whole:
            return replace(self._with_other_readings(template), name=name, wishes=())
        if self._numeric:
            return replace(self._from_errands(template, self._numeric), name=name)
        state, goal = self._from_atlas(template) if template.atlas else self._from_walks(template)
        return Problem(name, self._world.atoms(state), (goal,))

    def _make_templates(
        self, samples: Sequence[Problem], solved: Collection[Problem]
    ) -> list[_Template]:
        world, random = self._world, self._random
        patterns = [
            (
                sample,
                goal,
                bounds,
                study_goal(world, sample, goal, bounds, self._sensors.predicates),
            )
            for sample in samples
            for goal, bounds in _some_goals(sample, random)
        ]
        # A sample whose goal says nothing still lends its initial state.
        shapes = [quotas for *_, quotas in patterns if quotas] or [default_shape(world)]
        templates = []
        for sample, goal, bounds, own in random.sample(patterns, min(len(patterns), _TEMPLATES)):
            state = world.state(sample.state)
            targets = self._numeric.targets(bounds) if self._numeric else []
            quotas = own if own or targets else random.choice(shapes)
            # Where the sample starts with nothing of a kind that it asks for, so will its copies.
            shunned = sum(q.facts for q in own if q.value and not q.pinned and not q.facts & state)
            scrambler = Scrambler(world, self._variables, state, shunned, random)
            solvable = sample in solved and len(sample.goals) == 1
            templates.append(_Template(sample, state, goal, targets, solvable, quotas, scrambler))
        return templates

    def _try_templates(self) -> None:
        """Find out what walks can do for each template, and what to do where they fall short."""
        maps = 0
        for template in self._templates:
            starts = {self._start(template) for _ in range(_STARTS)}
            template.few_starts = len(starts) < 0.9 * _STARTS
            shortfalls = self._probe(template)
            if template.goal and median(shortfalls) > _POOR and maps < _MAPS:
                maps += 1
                template.atlas = solvable_states(self._world, template.state, template.goal)[1:]
            if min(shortfalls) >= 1 and not template.atlas and not template.solvable:
                # Nothing like this sample's goal can be achieved.
                template.quotas = default_shape(self._world)
                shortfalls = self._probe(template)
            template.tolerance = min(shortfalls) + _GOOD_ENOUGH

    def _probe(self, template: _Template) -> list[float]:
        return [self._walk(template).shortfall for _ in range(_PROBES)]

    def _with_other_readings(self, template: _Template) -> Problem:
        for _ in range(_ATTEMPTS):
            state = self._sensors.vary(template.state, self._random)
            values = self._numeric.readings(state) if self._numeric else ()
            values = tuple(zip(self._task.fluents, values, strict=True))
            problem = replace(template.sample, state=self._world.atoms(state), values=values)
            if self._length(problem):
                return problem
        return template.sample

    def _from_atlas(self, template: _Template) -> tuple[int, Goal]:
        """A start from a band of distances, which the effort moves outwards."""
        layers, random = template.atlas, self._random
        depth = (_EFFORTS.index(self._effort) + 1) / len(_EFFORTS)
        band = layers[int(len(layers) * max(0, depth - 0.4)) : 1 + int(len(layers) * depth)]
        state = random.choice(random.choices(band, list(map(len, band)))[0])
        return self._twins.shuffle(state, template.goal, random)

    def _from_errands(self, template: _Template, numeric: NumericProblems) -> Problem:
        attempts = []
        if template.luck < 0:
            return replace(template.sample, wishes=())
        while len(attempts) < _ATTEMPTS:
            before = self.work
            state = self._start(template)
            # The scrambler knows nothing of numbers, which may count the work in progress.
            if not self._world.consistent(state) or template.scrambler.is_busy(state):
                state = self._sensors.vary(template.state, self._random)
            attempts.append(numeric.attempt(state, template.quotas, template.targets))
            if attempts[-1].shortfall <= _GOOD_ENOUGH or self.work - before > _LONG_ATTEMPT:
                break
        best = min(attempts, key=lambda attempt: attempt.shortfall)
        if best.shortfall > _POOR and template.solvable:
            template.luck -= 1
            return replace(template.sample, wishes=())
        template.luck += 1
        values = [value for _, value in template.sample.values]
        for shape in ((template.quotas, template.targets), (default_shape(self._world), [])):
            if best.shortfall == IDLE:
                best = numeric.attempt(template.state, *shape, values)
        return best.problem

    def _from_walks(self, template: _Template) -> tuple[int, Goal]:
        attempts: list[_Attempt] = []
        good: list[_Attempt] = []
        while len(good) < self._effort.candidates and len(attempts) < _ATTEMPTS + len(good):
            attempts.append(self._walk(template))
            good = [attempt for attempt in attempts if attempt.shortfall <= template.tolerance]
        best = min(attempts)
        if len(good) > 1:
            best = max(good, key=lambda each: self._world.relaxed_length(each.state, each.goal))
        if best.shortfall > _POOR and template.solvable:
            return self._twins.shuffle(template.state, template.goal, self._random)
        # Variation may have left nothing to do. If so try as the sample is, then for any goal.
        for quotas in (template.quotas, default_shape(self._world)):
            if self._world.meets(best.state, best.goal):
                best = self._walk_from(template.state, quotas)
        return best.state, best.goal

    def _walk(self, template: _Template) -> _Attempt:
        quotas = template.quotas
        if template.few_starts:
            quotas = [loosen(quota, self._random) for quota in quotas]
        return self._walk_from(self._start(template), quotas)

    def _start(self, template: _Template) -> int:
        state, _ = self._twins.shuffle(template.scrambler.draw(), (), self._random)
        return self._sensors.vary(state, self._random)

    def _walk_from(self, state: int, shape: Sequence[Quota]) -> _Attempt:
        world, random = self._world, self._random
        quotas = [fit(world, quota, state, self._effort.share) for quota in shape]
        size = sum(quota.size for quota in quotas)
        walk = Walk(world, self._variables, state, quotas, random)
        walk.wander(self._effort.wandering * size)
        walk.climb(200 + 60 * size)
        goal = pick_goal(world, quotas, state, walk.end, random)
        return _Attempt(walk.shortfall + world.meets(state, goal), state, goal)

    def _calibrate(self, length: Callable[[Problem], int | None], target: float) -> None:
        """Bisect the efforts, and keep the one whose median plan came closest to the target."""
        misses = {}
        low, high = 0, len(_EFFORTS) - 1
        while low <= high:
            middle = (low + high) // 2
            self._effort = _EFFORTS[middle]
            lengths = list(map(length, self.several(_PROBLEMS_PER_EFFORT, _LONG_ATTEMPT)))
            # Every problem has a plan, so one that the planner gives up on is a hard one.
            typical = median(2 * target if each is None else max(each, 1) for each in lengths)
            misses[self._effort] = max(typical / target, target / typical)
            if misses[self._effort] < 1.05:
                break
            low, high = (middle + 1, high) if typical < target else (low, middle - 1)
        self._effort = min(misses, key=lambda effort: misses[effort])


def _some_goals(sample: Problem, random: Random) -> list[tuple[Goal, Sequence[Bound]]]:
    goals = list(zip_longest(sample.goals, sample.bounds, fillvalue=()))
    return random.sample(goals, min(len(goals), 4)) or [((), ())]


def _without_events(sample: Problem) -> Problem:
    state = {*sample.state, *(atom for _, atom, true in sample.events if true)}
    return replace(sample, state=tuple(sorted(state)), events=())
