"""Drawing problems, and tuning them to be about as hard as the samples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from statistics import median

from caseplan_host.problems.atlas import solvable_states
from caseplan_host.problems.scrambling import Scrambler, Variables
from caseplan_host.problems.sensing import Sensors, Twins
from caseplan_host.problems.shapes import Quota, default_shape, fit, pick_goal, study_goal
from caseplan_host.problems.walking import Walk
from caseplan_host.problems.world import World
from caseplan_host.task import Literal, Problem, Task

_TEMPLATES = 12
"""At most this many samples are imitated."""
_MEASURED_SAMPLES = 7
_PROBLEMS_PER_EFFORT = 11
_ATTEMPTS = 4
_GOOD_ENOUGH = 0.1
"""The shortfall at which a walk is accepted without trying again."""


@dataclass(frozen=True)
class _Effort:
    share: float
    """Goal literals to achieve, relative to the sample's."""
    wandering: int
    """Steps of wandering, for each goal literal."""


_EFFORTS = (
    _Effort(0.4, 0),
    _Effort(0.7, 0),
    _Effort(1, 0),
    _Effort(1, 6),
    _Effort(1, 20),
    _Effort(1.5, 20),
    _Effort(3, 50),
)


@dataclass
class _Template:
    """A sample, as a pattern for problems."""

    state: int
    goal: tuple[Literal, ...]
    quotas: list[Quota]
    scrambler: Scrambler
    atlas: list[list[int]] = field(default_factory=list)


class Generator:
    """Draws solvable problems like a task's samples. The same seed gives the same problems.

    `length` gives the length of a plan for a problem, or None if it finds none. It is called up
    to 40 times here, and never by `draw`.
    """

    def __init__(self, task: Task, seed: int, length: Callable[[Problem], int | None]) -> None:
        self._world = World(task)
        self._random = Random(seed)
        self._sensors = Sensors(self._world)
        self._templates = self._make_templates()
        pinned = [q.facts for template in self._templates for q in template.quotas if q.pinned]
        fixtures = {name for bits in pinned for name in self._world.atoms(bits)[0][1:]}
        self._twins = Twins(self._world, fixtures)
        self._effort = _EFFORTS[len(_EFFORTS) // 2]
        self._drawn = 0
        self._map_puzzles()

        lengths = [each for each in map(length, task.samples[:_MEASURED_SAMPLES]) if each]
        self.sample_length = median(lengths) if lengths else None
        """The median plan length of the samples that need a plan and have one."""
        if self.sample_length:
            self._calibrate(length, self.sample_length)
        self._drawn = 0

    def draw(self) -> Problem:
        template = self._random.choice(self._templates)
        if template.atlas:
            state, goal = self._from_atlas(template.atlas), template.goal
        else:
            _, state, goal = self._from_walks(template)
        self._drawn += 1
        return Problem(f"generated-{self._drawn}", self._world.atoms(state), (goal,))

    def _make_templates(self) -> list[_Template]:
        world, random = self._world, self._random
        variables = Variables(world)
        samples = world.task.samples
        patterns = []
        for sample in random.sample(samples, min(len(samples), _TEMPLATES)):
            goals = random.sample(sample.goals, min(len(sample.goals), _TEMPLATES // 3)) or [()]
            state = world.state(sample.state)
            scrambler = Scrambler(world, variables, state, random)
            for goal in goals:
                quotas = study_goal(world, sample, goal, self._sensors.predicates)
                patterns.append(_Template(state, goal, quotas, scrambler))
        # A sample whose goal says nothing still lends its initial state.
        shapes = [each.quotas for each in patterns if each.quotas] or [default_shape(world)]
        for template in patterns:
            template.quotas = template.quotas or random.choice(shapes)
        return patterns

    def _map_puzzles(self) -> None:
        """Give a map to the first few templates whose walks mostly fall far short."""
        for template in self._templates[:3]:
            if template.goal and median(self._from_walks(template)[0] for _ in range(5)) > 0.3:
                template.atlas = solvable_states(self._world, template.state, template.goal)[1:]

    def _from_walks(self, template: _Template) -> tuple[float, int, tuple[Literal, ...]]:
        """The best of a few attempts: its shortfall, initial state and goal."""
        world, random = self._world, self._random
        attempts = []
        for attempt in range(2 * _ATTEMPTS):
            state = self._twins.shuffle(template.scrambler.draw(), random)
            if attempt == 2 * _ATTEMPTS - 1:
                state = template.state
            else:
                state = self._sensors.vary(state, random)
            quotas = [fit(world, q, state, self._effort.share, random) for q in template.quotas]
            size = sum(quota.size for quota in quotas)
            walk = Walk(world, state, quotas, random)
            walk.wander(self._effort.wandering * size)
            walk.climb(200 + 60 * size)
            goal = pick_goal(world, quotas, state, walk.end, random)
            true = set(world.atoms(state))
            trivial = all((atom in true) == value for atom, value in goal)
            attempts.append((1 + walk.shortfall if trivial else walk.shortfall, state, goal))
            best = min(attempts)[0]
            if best <= _GOOD_ENOUGH or (best < 1 and len(attempts) >= _ATTEMPTS):
                break
        return min(attempts)

    def _from_atlas(self, layers: list[list[int]]) -> int:
        """A state from a band of distances, which the effort moves outwards."""
        depth = (_EFFORTS.index(self._effort) + 1) / len(_EFFORTS)
        band = layers[int(len(layers) * max(0, depth - 0.4)) : 1 + int(len(layers) * depth)]
        return self._random.choice(self._random.choices(band, list(map(len, band)))[0])

    def _calibrate(self, length: Callable[[Problem], int | None], target: float) -> None:
        """Bisect the efforts, and keep the one whose median plan came closest to the target."""
        misses = {}
        low, high = 0, len(_EFFORTS) - 1
        while low <= high:
            middle = (low + high) // 2
            self._effort = _EFFORTS[middle]
            lengths = [length(self.draw()) for _ in range(_PROBLEMS_PER_EFFORT)]
            # Every problem has a plan, so one that the planner gives up on is a hard one.
            typical = median(2 * target if each is None else max(each, 1) for each in lengths)
            misses[self._effort] = max(typical / target, target / typical)
            if misses[self._effort] < 1.05:
                break
            low, high = (middle + 1, high) if typical < target else (low, middle - 1)
        self._effort = min(misses, key=lambda effort: misses[effort])
