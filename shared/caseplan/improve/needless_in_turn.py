"""Finding a needless step by running the plan without it. That suits any kind of action."""

from caseplan.frame import kernel
from caseplan.improve.action_elimination import Elimination
from caseplan.model.actions import first_rule, run
from caseplan.model.states import copy, fill, holds, meets


@kernel
def find_in_turn(t: Elimination) -> int:
    """The `find_needless` of an `Elimination`. A trial ends once it has lost a goal for good."""
    w = t.w
    add = w.add
    makers = w.marks  # how many steps may add each fact
    if not t.at:
        fill(makers, 0, w.facts)
        for step in range(w.length):
            first = first_rule(w, w.plan[step])
            for rule in range(first - 1, first_rule(w, w.plan[step] + 1)):
                operator = w.plan[step] if rule < first else rule
                for i in range(add[operator], add[operator + 1]):
                    makers[add[i]] = makers[add[i]] | 1 + (makers[add[i]] & 1)
        w.fuel -= (w.facts >> 1) + 10 * w.length
    t.needless = False
    stop = t.at
    w.fuel -= 15
    while stop < w.length:
        first = first_rule(w, w.plan[stop])
        for rule in range(first - 1, first_rule(w, w.plan[stop] + 1)):
            operator = w.plan[stop] if rule < first else rule
            for i in range(add[operator], add[operator + 1]):
                fact = add[i]
                if makers[fact] == 1 and holds(t.aim, fact) > holds(t.origin, fact):
                    return t.at + 1
        if stop == t.at:
            copy(w.trial, w.state, w.size)
        first = stop
        stop = run(w, w.trial, w.plan, stop + 1, w.length)
        w.fuel -= 30 * (stop - first)
    t.needless = meets(w, w.trial, t.aim, t.negatives)
    return t.at + 1 - t.needless
