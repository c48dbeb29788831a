"""The paper's equations and each way to forget, on examples small enough to work by hand."""

import math

import numpy as np
import pytest

from caseplan_host.tetris import forgetting, games, reinforcement, retrieval
from caseplan_host.tetris.casebase import CaseBase
from caseplan_host.tetris.compiled import below, entry, raw, training_dice

O, T = 1, 2  # noqa: E741


def problem(piece, heights):
    return piece << 12 | int(heights, 8)


def base_of(*cases, neighbours=2):
    """Each case is (piece, heights, shift, usage, value), in the order of their names."""
    names = np.array([problem(piece, heights) << 4 | shift for piece, heights, shift, *_ in cases])
    assert list(names) == sorted(names)
    usages, values = np.array([case[3:] for case in cases], float).T
    return CaseBase(names, values.astype(np.float32), usages.copy(), neighbours, 0, 0)


@entry
def _equations(scores, temperature, chance):
    pick = reinforcement.softmax_pick(raw(scores), len(scores), temperature, chance)
    return reinforcement.updated(10.0, -2.0, 4.0, 0.25, 0.5), pick


@entry
def _next_piece(dice):
    return below(raw(dice), 7)


def test_the_update_and_the_softmax():
    scores = np.array([0, math.log(3), -99])  # chances of 1/4 and 3/4; at half the heat, 1/10

    def picks(temperature, *chances):
        return [_equations(scores, temperature, chance)[1] for chance in chances]

    assert _equations(scores, 1.0, 0.0)[0] == 0.75 * 10 + 0.25 * (-2 + 0.5 * 4)
    assert picks(1.0, 0.0, 0.249, 0.251, 0.9999) == [0, 0, 1, 1]
    assert picks(0.5, 0.099, 0.101) == [0, 1]


def test_q_learning_backs_up_the_next_case_and_counts_usage():
    """An O and then a T, each with one case, and the O's reward worked out from its features."""
    base = base_of((O, "0000", 0, 0, 8), (T, "0000", 0, 0, 20), neighbours=1)

    def pieces(seed):
        dice = training_dice(seed)
        return [_next_piece(dice) for _ in range(3)][::2]  # the softmax draws in between

    seed = next(seed for seed in range(999) if pieces(seed) == [O, T])
    table, met = retrieval.neighbours(base.names, 1), np.zeros(retrieval.PROBLEMS, np.int64)
    learned = (base.values, base.usages, met)
    reinforcement.q_learn(2, training_dice(seed), table, base.settings(), *learned, 0.5, 0.25, 1.0)
    # The O lands in one of seven windows. By the wall it adds no row transitions. Elsewhere it
    # adds four, and two columns out it also makes a well of 2 + 1. Rewards are in half points.
    beside_the_wall = met[problem(T, "2200")]
    well = met[problem(T, "0220")] and not met[problem(T, "0022")]
    reward = -2 * (7 if well else 4 if met[problem(T, "0220")] else 0)
    assert beside_the_wall or reward
    assert list(base.values) == [0.5 * 8 + 0.5 * (reward + 0.25 * 20), 20]
    assert list(base.usages) == [1, 1] and met[problem(O, "0000")] == 7 and met.sum() == 14


FOUR = base_of(
    (O, "0000", 0, 10, -4),
    (O, "0001", 0, 1, 70),
    (O, "0011", 1, 6, 2),
    (O, "0550", 0, 3, 30),
)


@pytest.mark.parametrize(
    ("policy", "order"),
    [
        (("usage",), [0, 2, 3, 1]),
        (("value",), [1, 3, 2, 0]),
        (("sum",), [1, 0, 3, 2]),  # 7U + V: 66, 77, 44, 51
        (("sum", 20, 1), [0, 2, 3, 1]),  # 196, 90, 122, 90: the tie goes by usage
        (("product",), [3, 1, 2, 0]),  # V + 4 is 0, 74, 6, 34, so 10, 75, 42, 105
        (("product", 1, 20), [0, 3, 2, 1]),  # 200, 94, 156, 162
        (("compact-density",), [1, 0, 2, 3]),  # its two nearest are 1+2, 1+1, 1+2 and 10+10 away
        (("compact-nun",), [2, 1, 0, 3]),  # another move is 2, 1, 1 and 10 away
    ],
)
def test_rankings(policy, order):
    assert list(forgetting.ranking(FOUR, *policy)) == order


def test_density_and_unlike_distance():
    assert forgetting.density(FOUR) == pytest.approx(1 - np.array([3, 2, 3, 20]) / 2 / 28)
    assert list(forgetting.unlike_distance(FOUR)) == [2, 1, 1, 10]


@pytest.mark.parametrize(
    ("policy", "radius", "kept"),
    [
        ("compact-usage", 0, [0, 2, 3, 1]),
        ("compact-usage", 1, [0, 2, 3]),
        ("compact-usage", 2, [0, 3]),
        ("compact-value", 1, [1, 3]),
        ("compact-density", 1, [1, 3]),
        ("compact-nun", 1, [2, 0, 3]),
    ],
)
def test_compaction(policy, radius, kept):
    assert list(forgetting.compact(FOUR, forgetting.ranking(FOUR, policy), radius)) == kept


def test_cases_of_different_pieces_are_never_similar():
    base = base_of((O, "0000", 0, 2, 0), (T, "0000", 0, 1, 0))
    assert list(forgetting.compact(base, np.array([0, 1]), 28)) == [0, 1]


def test_minimal_injury():
    met = np.zeros(retrieval.PROBLEMS, int)
    for heights, times in {"0000": 50, "0012": 2, "0550": 5, "7000": 99}.items():
        met[problem(O, heights)] = times
    # Cases 0 and 1 share 0000, so the less used goes at no cost, and then the other holds all 50.
    # Case 2 alone covers 0012, and case 3 alone 0550.
    assert list(forgetting.least_injured(FOUR, met)) == [0, 3, 2, 1]


def test_forget_keeps_the_best_or_the_finest_compaction_that_fits():
    assert list(forgetting.forget(FOUR, 2, "usage").usages) == [10, 6]
    assert list(forgetting.forget(FOUR, 2, "compact-usage").usages) == [10, 3]
    assert forgetting.forget(FOUR, 4, "value") is FOUR


def test_a_pack_keeps_the_most_used_cases_first(tmp_path):
    FOUR.save(tmp_path / "four.cpk")
    assert list(games.load(str(tmp_path / "four.cpk")).cases[3::4]) == [10, 6, 3, 1]
    read = games.read(tmp_path / "four.cpk")
    for field in ("names", "values", "usages"):
        assert list(getattr(read, field)) == list(getattr(FOUR, field))
