"""The summed player's training games, compiled. A judge ranks moves and the cases learn from it."""

import numpy as np

from caseplan_host.tetris import critic
from caseplan_host.tetris.compiled import (
    Array,
    Pointer,
    below,
    entry,
    kernel,
    offset,
    raw,
    scratch,
    uniform,
)
from caseplan_host.tetris.critic import ROWS
from caseplan_host.tetris.engine import MOST_MOVES, legal_moves, place, play
from caseplan_host.tetris.patterns import (
    OUTCOME_KEYS,
    PLACEMENT_KEYS,
    best_flush,
    first_look,
    has_gap,
    outcome_keys,
    placement_key_count,
    score_placements,
    shortlist,
    total,
)

UNIT = 8.0  # a move that scores this much more is e times as likely
_SHARPNESS = 8.0  # the same for the critic: how many such steps one of risk makes
_BLUNDERS = 0.03  # the share of moves made at random, so that bad boards are met too
_WIDE = 8  # placements that the judge ranks when the placement cases learn
_ALL_PLACEMENT_KEYS = MOST_MOVES * PLACEMENT_KEYS
_ALL_OUTCOME_KEYS = _WIDE * OUTCOME_KEYS


@kernel
def gradient(scores: Pointer, merits: Pointer, count: int, imitation: float, out: Pointer) -> None:
    """How each score should move, when moves are chosen by a softmax over the scores.

    `imitation` of it draws that choice toward a softmax over the judge's merits. The rest raises
    the merit to be expected, and so cares more for a costly mistake than for a close call.
    """
    top_score, top_merit = scores[0], merits[0]
    for i in range(count):
        top_score, top_merit = max(top_score, scores[i]), max(top_merit, merits[i])
    chances = scratch(_WIDE, np.float64)
    own, judged, expected = 0.0, 0.0, 0.0
    for i in range(count):
        chances[i] = np.exp(np.float32((scores[i] - top_score) / UNIT))
        out[i] = np.exp(np.float32(merits[i] - top_merit))
        own += chances[i]
        judged += out[i]
        expected += chances[i] * max(merits[i] - top_merit, -15.0)
    for i in range(count):
        chance = chances[i] / own
        advantage = max(merits[i] - top_merit, -15.0) - expected / own
        out[i] = imitation * (out[i] / judged - chance) + (1 - imitation) * chance * advantage


@kernel
def _adagrad(
    values: Pointer, stakes: Pointer, keys: Pointer, count: int, slope: float, rate: float
) -> None:
    if abs(slope) > 1e-3:
        squared, step = np.float32(slope * slope), np.float32(UNIT * rate * slope)
        for i in range(count):
            key = keys[i]
            stakes[key] += squared
            values[key] = min(max(values[key] + step / np.sqrt(stakes[key]), -128), 127)


@kernel
def _advance(board: Pointer, moves: Pointer, count: int, choice: int, dice: Pointer) -> None:
    if count:
        play(board, moves[below(dice, count) if uniform(dice) < _BLUNDERS else choice])
    else:
        for i in range(20):
            board[i] = 0


@entry
def teach_critic(
    turns: int,
    position: Array,
    dice_state: Array,
    network: tuple[Array, Array],
    cases: tuple[Array, Array],
    critic_rate: float,
    case_rate: float,
    imitation: float,
) -> None:
    """The critic plays and learns, among moves that the placement cases learn to propose."""
    board, dice = raw(position), raw(dice_state)
    weights, offsets = raw(network[0]), raw(network[1])
    values, stakes = raw(cases[0]), raw(cases[1])
    moves, scores = scratch(MOST_MOVES, np.int64), scratch(MOST_MOVES, np.float32)
    keys, after = scratch(_ALL_PLACEMENT_KEYS, np.int64), scratch(20, np.int64)
    best, listed = scratch(_WIDE, np.int64), scratch(_WIDE, np.float64)
    merits, slopes = scratch(_WIDE, np.float64), scratch(_WIDE, np.float64)
    for turn in range(turns):
        count = legal_moves(board, ROWS, below(dice, 7), moves)
        choice, least = 0, 0.0
        if count:
            score_placements(board, moves, count, values, keys, scores)
            wide = turn % 4 == 0
            size = shortlist(scores, count, _WIDE if wide else 4, np.inf if wide else 40.0, best)
            outsider = below(dice, count)
            if size == _WIDE and scores[outsider] < scores[best[size - 1]]:
                best[size - 1] = outsider  # or a move that is wrongly shunned would stay so
            least = np.inf
            for i in range(size):
                place(board, moves[best[i]], after)
                risk = critic.risk(weights, offsets, after)
                listed[i], merits[i] = scores[best[i]], -_SHARPNESS * risk
                if risk < least:
                    choice, least = best[i], risk
            if wide:
                gradient(listed, merits, size, imitation, slopes)
                for i in range(size):
                    own = offset(keys, best[i] * PLACEMENT_KEYS)
                    matched = placement_key_count(moves[best[i]])
                    _adagrad(values, stakes, own, matched, slopes[i], case_rate)
        critic.learn(weights, offsets, board, least, critic_rate)
        _advance(board, moves, count, choice, dice)


@entry
def teach_outcomes(
    turns: int,
    position: Array,
    dice_state: Array,
    judge: tuple[Array, Array],
    judge_is_critic: bool,
    cases: tuple[Array, Array, Array, Array],
    imitation: float,
    rate: float,
) -> None:
    """The cases play, and the outcome cases learn from the critic or from a larger player."""
    board, dice = raw(position), raw(dice_state)
    judge_values, judge_offsets = raw(judge[0]), raw(judge[1])
    values, stakes, offsets, settings = raw(cases[0]), raw(cases[1]), raw(cases[2]), raw(cases[3])
    moves, scores = scratch(MOST_MOVES, np.int64), scratch(MOST_MOVES, np.float32)
    keys, after = scratch(_ALL_OUTCOME_KEYS, np.int64), scratch(20, np.int64)
    best, matched = scratch(_WIDE, np.int64), scratch(_WIDE, np.int64)
    listed, merits = scratch(_WIDE, np.float64), scratch(_WIDE, np.float64)
    slopes = scratch(_WIDE, np.float64)
    for _ in range(turns):
        piece = below(dice, 7)
        count = legal_moves(board, ROWS, piece, moves)
        choice, size = 0, 0
        if count:
            size = first_look(board, piece, moves, count, values, settings, scores, best)
        if size > 1:
            for i in range(size):
                place(board, moves[best[i]], after)
                own, outline = offset(keys, i * OUTCOME_KEYS), scores[best[i]] / 2
                if judge_is_critic:
                    merits[i] = -_SHARPNESS * critic.risk(judge_values, judge_offsets, after)
                else:
                    judged = outcome_keys(after, ROWS, judge_offsets, own)
                    merits[i] = (outline + total(judge_values, own, judged)) / UNIT
                matched[i] = outcome_keys(after, ROWS, offsets, own)
                listed[i] = outline + total(values, own, matched[i])
                if listed[i] > listed[choice]:
                    choice = i
            gradient(listed, merits, size, imitation, slopes)
            for i in range(size):
                _adagrad(
                    values, stakes, offset(keys, i * OUTCOME_KEYS), matched[i], slopes[i], rate
                )
        _advance(board, moves, count, best[choice], dice)


@entry
def survey_gaps(dice_state: Array, network: tuple[Array, Array], cases: Array, log: Array) -> None:
    """Log each turn's piece, best flush score, and how much risk a placement with a gap saved."""
    dice, values, weights, offsets = raw(dice_state), raw(cases), raw(network[0]), raw(network[1])
    moves, scores = scratch(MOST_MOVES, np.int64), scratch(MOST_MOVES, np.float32)
    keys, best = scratch(_ALL_PLACEMENT_KEYS, np.int64), scratch(_WIDE, np.int64)
    board, after = scratch(20, np.int64), scratch(20, np.int64)
    _advance(board, moves, 0, 0, dice)
    for turn in range(len(log)):
        piece = below(dice, 7)
        count = legal_moves(board, ROWS, piece, moves)
        choice, least, least_flush, flush = 0, np.inf, np.inf, -np.inf
        if count:
            score_placements(board, moves, count, values, keys, scores)
            flush = best_flush(keys, scores, count)
            for i in range(shortlist(scores, count, 4, 24.0, best)):
                place(board, moves[best[i]], after)
                risk = critic.risk(weights, offsets, after)
                if risk < least:
                    choice, least = best[i], risk
                if not has_gap(keys, best[i]):
                    least_flush = min(least_flush, risk)
        log[turn, 0], log[turn, 1] = piece, flush
        log[turn, 2] = min(least_flush - least, 1.0) if count else 0.0
        _advance(board, moves, count, choice, dice)
