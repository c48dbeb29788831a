"""Raise an exception at every line of the core that a session runs: PACK REPEATS [FILE...].

Standard input has the problems. The session runs once. At each chosen line it forks, and the copy
is interrupted and examined. Prints the lines that ran, and what went wrong. If files are
named, only their lines are tried.
"""

import contextlib
import gc
import json
import os
import signal
import sys
import traceback
from collections import Counter
from pathlib import Path
from random import Random

import caseplan
from caseplan import Planner
from caseplan.learn.probes import HELD, accepted
from caseplan.memory.record import covers, size_of

CORE = os.path.dirname(caseplan.__file__)
# These rooms work on scratch memory, so their lines are tried half as often.
SCRATCH = ("search/", "reuse/", "cases/", "improve/")
PACK, REPEATS = Path(sys.argv[1]), int(sys.argv[2])
ORIGINAL = PACK.read_bytes()
*PROBLEMS, EASY = json.load(sys.stdin)


def tracing(at_line, function, *arguments):
    def trace(frame, event, _):
        if event == "line":
            at_line(f"{frame.f_code.co_filename[len(CORE) + 1 :]}:{frame.f_lineno}")
        return trace

    sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.startswith(CORE) else None)
    try:
        function(*arguments)
    finally:
        sys.settrace(None)


def check_saved(planner):
    planner.save()
    again = Planner(PACK, learn=True)  # which checks the records
    store, probes = again.parts.store, again.parts.cycle.learner.probes
    assert store.count == planner.parts.store.count, "the save lost cases"
    at = 0
    while at < store.end:
        for probe in range(store.probes):
            wanted = probe < probes.sample[HELD] and accepted(probes, store.data, at, probe)
            assert covers(store.data, at, probe) == bool(wanted), "a cover bit is wrong"
        at += size_of(store.data, at)


def finish(planner, problems):
    try:
        result = planner.finish()
    except ValueError as error:
        assert "no problem has been started" in str(error)
    else:  # it is the last problem's answer if the new one had not been read
        assert result.status == "solved", result
        assert any(planner.holds(result.steps, *problem) for problem in problems)


def begin_anew(planner, _):
    result = planner.plan(*EASY)
    assert result.status == "solved" and planner.holds(result.steps, *EASY)


def examine(planner, problems, where, turn):
    """In a copy of the process, which this ends. Half the copies save before they go on."""
    try:
        if turn & 2:
            check_saved(planner)
        (finish, begin_anew)[turn & 1](planner, problems)
        if not turn & 2:
            check_saved(planner)
    except BaseException:
        print(
            "failed", where, turn % 4, json.dumps(traceback.format_exc(-2, chain=False)), flush=True
        )
    os._exit(0)


def forked():
    """True in the copy. The original waits for it, and puts the pack back."""
    if child := os.fork():
        assert not os.waitpid(child, 0)[1], "the copy hung or crashed"
        PACK.write_bytes(ORIGINAL)
        Path(f"{PACK}.new").unlink(missing_ok=True)
    else:
        signal.alarm(60)
    return not child


def choose(counts):
    """For each line, some of the times that it runs, and for each a way to go on."""
    draw, chosen = Random(REPEATS), {}
    for where, count in sorted(counts.items()):
        if not where.startswith(tuple(sys.argv[3:]) or ""):
            continue
        first = draw.randrange(4)
        for turn in range(first, first + REPEATS * (1 if where.startswith(SCRATCH) else 2)):
            chosen.setdefault((where, draw.randint(1, count)), []).append(turn)
    return chosen


def interrupt_planning():
    def session(planner):
        for number, problem in enumerate(PROBLEMS):
            recent[:] = PROBLEMS[max(number - 1, 0) : number + 1]
            planner.plan(*problem)

    def at_line(where):
        seen[where] += 1
        for turn in chosen.get((where, seen[where]), ()):
            if forked():
                raise KeyboardInterrupt(where, turn)

    counts, seen, recent = Counter(), Counter(), []
    tracing(lambda where: counts.update((where,)), session, Planner(PACK, learn=True))
    chosen, planner = choose(counts), Planner(PACK, learn=True)
    try:
        tracing(at_line, session, planner)
    except KeyboardInterrupt as interrupt:
        examine(planner, recent, *interrupt.args)
    assert seen == counts
    return planner, counts


def interrupt_saving(planner):
    # A copy shares its open files with the original, so here each is made before the save begins.
    def at_line(where):
        seen[where] += 1
        if (where, seen[where]) == place:
            raise KeyboardInterrupt

    counts, seen = Counter(), Counter()
    reader, writer = os.pipe()
    if forked():
        tracing(lambda where: counts.update((where,)), planner.save)
        os.write(writer, json.dumps(counts).encode())
        os._exit(0)
    counts.update(json.loads(os.read(reader, 1 << 16)))
    for place, turns in choose(counts).items():
        for turn in turns:
            if forked():
                with contextlib.suppress(KeyboardInterrupt):
                    tracing(at_line, planner.save)
                examine(planner, PROBLEMS[-1:], place[0], turn)
    return counts


# Neither the collector nor the disk is under test, and they would take most of the time.
gc.disable()
os.fsync = lambda descriptor: None
learner, planning = interrupt_planning()
print("tried", *sorted(planning | interrupt_saving(learner)))
