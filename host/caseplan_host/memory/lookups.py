"""Find which cases cover the lookups of new problems. A script for MicroPython: lookups.py PACK

It reads a request per line, {"state": [...], "goal": [...], "timeout_ms": ...}. For each lookup
that planning makes, it prints the positions of the records that retrieval would accept.
"""

import json
import sys

from caseplan import Planner


def main() -> None:
    planner = Planner(sys.argv[1], learn=True)
    assert planner.learner
    task, store, probes = planner.task, planner.store, planner.learner.probes
    met = []

    def looked_up(record: int, fact: int = 0) -> None:
        met.append((task.state[:], fact))

    planner.learner.looked_up = looked_up
    planner.learner = None  # so that the adapter reports, and nothing is learned
    while line := sys.stdin.readline():
        request = json.loads(line)
        planner.plan(request["state"], request["goal"], timeout_ms=request["timeout_ms"])
        for state, fact in met:
            probes.add(state, task.goal, fact, False)
            accepted = []
            at = 0
            for position in range(store.count):
                if probes.covers(store.data, at, probes.newest):
                    accepted.append(position)
                at += store.data[at] | store.data[at + 1] << 8
            print(json.dumps(accepted))
        met.clear()


if __name__ == "__main__":
    main()
