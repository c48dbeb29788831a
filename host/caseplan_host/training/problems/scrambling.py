"""Initial states: a sample's, scrambled by actions that can be undone.

What cannot be undone stays as in the sample, so rock samples are still to be collected and
passengers still to be served. Moving would then be impossible where it burns fuel, so a gauge
such as fuel is held at the sample's level while the rest moves, and so is a mere record such as
`visited`.
"""

from random import Random

from caseplan_host.training.problems.variables import Variables
from caseplan_host.training.problems.world import World, members, union

_FIRST_STEPS = 1_500
_STEPS = 60
_SETTLING_STEPS = 150
_TRIES = 4


class Scrambler:
    """One long walk from a sample's initial state, which each draw carries a little further.

    It never makes a `shunned` fact true.
    """

    def __init__(
        self, world: World, variables: Variables, sample: int, shunned: int, random: Random
    ) -> None:
        self._world = world
        self._variables = variables
        self._sample = sample
        self._random = random
        self._allowed = variables.reversible(world, sample, shunned)
        # A predicate that the sample has no fact of, such as `holding`, marks work in progress.
        self._busy = sum(bits for bits in world.of_predicate.values() if not bits & sample)
        self._starters = union(world.adders, self._busy)
        self._state = self._wander(sample, _FIRST_STEPS)

    def draw(self) -> int:
        state = self._sample
        for _ in range(_TRIES):
            self._state = self._wander(self._state, _STEPS)
            state = self._settle(self._state)
            if not self._variables.stranded(state):
                break
        if self.is_busy(state & self._variables.loose):
            state = self._restore(state, self._variables.loose)
        return self._variables.regauge(state, self._random) if self._random.randrange(2) else state

    def is_busy(self, state: int) -> bool:
        return bool(state & self._busy)

    def _wander(self, state: int, steps: int) -> int:
        used = 0
        for _ in range(steps + self._random.randrange(2)):
            actions = self._world.applicable(state) & self._allowed
            if not actions:
                return self._sample
            action = self._random.choice(members(actions & ~used or actions))
            used |= 1 << action
            state = self._step(action, state)
        return state

    def _settle(self, state: int) -> int:
        """Finish the work in progress, starting more only when nothing else can be done."""
        world = self._world
        for _ in range(_SETTLING_STEPS):
            actions = world.applicable(state) & self._allowed
            if not actions or not state & self._busy & ~self._variables.loose:
                break
            finishers = actions & union(world.deleters, state & self._busy)
            calm = ~self._starters
            choices = finishers & calm or finishers | actions & calm or actions
            state = self._step(self._random.choice(members(choices)), state)
        return state

    def _step(self, action: int, state: int) -> int:
        return self._restore(self._world.apply(action, state), self._variables.held)

    def _restore(self, state: int, facts: int) -> int:
        return state & ~facts | self._sample & facts
