"""The long run: each policy learns from the same drifting stream, in a quarter of the room."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import mean

from caseplan_host.memory.policies import BY_NAME
from caseplan_host.packs import budget
from caseplan_host.packs.records import LARGEST_BUDGET, POLICIES, Settings, records
from caseplan_host.terminal import note
from tools.forgetting.runs import Run, learn
from tools.forgetting.streams import Workshop
from tools.forgetting.tables import table

NAMES = ("blocks-12", "depot-p03", "rovers", "satellite")
RIVALS = tuple(name for name in BY_NAME if name not in POLICIES)
UNBOUNDED = "unbounded"

_VARIANTS = {
    "injury": {},
    "injury, declining": {"decline": True},
    "per-byte": {"policy": "per-byte"},
    "per-byte, declining": {"policy": "per-byte", "decline": True},
}
DEFAULT = list(_VARIANTS)[Settings.decline]


def compare(workshop: Workshop, name: str, count: int) -> dict[str, Run]:
    """Run without a bound, and then each policy in a quarter of the bytes that this took."""
    stream, usual = workshop.stream(name, count, True), workshop.settings(name)
    note(f"{name}: {UNBOUNDED}")
    roomy = Settings(LARGEST_BUDGET, 10 + usual.probes // 8, 1024)
    runs = {UNBOUNDED: learn(workshop.emptied(name, roomy), stream)}
    store = runs[UNBOUNDED].store
    sizes = [case.size(store.probes) for case in records(store) for _ in range(min(case.uses, 8))]
    quarter = store.used // 4
    limits = budget.choose_limits(quarter, usual.coverage, usual.policy, sizes)
    for title in (*_VARIANTS, *RIVALS):
        note(f"{name}: {title}")
        settings = replace(Settings(quarter, *limits, decline=False), **_VARIANTS.get(title, {}))
        rival = BY_NAME[title] if title in RIVALS else None
        runs[title] = learn(workshop.emptied(name, settings), stream, rival)
    return runs


def report(workshop: Workshop, count: int) -> Iterator[str]:
    """Measure, and yield the lines of a report in Markdown."""
    runs = {name: compare(workshop, name, count) for name in NAMES}
    shares = {n: {title: run.from_cases for title, run in each.items()} for n, each in runs.items()}
    rows = [["Budget, bytes", *(f"{each[DEFAULT].store.budget:,}" for each in runs.values()), ""]]
    for title in (UNBOUNDED, *_VARIANTS, *RIVALS):
        own = [each[title] for each in shares.values()]
        rows.append([title, *(f"{share:.1f}" for share in (*own, mean(own)))])
    yield from table(("Solved from cases, %", *NAMES, "Mean"), *rows)
