"""Where each step of a plan came from, as an observer of the planner sees it."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from caseplan import Planner
from caseplan.model.events import BEATEN, GUARDED, LOOKED_UP, PLANNED, RECALLED, REWOUND, STARTED
from caseplan.model.workspace import GAP
from caseplan_host.packs.named import Tables

SEARCH, ROUTE, IMPROVEMENT = "search", "route", "improvement"

Source = int | str
"""Where a case's record is in the store, or one of those three."""


class _Lookup(NamedTuple):
    first: int  # the step of the plan at which it was made
    record: int
    script: Sequence[int]


class _Plan(NamedTuple):
    steps: list[tuple[int, Source]]
    beat_cases: bool


class Tracer:
    """Follows `planner` from now on."""

    def __init__(self, planner: Planner) -> None:
        self._parts = planner.parts
        self._tables = Tables(planner)
        self._lookups: list[_Lookup] = []
        self._plans: list[_Plan] = []
        self._open = True  # a plan with routes is announced twice, and first without them
        planner.observe(self._hear)

    def sources(self) -> tuple[list[Source], bool]:
        """Those of the planner's best plan, and whether search beat a plan from cases to it."""
        best, tables = self._parts.solution, self._tables
        final = best.steps[: best.length]

        # Wishes are planned for one after another. The plan comes from the likest of those made.
        def unlikeness(plan: _Plan) -> int:
            actions = {action for action, _ in plan.steps}
            return sum(not tables.is_route(action) for action in actions ^ set(final))

        first, beaten = min(reversed(self._plans), key=unlikeness, default=_Plan([], False))
        given: dict[int, deque[Source]] = defaultdict(deque)
        for action, source in first:
            given[action].append(source)
        found: list[Source] = []
        for action in final:
            if tables.is_route(action) and not beaten:
                found.append(ROUTE)
            else:
                found.append(given[action].popleft() if given[action] else IMPROVEMENT)
        return found, beaten

    def _hear(self, event: int, a: int, b: int) -> None:
        w, cases, best = self._parts.w, self._parts.cases, self._parts.solution
        if event == STARTED:
            self._lookups = []
        elif event == LOOKED_UP and a >= 0 and cases:
            self._lookups.append(_Lookup(w.length, a, cases.script[: cases.length]))
        elif event in (REWOUND, GUARDED):  # a case that was found there has not been used
            self._open = True
            end = w.length if event == REWOUND else a
            self._lookups = [
                each
                for each in self._lookups
                if each.first < end or (event == GUARDED and GAP in each.script)
            ]
        elif event == PLANNED and self._open:
            self._plans.append(_Plan(self._attributed(w.plan[: w.length]), False))
            self._open = False
        elif event == RECALLED:
            self._plans.append(_Plan([(step, a) for step in best.steps[: best.length]], False))
        elif event == BEATEN:
            self._plans[-1:] = [_Plan([(step, SEARCH) for step in best.steps[: best.length]], True)]

    def _attributed(self, plan: Sequence[int]) -> list[tuple[int, Source]]:
        sources: list[Source] = [SEARCH] * len(plan)
        for first, record, script in self._lookups:
            if plan[first : first + len(script)] == script:
                sources[first : first + len(script)] = [record] * len(script)
        # The steps of a case with gaps lie among those that filled them.
        for first, record, script in (each for each in self._lookups if GAP in each.script):
            free = (at for at in range(first, len(plan)) if sources[at] == SEARCH)
            places = [next((at for at in free if plan[at] == s), -1) for s in script if s != GAP]
            for at in (at for at in places if at >= 0):
                sources[at] = record
        return list(zip(plan, sources, strict=True))
