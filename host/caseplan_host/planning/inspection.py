"""A pack's cases and memory, in readable form."""

from array import array
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from caseplan import Planner
from caseplan.cases.layout import FRESH, GAP_BYTE, OBJECTS, ground_atom, ground_step, step_schema
from caseplan.learn.probes import HELD
from caseplan.model.names import spell_steps
from caseplan.model.strategy import LIFTED_GOALS, MERGING, WHOLE_PLANS
from caseplan.model.workspace import arity
from caseplan.numbers.state import GAUGE, LIMIT, SCALE, Numbers, stored
from caseplan_host.memory.budget import summary
from caseplan_host.memory.records import Record, records
from caseplan_host.planning.buffers import parts
from caseplan_host.planning.numbers import AT_MOST, ENOUGH, ROOM
from caseplan_host.planning.packs import KINDS, PlanningPack
from caseplan_host.planning.regression import Regressor


def describe(path: Path) -> dict[str, Any]:
    """All that `caseplan inspect` shows, ready for JSON."""
    pack = PlanningPack(path)
    planner = Planner(str(path), learn=True)
    w, strategy, store = planner.parts.w, planner.parts.strategy, planner.parts.store
    learning, planning = parts(planner), parts(Planner(str(path)))
    words = planner.parts.names.words
    cases = [read_case(planner, record) for record in records(store)]
    if w.size > w.width:
        regressor = Regressor(pack.task)
        for case in cases:
            before_gap = takewhile(lambda step: step != "pln", case["steps"])
            steps = [tuple(step[1:-1].split()) for step in before_gap]
            case["wi"] += [f"({condition})" for condition in regressor.conditions(steps)]
    return summary(store, planner.pack.read_words(b"PROB")[HELD]) | {
        "kind": KINDS[strategy.kind],
        "facts": w.sizes.positives,
        "actions": w.actions,
        "constant": words[w.sizes.first_constant : w.sizes.first_object],
        "sensed": pack.sensed,
        "search": "goal by goal" if strategy.search_agenda else "all goals at once",
        "polish": ["hoist", "merge"] if strategy.passes & MERGING else [],
        "most_steps": w.most_steps,
        "file_bytes": path.stat().st_size,
        "bytes": planning | {"learning": sum(learning.values()) - sum(planning.values())},
        "numbers": _numbers(pack, planner),
        "stored": cases,
    }


def read_case(planner: Planner, record: Record) -> dict[str, Any]:
    """A record's Wi, steps and Wf as text, with its counters."""
    w, names, kind = planner.parts.w, planner.parts.names, planner.parts.strategy.kind
    words, sizes = names.words, w.sizes
    tests = range(sizes.positives + sizes.negations, w.facts)
    first_test = min((w.terms[w.terms[fact]] for fact in tests), default=sizes.first_constant)
    fresh = (f"?{i}" for i in range(OBJECTS))

    def term(byte: int) -> str:
        if byte & FRESH:
            return next(fresh)
        return f"?{byte}" if byte < OBJECTS else words[sizes.first_object + byte - OBJECTS]

    def items(key_or_body: bytes, steps: bool) -> Iterator[str]:
        data, at = bytearray(key_or_body), 0
        while at < len(data):
            symbol, size = 0, 2
            if steps and data[at] == GAP_BYTE:
                yield "pln"
                at += 1
                continue
            if kind == LIFTED_GOALS:
                symbol = step_schema(data, at) if steps else data[at]
                size = 1 + arity(w.symbols, symbol)
                spelled = [words[symbol], *map(term, data[at + 1 : at + size])]
            elif steps:
                (spelled,) = spell_steps(names, array("H", [ground_step(data, at)]), 0, 1)
            else:
                fact = ground_atom(data, at)
                symbol, *objects = w.terms[w.terms[fact] : w.terms[fact + 1]]
                spelled = [words[word] for word in (symbol, *objects)]
            at += size
            text = f"({' '.join(spelled)})"
            if not sizes.first_negation <= symbol < sizes.first_constant:
                yield text
            else:
                yield f"(not {text})" if symbol < first_test else _test(" ".join(spelled))

    goals = record.key[0] if kind == WHOLE_PLANS else 1
    atoms = list(items(record.key[kind == WHOLE_PLANS :], False))
    return {
        "wi": atoms[goals:],
        "steps": list(items(record.body[1:], True)),
        "wf": atoms[:goals],
        "bytes": record.size(planner.parts.store.probes),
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
    for name, row in facts["numbers"].items():
        yield f"Number     {name}: in steps of 1/{row['scale']:,}, up to {row['limit']:,} in size"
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
