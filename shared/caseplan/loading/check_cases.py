"""Checking a pack's cases, their index and their probes."""

from caseplan.cases.layout import (
    ATOMS,
    DEEPEST,
    FRESH,
    GAP_BYTE,
    GOAL_ATOMS,
    GOAL_STEPS,
    GROUND,
    JOB_KEY,
    OBJECTS,
    body_of,
    ground_atom,
    ground_step,
    job_atom,
    job_atoms_end,
    step_schema,
)
from caseplan.loading.rows import below, rows
from caseplan.memory.record import JOB, levels_dropped, levels_left, size_of
from caseplan.memory.store import Store
from caseplan.model.strategy import JOBS_ONLY, LIFTED_GOALS
from caseplan.model.workspace import Workspace, arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.pack import Pack


def check_cases(pack: "Pack", w: Workspace, store: Store, kind: int) -> None:
    """Raise PackError unless they are all in range."""
    if kind == LIFTED_GOALS and not (_index(pack, w) and _schemas(pack, w)):
        raise pack.damaged("its index is inconsistent")
    if not (store.migrated or _probes(pack, w, store.probes, w.width if kind else 1)):
        raise pack.damaged("its probes are inconsistent")
    at, members = 0, pack.size(b"SYMM", True) >> 1
    view = memoryview(store.data)
    while at < store.end:
        end = at + size_of(store.data, at)
        body = body_of(store, store.data, at)
        data: Any = view[at + store.key_at : end]
        key = body - at - store.key_at
        if (
            body + 1 >= end
            or levels_left(store.data, at) > DEEPEST
            or (
                at >= store.jobs
                and levels_left(store.data, at) > (not levels_dropped(store.data, at))
            )
            or not (_case(w, data, key, kind) if at < store.jobs else _job(w, data, key, members))
        ):
            raise pack.damaged("its cases are inconsistent")
        at = end


def _index(pack: "Pack", w: Workspace) -> bool:
    index, s, symbols = pack.read_words(b"INDX"), w.sizes, w.symbols
    count = index[0] - 1 if index else 0
    return (
        pack.size(b"KIND") == s.first_object + s.objects
        and s.first_predicate < 64
        and s.first_object <= 128
        and s.objects <= 256
        and rows(index, count, max(s.atoms, 1))
        and index[count] < len(index)
        and all(
            symbols[3 * symbol + 1] + arity(symbols, symbol) * s.objects < count
            for symbol in range(s.first_predicate, s.first_object)
        )
    )


def _schemas(pack: "Pack", w: Workspace) -> bool:
    schemas, s = pack.read_words(b"SCHM"), w.sizes
    if not rows(schemas, s.first_predicate, s.first_object + s.objects + FRESH):
        return False
    for schema in range(s.first_predicate):
        count = arity(w.symbols, schema)
        at, end = schemas[schema] + count, schemas[schema + 1]
        if at > end or not below(schemas[at - count : at], FRESH):
            return False
        while at < end:
            if not s.first_constant <= schemas[at] < s.first_object:
                return False
            stop = at + 1 + arity(w.symbols, schemas[at])
            for term in schemas[at + 1 : stop]:
                if term >= count and not 0 <= term - OBJECTS - s.first_object < s.objects:
                    return False
            at = stop
        if at != end:
            return False
    return True


def _probes(pack: "Pack", w: Workspace, probes: int, width: int) -> bool:
    sample = pack.read_words(b"PROB")
    facts = (sample[i] for i in range(3 + width, len(sample), 1 + width))
    return (
        len(sample) == 3 + probes * (1 + width)
        and sample[0] <= probes
        and sample[1] < max(probes, 1)
        and all(fact < max(w.facts, 1) or fact >> 8 == JOB for fact in facts)
    )


def _job(w: Workspace, data: bytearray, body: int, members: int) -> bool:
    wide = w.facts > 256
    if body != JOB_KEY or len(data) < body + ATOMS:
        return False
    at = job_atoms_end(data, body, wide)
    return (
        at + members < len(data)
        and all(job_atom(data, i, wide) < w.facts for i in range(body + ATOMS, at, 1 + wide))
        and sorted(data[at : at + members]) == list(range(members))
        and _ground_steps(w, data, at + members, w.actions > 255) > 0
    )


def _ground_steps(w: Workspace, data: bytearray, at: int, long: bool) -> int:
    # How many there are from `at` on, or 0.
    steps = 0
    while at < len(data):
        if data[at] != GAP_BYTE:
            if at + long == len(data) or (ground_step(data, at) if long else data[at]) >= w.actions:
                return 0
            at += long
        at += 1
        steps += 1
    return steps


def _case(w: Workspace, data: bytearray, body: int, kind: int) -> bool:
    # `data` is the key and the body.
    s, symbols, size = w.sizes, w.symbols, len(data)
    lifted = kind == LIFTED_GOALS
    first_predicate, first_object, facts = s.first_predicate, s.first_object, w.facts
    objects = min(FRESH, OBJECTS + s.objects)
    at = atoms = variables = 0
    while at < body:
        atoms += 1
        if not lifted:
            if data[at] < GROUND or ground_atom(data, at) >= facts:
                return False
            at += 2
            continue
        if not first_predicate <= data[at] < first_object:
            return False
        start, at = at + 1, at + 1 + arity(symbols, data[at])
        for i in range(start, min(at, size)):
            term = data[i]
            if term >= FRESH:
                variables += 1
            elif term >= variables and not OBJECTS <= term < objects:
                return False
    if at != body or variables > OBJECTS or not atoms:
        return False
    if atoms > GOAL_ATOMS or body > 255 or kind == JOBS_ONLY:
        return False
    if not lifted:
        return 0 < _ground_steps(w, data, at + 1, True) <= data[body] <= GOAL_STEPS

    at += 1
    steps = 0
    while at < size:
        steps += 1
        if data[at] == GAP_BYTE:
            at += 1
        elif step_schema(data, at) >= first_predicate:
            return False
        else:
            start, at = at + 1, at + 1 + arity(symbols, step_schema(data, at))
            for i in range(start, min(at, size)):
                term = data[i]
                if term >= variables and not OBJECTS <= term < objects:
                    return False
    return at == size and steps <= data[body] <= GOAL_STEPS
