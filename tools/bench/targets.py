"""The targets, each with the figure that the trials give for it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from tools.bench.attempt import Attempt, mean_ratio, plan_ratio, solved_share, speed_up
from tools.bench.suite import EXAMPLES, SUITE, Kind
from tools.bench.trial import CASES, LAMA, LAMA_SAMPLE, LEARNING, NO_CASES, Trial

CURVE_POINTS = 5

Figure = Callable[[Trial], float | None]


@dataclass(frozen=True)
class Target:
    title: str
    bound: float
    at_least: bool
    unit: str
    value: float | None
    """None if it was not measured."""
    worst: str = ""
    """The instance that gave the value, where the worst one counts."""
    lacking: tuple[str, ...] = ()
    """The instances that the target covers and the value does not."""

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "not measured"
        met = self.value >= self.bound if self.at_least else self.value <= self.bound
        return ("met" if met else "MISSED") + (", on part of the suite" if self.lacking else "")


def solved_percent(trial: Trial, label: str = CASES) -> float | None:
    return 100 * solved_share(trial.runs[label]) if label in trial.runs else None


def faster_than(label: str) -> Figure:
    return lambda trial: speed_up(trial.runs.get(CASES, []), trial.runs.get(label, []))


def plan_size(trial: Trial, label: str = CASES) -> float | None:
    return plan_ratio(trial.runs.get(label, []), trial.runs.get(LAMA, []), trial.by_cost)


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


def targets(trials: list[Trial], pico_ms: float | None) -> list[Target]:
    by_name = {trial.name: trial for trial in trials}

    def names(*kinds: Kind) -> list[str]:
        return [name for name, instance in SUITE.items() if instance.kind in kinds]

    def target(
        title: str, over: list[str], figure: Figure, bound: float, unit: str, rule: str
    ) -> Target:
        """`rule` says what is held to the bound, and from which side."""
        figures = {name: figure(by_name[name]) for name in over if name in by_name}
        known = {name: value for name, value in figures.items() if value is not None}
        lacking = tuple(name for name in over if name not in known)
        at_least = rule.endswith(">=")
        if rule.startswith("mean") or not known:
            return Target(title, bound, at_least, unit, mean_ratio(known.values()), "", lacking)
        worst = (min if at_least else max)(known, key=known.__getitem__)
        return Target(title, bound, at_least, unit, known[worst], worst, lacking)

    def slower(trial: Trial) -> float | None:
        gain = faster_than(NO_CASES)(trial)
        return gain and 1 / gain

    def heap(trial: Trial) -> float | None:
        return trial.heap_kb

    ten, large = names(Kind.DECOMPOSABLE), names(Kind.LARGE)
    hard = names(Kind.LARGE, Kind.DEAD_ENDS)
    every = ten + hard + names(Kind.CONDITIONAL)
    over_search, over_lama = faster_than(NO_CASES), faster_than(LAMA)
    return [
        target("Solved, the ten decomposable", ten, solved_percent, 99, "%", "each >="),
        target("Solved, large and dead ends", hard, solved_percent, 95, "%", "each >="),
        target("Faster than --no-cases, the ten", ten, over_search, 3, "x", "mean >="),
        target("Faster than --no-cases, large", large, over_search, 10, "x", "each >="),
        target("Time over --no-cases, any instance", every, slower, 1.25, "x", "each <="),
        target("Faster than lama-first's search, the ten", ten, over_lama, 5, "x", "mean >="),
        target("Plan over lama-first's, the ten", ten, plan_size, 1.1, "x", "mean <="),
        target("Heap on 32 bits, the ten", ten, heap, 96, " KB", "each <="),
        target("Heap on 32 bits, examples", list(EXAMPLES), heap, 48, " KB", "each <="),
        target("Fewer expansions by learning, the ten", ten, learning_gain, 5, "x", "mean >="),
        Target("Emulated Pico, blocks-12, median", 50, False, " ms", pico_ms),
        target("Generated problems' plan over the sample's", every, hardness, 0.5, "x", "each >="),
    ]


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
