"""Training the paper's player: collect cases, then value them by Q-learning (its figure 2)."""

from collections.abc import Iterator

import numpy as np

from caseplan.tetris.nearest import WINDOWS
from caseplan_host.tetris import features, retrieval
from caseplan_host.tetris.casebase import CaseBase
from caseplan_host.tetris.compiled import (
    Array,
    Pointer,
    below,
    entry,
    kernel,
    raw,
    scratch,
    training_dice,
    uniform,
)
from caseplan_host.tetris.engine import FIRST, MOST_MOVES, WIDTH, legal_moves, play, shape, unpack
from caseplan_host.tetris.features import DELLACHERIE, board_score
from caseplan_host.tetris.retrieval import MOST_CANDIDATES, PROBLEMS, candidates, pattern_at

CASES = 55_000
ROWS = CaseBase.ROWS
_ROUNDS = 20
_NEIGHBOURS = 12
_PENALTY = 5
_DISTRUST = 12
_MOVES = 4_000_000
_DISCOUNT = 0.5
_RATES = (0.1, 0.01)  # alpha in the first round and in the last
_TEMPERATURES = (4.0, 0.5)
_BLUNDERS = 0.4  # of the player whose moves become cases: without them it meets too few patterns


@kernel
def updated(value: float, reward: float, following: float, rate: float, discount: float) -> float:
    """Equation 1: a case's new value, given that of the case chosen after it."""
    return (1 - rate) * value + rate * (reward + discount * following)


@kernel
def softmax_pick(scores: Pointer, count: int, temperature: float, chance: float) -> int:
    """Equation 2: where `chance`, in [0, 1), falls when each score takes exp(score / tau) of it."""
    high, shares = scores[0], scratch(MOST_CANDIDATES, np.float64)
    for i in range(count):
        high = max(high, scores[i])
    whole = 0.0
    for i in range(count):
        if scores[i] > high - 16 * temperature:
            whole += np.exp((scores[i] - high) / temperature)
        shares[i] = whole
    i = 0
    while i < count - 1 and shares[i] <= chance * whole:
        i += 1
    return i


@kernel
def _rewarded_play(board: Pointer, move: int) -> float:
    """Make a move. Its reward is the change in Dellacherie's score, in halves of a point."""
    before = board_score(board, ROWS, raw(DELLACHERIE))
    play(board, move)
    return 2 * (board_score(board, ROWS, raw(DELLACHERIE)) - before)


@entry
def _collect(wanted: int, dice_state: Array, met: Array, rewards: Array) -> None:
    """Record a careless Dellacherie's moves under each window that holds them, with the reward."""
    dice, board, moves = raw(dice_state), scratch(20, np.int64), scratch(MOST_MOVES, np.int64)
    names, count = scratch(4, np.int64), 0
    while wanted:
        if count == 0:
            for i in range(20):
                board[i] = 0
        piece = below(dice, 7)
        count = legal_moves(board, ROWS, piece, moves)
        if count:
            move = moves[below(dice, count)]
            if uniform(dice) >= _BLUNDERS:
                move = features.choose(board, ROWS, piece, raw(DELLACHERIE))
            rotation, x, _ = unpack(move)
            first = max(x + shape(rotation, WIDTH) - 4, 0)
            windows = min(x + 1, WINDOWS) - first
            for i in range(windows):
                problem = piece << 12 | pattern_at(board, first + i)
                names[i] = problem << 4 | (rotation - FIRST[piece]) << 2 | x - first - i
            reward = _rewarded_play(board, move)
            for i in range(windows):
                if wanted and not met[names[i]]:
                    met[names[i]], rewards[names[i]] = True, reward
                    wanted -= 1


@entry
def q_learn(
    turns: int,
    dice_state: Array,
    table: Array,
    settings: Array,
    values: Array,
    usages: Array,
    problems: Array,
    rate: float,
    discount: float,
    temperature: float,
) -> None:
    """Play from an empty board. Update values and usages, and count the problems that come up."""
    dice, board = raw(dice_state), scratch(20, np.int64)
    cases, moves = scratch(MOST_CANDIDATES, np.int64), scratch(MOST_CANDIDATES, np.int64)
    scores = scratch(MOST_CANDIDATES, np.float64)
    previous, reward = -1, 0.0
    for _ in range(turns):
        if previous < 0:
            for i in range(20):
                board[i] = 0
        piece = below(dice, 7)
        for window in range(WINDOWS):
            problems[piece << 12 | pattern_at(board, window)] += 1
        found = (cases, moves, scores)
        count = candidates(board, ROWS, piece, raw(values), raw(table), raw(settings), found)
        pick = softmax_pick(scores, count, temperature, uniform(dice)) if count else -1
        case = cases[pick] if count else -1
        if previous >= 0:
            following = values[case] if count else 0.0
            values[previous] = updated(values[previous], reward, following, rate, discount)
        if count:
            reward = _rewarded_play(board, moves[pick])
            usages[case] += 1
        previous = case


def train(seed: int, effort: float = 1.0) -> Iterator[tuple[str, int, CaseBase]]:
    """Give the moves played and the case base after each round, as the temperature falls."""
    dice = training_dice(seed)
    met, rewards = np.zeros(PROBLEMS << 4, bool), np.zeros(PROBLEMS << 4, np.float32)
    _collect(CASES, dice, met, rewards)
    settings = (_NEIGHBOURS, _PENALTY, _DISTRUST)
    base = CaseBase(np.flatnonzero(met), rewards[met], np.zeros(CASES), *settings)
    table, problems = retrieval.neighbours(base.names, _NEIGHBOURS), np.zeros(PROBLEMS, np.int64)
    turns = int(_MOVES * effort / _ROUNDS)
    rates, temperatures = np.geomspace(*_RATES, _ROUNDS), np.geomspace(*_TEMPERATURES, _ROUNDS)
    for done, (rate, temperature) in enumerate(zip(rates, temperatures, strict=True), 1):
        learned = (base.values, base.usages, problems)
        q_learn(turns, dice, table, base.settings(), *learned, rate, _DISCOUNT, temperature)
        yield "Q-learning", done * turns, base


def sample_problems(base: CaseBase, seed: int = 0, turns: int = 50_000) -> Array:
    """How often each (piece, window) pair comes up when a case base plays."""
    table = retrieval.neighbours(base.names, base.neighbours)
    problems = np.zeros(PROBLEMS, np.int64)
    learned = (base.values.copy(), base.usages.copy(), problems)
    settings = (table, base.settings())
    q_learn(turns, training_dice(seed), *settings, *learned, 0.0, 0.0, _TEMPERATURES[1])
    return problems
