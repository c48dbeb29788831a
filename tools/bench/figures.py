"""The figures that a trial gives, and its faults."""

from itertools import pairwise
from statistics import median

from tools.bench.attempt import Attempt, plan_ratio, solved_share, speed_up
from tools.bench.trial import CASES, DEFAULT, LAMA, LAMA_SAMPLE, LEARNING, NO_CASES, Trial

CURVE_POINTS = 5


def solved_percent(trial: Trial, label: str = CASES) -> float | None:
    return 100 * solved_share(trial.runs[label]) if label in trial.runs else None


def faster_than(trial: Trial, label: str) -> float | None:
    return speed_up(trial.runs.get(CASES, []), trial.runs.get(label, []))


def cost_over_lama(trial: Trial, label: str) -> float | None:
    return plan_ratio(trial.runs.get(label, []), trial.runs.get(LAMA, []))


def dearest(trial: Trial) -> float | None:
    """The worst default plan's cost over lama-first's."""
    pairs = zip(trial.runs.get(DEFAULT, []), trial.runs.get(LAMA, []), strict=False)
    return max(filter(None, (plan_ratio([own], [peer]) for own, peer in pairs)), default=None)


def hardness(trial: Trial) -> float | None:
    """lama-first's median plan on the generated problems, over its plan for the sample."""
    lengths = [len(attempt.plan) for attempt in trial.runs.get(LAMA, []) if attempt.solved]
    sample = trial.runs.get(LAMA_SAMPLE)
    return median(lengths) / len(sample[0].plan) if lengths and sample and sample[0].plan else None


def fifths(attempts: list[Attempt]) -> list[list[int]]:
    """The expansions of a run, cut into equal stretches."""
    cuts = [len(attempts) * point // CURVE_POINTS for point in range(CURVE_POINTS + 1)]
    return [[a.expansions or 0 for a in attempts[start:end]] for start, end in pairwise(cuts)]


def learning_gain(trial: Trial) -> float | None:
    """Expansions without cases over those with learning, in the last fifth of the problems.

    A total of zero counts as one.
    """
    if not {LEARNING, NO_CASES} <= trial.runs.keys():
        return None
    before, after = (max(sum(fifths(trial.runs[run])[-1]), 1) for run in (NO_CASES, LEARNING))
    return before / after


def faults(trial: Trial) -> list[str]:
    """What makes a trial unsound, as against slow. Every generated problem has a plan."""
    found = [f"{trial.name}: {error}" for error in trial.errors]
    for label, attempts in trial.runs.items():
        for attempt in attempts:
            if attempt.valid is False or attempt.status == "unsolvable":
                wrong = "an invalid plan" if attempt.valid is False else 'a false "unsolvable"'
                found.append(f"{trial.name}: {label} gives {wrong} for {attempt.problem}")
    if (ratio := hardness(trial)) is not None and ratio < 0.5:
        found.append(
            f"{trial.name}: the problems are too easy, at {ratio:.2f} of the sample's plan"
        )
    return found
