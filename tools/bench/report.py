"""The results, as Markdown and as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean, median

from tools.bench.attempt import mean_ratio, median_ms
from tools.bench.figures import (
    cost_over_lama,
    dearest,
    faster_than,
    faults,
    fifths,
    hardness,
    learning_gain,
    solved_percent,
)
from tools.bench.suite import Kind
from tools.bench.trial import (
    BIG_STORE,
    BUDGET_KB,
    CASES,
    DEFAULT,
    DEFAULT_NO_CASES,
    LAMA,
    LAMA_SAMPLE,
    LEARNING,
    NO_CASES,
    PYPERPLAN,
    Trial,
)

Row = dict[str, str]


def markdown(trials: list[Trial], method: list[str]) -> str:
    timed = [trial for trial in trials if trial.runs.keys() & {LAMA_SAMPLE, PYPERPLAN}]
    compared = [t for t in timed if LAMA_SAMPLE in t.runs and t.kind is not Kind.TRIVIAL]
    sized = [t for t in trials if t.name.startswith("blocks-") and t.kind is not Kind.LARGE]
    sized.sort(key=lambda trial: int(trial.name.removeprefix("blocks-")))
    growth = [t for t in sized if "growth" in t.settings.parts]
    stores = [(t, label) for t in trials if BIG_STORE in t.runs for label in (CASES, BIG_STORE)]
    sections = [
        "# Benchmark\n\n" + "\n".join(f"- {line}" for line in method + _provenance(trials)),
        listing("Faults", [fault for trial in trials for fault in faults(trial)]),
        table("Time", map(_time, timed), _TIME),
        table("Cost", map(_cost, compared), _COST),
        table("The ten together", _together([t for t in compared if t.kind is Kind.DECOMPOSABLE])),
        table("Training and memory", map(_memory, [t for t in trials if CASES in t.training])),
        table("Learning", map(_learning, [t for t in trials if LEARNING in t.runs]), _LEARNING),
        table("Growth with the problem", map(_growth, growth)),
        table("Growth with the store", (_store(trial, label) for trial, label in stores)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def as_json(trials: list[Trial], method: list[str]) -> dict[str, object]:
    """Every figure of every attempt. Plans are given by their length."""
    return {
        "method": method + _provenance(trials),
        "faults": [fault for trial in trials for fault in faults(trial)],
        "instances": {
            trial.name: {
                "kind": trial.kind.value,
                "training": trial.training,
                "heap_kb": trial.heap_kb,
                "runs": {
                    label: [asdict(attempt) | {"plan": len(attempt.plan)} for attempt in attempts]
                    for label, attempts in trial.runs.items()
                },
            }
            for trial in trials
        },
    }


_TIME = """Median milliseconds of CPU time, with the share solved where it is not all. A speed-up is
the first plan's, as a geometric mean over the problems that caseplan solved. A planner that gave up
counts with the time it had spent, so its figure is a lower bound."""

_COST = """Cost over lama-first's, as a geometric mean over the problems that both solved. Hardness
is lama-first's median plan over its plan for the competition's problem."""

_SPEED_UPS = {"Over no cases": NO_CASES, "Over lama-first": LAMA}
_COSTS = {"effort=0": CASES, "Default": DEFAULT, "Default, no cases": DEFAULT_NO_CASES}

_LEARNING = """Mean expansions in each fifth of the problems, from an empty store. The gain compares
the last fifth with --no-cases on the same problems; a total of zero counts as one."""


def _provenance(trials: list[Trial]) -> list[str]:
    attempts = [attempt for trial in trials for run in trial.runs.values() for attempt in run]
    checked = [attempt.valid for attempt in attempts if attempt.valid is not None]
    lines = [
        f"unified-planning checked {len(checked):,} plans and rejected {checked.count(False)}."
    ]
    if reused := sorted({name for trial in trials for name in trial.reused}):
        lines.append(f"Taken from an earlier run: {', '.join(reused)}.")
    return lines


def _time(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        "Default effort": _ms(trial, DEFAULT),
        "First plan": _ms(trial, CASES),
        "First plan, no cases": _ms(trial, NO_CASES),
        "lama-first": _ms(trial, LAMA),
        "pyperplan": _ms(trial, PYPERPLAN),
    } | {title: number(faster_than(trial, label), "x") for title, label in _SPEED_UPS.items()}


def _cost(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        **{title: number(cost_over_lama(trial, label), "x") for title, label in _COSTS.items()},
        "Dearest, default": number(dearest(trial), "x"),
        "Median steps": _steps(trial, DEFAULT),
        "Hardness": number(hardness(trial)),
    }


def _together(trials: list[Trial]) -> list[Row]:
    row = {"Instances": str(len(trials))}
    for figure, what, columns in (
        (faster_than, "Speed", _SPEED_UPS),
        (cost_over_lama, "Cost", _COSTS),
    ):
        for title, label in columns.items():
            mean = mean_ratio(figure(trial, label) for trial in trials)
            row[f"{what}: {title.lower()}"] = number(mean, "x")
    return [row] if trials else []


def _memory(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        **_pack(trial, CASES),
        "Least heap on 32 bits, KB": number(trial.heap_kb),
    }


def _learning(trial: Trial) -> Row:
    row = {"Instance": trial.name, "--no-cases": _expansions(trial, NO_CASES)}
    done = 0
    for stretch in filter(None, fifths(trial.runs[LEARNING])):
        row[f"{done + 1} to {done + len(stretch)}"] = number(fmean(stretch))
        done += len(stretch)
    row["Gain"] = number(learning_gain(trial), "x")
    return row | {"Solved": number(solved_percent(trial, LEARNING), "%")}


def _growth(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        "caseplan, ms": _ms(trial, CASES),
        "--no-cases, ms": _ms(trial, NO_CASES),
        "lama-first, ms": _ms(trial, LAMA),
        "Median steps": _steps(trial, CASES),
        "Mean expansions": _expansions(trial, CASES),
    }


def _store(trial: Trial, label: str) -> Row:
    return {
        "Instance": trial.name,
        "Budget": f"{BUDGET_KB[label]} KB",
        **_pack(trial, label),
        "Median ms": _ms(trial, label),
        "Mean expansions": _expansions(trial, label),
    }


def _pack(trial: Trial, label: str) -> Row:
    columns = {"Training, CPU s": "seconds", "Cases": "cases", "Bytes of cases": "used"}
    return {title: number(trial.training.get(label, {}).get(key)) for title, key in columns.items()}


def _ms(trial: Trial, label: str) -> str:
    attempts = trial.runs.get(label)
    if not attempts:
        return ""
    if attempts[0].status == "not_read":
        return "not read"
    share = solved_percent(trial, label)
    return number(median_ms(attempts)) + ("" if share == 100 else f" ({number(share, '%')})")


def _steps(trial: Trial, label: str) -> str:
    lengths = [len(attempt.plan) for attempt in trial.runs.get(label, []) if attempt.solved]
    return number(median(lengths)) if lengths else ""


def _expansions(trial: Trial, label: str) -> str:
    counts = [attempt.expansions or 0 for attempt in trial.runs.get(label, [])]
    return number(fmean(counts)) if counts else ""


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return ""
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + unit


def listing(title: str, items: list[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {item}" for item in items) if items else ""


def table(title: str, rows: Iterable[Row], legend: str = "") -> str:
    body = list(rows)
    if not body:
        return ""
    lines = [f"| {' | '.join(cells)} |" for cells in (body[0], *(row.values() for row in body))]
    lines.insert(1, "|---" * len(body[0]) + "|")
    return "\n\n".join(filter(None, (f"## {title}", legend, "\n".join(lines))))
