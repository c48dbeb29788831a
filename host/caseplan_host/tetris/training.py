"""Training the summed player from scratch, and cutting a trained one to a smaller budget."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from caseplan.tetris.shortlist import LANDING, LEVELS, UNDER
from caseplan_host.tetris import critic, practice, tables
from caseplan_host.tetris.compiled import Array, training_dice
from caseplan_host.tetris.tables import Tables

# By level of danger. A mistake on a low board is seldom fatal, and most boards are low, so that is
# where the player saves its time.
_MARGINS = np.array([0, 0, 0, 0, 16, 32, 48, 64])
_DOUBTS = np.array([0, 0, 2, 10, 22, 36, 54, 70])
_MOST = 3
_REGRET = 0.006  # the mean risk a move that is given up by not looking at gaps, at this doubt:
_SURVEYED_DOUBT = 30
_SHRINK = 0.7  # the share of the cases that a round of forgetting keeps
_WIDEST: tables.Layout = (
    ((0, 4), (0, 9), (1, 9), (1, 9), (3, 7)),
    ((0, 2), (0, 9), (0, 7), (2, 8), (2, 8)),
    ((0, 3), (0, 7), (1, 9), (1, 9)),
    ((0, 4), (0, 2), (0, 1), (0, 2), (0, 4)),
    ((0, 4), (0, 2), (0, 9), (1, 9)),
    ((0, 3), (0, 1), (0, 1)),
    ((0, 7), (0, 5)),
    ((0, 7), (0, 63)),
    ((0, 63),),
)

Step = tuple[str, int, Tables]
"""What was learning, the moves played so far, and the player as it stands."""


class _School:
    """The game that training plays, and the count of its moves."""

    def __init__(self, seed: int, effort: float) -> None:
        self.game = (np.zeros(20, np.int64), training_dice(seed))
        self.effort, self.moves = effort, 0

    def turns(self, millions: float) -> int:
        turns = max(1, round(millions * 1e6 * self.effort))
        self.moves += turns
        return turns

    def teach(
        self, cases: Tables, judge: Tables | tuple[Array, Array], imitation: float, rates: Array
    ) -> None:
        """A million moves at each rate, judged by a larger player or by the critic."""
        by_critic = not isinstance(judge, Tables)
        if isinstance(judge, Tables):
            judge = (judge.values, tables.offsets(judge.windows))
        pupil = (cases.values, cases.stakes, tables.offsets(cases.windows), cases.settings())
        for rate in rates:
            turns = self.turns(1)
            practice.teach_outcomes(turns, *self.game, judge, by_critic, pupil, imitation, rate)

    def fit(
        self, cases: Tables, judge: Tables | tuple[Array, Array], budget: int
    ) -> Iterator[Step]:
        """Forget in rounds, so that the cases that stay can take over from those that go."""
        while len(cases) > budget:
            cases.forget(max(budget, int(len(cases) * _SHRINK)))
            self.teach(cases, judge, 0.1, np.array([0.3, 0.25]))
            yield "forgetting", self.moves, cases
        for rates in np.split(np.linspace(0.3, 0.02, 12), 3):
            self.teach(cases, judge, 0.1, rates)
            yield "settling", self.moves, cases


def train(budget: int, seed: int, effort: float = 1.0) -> Iterator[Step]:
    """Train at most `budget` bytes of cases. The last step has the finished player."""
    school = _School(seed, effort)
    network = (critic.untrained(seed), tables.offsets(critic.LAYOUT))
    values = np.zeros(tables.size(critic.LAYOUT), np.float32)
    values[LANDING:UNDER] = -practice.UNIT * np.arange(UNDER - LANDING)
    never = np.zeros(LEVELS, int)
    cases = Tables(
        critic.LAYOUT, values, np.ones_like(values), _MOST, never, never, np.full(7, 999)
    )

    def practise(millions: float, critic_rate: float, case_rate: float, imitation: float) -> None:
        cases.stakes[:] = (cases.stakes + 1) / 2  # the critic has moved on since older gradients
        own, turns = (cases.values, cases.stakes), school.turns(millions)
        practice.teach_critic(turns, *school.game, network, own, critic_rate, case_rate, imitation)

    yield "untrained", 0, cases
    for shares in np.split(np.linspace(1.0, 0.07, 20), 10):
        for share in shares:
            practise(1.5, 0.002 * share, 0.5 * share, 1.0)
        yield "critic", school.moves, cases
    cases.stakes[:] = 30
    for shares in np.split(np.linspace(1.0, 0.1, 6), 2):
        for share in shares:
            practise(1, 0.0001 * share, 0.5 * share, 0.1)
        yield "placements", school.moves, cases
    # The training board is too low to teach much about the highest landings: carry on downward.
    for rise in range(LANDING + critic.ROWS - 2, UNDER):
        values[rise] = min(values[rise], values[rise - 1] - practice.UNIT)
    cases.values[:] = cases.rounded()
    cases.enough = _enough(school, network, cases.values) - _SURVEYED_DOUBT
    cases.margins, cases.doubts = _care(budget)

    school.teach(cases, network, 1.0, np.array([0.3, 0.3, 0.25]))
    yield "outcomes", school.moves, cases
    school.teach(cases, network, 0.1, np.array([0.3, 0.25, 0.2, 0.15]))
    yield "outcomes", school.moves, cases
    if budget > len(cases):
        cases.widen(_WIDEST)
        school.teach(cases, network, 0.1, np.full(8, 0.1))
        yield "widening", school.moves, cases
    yield from school.fit(cases, network, budget)


def prune(larger: Tables, budget: int, seed: int, effort: float = 1.0) -> Iterator[Step]:
    """Forget down to `budget` bytes, learning from the player as it was."""
    school = _School(seed, effort)
    cases = replace(larger, values=larger.values.copy(), stakes=larger.stakes.copy())
    cases.margins, cases.doubts = _care(budget)
    school.teach(cases, larger, 0.0, np.zeros(2))  # a pack holds no stakes, so measure them
    return school.fit(cases, larger, budget)


def _care(budget: int) -> tuple[Array, Array]:
    """The margins and the doubts. More cases only pay if they are consulted on more boards."""
    sooner = (budget >= 4096) + (budget >= 16384)
    levels = np.minimum(np.arange(LEVELS) + sooner, LEVELS - 1)
    return _MARGINS[levels], _DOUBTS[levels]


def _enough(school: _School, network: tuple[Array, Array], values: Array) -> Array:
    """For each piece, the flush score above which looking at gaps saves less than _REGRET."""
    log = np.zeros((max(school.turns(0.3), 5000), 3))
    practice.survey_gaps(school.game[1], network, values, log)
    log = log[np.isfinite(log[:, 1])]
    log = log[np.argsort(-log[:, 1], kind="stable")]
    thresholds = []
    for piece in range(7):
        _, scores, regrets = log[log[:, 0] == piece].T
        within = np.searchsorted(np.cumsum(regrets), _REGRET * len(scores))
        thresholds.append(int(scores[min(within, len(scores) - 1)]) + 1)
    return np.array(thresholds)
