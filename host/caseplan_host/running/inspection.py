"""A pack's cases and memory, in readable form."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from caseplan import Planner
from caseplan.cases.layout import WORKED
from caseplan.learn.probes import HELD
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH, MERGING, ROUTES, TOURS
from caseplan.numbers.state import GAUGE, LIMIT, SCALE, Numbers, stored
from caseplan_host.packs.budget import summary
from caseplan_host.packs.buffers import parts
from caseplan_host.packs.cases import Pattern, read_case
from caseplan_host.packs.files import KINDS, PlanningPack
from caseplan_host.packs.named import NOT, Tables
from caseplan_host.packs.numbers import AT_MOST, ENOUGH, ROOM
from caseplan_host.packs.records import Record, records
from caseplan_host.packs.regression import Regressor
from caseplan_host.pddl.syntax import counted
from caseplan_host.task import Task

_PASSES = {
    ROUTES: "routes",
    TOURS: "tours",
    MERGING: "merging",
    BRANCH_AND_BOUND: "branch and bound",
    LOCAL_SEARCH: "local search",
}


def describe(path: Path, task: Task | None = None) -> dict[str, Any]:
    """All that `caseplan inspect` shows, ready for JSON. `task` saves compiling it again."""
    pack = PlanningPack(path)
    planner = Planner(str(path), learn=True)
    w, strategy, store = planner.parts.w, planner.parts.strategy, planner.parts.store
    learning, planning = parts(planner), parts(Planner(str(path)))
    words = planner.parts.names.words
    tables = Tables(planner)
    cases = [describe_case(tables, record) for record in records(store)]
    if w.size > w.width:
        regressor = Regressor(task or pack.task)
        for case in cases:
            before_gap = takewhile(lambda step: step != "pln", case["steps"])
            steps = [tuple(step[1:-1].split()) for step in before_gap]
            case["wi"] += [f"({condition})" for condition in regressor.conditions(steps)]
    return summary(store, 0 if store.migrated else planner.pack.read_words(b"PROB")[HELD]) | {
        "kind": KINDS[strategy.kind],
        "jobs": sum(bool(case["job"]) for case in cases),
        "facts": w.sizes.positives,
        "actions": w.actions,
        "constant": words[w.sizes.first_constant : w.sizes.first_object],
        "sensed": pack.sensed,
        "search": "goal by goal" if strategy.search_agenda else "all goals at once",
        "passes": [name for bit, name in _PASSES.items() if strategy.passes & bit],
        "most_steps": w.most_steps,
        "file_bytes": path.stat().st_size,
        "bytes": planning | {"learning": sum(learning.values()) - sum(planning.values())},
        "numbers": _numbers(pack, planner),
        "stored": cases,
    }


def describe_case(tables: Tables, record: Record) -> dict[str, Any]:
    """A record's Wi, steps and Wf as text, with its counters."""
    case = read_case(tables, record)

    def text(pattern: Pattern, is_step: bool = False) -> str:
        spelled = " ".join(f"?{term}" if isinstance(term, int) else term for term in pattern)
        if pattern[0] in tables.tests and not is_step:
            return _test(spelled)
        return f"(not ({spelled.removeprefix(NOT)}))" if spelled.startswith(NOT) else f"({spelled})"

    return {
        "job": record.job,
        "worked": None if not record.job else record.body[WORKED] / 16,
        "wi": list(map(text, case.wi)),
        "steps": [text(step.pattern, True) if step else "pln" for step in case.steps],
        "wf": list(map(text, case.wf)),
        "bytes": record.size(tables.store.probes),
        "uses": record.uses,
        "covers": record.cover.bit_count(),
        "form": "detailed"
        if not record.abstracted
        else "abstract"
        if record.levels
        else "remembrance",
    }


def _test(name: str) -> str:
    if name.startswith((ENOUGH, ROOM)):
        return f"({name[1:]})"
    return f"({name.removeprefix(AT_MOST)} {'<=' if name.startswith(AT_MOST) else '>='} goal)"


def _numbers(pack: PlanningPack, planner: Planner) -> dict[str, dict[str, int]]:
    # For each function: how many fluents it has, their steps in a unit, and their least range.
    numbers: dict[str, dict[str, int]] = {}
    n = planner.parts.w.model
    for at, (name, *_) in enumerate(pack.signature.fluents):
        assert isinstance(n, Numbers)
        scale, limit = (stored(n.gauge, GAUGE * at + field) for field in (SCALE, LIMIT))
        row = numbers.setdefault(name, {"fluents": 0, "scale": scale, "limit": limit // scale})
        row |= {"fluents": row["fluents"] + 1, "limit": min(row["limit"], limit // scale)}
    return numbers


def census(facts: dict[str, Any]) -> str:
    """How many cases of each kind a described pack has."""
    others = f" and {facts['cases'] - facts['jobs']} {facts['kind']}" * (facts["kind"] != KINDS[0])
    return counted(facts["jobs"], "whole job") + others + "," * bool(others)


def title(case: dict[str, Any]) -> str:
    """What a described case is."""
    if not case["job"]:
        return f"{case['form']} case"
    return f"job {case['job']}: {case['form']}, worked on for {case['worked']:.3g} times the effort"


def lines(facts: dict[str, Any]) -> Iterator[str]:
    """The description as text: the cases, most used first, and then the totals."""
    for case in sorted(facts["stored"], key=lambda case: -case["uses"]):
        yield (
            f"{title(case)}, {case['bytes']} bytes, {case['uses']} uses,"
            f" covers {case['covers']} probes"
        )
        for label, part in (("Wi", "wi"), ("do", "steps"), ("Wf", "wf")):
            yield f"  {label} {' '.join(case[part])}"
    yield ""
    yield f"Domain     {facts['facts']:,} facts, {facts['actions']:,} ground actions"
    yield f"Constant   {', '.join(facts['constant']) or 'nothing'}"
    yield f"Sensed     {', '.join(facts['sensed']) or 'nothing'}"
    for name, row in facts["numbers"].items():
        yield f"Number     {name}: in steps of 1/{row['scale']:,}, up to {row['limit']:,} in size"
    yield (f"Cases      {census(facts)} in {facts['used']:,} of {facts['budget']:,} bytes")
    yield f"           each is charged from {facts['min_case']} to {facts['max_case']} bytes"
    yield f"Search     {facts['search']}; plans of up to {facts['most_steps']} steps"
    yield f"Passes     {', '.join(facts['passes']) or 'none'}"
    yield f"Guarantee  {facts['meaning']}"
    yield "Memory     in bytes, all allocated at load; the code comes on top"
    for name, size in facts["bytes"].items():
        yield f"  {name:9}{size:8,}" + " more, when learning is on" * (name == "learning")
