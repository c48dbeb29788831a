"""Checking a pack's cases, their index and their probes."""

from caseplan.cases.layout import (
    DEEPEST,
    FRESH,
    GAP_BYTE,
    GOAL_ATOMS,
    GOAL_STEPS,
    GROUND,
    OBJECTS,
    PLAN_STEPS,
    body_of,
    ground_atom,
    ground_step,
    step_schema,
)
from caseplan.loading.rows import below, rows
from caseplan.memory.record import levels_left, size_of
from caseplan.memory.store import Store
from caseplan.model.strategy import LIFTED_GOALS, WHOLE_PLANS
from caseplan.model.workspace import Workspace, arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def check_cases(pack: "Pack", w: Workspace, store: Store, kind: int) -> None:
    """Raise PackError unless they are all in range."""
    if kind == LIFTED_GOALS and not (_index(pack, w) and _schemas(pack, w)):
        raise pack.damaged("its index is inconsistent")
    if not _probes(pack, w, store.probes, kind == WHOLE_PLANS):
        raise pack.damaged("its probes are inconsistent")
    at = 0
    while at < store.end:
        end = at + size_of(store.data, at)
        body = body_of(store, store.data, at)
        if (
            body + 1 >= end
            or levels_left(store.data, at) > DEEPEST
            or not _case(w, store.data[at + store.key_at : end], body - at - store.key_at, kind)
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


def _probes(pack: "Pack", w: Workspace, probes: int, whole: bool) -> bool:
    sample = pack.read_words(b"PROB")
    stride = w.width + (w.width if whole else 1)
    return (
        len(sample) == 3 + probes * stride
        and sample[0] <= probes
        and sample[1] < max(probes, 1)
        and (whole or all(sample[2 + stride * (i + 1)] < max(w.facts, 1) for i in range(probes)))
    )


def _case(w: Workspace, data: bytearray, body: int, kind: int) -> bool:
    # `data` is the key and the body.
    s, symbols, size = w.sizes, w.symbols, len(data)
    whole, lifted = kind == WHOLE_PLANS, kind == LIFTED_GOALS
    first_predicate, first_object, facts = s.first_predicate, s.first_object, w.facts
    objects = min(FRESH, OBJECTS + s.objects)
    at = int(whole)
    atoms = variables = 0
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
        for term in data[start:at]:
            if term >= FRESH:
                variables += 1
            elif term >= variables and not OBJECTS <= term < objects:
                return False
    if at != body or variables > OBJECTS or not atoms:
        return False
    if data[0] > atoms if whole else atoms > GOAL_ATOMS or body > 255:
        return False

    at += 1
    steps = 0
    while at < size:
        steps += 1
        if data[at] == GAP_BYTE:
            at += 1
        elif not lifted:
            if at + 1 == size or ground_step(data, at) >= w.actions:
                return False
            at += 2
        elif step_schema(data, at) >= first_predicate:
            return False
        else:
            start, at = at + 1, at + 1 + arity(symbols, step_schema(data, at))
            for term in data[start:at]:
                if term >= variables and not OBJECTS <= term < objects:
                    return False
    return at == size and steps <= data[body] <= (PLAN_STEPS if whole else GOAL_STEPS)
