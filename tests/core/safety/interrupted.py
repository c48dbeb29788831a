"""Under MicroPython: PACK COUNT learns until that many real Ctrl-Cs have landed in mid-step.

The problems are on the first line of standard input. It asks for each interrupt by printing "now".
"""

import json
import sys

import micropython

from caseplan import Planner


def is_interrupted(planner):
    # The unix port raises inside the signal handler, which its allocator does not survive. So the
    # interrupt must come while nothing is being allocated, not even a call's frame.
    # Between two calls it may also leave the callee's globals in force, until this returns.
    stepping, unlock = False, micropython.heap_unlock
    micropython.heap_lock()
    try:
        sys.stdout.write("now\n")
        stepping = True
        while not planner.step():
            pass
        stepping = False
        while True:
            pass
    except KeyboardInterrupt:
        return stepping
    finally:
        unlock()


def main(path, count):
    planner, problems = Planner(path, learn=True), json.loads(sys.stdin.readline())
    turn = landed = 0
    while landed < count:
        turn += 1
        problem = problems[turn % len(problems)]
        planner.start(*problem)
        if not is_interrupted(planner):
            continue
        landed += 1
        if landed & 2 and planner.save():
            Planner(path)
        if landed & 1:
            problem = problems[(turn + 1) % len(problems)]
            planner.start(*problem)
        result = planner.finish()
        assert result.status == "solved" and planner.holds(result.steps, *problem)
    planner.save()
    print("ok")


main(sys.argv[1], int(sys.argv[2]))
