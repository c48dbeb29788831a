"""Building a tour leg by leg. A leg is the steps up to the next *mark*: a goal that nothing undoes.

It follows the legs of an old plan where it can. Elsewhere it goes to the nearest mark, or among
several to the one that is farthest from the start, so that it works its way back. When a number
runs out, it returns to the last place from which it can refill.
"""

from caseplan.compat import const
from caseplan.frame import Bytes, Words, kernel
from caseplan.model.actions import cost, extend, first_rule, run
from caseplan.model.costs import INFINITE, combine, plus
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, Part
from caseplan.model.solution import Solution, draw
from caseplan.model.states import copy, digest, exclude, fill, holds, include, missing, solves
from caseplan.model.workspace import GAP, spent
from caseplan.search.uniform_cost import UniformCost, begin, expand, take, trail_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_MOST_REFILLS = const(6)  # in a row, after which no more marks are met than before
_MOST_REPEATS = const(20)  # of a step that refills by a little


class Tour(Part):
    """Makes `w.plan`. The caller sets the first four fields.

    For each mark of the old plan, `w.queue` has where its leg begins and `w.marks` where it ends.
    """

    at: int  # in the old plan, which is in `solution.steps`
    end: int
    bound: int  # the most that the tour may cost, or INFINITE; with a bound it chooses at random
    surveys: int  # whether `remoteness` must be that of this problem
    surveyed: int  # the problem that it is of
    searches: int  # legs that were not the old plan's
    start: int  # steps that lead to `refilled`
    trail: int  # the best way that this search has found, or 0
    least: int  # its cost
    merit: int
    slack: int  # how much more than the cheapest it may cost
    solution: Solution
    search: UniformCost
    marks: Words
    supplies: Words  # the tests on numbers that moving and marking use up
    scarce: Words  # those that are to be made good
    refilled: Words  # a state
    remoteness: Bytes  # of each mark: how many lesser distances from the start there are


def build(t: Tour) -> "Routine":
    """The routine of a `Tour`."""
    w, u, best = t.w, t.search, t.solution
    while True:
        copy(w.state, w.initial, w.size)
        copy(t.refilled, w.initial, w.size)
        w.length = t.searches = t.start = refills = 0
        if t.surveys and t.surveyed != best.problem:
            _begin_survey(t)
            while not _survey(t):
                yield
            t.surveyed = best.problem
        _index(t)
        fewest = INFINITE
        status = FOUND
        while status == FOUND:
            while not _follow(t):
                yield
            if solves(w, w.state):
                break
            left = _aim(t)
            if left < fewest:
                fewest, refills = left, 0
            t.searches += 1
            if t.bound == INFINITE:
                _keep_order(t)
            _set_out(t, left)
            while not (status := _seek(t)):
                yield
            stuck = not t.trail and status == EXHAUSTED and _find_scarce(t)
            refills += bool(stuck)
            while stuck and refills <= _MOST_REFILLS:
                copy(u.wanted, t.scarce, w.width)
                _set_out(t, -1)
                while not _seek(t):
                    yield
                if t.trail or not _take_back(t):
                    break
            status = FOUND if t.trail and _take(t, stuck) else EXHAUSTED
            if t.bound != INFINITE and spent(w):
                status = FULL
        yield status


@kernel
def _mark_of(t: Tour, action: int, facts: Words) -> int:
    # One of `facts` that the action may add, or -1.
    w = t.w
    if action == GAP:
        return -1
    first = first_rule(w, action)
    for rule in range(first - 1, first_rule(w, action + 1)):
        operator = action if rule < first else rule
        for i in range(w.add[operator], w.add[operator + 1]):
            if holds(facts, w.add[i]):
                return w.add[i]
    return -1


@kernel
def _aim(t: Tour) -> int:
    # Want the marks that `w.state` lacks, and count them.
    w = t.w
    wanted = t.search.wanted
    for i in range(w.width):
        wanted[i] = w.goal[i] & t.marks[i] & ~w.state[i]
    w.fuel -= 10 + w.width
    return missing(wanted, w.nothing, w.width)


@kernel
def _index(t: Tour) -> None:
    w = t.w
    wanted = t.search.wanted
    fill(w.marks, t.end, w.facts)
    for i in range(w.width):
        wanted[i] = (w.goal[i] | t.solution.goal[i]) & t.marks[i] & ~w.initial[i]
    first = mark = t.at
    for at in range(t.at, t.end):
        start = first
        while (mark := _mark_of(t, t.solution.steps[at], wanted)) >= 0:
            exclude(wanted, mark)
            w.queue[mark] = start
            w.marks[mark] = first = at + 1
    w.fuel -= 12 * (t.end - t.at) + (w.facts >> 2)


@kernel
def _leg_end(t: Tour) -> int:
    # Of the old leg at `t.at`, if it leads to a wanted mark, or else 0.
    w = t.w
    for at in range(t.at, t.end):
        w.fuel -= 6
        action = t.solution.steps[at]
        mark = _mark_of(t, action, t.search.wanted)
        if mark >= 0:
            return at + 1 if w.queue[mark] == t.at and w.marks[mark] == at + 1 else 0
    return 0


@kernel
def _follow(t: Tour) -> int:
    # Take old legs for as long as they serve. False if the fuel runs out first.
    w = t.w
    steps = t.solution.steps
    wanted = t.search.wanted
    if t.at == t.end:
        return True
    mark = 0
    left = _aim(t)
    while t.at != t.end:
        if w.fuel <= 0:
            return False
        stop = _leg_end(t) if left else t.end
        w.fuel -= 20 * (stop - t.at) if stop else 0
        if not left or stop > t.at + 1:
            copy(w.trial, w.state, w.size)
            if run(w, w.trial, steps, t.at, stop) != stop or not (left or solves(w, w.trial)):
                break
        if not stop or extend(w, steps, t.at, stop) != stop:
            break
        t.at = stop
        while (mark := _mark_of(t, steps[stop - 1], wanted)) >= 0:
            exclude(wanted, mark)
            left -= 1
    return True


@kernel
def _keep_order(t: Tour) -> None:
    # Want only the old plan's next mark, if it has one.
    wanted = t.search.wanted
    for at in range(t.at, t.end):
        mark = _mark_of(t, t.solution.steps[at], wanted)
        if mark >= 0:
            fill(wanted, 0, t.w.width)
            include(wanted, mark)
            return


@kernel
def _begin_survey(t: Tour) -> None:
    for fact in range(t.w.facts):
        t.remoteness[fact] = 255
    _set_out(t, _aim(t))
    t.search.bound = INFINITE - 1
    t.search.beyond = True


@kernel
def _survey(t: Tour) -> int:
    u = t.search
    status = mark = 0
    while (status := expand(u)) == FOUND:
        t.merit += u.cost != t.least and t.merit < 255
        t.least = u.cost
        while (mark := _mark_of(t, u.action, u.wanted)) >= 0:
            exclude(u.wanted, mark)
            t.remoteness[mark] = t.merit
    return status


@kernel
def _set_out(t: Tour, left: int) -> None:
    # Begin the search for one of so many marks, or with -1 for a refill.
    w = t.w
    u = t.search
    u.whole = not left
    u.beyond = t.trail = t.merit = t.slack = 0
    u.bound = INFINITE - 1
    if t.bound != INFINITE and not w.timed:
        price = cost(w, w.plan, 0, w.length)
        w.fuel -= w.length >> 1
        u.bound = combine(t.bound, price, -1) if price < t.bound else 0
        t.slack = left > 1 and t.searches == 1
    copy(w.trial, w.state, w.size)
    begin(u)


@kernel
def _seek(t: Tour) -> int:
    w = t.w
    u = t.search
    status = 0
    while (status := expand(u)) == FOUND:
        merit = 0
        mark = _mark_of(t, u.action, u.wanted)
        if mark >= 0:
            merit = 2 * t.remoteness[mark]
            for i in range(w.add[u.action], w.add[u.action + 1]):
                merit += holds(u.wanted, w.add[i]) << 9
        if t.bound != INFINITE:
            merit = draw(t.solution, 99) if t.slack else merit + draw(t.solution, 5)
        if not t.trail or merit > t.merit or (u.cost < t.least and not t.slack):
            t.trail = trail_of(u)
            t.least = u.cost
            t.merit = merit
            price = plus(u.cost, u.cost) if t.slack else u.cost
            u.bound = price if price < u.bound else u.bound
    return status


@kernel
def _take(t: Tour, refill: int) -> int:
    w = t.w
    u = t.search
    if not take(u, t.trail):
        return False
    end = w.length
    if not refill:
        mark = _mark_of(t, w.plan[end - 1], u.wanted)
        t.at = w.marks[mark] if mark >= 0 else t.end
        return u.whole or missing(u.wanted, w.state, w.width) < missing(
            u.wanted, w.nothing, w.width
        )
    for _ in range(_MOST_REPEATS):
        before = digest(w.state, w.size)
        if extend(w, w.plan, end - 1, end) != end:
            break
        if digest(w.state, w.size) == before:
            w.length -= 1
            break
    t.at = t.end
    t.start = w.length
    copy(t.refilled, w.state, w.size)
    return True


@kernel
def _find_scarce(t: Tour) -> int:
    # The supplies that are lacking now, or else where the last search ended.
    w = t.w
    now = missing(t.supplies, w.state, w.width)
    for i in range(w.width):
        t.scarce[i] = t.supplies[i] & ~(w.state[i] if now else w.trial[i])
    return missing(t.scarce, w.nothing, w.width)


@kernel
def _take_back(t: Tour) -> int:
    # Undo the last leg. False if there is none.
    w = t.w
    if not w.length:
        return False
    w.length -= 1
    while w.length and _mark_of(t, w.plan[w.length - 1], t.marks) < 0:
        w.length -= 1
    if w.length < t.start:
        t.start = 0
        copy(t.refilled, w.initial, w.size)
    copy(w.state, t.refilled, w.size)
    run(w, w.state, w.plan, t.start, w.length)
    w.fuel -= 30 * (w.length - t.start)
    return True
