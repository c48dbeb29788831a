"""Saying which window a plan misses. It is imported only once one has."""

from caseplan.model.names import spell_steps
from caseplan.model.solution import Solution
from caseplan.numbers.amounts import plain
from caseplan.schedule.windows import CHANGES, FROM, Windows


def missed_fact(v: Windows) -> str:
    """What the first late step needs, after a schedule has been found late."""
    terms, fact = v.schedule.w.terms, v.needs[v.missed] & ~CHANGES
    atom = " ".join(v.names.words[word] for word in terms[terms[fact] : terms[fact + 1]])
    return "not " * (not v.needs[v.missed + 1] & 1) + atom


def missed_deadline(v: Windows, best: Solution) -> str:
    """The same as a sentence, for the plan in hand."""
    s = v.schedule
    step = " ".join(spell_steps(v.names, best.steps, s.culprit, s.culprit + 1)[0])
    if v.closed < 0:
        return "(%s) needs (%s), which no event brings about by then" % (step, missed_fact(v))
    time = plain((v.events[v.closed + FROM] - s.now) * v.ticks[1], v.ticks[0])
    return "(%s) misses its deadline: it needs (%s), which ends at %s" % (
        step,
        missed_fact(v),
        time,
    )
