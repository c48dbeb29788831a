"""Performance against bytes of cases, for each policy, on problems never trained on."""

import csv
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import mean, median
from typing import Any

from caseplan_host.errors import InputError
from caseplan_host.memory import lookups
from caseplan_host.memory.pruning import Pruned, Pruner
from caseplan_host.packs import budget
from caseplan_host.running.answering import Run, answers, requests
from caseplan_host.task import Problem
from caseplan_host.toolchain import micropython

TIMEOUT_MS = 1000

_SIZES = 6
_ROUNDS = 3  # of which each problem's quickest counts
_HEAP = 8 << 20


@dataclass(frozen=True)
class Point:
    """One pruned store's results: a row of the CSV."""

    policy: str
    budget: int
    bytes: int
    cases: int
    coverage: float
    """The share of the whole pack's lookups on the problems for which this store has a case."""
    from_cases: float
    """The share of the problems solved with no search."""
    solved: float
    mean_expansions: float
    median_us: int
    mean_plan_length: float | None
    """Of the problems that every store solved."""


def budgets(pruner: Pruner) -> list[int]:
    """Sizes in equal ratios, from the least that holds a typical case to all that is used."""
    if not pruner.cases:
        raise InputError(f"{pruner.planner.pack.path} has no cases to profile")
    settings = pruner.settings
    typical = sorted(case.size(settings.probes) for case in pruner.cases)[len(pruner.cases) // 2]
    least = budget.required_bytes(typical, typical, settings.coverage, settings.policy)
    least = min(max(least, pruner.store.used // 16), settings.budget)
    ratio = max(pruner.store.used / least, 1) ** (1 / (_SIZES - 1))
    return sorted({round(least * ratio**step) for step in range(_SIZES - 1)} | {settings.budget})


def measure(
    pruner: Pruner,
    problems: Sequence[Problem],
    policies: Sequence[str],
    sizes: Sequence[int],
    progress: Callable[[str], None],
) -> list[Point]:
    """Prune to each size by each policy, and plan with what is left under MicroPython."""
    stores = [(name, pruner.prune(size, name)) for name in policies for size in sizes]
    accepted = list(_accepted_keys(pruner, problems))
    replies: dict[frozenset[object], list[dict[str, Any]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "pruned.cpk")
        for name, pruned in stores:
            if frozenset(pruned.cases) not in replies:
                progress(f"planning with {pruned.used:,} bytes kept by {name}")
                pruner.save(pruned, path)
                replies[frozenset(pruned.cases)] = _solve(path, problems)
    always = [
        all(reply["status"] == "solved" for reply in each)
        for each in zip(*replies.values(), strict=True)
    ]

    def point(name: str, pruned: Pruned) -> Point:
        own, keys = replies[frozenset(pruned.cases)], {case.key for case in pruned.cases}
        solved = [reply for reply in own if reply["status"] == "solved"]
        lengths = [len(reply["steps"]) for reply, sure in zip(own, always, strict=True) if sure]
        return Point(
            name,
            pruned.settings.budget,
            pruned.used,
            len(pruned.cases),
            round(sum(not keys.isdisjoint(each) for each in accepted) / max(len(accepted), 1), 4),
            round(sum(not reply["expansions"] for reply in solved) / len(own), 4),
            round(len(solved) / len(own), 4),
            round(mean(reply["expansions"] for reply in own), 2),
            round(median(reply["us"] for reply in own)),
            round(mean(lengths), 2) if lengths else None,
        )

    return [point(*store) for store in stores]


def write_csv(points: Sequence[Point], path: Path) -> None:
    """A header, and a row for each point. No name from the pack is in it."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Point))
        writer.writerows(astuple(point) for point in points)


def _accepted_keys(pruner: Pruner, problems: Sequence[Problem]) -> Iterator[set[bytes]]:
    """For each lookup that the whole pack makes, the keys of the cases that cover it."""
    asked = [each | {"timeout_ms": TIMEOUT_MS} for p in problems for each in requests(p)]
    lines = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in asked)
    pack = os.path.abspath(pruner.planner.pack.path)
    for line in micropython().run(Path(lookups.__file__), [pack], _HEAP, lines).splitlines():
        yield {pruner.cases[position].key for position in json.loads(line)}


def _solve(pack: Path, problems: Sequence[Problem]) -> list[dict[str, Any]]:
    run = Run(timeout_ms=TIMEOUT_MS, heap=_HEAP)
    replies = list(answers(pack, [*problems] * _ROUNDS, run))
    count = len(problems)
    return [min(replies[i::count], key=lambda reply: reply["us"]) for i in range(count)]
