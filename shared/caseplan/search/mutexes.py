"""Proofs that a problem's goals never hold together."""

from caseplan.frame import Words, kernel
from caseplan.model.states import copy, exclude, holds, missing
from caseplan.model.workspace import Workspace


@kernel
def contradictory(w: Workspace, groups: Words, knot: Words) -> int:
    """Whether the goals are provably at odds. `knot` is a set to work in.

    A mutex group binds only if the initial state keeps it, and then two goals in it are a proof.
    If all groups bind, so is a set of goals, not all true yet, in which adding any one leaves
    another false: none of them can be added last.
    """
    initial = w.initial
    goal = w.goal
    w.fuel -= 3 * groups[w.sizes.groups]
    for i in range(w.width):
        if goal[i] & w.forbidden[i]:
            return True
    binding = True
    for group in range(w.sizes.groups):
        true = wanted = 0
        for i in range(groups[group], groups[group + 1]):
            fact = groups[i]
            true += holds(initial, fact)
            wanted += holds(goal, fact)
        if true > 1:
            binding = False
        elif wanted > 1:
            return True
    if not binding:
        return False

    after = w.after
    copy(knot, goal, w.width)
    again = True
    while again:
        again = False
        fact = 0
        while fact < w.facts:
            if not knot[fact >> 4]:
                fact |= 15
            elif holds(knot, fact):
                for i in range(after[2 * fact], after[2 * fact + 1]):
                    if holds(knot, after[i]):
                        break
                else:
                    exclude(knot, fact)
                    again = True
            fact += 1
    return missing(knot, initial, w.width)
