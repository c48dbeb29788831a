"""A pack's cases and memory, in readable form."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from caseplan import Planner
from caseplan.planning.tables import LIFTED_GOALS, WHOLE_PLANS
from caseplan_host.memory.budget import summary
from caseplan_host.memory.records import Record, records
from caseplan_host.planning.buffers import parts
from caseplan_host.planning.packs import KINDS, PlanningPack

_PASSES = ("", "hoist", "merge", "drop")


def describe(path: Path) -> dict[str, Any]:
    """All that `caseplan inspect` shows, ready for JSON."""
    pack = PlanningPack(path)
    planner = Planner(str(path), learn=True)
    assert planner.learner
    task, strategy, store = planner.task, planner.strategy, planner.store
    learning, planning = parts(planner), parts(Planner(str(path)))
    words = planner.names.words
    return summary(store, planner.learner.probes.sample[0]) | {
        "kind": KINDS[strategy.kind],
        "facts": task.positives,
        "actions": task.actions,
        "constant": words[task.first_constant : task.first_object],
        "sensed": pack.sensed,
        "search": "goal by goal" if strategy.search_agenda else "all goals at once",
        "polish": [
            _PASSES[strategy.polish >> 2 * i & 3] for i in range(8) if strategy.polish >> 2 * i
        ],
        "most_steps": strategy.most_steps,
        "file_bytes": path.stat().st_size,
        "bytes": {name: size for name, size in planning.items() if name != "probes"}
        | {"learning": sum(learning.values()) - sum(planning.values())},
        "stored": [read_case(planner, record) for record in records(store)],
    }


def read_case(planner: Planner, record: Record) -> dict[str, Any]:
    """A record's Wi, steps and Wf as text, with its counters."""
    task, words, kind = planner.task, planner.names.words, planner.strategy.kind
    fresh = (f"?{i}" for i in range(32))

    def term(byte: int) -> str:
        if byte & 0x80:
            return next(fresh)
        return f"?{byte}" if byte < 32 else words[task.first_object + byte - 32]

    def items(data: bytes, steps: bool) -> Iterator[str]:
        stream = iter(data)
        for head in stream:
            if steps and head == 0xFF:
                yield "pln"
                continue
            head &= 63 if steps else 127
            if kind == LIFTED_GOALS:
                symbol = head
                names = [words[head], *(term(next(stream)) for _ in range(task.symbols[3 * head]))]
            elif steps:
                symbol, (names,) = 0, planner.names.steps([head << 8 | next(stream)], 0, 1)
            else:
                fact = head << 8 | next(stream)
                symbol, *objects = task.terms[task.terms[fact] : task.terms[fact + 1]]
                names = [words[word] for word in (symbol, *objects)]
            text = f"({' '.join(names)})"
            yield f"(not {text})" if task.first_negation <= symbol < task.first_constant else text

    goals = record.key[0] if kind == WHOLE_PLANS else 1
    atoms = list(items(record.key[kind == WHOLE_PLANS :], False))
    return {
        "wi": atoms[goals:],
        "steps": list(items(record.body[1:], True)),
        "wf": atoms[:goals],
        "bytes": record.size(planner.store.probes),
        "uses": record.uses,
        "covers": record.cover.bit_count(),
        "form": "detailed"
        if not record.abstracted
        else "abstract"
        if record.levels
        else "remembrance",
    }


def lines(facts: dict[str, Any]) -> Iterator[str]:
    """The description as text: the cases, most used first, and then the totals."""
    for case in sorted(facts["stored"], key=lambda case: -case["uses"]):
        yield (
            f"{case['form']} case, {case['bytes']} bytes, {case['uses']} uses,"
            f" covers {case['covers']} probes"
        )
        for label, part in (("Wi", "wi"), ("do", "steps"), ("Wf", "wf")):
            yield f"  {label} {' '.join(case[part])}"
    yield ""
    yield f"Domain     {facts['facts']:,} facts, {facts['actions']:,} ground actions"
    yield f"Constant   {', '.join(facts['constant']) or 'nothing'}"
    yield f"Sensed     {', '.join(facts['sensed']) or 'nothing'}"
    yield (
        f"Cases      {facts['cases']} ({facts['kind']})"
        f" in {facts['used']:,} of {facts['budget']:,} bytes"
    )
    yield f"           each is charged from {facts['min_case']} to {facts['max_case']} bytes"
    yield f"Search     {facts['search']}; plans of up to {facts['most_steps']} steps"
    yield f"Polish     {', '.join(facts['polish']) or 'none'}"
    yield f"Guarantee  {facts['meaning']}"
    yield "Memory     in bytes, all allocated at load; the code comes on top"
    for name, size in facts["bytes"].items():
        yield f"  {name:9}{size:8,}" + " more, when learning is on" * (name == "learning")
