"""The fewest changes that give a problem a plan. Each answer has been planned for."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from math import ceil, lcm
from pathlib import Path

from caseplan import Planner
from caseplan.planner import MOST_ARENA
from caseplan_host import grounding, pddl
from caseplan_host.explaining.changes import Change, Changes, changed
from caseplan_host.explaining.invariants import Invariants
from caseplan_host.explaining.purposes import spell_goal
from caseplan_host.explaining.viewing import as_seen
from caseplan_host.grounding.relaxation import Reach, Relaxation
from caseplan_host.packs.solve import Scene
from caseplan_host.running.answering import requests
from caseplan_host.task import Problem, Task

MOST_REMEDIES = 3

# Work, in the core's units, so that the answer is the same on any machine.
_ONE_QUESTION = 6_000_000
_GLANCE, _LOOK = 150_000, 1_500_000  # at one changed problem
_SLICE = 25_000
_MOST_WIDENINGS = 4000  # of the relaxation, before the fewest changes give way to few


@dataclass(frozen=True)
class Remedy:
    changes: tuple[Change, ...]
    smallest: bool
    """Whether it is proved that no fewer of its kind would do."""


class Doctor:
    """Tries changes on one problem, with the pack at `path`."""

    def __init__(self, path: Path, task: Task, problem: Problem) -> None:
        self._problem = replace(problem, wishes=())
        self._task = task = as_seen(task, problem)
        self._planner = Planner(str(path), arena=MOST_ARENA)
        self._relaxation = Relaxation(task)
        self._changes = Changes(self._relaxation, Invariants(task), problem)
        atoms = (atom for goal in problem.goals for atom, _ in goal)
        self._reach = self._relaxation.start(set(problem.state), atoms)
        self._work = self._widenings = 0

    def outside(self) -> list[Remedy]:
        """The smallest sets of changes that no plan could make."""
        changes = self._changes.outside()
        if not self._in_reach(self._widened(self._reach, changes)):
            return []
        found = self._search(changes, _GLANCE) or self._search(changes, _LOOK)
        tight = (replace(each, changes=self._tightened(each.changes)) for each in found)
        return list({each.changes: each for each in tight}.values())

    def inside(self) -> list[Remedy]:
        """One change of any other kind, if one is enough."""
        changes = self._changes.inside()
        hopeful = [each for each in changes if self._in_reach(self._widened(self._reach, [each]))]
        self._work = 0
        for change in sorted(hopeful, key=lambda each: len(each.instead)):
            if self._work < _ONE_QUESTION and self._solves([change], _GLANCE):
                return [Remedy((change,), True)]
        return []

    def goals_to_drop(self) -> list[str]:
        """Goals without which the others have a plan; none if no others do."""
        problem, self._work = self._problem, 0
        if len(problem.goals) != 1:
            return []
        literals, bounds = problem.goals[0], problem.bounds[0] if problem.bounds else ()

        def only(parts: Sequence[object]) -> Problem:
            goals, limits = (tuple(filter(parts.__contains__, each)) for each in (literals, bounds))
            return replace(problem, goals=(goals,), bounds=(limits,) if limits else ())

        kept = [*(each for each in literals if each in self._reach.literals), *bounds]
        if len(kept) == len(literals) + len(bounds) or not self._plan(only(kept), _LOOK):
            hopeful, kept = kept, []
            for part in hopeful:
                if self._work < _ONE_QUESTION and self._plan(only([*kept, part]), 2 * _GLANCE):
                    kept.append(part)
        dropped = [spell_goal(self._task, [each], []) for each in literals if each not in kept]
        dropped += [spell_goal(self._task, [], [each]) for each in bounds if each not in kept]
        return list(filter(None, dropped)) if kept else []

    def _search(self, changes: Sequence[Change], work: int) -> list[Remedy]:
        # Breadth first over sets of changes, and depth first once that has taken too long.
        self._work = self._widenings = 0
        order = count()
        queue: list[tuple[int, int, tuple[Change, ...]]] = [(0, next(order), ())]
        seen: set[frozenset[Change]] = set()
        found: list[Remedy] = []
        doubt = len(changes)  # the size of the smallest set that was neither solved nor refuted
        skipped = False
        while queue and len(found) < MOST_REMEDIES and self._work < _ONE_QUESTION:
            hurried = self._widenings > _MOST_WIDENINGS
            chosen = (queue.pop() if hurried else heapq.heappop(queue))[2]
            if found and (hurried or len(chosen) > len(found[0].changes)):
                break
            reach = self._widened(self._reach, chosen)
            options = [each for each in changes if not any(map(each.clashes, chosen))]
            if not self._in_reach(reach):
                needed = [] if found else list(self._landmark(reach, options))
                options = self._unlike(reach, needed) if chosen else needed
                skipped |= len(options) < len(needed)
            elif any(_alike(chosen, each.changes) for each in found):
                continue
            elif chosen:
                if verdict := self._solves(chosen, work):
                    proved = len(chosen) == 1 or (not hurried and len(chosen) <= doubt)
                    found.append(Remedy(chosen if proved else self._pared(chosen), proved))
                elif verdict is None or (skipped and len(chosen) > 1):
                    doubt = min(doubt, len(chosen))
            for option in () if found else options:
                if (wider := frozenset([*chosen, option])) not in seen:
                    seen.add(wider)
                    heapq.heappush(queue, (len(wider), next(order), (*chosen, option)))
        return found

    def _landmark(self, reach: Reach, options: Sequence[Change]) -> Iterator[Change]:
        # The options of which one is needed: all the others together leave the goal out of reach.
        halves = [options]
        while halves:
            some = halves.pop()
            if not self._in_reach(wider := self._widened(reach, some)):
                reach = wider
            elif len(some) == 1:
                yield some[0]
            else:
                halves += [some[len(some) // 2 :], some[: len(some) // 2]]

    def _unlike(self, reach: Reach, options: Sequence[Change]) -> list[Change]:
        # Of the facts for one empty group that bring the same things in reach, one stands for all.
        firsts: dict[object, Change] = {}
        for each in options:
            reached = each.fills and frozenset(self._widened(reach, [each]).literals)
            firsts.setdefault((each.fills or each, reached), each)
        return list(firsts.values())

    def _pared(self, changes: tuple[Change, ...]) -> tuple[Change, ...]:
        for change in changes:
            fewer = tuple(each for each in changes if each != change)
            changes = fewer if fewer and self._solves(fewer, _GLANCE) else changes
        return changes

    def _tightened(self, changes: tuple[Change, ...]) -> tuple[Change, ...]:
        # Bring each number as near to its old value as still gives a plan, by bisection.
        old, tight = dict(self._problem.values), list(changes)
        for at, change in enumerate(changes):
            if isinstance(change.value, bool):
                continue
            start = old[change.atom]
            grain = Fraction(1, lcm(start.denominator, change.value.denominator))
            grain *= 1 if change.value > start else -1
            low, high = 0, ceil((change.value - start) / grain)
            while high - low > 1:
                middle = (low + high) // 2
                tight[at] = replace(change, value=start + middle * grain)
                low, high = (low, middle) if self._solves(tight, 3 * _GLANCE) else (middle, high)
            tight[at] = replace(change, value=start + high * grain)
        return tuple(tight)

    def _widened(self, reach: Reach, changes: Sequence[Change]) -> Reach:
        self._widenings += 1
        self._work += 50 + len(reach.waiting) // 20
        return self._relaxation.widened(reach, (x for each in changes for x in each.literals))

    def _in_reach(self, reach: Reach) -> bool:
        return any(reach.literals.keys() >= set(goal) for goal in self._problem.goals)

    def _solves(self, changes: Sequence[Change], work: int) -> bool | None:
        problem = changed(self._problem, changes)
        if self._task.shorthands and not (
            problem.bound or problem.edits
        ):  # which follow from the rest of the state
            text = pddl.Source("changed", pddl.write_problem(self._task, problem))
            problem = grounding.read_problem(text, grounding.signature(self._task))
        return self._plan(problem, work)

    def _plan(self, problem: Problem, work: int) -> bool | None:
        # None if there is neither a plan nor a proof.
        planner, verdict = self._planner, False
        for request in requests(problem):
            self._work += _SLICE
            try:
                with Scene(planner, request):
                    events = request.get("events", ())
                    planner.start(request["state"], request["goal"], effort=0, events=events)
                    for _ in range(work // _SLICE):
                        if planner.step(_SLICE):
                            break
                        self._work += _SLICE
                    status = planner.result().status
            except ValueError:  # a number beyond the pack's range
                return False
            if status == "solved":
                return True
            verdict = verdict if status == "unsolvable" else None
        return verdict


def _alike(one: Sequence[Change], other: Sequence[Change]) -> bool:
    # Another fact of the same empty group, or another value of the same number, is no news.
    return {each.fills or each.atom for each in one} == {each.fills or each.atom for each in other}
