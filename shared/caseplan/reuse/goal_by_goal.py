"""Planning one goal at a time: from a case, else from a gap and an achiever, else by search."""

from caseplan.cases.layout import CLEAN, GAPPED, GOAL_STEPS, HARMFUL, NOTHING, Cases
from caseplan.compat import words
from caseplan.frame import Words, kernel
from caseplan.model.actions import extend
from caseplan.model.costs import cost_of, plus
from caseplan.model.events import (
    CLOSED,
    GUARDED,
    LOOKED_UP,
    OPENED,
    REUSED,
    REWOUND,
    SEARCHED,
    notify,
)
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, IMPOSSIBLE, RUNNING, Way, launch
from caseplan.model.states import copy, holds, include
from caseplan.model.workspace import AVOIDED, GAP, Workspace
from caseplan.reuse.agenda import (
    EXPANSIONS,
    GUARDED_EXPANSIONS,
    MOST_TRIES,
    PLAIN_TRIES,
    Agenda,
    aim_at,
    load_agenda,
    next_fact,
    order,
)
from caseplan.reuse.gap import MOST_STONES, Gap, load_gap
from caseplan.reuse.script import Follower, load_follower
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Chain(Agenda):
    """Works down the goal agenda."""

    gaps: int  # whether to make up a case, if none fits
    gap: Gap
    follower: Follower
    before: Words  # the state to return to if a script comes to nothing


class GoalByGoal(Way):
    """A chain that is called with its own settings, so that cases and search can share one."""

    gaps: int
    chain: Chain
    cases: "Cases | None"


def load_chain(search: Search) -> Chain:
    w = search.w
    c = Chain()
    load_agenda(c, w, search)
    gap = c.gap = load_gap(search, c.guard)
    c.follower = load_follower(w, words(GOAL_STEPS), search, gap)
    c.before = words(w.size)
    launch(c, w, _chain)
    return c


def load_goal_by_goal(chain: Chain, cases: "Cases | None", gaps: int) -> GoalByGoal:
    way = GoalByGoal()
    way.doubted = bool(cases)
    way.chain = chain
    way.cases = cases
    way.gaps = gaps
    launch(way, chain.w, _way)
    return way


def _way(way: GoalByGoal) -> "Routine":
    while True:
        way.chain.gaps = way.gaps
        way.chain.gap.cases = way.cases
        yield (yield way.chain)


def _chain(c: Chain) -> "Routine":
    w = c.w
    while True:
        cases = c.gap.cases
        if cases:
            cases.busy = cases.backwards = False
        order(c, w.goal)
        restarts = c.count
        status = FOUND
        while status == FOUND and (fact := next_fact(c, w.nothing)) >= 0:
            first, tries = w.length, c.tries[fact]
            careful = tries == PLAIN_TRIES  # it was undone, so it should undo no other now
            together = tries > PLAIN_TRIES
            verdict = NOTHING
            if cases and not together:
                while not (verdict := cases.retrieve(cases, fact, c.guard, True)):
                    yield
                notify(w, LOOKED_UP, cases.record, fact)
                if verdict == CLEAN or (verdict == HARMFUL and not careful):
                    status = FOUND if extend(w, cases.script, 0, cases.length) >= 0 else FULL
                    notify(w, REUSED, first, fact)
                    continue

            status = EXHAUSTED if tries > MOST_TRIES else RUNNING
            if careful and verdict != GAPPED:
                aim_at(c, fact, False, GUARDED_EXPANSIONS).spared = c.guard
                status = yield c.search
                status = _settle(w, status, GUARDED, first, fact)
            if not status and not together and _open_script(c, fact, verdict == GAPPED):
                status = _settle(w, (yield c.follower), CLOSED, first, fact)
                if not status:
                    _rewind(w, first, c.before)
            if not status:
                status = yield aim_at(c, fact, together, EXPANSIONS)
                _settle(w, status, GUARDED if together else SEARCHED, first, fact)

            # At a dead end, earlier goals used up something that this one needs. Let it go first.
            if status == EXHAUSTED and not together and c.facts[0] != fact and restarts > 1:
                restarts -= 1
                _promote(c, fact)
                _rewind(w, 0, w.initial)
                status = FOUND
        yield status


def _settle(w: Workspace, status: int, event: int, first: int, fact: int) -> int:
    # The status if it is final, or RUNNING to try the next means.
    if status == FOUND:
        notify(w, event, first, fact)
    return status if status == FOUND or status == IMPOSSIBLE else RUNNING


def _open_script(c: Chain, fact: int, retrieved: bool) -> bool:
    # Give the follower the case just retrieved, or else a gap and the best achiever of `fact`.
    w, follower, cases = c.w, c.follower, c.gap.cases
    if cases and retrieved:
        follower.end = cases.length
        copy(follower.script, cases.script, cases.length)
    elif c.gaps and (operator := _achiever(w, fact)) >= 0:
        follower.end = 2 + (w.size > w.width)  # with numbers, once may not be enough
        follower.script[0] = follower.script[2] = GAP
        follower.script[1] = operator
    else:
        return False
    copy(follower.aim, w.nothing, w.width)
    include(follower.aim, fact)
    copy(c.before, w.state, w.size)
    c.gap.stones = MOST_STONES
    notify(w, OPENED, retrieved, fact)
    return True


def _rewind(w: Workspace, length: int, state: Words) -> None:
    w.length = length
    copy(w.state, state, w.size)
    notify(w, REWOUND, 0, 0)


def _promote(c: Chain, fact: int) -> None:
    # Put `fact` first, and forget all tries.
    facts, held = c.facts, fact
    for at in range(c.count):
        c.tries[facts[at]] = 0
        if held >= 0:
            facts[at], held = held, facts[at] if facts[at] != fact else -1


@kernel
def _achiever(w: Workspace, goal: int) -> int:
    # The cheapest operator that adds `goal`, or -1. A precondition that it lacks counts as one
    # more action.
    makers = w.makers
    pre = w.pre
    best = -1
    least = 0x3FFFFFFF
    for k in range(makers[goal], makers[goal + 1]):
        operator = makers[k]
        price = cost_of(w, operator) if w.weighted else 0
        for i in range(pre[operator], pre[operator + 1]):
            if not holds(w.state, pre[i]):
                price = plus(price, w.sizes.mean_cost)
        if price < least and w.needs[operator] != AVOIDED:
            least = price
            best = operator
        w.fuel -= 10
    return best
