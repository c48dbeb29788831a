"""Seeing which kernels a pack needs to be quick, by counting what each does."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random

from caseplan_host.packs.profile import Share
from caseplan_host.task import Problem
from caseplan_host.training.evaluation import Evaluator

_PER_OPERATION = 0.98  # the work that an operation takes as long as, as bytecode on a Pico
_USUAL_OPERATIONS = 38  # the sum of the shares, for a pack of routes
_AROUND_KERNELS = 10  # the same, for the time that is spent outside them
_EACH = 500_000  # work, after which no more problems of a kind are tried
_FILLING = 4_000_000
_FULL = 80  # problems, to fill a store
_UNSEEN = 4
_KEPT = 0.8  # of the goals
_REPEATS = 3
_KNOWN = 10  # a known job matters less if it is over so many times quicker than a new one


def profile(
    pack: Path,
    problems: Sequence[Problem],
    others: Sequence[Problem],
    hardest: Problem,
    effort: int,
) -> dict[str, Share]:
    """For a pack with this default `effort`, whose store has been filled from `others`."""
    planner = Evaluator(pack, learn=True, jobs=True, counted=True)

    def shares(
        planner: Evaluator, some: Sequence[Problem], scale: float, most: int = _EACH
    ) -> tuple[Counter[str], int]:
        planner.counts()
        work = 0
        for problem in some:
            work += planner.attempt(problem, 2 * _EACH, scale).work
            if work > most:
                break
        counts = planner.counts().items()
        return Counter({name: n * _PER_OPERATION / (work or 1) for name, n in counts}), work

    shares(planner, [*others, *_lesser(others, _FULL - len(others))], 0, _FILLING)
    scale = min(1, _EACH / (effort or 1))
    usual, _ = shares(planner, problems, scale)
    unseen, _ = shares(planner, [*_lesser(problems, _UNSEEN)], scale)
    for _ in range(_REPEATS):
        planner.attempt(problems[0], 2 * _EACH, 1 / 16)
    known, work = shares(planner, problems[:1], 1 / 1024)
    plain = Evaluator(pack, counted=True)
    kinds = [
        (1, usual),
        (1, unseen),
        (min(0.7, _KNOWN * work / (effort or 1)), known),
        (0.3, shares(plain, problems, 0)[0]),
        (0.3, shares(plain, [hardest], 0)[0]),
        (0.03, shares(Evaluator(pack, cases=False, counted=True), problems, 0)[0]),
    ]
    return {
        name: Share(usual[name], max(weight * kind[name] for weight, kind in kinds))
        for name in usual
    }


def _lesser(problems: Sequence[Problem], count: int) -> Iterator[Problem]:
    # Each lacks some goals. The problems themselves may be few, or one job under other names.
    random = Random(count)
    for problem in islice(cycle(problems), max(0, count)):
        for goal in problem.goals[:1]:
            yield replace(problem, goals=(tuple(each for each in goal if random.random() < _KEPT),))


def pace(shares: Mapping[str, Share]) -> float:
    """The time that a unit of work takes with this profile, over the usual. Search's is short."""
    operations = sum(each.usual for each in shares.values())
    return (operations + _AROUND_KERNELS) / (_USUAL_OPERATIONS + _AROUND_KERNELS)
