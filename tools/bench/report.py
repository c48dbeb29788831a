"""The results, as Markdown and as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean, median

from tools.bench.attempt import median_ms
from tools.bench.suite import Kind
from tools.bench.targets import (
    Target,
    faster_than,
    faults,
    fifths,
    hardness,
    learning_gain,
    plan_size,
    solved_percent,
)
from tools.bench.trial import (
    BIG_STORE,
    BUDGET_KB,
    CASES,
    LAMA,
    LAMA_SAMPLE,
    LEARNING,
    NO_CASES,
    PYPERPLAN,
    Trial,
)

Row = dict[str, str]


def markdown(trials: list[Trial], targets: list[Target], method: list[str]) -> str:
    compared = [trial for trial in trials if LAMA_SAMPLE in trial.runs]
    sized = [t for t in trials if t.name.startswith("blocks-") and t.kind is not Kind.LARGE]
    sized.sort(key=lambda trial: int(trial.name.removeprefix("blocks-")))
    growth = [t for t in sized if "growth" in t.settings.parts]
    stores = [(t, label) for t in trials if BIG_STORE in t.runs for label in (CASES, BIG_STORE)]
    sections = [
        "# Benchmark\n\n" + "\n".join(f"- {line}" for line in method + _provenance(trials)),
        listing("Faults", [fault for trial in trials for fault in faults(trial)]),
        table("Targets", map(_target, targets), _TARGETS),
        table(
            "Time", map(_time, [t for t in trials if t in compared or PYPERPLAN in t.runs]), _TIME
        ),
        table("Plans and search", map(_plans, compared), _PLANS),
        table("Training and memory", map(_memory, [t for t in trials if CASES in t.training])),
        table("Learning", map(_learning, [t for t in trials if LEARNING in t.runs]), _LEARNING),
        table("Growth with the problem", map(_growth, growth)),
        table("Growth with the store", (_store(trial, label) for trial, label in stores)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def as_json(trials: list[Trial], targets: list[Target], method: list[str]) -> dict[str, object]:
    """Every figure of every attempt. Plans are given by their length."""
    return {
        "method": method + _provenance(trials),
        "faults": [fault for trial in trials for fault in faults(trial)],
        "targets": [asdict(target) | {"verdict": target.verdict} for target in targets],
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


_TARGETS = """A figure with an instance beside it is the worst of its group. The other ratios are
geometric means over the instances."""

_TIME = """Median milliseconds, with the share solved where it is not all. A speed-up is the
geometric mean over the problems that caseplan solved. A planner that gave up counts with the time
it had spent, so its figure is a lower bound."""

_PLANS = """Plans are compared by length, or on transport by cost, as a geometric mean over the
problems that both planners solved. Hardness is lama-first's median plan over its plan for the
competition's problem."""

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


def _target(target: Target) -> Row:
    return {
        "": target.title,
        "Target": f"{'at least' if target.at_least else 'at most'} {target.bound:g}{target.unit}",
        "Measured": number(target.value, target.unit) + (target.worst and f" ({target.worst})"),
        "Verdict": target.verdict,
    }


def _time(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        "caseplan": _ms(trial, CASES),
        "--no-cases": _ms(trial, NO_CASES),
        "lama-first": _ms(trial, LAMA),
        "pyperplan": _ms(trial, PYPERPLAN),
        "Over --no-cases": number(faster_than(NO_CASES)(trial), "x"),
        "Over lama-first": number(faster_than(LAMA)(trial), "x"),
    }


def _plans(trial: Trial) -> Row:
    return {
        "Instance": trial.name,
        "Median steps": _steps(trial, CASES),
        "Over lama-first's": number(plan_size(trial), "x"),
        "--no-cases over lama-first's": number(plan_size(trial, NO_CASES), "x"),
        "Mean expansions": _expansions(trial, CASES),
        "--no-cases": _expansions(trial, NO_CASES),
        "Hardness": number(hardness(trial)),
    }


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
    columns = {"Training, s": "seconds", "Cases": "cases", "Bytes of cases": "used"}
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
