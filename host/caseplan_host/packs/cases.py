"""A pack's cases and probes by name, and back (docs/pack-format.md)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from caseplan.cases.layout import (
    ATOMS,
    FRESH,
    GAP_BYTE,
    GOALS,
    GROUND,
    OBJECTS,
    ground_atom,
    ground_step,
    job_atom,
    job_atoms_end,
    step_level,
    step_schema,
)
from caseplan.learn.probes import HELD, OLDEST
from caseplan.memory.record import JOB
from caseplan.model.workspace import arity
from caseplan_host.packs.named import NOT, Tables, as_words, members, row
from caseplan_host.packs.records import Record
from caseplan_host.task import Atom

Pattern = tuple[str | int, ...]
"""An atom or an action, in which a number is a variable."""

PROBES_AT = 3  # words of the section PROB


class Step(NamedTuple):
    level: int
    pattern: Pattern


@dataclass(frozen=True)
class Case:
    """What a record says."""

    wf: tuple[Pattern, ...]
    wi: tuple[Pattern, ...]
    steps: tuple[Step | None, ...]
    """None is a gap."""
    masks: tuple[int, ...]
    """The kinds of object that each variable admits."""
    record: Record

    @property
    def actions(self) -> list[Pattern]:
        return [step.pattern for step in self.steps if step]


class Probe(NamedTuple):
    """A problem that a pack has lately met."""

    state: frozenset[int]
    goal: frozenset[int]
    signature: int | None = None
    """In place of those two, for a whole job."""


def read_case(tables: Tables, record: Record) -> Case:
    """Spell a record out."""
    masks: list[int] = []

    def term(byte: int) -> str | int:
        if byte & FRESH:
            masks.append(byte ^ FRESH)
            return len(masks) - 1
        return (
            byte if byte < OBJECTS else tables.words[tables.w.sizes.first_object + byte - OBJECTS]
        )

    def items(data: bytearray, steps: bool) -> Iterator[Step | None]:
        at = 0
        while at < len(data):
            size = 2
            if steps and data[at] == GAP_BYTE:
                size = 1
                yield None
            elif record.job:
                size = 1 + (tables.w.actions > 255)
                yield Step(0, tables.actions[ground_step(data, at) if size > 1 else data[at]])
            elif tables.lifted:
                symbol = step_schema(data, at) if steps else data[at]
                size = 1 + arity(tables.w.symbols, symbol)
                terms = map(term, data[at + 1 : at + size])
                yield Step(step_level(data, at), (tables.words[symbol], *terms))
            elif steps:
                yield Step(step_level(data, at), tables.actions[ground_step(data, at)])
            else:
                yield Step(0, tables.atoms[ground_atom(data, at)])
            at += size

    if record.job:
        body, wide = bytearray(record.body), tables.w.facts > 256
        goals, end = body[GOALS], job_atoms_end(body, 0, wide)
        atoms = tuple(tables.atoms[job_atom(body, at, wide)] for at in range(ATOMS, end, 1 + wide))
        end += len(tables.symmetry) // 2
    else:
        goals = end = 1
        atoms = tuple(a.pattern for a in items(bytearray(record.key), False) if a)
    steps = tuple(items(bytearray(record.body[end:]), True))
    return Case(atoms[:goals], atoms[goals:], steps, tuple(masks), record)


def write_case(tables: Tables, case: Case, actions: Sequence[int] = ()) -> Record | None:
    """The record, or None if the pack cannot say it. `actions` chooses among those of one name."""
    try:
        if tables.lifted and not case.record.job:
            head, steps = _lifted(tables, case)
        else:
            head, steps = _ground(tables, case, actions)
    except KeyError:
        return None
    key, body = head, bytearray(case.record.body[:1])
    if case.record.job:
        key, body = (
            case.record.key,
            bytearray([*case.record.body[:GOALS], len(case.wf), len(case.wi)]),
        )
        body += head + bytes(range(len(tables.symmetry) // 2))
    for step in case.steps:
        first, *rest = next(steps) if step else (GAP_BYTE,)
        body += bytes([step.level << 6 | first if step else first, *rest])
    return replace(case.record, key=key, body=bytes(body), cover=0)


def _ground(
    tables: Tables, case: Case, actions: Sequence[int]
) -> tuple[bytes, Iterator[Sequence[int]]]:
    parts = (sorted(tables.atom_numbers[atom] for atom in part) for part in (case.wf, case.wi))  # pyright: ignore[reportArgumentType]
    flag, size = (0, 1 + (tables.w.facts > 256)) if case.record.job else (GROUND << 8, 2)
    key = b"".join((flag | fact).to_bytes(size) for part in parts for fact in part)
    actions = actions or [tables.action_numbers[name][0] for name in case.actions]  # pyright: ignore[reportArgumentType]
    size = 1 + (not case.record.job or tables.w.actions > 255)
    return key, (action.to_bytes(size) for action in actions)


def _lifted(tables: Tables, case: Case) -> tuple[bytes, Iterator[Sequence[int]]]:
    bound: set[int] = set()

    def term(name: str | int) -> int:
        if isinstance(name, str):
            number = OBJECTS + tables.objects[name] - tables.w.sizes.first_object
            if number >= FRESH:
                raise KeyError(name)
            return number
        if name in bound:
            return name
        bound.add(name)
        return FRESH | case.masks[name]

    def spelled(symbols: dict[str, int], pattern: Pattern) -> list[int]:
        symbol = symbols[str(pattern[0])]
        if arity(tables.w.symbols, symbol) != len(pattern) - 1:
            raise KeyError(pattern)
        return [symbol, *map(term, pattern[1:])]

    key = bytes(byte for atom in case.wf + case.wi for byte in spelled(tables.predicates, atom))
    return key, iter([spelled(tables.schemas, action) for action in case.actions])


def with_kinds(tables: Tables, case: Case) -> Case:
    """The case, with each variable open to the kinds that its steps admit in this pack."""
    masks = [FRESH - 1] * len(case.masks)
    for schema, *terms in case.actions:
        admitted = row(tables.admitted, tables.schemas[str(schema)])
        for term, kinds in zip(terms, admitted, strict=False):
            if isinstance(term, int):
                masks[term] &= kinds
    return replace(case, masks=tuple(masks))


def read_probes(old: Tables, new: Tables) -> list[Probe]:
    """The probes of `old`, newest first and in the numbers of `new`, if it has their goals."""
    sample, width = old.planner.pack.read_words(b"PROB"), old.w.width
    stride = 1 + (1 if old.jobs_only else width)
    constants = old.atoms[old.w.facts :]
    probes = []
    for age in range(1, 0 if old.store.migrated else sample[HELD] + 1):
        at = PROBES_AT + (sample[OLDEST] - age) % sample[HELD] * stride
        last = sample[at + stride - 1]
        if last >> 8 == JOB:
            probes.append(Probe(frozenset(), frozenset(), (last & 255) << 16 | sample[at]))
        elif not new.jobs_only and (goal := _facts(new, old.atoms[last : last + 1])):
            state = [old.atoms[f] for f in members(sample[at : at + width]) if f < old.first_test]
            probes.append(Probe(_completed(new, [*state, *constants]), frozenset(goal)))
    return probes


def write_probe(tables: Tables, probe: Probe) -> Sequence[int]:
    """Its words in the section PROB."""
    words = as_words(probe.state, 1 if tables.jobs_only else tables.w.width)
    if probe.signature is None:
        return [*words, *probe.goal]
    return [probe.signature & 0xFFFF, *words[1:], JOB << 8 | probe.signature >> 16]


def _facts(tables: Tables, atoms: Iterable[Atom]) -> set[int]:
    numbers = (tables.atom_numbers.get(atom, tables.w.facts) for atom in atoms)
    return {number for number in numbers if number < tables.w.facts}


def _completed(tables: Tables, atoms: Iterable[Atom]) -> frozenset[int]:
    # The two packs may keep the negations of different facts.
    true = _facts(tables, (atom for atom in atoms if not atom[0].startswith(NOT)))
    twins = enumerate(tables.w.twins, tables.w.sizes.positives)
    return tables.routed.union(true, (twin for twin, fact in twins if fact not in true))
