"""Fitting a pack's cases to another budget (docs/commands.md)."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import or_
from pathlib import Path
from random import Random
from typing import Any

from caseplan import Planner
from caseplan.learn.learner import Learner
from caseplan.learn.probes import OLDEST
from caseplan.memory.admission import shrink
from caseplan.memory.record import size_of
from caseplan.memory.store import lookups
from caseplan.memory.utility import utility
from caseplan.pack import PLANNING, VERSION
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.memory import policies
from caseplan_host.memory.demand import weighted_covers
from caseplan_host.memory.unseen import trial_cases
from caseplan_host.packs import budget
from caseplan_host.packs.budget import percent
from caseplan_host.packs.records import (
    Record,
    Settings,
    covered,
    decode,
    records,
    sections,
    tallies,
)


@dataclass(frozen=True)
class Pruned:
    """What is left of a store."""

    settings: Settings
    cases: list[Record]
    oversize: int
    """Cases dropped because even their remembrance form is above the new Cmax."""

    @property
    def used(self) -> int:
        settings = self.settings
        return sum(max(case.size(settings.probes), settings.min_case) for case in self.cases)


class Pruner:
    """Makes resized copies of one pack, which it only reads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.planner = Planner(os.fspath(path), learn=True)
        assert isinstance(self.planner.parts.cycle.learner, Learner)
        self.learner = self.planner.parts.cycle.learner
        self.store = self.planner.parts.store
        self.settings = Settings.of(self.store)
        self.cases = records(self.store)
        self.weighted = weighted_covers(self.cases)
        self.tallies = tallies(self.store)

    def prune(self, size: int, policy: str, coverage: Fraction | None = None) -> Pruned:
        """The cases that `policy` keeps in `size` bytes, and limits that guarantee `coverage`."""
        settings = replace(self.settings, budget=size, coverage=coverage or self.settings.coverage)
        return self.within(self._with_limits(settings, policy), policy)

    def within(self, settings: Settings, policy: str) -> Pruned:
        """The cases that `policy` keeps under these settings."""
        size = settings.budget
        fitted = [abstracted(self.learner, case, settings.max_case) for case in self.cases]
        fitting = [case for case in fitted if case.size(settings.probes) <= settings.max_case]
        kept = self._survivors(fitting, size, settings.min_case, policy)
        return Pruned(settings, kept, len(fitted) - len(fitting))

    def save(self, pruned: Pruned, path: Path) -> None:
        """Write the pack, with `pruned` in place of its store."""
        store = sections(pruned.settings, pruned.cases, lookups(self.store), self.tallies)
        store[b"PROB"] = bytes(self.learner.probes.sample)
        write(os.fspath(path), PLANNING, store, self.planner.pack, VERSION)

    def report(self, pruned: Pruned, policy: str) -> tuple[dict[str, Any], list[str]]:
        """The figures for JSON, and the lines for a reader."""
        new, store = pruned.settings, self.store
        had, has = covered(self.cases), covered(pruned.cases)
        whole = self._weight(self.cases)
        kept = Fraction(self._weight(pruned.cases), whole) if whole else Fraction(1)
        bound = budget.proved_coverage(new.budget, new.min_case, new.max_case, new.policy)
        figures = {
            "policy": policy,
            "budget": new.budget,
            "used": pruned.used,
            "used_before": store.used,
            "cases": len(pruned.cases),
            "cases_before": store.count,
            "oversize": pruned.oversize,
            "probes_covered": has,
            "probes_covered_before": had,
            "coverage_kept": float(kept),
            "min_case": new.min_case,
            "max_case": new.max_case,
            "guarantee": float(bound),
        }
        return figures, [
            f"Cases      {len(pruned.cases):,} of {store.count:,} kept by {policy}, "
            f"in {pruned.used:,} of {new.budget:,} bytes; they took {store.used:,}",
            f"Coverage   {percent(kept)} kept, weighted by use; by number, {has} of {had} probes",
            f"Limits     a case is charged from {new.min_case} to {new.max_case} bytes"
            + f"; {pruned.oversize:,} could not be abstracted to fit" * bool(pruned.oversize),
            f"Guarantee  any one later admission keeps at least {percent(bound)}",
        ]

    def _weight(self, cases: Sequence[Record]) -> int:
        return reduce(or_, (self.weighted[case.key] for case in cases), 0).bit_count()

    def _with_limits(self, settings: Settings, policy: str) -> Settings:
        """Suit Cmin and Cmax to a larger budget, or to a smaller one that cannot keep them."""
        needed = budget.required_bytes(
            settings.min_case, settings.max_case, settings.coverage, settings.policy
        )
        if needed <= settings.budget <= budget.LARGEST_BUDGET:
            return self._widened(settings) if settings.budget > self.store.budget else settings
        staying = self._survivors(self.cases, settings.budget, 1, policy) or self.cases
        sizes = [case.size(settings.probes) for case in staying]
        sizes = sizes or list(range(settings.min_case, settings.max_case + 1))
        choose = (settings.budget, settings.coverage, settings.policy)
        try:
            min_case, max_case = budget.choose_limits(*choose, sizes)
        except InputError:  # none of those fits, but another case or form may
            sizes += [
                abstracted(self.learner, case, 0).size(settings.probes) for case in self.cases
            ]
            min_case, max_case = budget.choose_limits(*choose, sizes)
        return replace(settings, min_case=min_case, max_case=max_case)

    def _widened(self, settings: Settings) -> Settings:
        """The limits that training would choose, but with no lower Cmax and no case lost."""
        # The stored cases say nothing of those that the old Cmax turned away.
        met = [*self.cases, *trial_cases(packs.load(self.path))]
        sizes = [case.size(settings.probes) for case in met for _ in range(min(case.uses, 8))]
        terms = (settings.coverage, settings.policy)
        least, max_case = budget.choose_limits(settings.budget, *terms, [*sizes, settings.min_case])
        max_case = max(max_case, settings.max_case)
        while budget.required_bytes(least, max_case, *terms) > settings.budget:
            least += 1
        widened = replace(settings, min_case=least, max_case=max_case)
        return widened if Pruned(widened, self.cases, 0).used <= settings.budget else settings

    def _survivors(
        self, cases: Sequence[Record], size: int, min_case: int, policy: str
    ) -> list[Record]:
        candidates = [self._candidate(case, min_case, policy) for case in cases]
        return [cases[i] for i in survivors(candidates, size, policy)]

    def _candidate(self, case: Record, min_case: int, policy: str) -> policies.Candidate:
        probes = self.store.probes
        # A pack keeps no times. Its probes are in the order met, so the newest covered stands in.
        oldest = self.learner.probes.sample[OLDEST]
        by_age = case.cover >> oldest | (case.cover & (1 << oldest) - 1) << probes - oldest
        return policies.Candidate(
            max(case.size(probes), min_case),
            # Smyth and Keane ask only which cases cover which, so weights mean nothing to them.
            case.cover if policy == "footprint" else self.weighted[case.key],
            case.uses,
            utility(bytearray(case.encode(probes)), 0, lookups(self.store)),
            by_age.bit_length(),
        )


def survivors(candidates: Sequence[policies.Candidate], size: int, policy: str) -> list[int]:
    """The positions of the candidates that `policy` keeps in `size` bytes."""
    order = policies.named(policy)(candidates, 0, Random(0))
    gone = policies.victims(candidates, order, sum(c.charge for c in candidates) - size)
    # The last victim may have freed room enough for an earlier one.
    room = size - sum(c.charge for c in candidates) + sum(candidates[i].charge for i in gone)
    lost = set(gone)
    for i in reversed(gone):
        if candidates[i].charge <= room:
            room -= candidates[i].charge
            lost.remove(i)
    return [i for i in range(len(candidates)) if i not in lost]


def abstracted(learner: Learner, case: Record, max_case: int) -> Record:
    """The case with as few levels dropped as bring it down to `max_case` bytes, or with all."""
    probes = learner.keeper.store.probes
    while case.levels and case.size(probes) > max_case:
        buffer = bytearray(case.encode(probes))
        shrink(learner.keeper, buffer, 0)
        (case,) = decode(buffer[: size_of(buffer, 0)], probes)
    return case
