"""Training's one window on the core. This file also runs as a script under MicroPython.

There it reads calls, each a line with its size and then [session, method, arguments...] in JSON,
and prints what each returns.
"""

import json
import sys

from caseplan import Planner
from caseplan.cycle import FINDING
from caseplan.model.actions import cost
from caseplan.model.events import IMPROVED
from caseplan.model.solution import LATE
from caseplan.model.workspace import work_left
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SLICE = 50000


class Session:
    """A planner whose every problem is met afresh. Without `jobs` it recalls and learns none."""

    def __init__(
        self, path: str, learn: bool, cases: bool, jobs: bool, arena: "int | None", bound: "Any"
    ) -> None:
        planner = self.planner = Planner(path, learn, cases, arena)
        parts: Assembly = planner.parts
        for name, kind in bound:
            planner.bind(name, kind)
        if not jobs:
            parts.cycle.finder.recall = None
        self.gains: list[tuple[int, int]] = []
        planner.observe(self._hear)

    def _hear(self, event: int, before: int, _: int) -> None:
        parts: Assembly = self.planner.parts
        if event == IMPROVED and before < LATE:
            self.gains.append((parts.cycle.finder.effort - work_left(parts.w), before))

    def attempt(
        self, state: "Any", goal: "Any", events: "Any", most: int, effort: float, timed: bool
    ) -> "dict[str, Any]":
        """Give up if `most` work finds no plan; or if `timed`, pause after that work."""
        parts: Assembly = self.planner.parts
        parts.solution.length = 0
        self.gains = []
        self.planner.start(state, goal, effort=effort, events=events)
        return self._run(most, timed)

    def go_on(self, most: int) -> "dict[str, Any]":
        """Look for a plan, or improve the one in hand, for `most` work."""
        self.planner.resume()
        return self._run(most, True)

    def counts(self) -> "dict[str, int]":
        """What each kernel has done since this was last asked, if the core is built to count."""
        tally = sys.modules.get("caseplan.tally")
        found = dict(zip(tally.NAMES, tally.COUNTS)) if tally else {}  # noqa: B905
        for i in range(len(found)):
            tally.COUNTS[i] = 0  # pyright: ignore[reportOptionalMemberAccess]
        return found

    def save(self) -> bool:
        return self.planner.save()

    def _run(self, most: int, timed: bool) -> "dict[str, Any]":
        parts: Assembly = self.planner.parts
        w, search, best = parts.w, parts.search, parts.solution
        work = peak = done = w.peak = 0
        while not done and (work < most or not (timed or parts.cycle.stage == FINDING)):
            done = self.planner.step(_SLICE, timed)
            work += _SLICE - w.fuel
            peak = max(peak, search.top if search.expansions else 0)
        if not timed:
            self.planner.hurry()
        result = self.planner.result()
        return {
            "status": result.status,
            "steps": result.steps,
            "reason": result.reason,
            "unreachable": result.unreachable,
            "expansions": result.expansions,
            "optimal": result.optimal,
            "cost": cost(w, best.steps, 0, best.length) if result.status == "solved" else None,
            "work": work,
            "peak": peak,
            "proof": w.peak,
            "gains": self.gains,
            "done": done,
        }


def serve(sessions: "dict[int, Session]", number: int, method: str, *arguments: "Any") -> "Any":
    """Carry out one call."""
    if method == "open":
        sessions[number] = Session(*arguments)
    elif method == "close":
        sessions.pop(number, None)
    else:
        return getattr(sessions[number], method)(*arguments)


def main() -> None:
    sessions = {}
    while size := sys.stdin.buffer.readline():  # the unix port reads a long line byte by byte
        call = json.loads(sys.stdin.buffer.read(int(size)))
        try:
            print(json.dumps([None, serve(sessions, *call)]))
        except ValueError as error:
            print(json.dumps([str(error), None]))


if __name__ == "__main__":
    main()
