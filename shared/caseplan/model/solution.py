"""The best plan in hand. It is always valid, so planning can be stopped at any time."""

from caseplan.compat import const, room, words
from caseplan.frame import Frame, Words, kernel
from caseplan.model.actions import cost, run
from caseplan.model.events import STARTED, notify
from caseplan.model.routines import EXHAUSTED, FOUND, RUNNING
from caseplan.model.states import copy, holds, move, solves
from caseplan.model.workspace import Workspace

NO_PLAN = const(0x3FFFFFFF)  # as a cost
ROUGH = const(0x3FFFFFFE)  # the cost of a plan that any finished one replaces
LATE = const(0x38000000)  # and from here up to it, of one that misses a time window
INVALID = const(-1)


class Solution(Frame):
    cost: int
    length: int  # the steps outlast the problem, since the next one may continue them
    untried: int  # endings of them, for `take_up`
    furthest: int  # the most steps of one that ran
    resumed: int  # and where that one begins
    first: int  # these two bound the old steps that a repair is to go on from
    end: int
    problem: int  # changes with the state or the goal
    tentative: int  # whether the goal is only being tried, for a wish
    worked: int  # by the passes since they last gained, which learning is yet to hear of
    version: int  # changes with the steps, so that a pass knows if it may go on where it was
    seed: int  # of the random choices that are made to improve them
    w: Workspace
    steps: Words
    goal: Words  # that they were made for


def load_solution(w: Workspace) -> Solution:
    s = Solution()
    s.w = w
    s.cost = NO_PLAN
    s.steps = room(w.most_steps)
    s.goal = words(w.width)
    return s


def begin_problem(s: Solution) -> None:
    """Call this when the state or the goal has changed."""
    s.problem = s.problem + 1 & 0xFFFFFF
    notify(s.w, STARTED, 0, 0)


@kernel
def draw(s: Solution, count: int) -> int:
    """A number below `count`, at random."""
    s.seed = s.seed * 221 + 12345 & 0x3FFFFF
    return (s.seed >> 7) * count >> 15


@kernel
def keep(s: Solution, rough: int) -> int:
    """Replay `w.plan`, and keep it if it is cheaper, or as cheap and shorter. Return its cost.

    A `rough` plan is kept only in place of none. Returns INVALID if the replay fails.
    """
    w = s.w
    length = w.length
    w.fuel -= 20 * length
    copy(w.state, w.initial, w.size)
    if run(w, w.state, w.plan, 0, length) < length or not solves(w, w.state):
        return INVALID
    price = ROUGH if rough else cost(w, w.plan, 0, length)
    if price < s.cost or (price == s.cost and length < s.length):
        if w.timed and not rough:
            w.sorter(w.payer, w.plan, length)
        s.cost = NO_PLAN  # in case of an interrupt
        copy(s.steps, w.plan, length)
        copy(s.goal, w.goal, w.width)
        s.length = length
        s.version = s.version + 1 & 0xFFFFFF
        s.cost = price
    return price


@kernel
def take_up(s: Solution) -> int:
    """Put the shortest ending of the plan that solves the problem into `w.plan`."""
    w = s.w
    while s.untried:
        if w.fuel <= 0:
            return RUNNING
        s.untried -= 1
        first = stop = s.untried
        action = s.steps[first]
        for i in range(w.pre[action], w.pre[action + 1]):
            if not holds(w.initial, w.pre[i]):
                break
        else:
            copy(w.state, w.initial, w.size)
            stop = run(w, w.state, s.steps, first, s.length)
        w.fuel -= 15 + 10 * (stop - first)
        if stop - first > s.furthest:
            s.furthest = stop - first
            s.resumed = first
        if stop == s.length and solves(w, w.state):
            w.length = stop - first
            move(w.plan, 0, s.steps, first, w.length)
            return FOUND
    return EXHAUSTED
