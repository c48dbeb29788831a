"""Goal states: a walk that seeks out new facts and climbs towards the shape of a goal.

A plain random walk mostly undoes its own work, and wanders into dead ends. This one prefers
actions that add a fact it has not had yet, and goes back to its best state when it gets nowhere.
Whatever it returns lies on a path from the start, so a goal taken from there is reachable.
"""

from collections.abc import Sequence
from random import Random

from caseplan_host.training.problems.shapes import Quota
from caseplan_host.training.problems.variables import Variables
from caseplan_host.training.problems.world import World, members, union

_PATIENCE = 30
"""Steps without matching the best state, after which the walk returns to it."""
_FAILURES = 24
"""Such returns in a row, after which it gives up."""
_TRIES = 4


class Walk:
    def __init__(
        self,
        world: World,
        variables: Variables,
        start: int,
        quotas: Sequence[Quota],
        random: Random,
    ) -> None:
        self._stranded = variables.stranded if not variables.stranded(start) else lambda _: False
        self._world = world
        self._random = random
        self._quotas = quotas
        # One pinned literal outweighs all else, so the walk keeps to where it can be had.
        others = sum(quota.size + 2 * quota.unmet for quota in quotas)
        self._terms = [
            (
                quota.facts,
                0 if quota.value else quota.facts,
                quota.facts & ~quota.holding(start),
                quota.size,
                quota.unmet,
                others if quota.pinned else 1,
            )
            for quota in quotas
        ]
        self._perfect = sum(weight * size + 2 * unmet for *_, size, unmet, weight in self._terms)
        # Taking a fact that is final forfeits every goal fact that it excludes.
        sought = 0
        for quota in quotas:
            sought |= quota.facts * quota.value
        rivals = 0
        for group in world.groups:
            rivals |= group & ~sought if group & sought else 0
        self._allowed = ~union(world.adders, rivals & variables.final)
        self._path = [(start, ~start)]
        """States, each with the facts that the path up to it has never had."""
        self._best = self._path.copy()
        self._best_score = self._score(start)

    @property
    def end(self) -> int:
        return self._best[-1][0]

    @property
    def shortfall(self) -> float:
        """How far `end` is from filling the quotas: 0 if it does, 1 at worst."""
        scale = sum(quota.size + 2 * quota.unmet for quota in self._quotas)
        return min(1, (self._perfect - self._best_score) / max(scale, 1))

    def wander(self, steps: int) -> None:
        """Get away from the start, heeding only the pinned literals."""
        pins = [quota for quota in self._quotas if quota.pinned]
        anchor = 1
        visited = {self._path[0][0]}
        for _ in range(steps):
            if not self._advance(0, 0, visited) or len(self._path) > anchor + _PATIENCE:
                anchor = max(1, anchor - self._random.randrange(_PATIENCE))
                del self._path[anchor:]
            elif all(pin.holding(self._path[-1][0]) for pin in pins):
                anchor = len(self._path)
        del self._path[anchor:]
        self._best = self._path.copy()
        self._best_score = self._score(self.end)

    def climb(self, steps: int) -> None:
        """Improve on the best state until the quotas are filled or the steps are used up."""
        random = self._random
        helpful, harmful = self._bearings(self.end)
        guarded = harmful
        visited = {self.end}
        idle = failures = 0
        for _ in range(steps):
            if self._best_score == self._perfect or failures == _FAILURES:
                return
            moved = self._advance(helpful, guarded, visited)
            score = self._score(self._path[-1][0]) if moved else -1
            idle += 1
            if score >= self._best_score:
                if score > self._best_score:
                    failures = 0
                changed = self._path[-1][0] ^ self.end
                self._best, self._best_score = self._path.copy(), score
                if any(changed & quota.facts for quota in self._quotas):
                    helpful, harmful = self._bearings(self.end)
                    guarded = guarded and harmful
                idle = 0
            elif not moved or idle > _PATIENCE:
                # The best state may itself be a dead end: back off further with each failure.
                back = random.randrange(1 + failures * failures) * random.randrange(2)
                self._path = self._best[: max(1, len(self._best) - back)]
                guarded = harmful * random.randrange(2)
                visited = {self._path[-1][0]}
                failures += 1
                idle = 0

    def _score(self, state: int) -> int:
        score = 0
        for facts, negated, new, size, unmet, weight in self._terms:
            holding = state & facts ^ negated
            score += weight * min(size, holding.bit_count())
            score += 2 * min(unmet, (holding & new).bit_count())
        return score

    def _bearings(self, state: int) -> tuple[int, int]:
        """The facts still worth adding, and the actions that would undo what is achieved."""
        wanted = harmful = 0
        for quota, (_, _, new, *_) in zip(self._quotas, self._terms, strict=True):
            holding = quota.holding(state)
            undoers = self._world.deleters if quota.value else self._world.adders
            short = holding.bit_count() < quota.size or (holding & new).bit_count() < quota.unmet
            if short and quota.value:
                wanted |= new & ~holding
            if not quota.pinned:
                harmful |= union(undoers, holding & new)
        return wanted, harmful

    def _advance(self, wanted: int, guarded: int, visited: set[int]) -> bool:
        """Extend the path to a state not yet visited, if one is soon found."""
        world, random = self._world, self._random
        state, unseen = self._path[-1]
        applicable = world.applicable(state) & self._allowed
        actions = members(applicable & ~guarded or applicable)
        may_add = world.may_add
        novel = [action for action in actions if may_add[action] & unseen]
        wanted &= unseen
        helpful = [action for action in novel if may_add[action] & wanted]
        for choices in (helpful, novel, actions):
            if choices is not actions and random.random() < 0.25:
                continue
            for _ in range(min(_TRIES, len(choices))):
                successor = world.apply(choices.pop(int(random.random() * len(choices))), state)
                if successor not in visited and not self._stranded(successor):
                    visited.add(successor)
                    self._path.append((successor, unseen & ~successor))
                    return True
        return False
