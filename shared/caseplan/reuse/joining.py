"""Getting onto a job's plan from a state that is off it.

A state is as far from the plan as the fewest facts that it lacks for some ending of the plan to
run. Greedy search by that estimate aims at every step at once, and needs no relaxed plans.
"""

from caseplan.compat import const, words
from caseplan.frame import Words, kernel
from caseplan.model.routines import FOUND, FULL, RUNNING, Part, launch
from caseplan.model.solution import Solution
from caseplan.model.states import copy, exclude, holds, include, missing
from caseplan.model.workspace import GAP
from caseplan.reuse.script import Follower
from caseplan.search.best_first import NEW, clear, expand, from_the_start, next_state, trace_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_TO_FINISH = const(400)  # expansions, for the goals that the job lacks


class Joining(Part):
    """Makes a plan from the old steps that the solution names, which served `w.target`."""

    states: int  # that it may look at
    least: int  # facts that any of them lacks
    exact: int  # whether regression is, as it is without numbers and conditional effects
    wi: Words
    needed: Words
    solution: Solution
    follower: Follower


def load_joining(follower: Follower, solution: Solution, wi: Words) -> Joining:
    p = Joining()
    p.wi = wi
    p.needed = words(len(wi))
    p.solution = solution
    p.follower = follower
    w = follower.w
    p.exact = not w.fluents and w.operators == w.actions
    launch(p, w, _join)
    return p


def _join(p: Joining) -> "Routine":
    w, f = p.w, p.follower
    s, usual = f.search, f.allowed
    while True:
        copy(f.kept, w.target, w.width)
        copy(f.aim, w.goal, w.width)
        clear(from_the_start(s, p.states))
        p.least = _lacks(p)
        f.allowed = _TO_FINISH
        if p.least and p.exact:
            s.lookahead = s.relaxed.helpers = 0
            while not (status := _search(p)):
                yield
            if status != FOUND:  # the follower is to head for the step that was nearest at first
                f.allowed = usual
                clear(from_the_start(s, 0))
            _lacks(p)
        f.end = p.solution.end + 1
        s.lookahead = True
        yield (yield f)


@kernel
def _search(p: Joining) -> int:
    s = p.follower.search
    while (status := next_state(s)) == NEW:
        lacks = _lacks(p)
        if not lacks:
            return trace_back(s)
        if lacks < p.least:
            p.least = lacks
        if lacks > p.least + 1 and s.allowed > 0:  # such states would fill the arena
            s.allowed -= 1
            s.steps = -1
        elif expand(s, lacks) != RUNNING:
            return FULL
    return status


@kernel
def _lacks(p: Joining) -> int:
    # The estimate for `w.trial`. The follower is set to that step; the last of several.
    w = p.w
    best = p.solution
    f = p.follower
    state = w.trial
    needed = p.needed
    f.at = best.first
    if not (p.exact or missing(p.wi, state, w.width)):
        return 0
    copy(needed, f.kept, w.width)
    least = lacks = missing(needed, state, w.width)
    joint = at = best.end
    w.fuel -= 8 * (at - best.first)
    while at > best.first:
        at -= 1
        step = best.steps[at]
        if step == GAP:
            return 0
        for i in range(w.add[step], w.add[step + 1]):
            fact = w.add[i]
            lacks -= holds(needed, fact) > holds(state, fact)
            exclude(needed, fact)
        for i in range(w.pre[step], w.pre[step + 1]):
            fact = w.pre[i]
            lacks += not holds(needed, fact) | holds(state, fact)
            include(needed, fact)
        if lacks < least:
            least = lacks
            joint = at
    f.at = joint
    return least
