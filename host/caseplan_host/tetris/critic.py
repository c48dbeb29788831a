"""The critic: a small network that learns how likely a board is to be lost. It stays on the host.

Its inputs are the outcome patterns that a board matches, and its output, the *risk*, is the
logarithm of the discounted chance of losing. The logarithm tells two safe boards apart as sharply
as two desperate ones, which a count of lines to come does not.
"""

import numpy as np

from caseplan_host.tetris import tables
from caseplan_host.tetris.compiled import LANES, Array, Pointer, add_lanes, kernel, offset, scratch
from caseplan_host.tetris.patterns import OUTCOME_KEYS, outcome_keys

ROWS = tables.Tables.ROWS
LAYOUT: tables.Layout = (
    ((0, 4), (0, 9), (1, 9), (1, 9), (5, 5)),
    ((0, 1), (0, 9), (0, 7), (4, 6), (4, 6)),
    ((0, 3), (0, 7), (4, 6), (4, 6)),
    ((0, 4), (0, 2), (0, 1), (0, 2), (0, 1)),
    ((0, 4), (0, 2), (0, 9), (1, 9)),
    ((0, 3), (0, 1), (0, 1)),
    ((0, 7), (0, 5)),
    ((0, 0), (0, 63)),
    ((0, 63),),
)
_DISCOUNT = np.log(0.975)
_ZERO = np.float32(0)


def untrained(seed: int) -> Array:
    """LANES weights for each pattern, after as many for the output. Lane 0 is linear."""
    count = LANES * (1 + tables.size(LAYOUT))
    spare = np.zeros(count + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4  # a row that straddles cache lines loads twice
    weights = spare[start : start + count].reshape(-1, LANES)
    weights[:] = np.random.default_rng(seed).uniform(-0.05, 0.05, weights.shape)
    weights[0] = np.resize([-0.2, 0.2], LANES)
    weights[:, 0] = 0
    return weights.reshape(-1)


@kernel
def _forward(weights: Pointer, keys: Pointer, count: int, hidden: Pointer) -> float:
    for lane in range(LANES):
        hidden[lane] = 0
    for i in range(count):
        add_lanes(hidden, offset(weights, (1 + keys[i]) * LANES))
    even, odd = hidden[0], _ZERO
    for lane in range(0, LANES, 2):
        even += max(hidden[lane], _ZERO) * weights[lane]
        odd += max(hidden[lane + 1], _ZERO) * weights[lane + 1]
    return even + odd - 3.0


@kernel
def risk(weights: Pointer, offsets: Pointer, board: Pointer) -> float:
    """What the critic makes of a board."""
    keys, hidden = scratch(OUTCOME_KEYS, np.int64), scratch(LANES, np.float32)
    return _forward(weights, keys, outcome_keys(board, ROWS, offsets, keys), hidden)


@kernel
def learn(
    weights: Pointer, offsets: Pointer, board: Pointer, next_risk: float, rate: float
) -> None:
    """One temporal-difference step toward the risk after the next move, which is 0 for a loss."""
    keys, hidden = scratch(OUTCOME_KEYS, np.int64), scratch(LANES, np.float32)
    change = scratch(LANES, np.float32)
    count = outcome_keys(board, ROWS, offsets, keys)
    surprise = min(next_risk, 0.0) + _DISCOUNT - _forward(weights, keys, count, hidden)
    # Chances average, and their logarithms don't: hence the exponential.
    step = np.float32(rate * min(np.exp(surprise) - 1, 8.0))
    change[0] = step
    for lane in range(1, LANES):
        change[lane] = step * weights[lane] if hidden[lane] > 0 else _ZERO
        weights[lane] += np.float32(0.1) * step * max(hidden[lane], _ZERO)
    for i in range(count):
        add_lanes(offset(weights, (1 + keys[i]) * LANES), change)
