"""Initial values of the fluents, varied as the samples vary them."""

from collections import defaultdict
from fractions import Fraction
from math import lcm
from random import Random

from caseplan_host.task import Task


class Readings:
    """A function whose values keep recurring, such as doses, is drawn from those that were seen.

    Any other fluent is drawn from the range that the samples give it, as finely as they give it.
    """

    def __init__(self, task: Task) -> None:
        self._seen = [
            [each.values[n][1] for each in task.samples] for n in range(len(task.fluents))
        ]
        pools: dict[str, list[Fraction]] = defaultdict(list)
        varied = set()
        for (name, *_), values in zip(task.fluents, self._seen, strict=True):
            pools[name] += values
            if len(values) == 1 or len(set(values)) > 1:
                varied.add(name)
        menus = {name for name in varied if 2 * len(set(pools[name])) <= len(pools[name])}
        self._menus = [pools[name] if name in menus else None for name, *_ in task.fluents]

    def draw(self, random: Random) -> list[Fraction]:
        return [
            random.choice(menu) if menu else _between(seen, random)
            for menu, seen in zip(self._menus, self._seen, strict=True)
        ]


def _between(values: list[Fraction], random: Random) -> Fraction:
    fineness = lcm(*(value.denominator for value in values))
    low, high = (int(extreme(values) * fineness) for extreme in (min, max))
    return Fraction(random.randint(low, high), fineness)
