"""A stream of jobs such as a machine gets: a few often, most seldom, and none quite the same.

The first 30 problems are its routines, of which the nth comes with weight 1/n. Each job has the
numbers of a problem drawn at random, apart from those that its goal names. One job in four has one
goal changed, and one in ten one sensed fact. No routine comes twice in a row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from caseplan_host.task import Problem

ROUTINES = 30


def routines(problems: Sequence[Problem], sensed: Sequence[str], seed: int) -> Iterator[Problem]:
    """The endless stream."""
    random, usual, last = Random(seed), range(min(ROUTINES, len(problems))), -1
    facts = sorted({fact for each in problems for fact in each.state if fact[0] in sensed})
    goals = sorted({literal for each in problems for literal in each.goals[0]})
    while True:
        (number,) = random.choices(usual, [(n != last) / (n + 1) for n in usual])
        job, last = problems[number], number
        named = {atom for bounds in job.bounds for bound in bounds for atom, _ in bound.terms}
        pairs = zip(job.values, random.choice(problems).values, strict=True)
        job = replace(job, values=tuple(old if old[0] in named else new for old, new in pairs))
        if random.random() < 0.25:
            goal = job.goals[0]
            taken = {atom[-1] for atom, _ in goal}
            changes = [
                (old, new)
                for old in goal
                for new in goals
                if new[0][:-1] == old[0][:-1] and len(old[0]) > 2 and new[0][-1] not in taken
            ]
            if changes:
                old, new = random.choice(changes)
                job = replace(job, goals=(tuple(new if each == old else each for each in goal),))
        if facts and random.random() < 0.1:
            job = replace(job, state=tuple(sorted({*job.state} ^ {random.choice(facts)})))
        yield job
