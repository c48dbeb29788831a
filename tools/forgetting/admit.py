"""Time admissions and solves from scratch, under MicroPython: admit.py PACK STREAM.

An admission is all the work for one new case: writing it, testing it on each probe, abstracting,
choosing victims and moving records. Only those that deleted a case are counted.
"""

import gc
import json
import sys

from patching import substitute  # pyright: ignore[reportMissingImports]

from caseplan import Planner
from caseplan.compat import ticks_diff, ticks_us
from caseplan.learn.learner import Learner
from caseplan.memory.admission import ADMITTED, Keeper, admit
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_ADMISSIONS = 200
_SOLVES = 100


def admissions(planner: Planner, path: str) -> "list[int]":
    parts: Assembly = planner.parts
    learner: Learner = parts.cycle.learner  # pyright: ignore[reportAssignmentType]
    writer = learner.retainer.writer
    times: list[int] = []
    began = 0

    def timed_writing(writing: "Routine") -> "Routine":
        nonlocal began
        while True:
            began = ticks_us()
            while not (answer := next(writing)):
                yield
            yield answer

    def timed_admit(keeper: Keeper) -> int:
        outcome = admit(keeper)
        if outcome == ADMITTED and keeper.count > (keeper.old >= 0):
            times.append(ticks_diff(ticks_us(), began))
        return outcome

    writer.running = timed_writing(writer.running)
    substitute(admit, timed_admit)
    with open(path) as stream:
        while len(times) < _ADMISSIONS and (line := stream.readline()):
            planner.plan(*json.loads(line), effort=0)
    return times


def solves(planner: Planner, path: str) -> "list[int]":
    times = []
    with open(path) as stream:
        for _ in range(_SOLVES):
            state, goal = json.loads(stream.readline())
            began = ticks_us()
            planner.plan(state, goal, effort=0)
            times.append(ticks_diff(ticks_us(), began))
    return times


def main() -> None:
    pack, stream = sys.argv[1:]
    planner = Planner(pack, learn=True)
    parts: Assembly = planner.parts
    gc.collect()
    figures = {
        "working": gc.mem_alloc() - parts.store.budget,  # pyright: ignore[reportAttributeAccessIssue]
        "admissions": admissions(planner, stream),
        "solves": solves(Planner(pack, cases=False), stream),
        "cases": parts.store.count,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
