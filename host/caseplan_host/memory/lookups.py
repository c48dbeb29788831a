"""Find which cases cover the lookups of new problems. A script for MicroPython: lookups.py PACK

It reads a request per line, {"state": [...], "goal": [...], "timeout_ms": ...}. For each lookup
that planning makes, it prints the positions of the records that retrieval would accept.
"""

import json
import sys

from caseplan import Planner
from caseplan.memory.record import size_of
from caseplan.model.events import LOOKED_UP
from caseplan.model.states import copy
from caseplan.parts import Assembly


def main() -> None:
    planner = Planner(sys.argv[1])
    parts: Assembly = planner.parts
    w, store, cases = parts.w, parts.store, parts.cases
    recall = parts.cycle.finder.recall
    met = []
    offsets = [0]
    while offsets[-1] < store.end:
        offsets.append(offsets[-1] + size_of(store.data, offsets[-1]))

    def observe(event: int, record: int, fact: int) -> None:
        if event == LOOKED_UP:
            met.append((w.state[:], fact))

    planner.observe(observe)
    while line := sys.stdin.readline():
        request = json.loads(line)
        planner.plan(request["state"], request["goal"], (), request["timeout_ms"], effort=0)
        if recall and store.jobs < store.end:
            print(json.dumps([p for p, at in enumerate(offsets) if at == recall.own]))
        for state, fact in met:
            copy(w.trial, state, w.size)
            accepted = [
                position
                for position, at in enumerate(offsets)
                if cases and at < store.jobs and cases.accepts(cases, store.data, at, fact)
            ]
            print(json.dumps(accepted))
        met.clear()


if __name__ == "__main__":
    main()
