"""Merging the cases of several packs into the store of another, within its budget."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path

from caseplan import Planner
from caseplan.learn.probes import accepted
from caseplan.memory.record import MOST_USES
from caseplan.memory.store import lookups
from caseplan.memory.utility import utility
from caseplan.pack import PLANNING, VERSION
from caseplan.saving import write
from caseplan_host.carrying.adapting import TOO_LARGE, Adapter, Carried
from caseplan_host.memory.demand import weighted_covers
from caseplan_host.memory.policies import Candidate
from caseplan_host.memory.pruning import abstracted, survivors
from caseplan_host.packs.cases import (
    PROBES_AT,
    Probe,
    read_case,
    read_probes,
    write_case,
    write_probe,
)
from caseplan_host.packs.named import Tables
from caseplan_host.packs.records import Record, Settings, records, sections, tallies
from caseplan_host.pddl.syntax import counted

NO_ROOM = "no room in the budget"

_MOST_CAUSES = 6  # that a report lists for one pack


@dataclass
class Donor:
    """A pack that gives cases, and what became of them."""

    name: str
    tables: Tables
    cases: list[Record]
    carried: list[Carried] = field(default_factory=list)
    lost: Counter[str] = field(default_factory=Counter)
    """By cause."""


class Merger:
    """Reads the packs at once, so that a bad one is refused before any training."""

    def __init__(self, paths: Sequence[Path]) -> None:
        planners = [Planner(os.fspath(path)) for path in paths]
        distinct = {Path(planner.pack.file).read_bytes(): planner for planner in planners}
        self.donors = [
            Donor(planner.pack.path, Tables(planner), records(planner.parts.store))
            for planner in distinct.values()
        ]

    @property
    def largest_job(self) -> int:
        """In bytes."""
        return max(
            (c.size(d.tables.store.probes) for d in self.donors for c in d.cases if c.job),
            default=0,
        )

    @property
    def kind(self) -> int | None:
        """The kind of case that a new pack needs if it is to take most of theirs, if any."""
        held: Counter[int] = Counter()
        for donor in self.donors:
            held[donor.tables.planner.parts.strategy.kind] += sum(not c.job for c in donor.cases)
        return held.most_common(1)[0][0] if held.total() else None

    def merge(self, planner: Planner) -> dict[bytes, bytes]:
        """The sections of the store of `planner`, which is learning, with the donors' cases."""
        new, store = Tables(planner), planner.parts.store
        adapter = Adapter(new)
        pool: dict[bytes, Record] = {}
        for donor in self.donors:
            _check(donor, adapter)
            for record in (each.record for each in donor.carried):
                pool[record.key] = _joined(record, pool.get(record.key))

        # What boards have met comes before what training made up, unless it is news to them all.
        own = [case for case in records(store) if case.key not in pool]
        learned = b"LRND" in planner.pack.tags
        news = [case for case in own if learned or self._is_news(new, case)]
        met = [read_probes(d.tables, new) for d in self.donors]
        probes = _interleaved([*met, read_probes(new, new)] if news else met)
        looked_up = sum(lookups(each.tables.planner.parts.store) for each in self.donors)
        looked_up = max(looked_up, lookups(store))
        chooser = _Chooser(adapter, probes, looked_up)
        kept = chooser.choose([*pool.values(), *news], store.budget)
        rest = [case for case in own if case not in news]
        kept += chooser.choose(rest, store.budget - sum(map(chooser.charge, kept)))

        keys = {case.key for case in kept}
        for donor in self.donors:
            stayed = [each for each in donor.carried if each.record.key in keys]
            donor.lost += Counter({NO_ROOM: len(donor.carried) - len(stayed)})
            donor.carried = stayed
        probes += [] if news else read_probes(new, new)
        made = _sections(_Chooser(adapter, probes[: store.probes][::-1], looked_up), kept)
        # The mark has search check the plans that these cases give: training has not tried them.
        return made | ({b"LRND": b""} if learned or not keys.isdisjoint(pool) else {})

    def lines(self) -> Iterator[str]:
        """For each pack, how many of its cases were kept, and why the rest went."""
        for donor in self.donors:
            uses = sum(each.record.uses for each in donor.carried)
            rewritten = sum(each.rewritten for each in donor.carried)
            yield (
                f"Carried    {donor.name}: kept {len(donor.carried):,} of"
                f" {counted(len(donor.cases), 'case')}, with {counted(uses, 'use')}"
                + f"; {rewritten:,} had to be rewritten"
                * bool(rewritten)
            )
            causes = donor.lost.most_common()
            for cause, count in causes[:_MOST_CAUSES]:
                yield f"           {count:,} went: {cause}"
            if others := causes[_MOST_CAUSES:]:
                count = sum(count for _, count in others)
                yield f"           {count:,} went for other causes, such as: {others[0][0]}"
            if updates := saved_updates(donor.tables.planner.pack.path):
                yield f"           it also has {counted(len(updates), 'saved update')} of its map"

    def _is_news(self, new: Tables, record: Record) -> bool:
        if record.job:
            return True
        case = read_case(new, record)
        alike = (d.tables for d in self.donors if d.tables.lifted == new.lifted)
        return not any(write_case(tables, case) for tables in alike)


def saved_updates(path: str | Path) -> dict[str, object]:
    """What `update()` has changed in a pack since it was trained."""
    planner = Planner(os.fspath(path), cases=False)
    return (planner.update(None) if b"EVAL" in planner.pack.tags else None) or {}


def carry_updates(old: Path, new: Path) -> Iterator[str]:
    """Make and save in `new` the updates that `old` has. Yields a line for each that it refuses."""
    planner, updates = Planner(os.fspath(new)), saved_updates(old)
    try:
        if updates:
            planner.update(updates)
    except ValueError:
        for name, value in updates.items():
            try:
                planner.update({name: value})
            except ValueError as error:
                yield f"           the update of {name} was not kept: {error}"
    planner.save()


def merge_into(path: Path, donors: Sequence[Path], output: Path) -> Merger:
    """Write the pack at `path` to `output`, with the cases of `donors` in its store."""
    merger, planner = Merger(donors), Planner(os.fspath(path), learn=True)
    write(os.fspath(output), PLANNING, merger.merge(planner), planner.pack, VERSION)
    return merger


def _check(donor: Donor, adapter: Adapter) -> None:
    store = adapter.learner.keeper.store
    donor.carried, donor.lost = [], Counter()
    for record in donor.cases:
        carried = adapter.carry(donor.tables, read_case(donor.tables, record))
        if isinstance(carried, str):
            donor.lost[carried] += 1
            continue
        fitted = abstracted(adapter.learner, carried.record, store.max_case)
        if fitted.size(store.probes) <= store.max_case:
            donor.carried.append(replace(carried, record=fitted))
        else:
            donor.lost[TOO_LARGE] += 1


def _joined(one: Record, other: Record | None) -> Record:
    # Two cases with one Wi and Wf: the more detailed, and then the shorter or the more worked on,
    # has the uses of both.
    if other is None:
        return one
    better = min(
        one, other, key=lambda c: (c.abstracted, -c.body[0] if c.job else c.body[0], -c.uses)
    )
    return replace(better, uses=one.uses + other.uses)


def _interleaved(lists: Iterable[Sequence[Probe]]) -> list[Probe]:
    return [probe for probe in chain.from_iterable(zip_longest(*lists)) if probe]


class _Chooser:
    """Judges cases by the probes that they cover."""

    def __init__(self, adapter: Adapter, probes: Sequence[Probe], looked_up: int) -> None:
        self.tables = adapter.new
        self.learner = adapter.learner
        self.store = adapter.learner.keeper.store
        self.count = len(probes)
        self.looked_up = looked_up
        words = [word for probe in probes for word in write_probe(self.tables, probe)]
        self.sample = array("H", [0] * PROBES_AT + words)

    def charge(self, case: Record) -> int:
        return max(case.size(self.store.probes), self.store.min_case)

    def covering(self, case: Record) -> Record:
        """The case with a bit for each probe that retrieval would accept it for."""
        ring = self.learner.probes
        own, ring.sample = ring.sample, self.sample
        data = self._encoded(case)
        cover = sum(accepted(ring, data, 0, probe) << probe for probe in range(self.count))
        ring.sample = own
        return replace(case, cover=cover)

    def choose(self, cases: Sequence[Record], size: int) -> list[Record]:
        """Those to keep in `size` bytes."""
        if sum(map(self.charge, cases)) <= size:
            return list(cases)
        weighted = weighted_covers([self.covering(case) for case in cases])
        candidates = [
            Candidate(
                self.charge(case),
                weighted[case.key],
                case.uses,
                utility(self._encoded(case), 0, min(self.looked_up, MOST_USES)),
            )
            for case in cases
        ]
        return [cases[i] for i in survivors(candidates, size, Settings.of(self.store).policy)]

    def _encoded(self, case: Record) -> bytearray:
        fitting = replace(case, cover=0, uses=min(case.uses, MOST_USES))
        return bytearray(fitting.encode(self.store.probes))


def _sections(chooser: _Chooser, cases: Sequence[Record]) -> dict[bytes, bytes]:
    store, ring = chooser.store, chooser.learner.probes
    # The counts are halved together when they outgrow their fields, as on a board.
    most = max([chooser.looked_up, *(case.uses for case in cases)])
    halvings = max(0, most.bit_length() - MOST_USES.bit_length())
    cases = [replace(chooser.covering(case), uses=case.uses >> halvings) for case in cases]
    header = array("H", [chooser.count, chooser.count % max(store.probes, 1), ring.sample[2]])
    sample = (header + chooser.sample[PROBES_AT:]).tobytes().ljust(2 * len(ring.sample), b"\0")
    made = sections(Settings.of(store), cases, chooser.looked_up >> halvings, tallies(store))
    return made | {b"PROB": sample}
