"""Wishes: goals that a plan meets if it can, the most important first (docs/robot.md).

The cycle is run for the hard goal, and then with each wish added in turn. A wish stays if that
gives a plan. While all stay, more and more are added at once. Those trials take the first plan that
they find, and a last run has the caller's effort.

All along, the plan in hand meets the hard goal and the wishes that have been kept. It may meet
others by chance, so what a result says of them is read from the plan itself.
"""

from caseplan.compat import const, words
from caseplan.cycle import FINDING, Cycle
from caseplan.frame import Kernel, Words
from caseplan.model.actions import cost, lift_bars, run
from caseplan.model.names import check_clock, goal_facts, read_problem, split
from caseplan.model.result import Result
from caseplan.model.routines import FOUND, IMPOSSIBLE, Part, abandon, launch
from caseplan.model.solution import LATE, NO_PLAN, ROUGH, keep, take_up
from caseplan.model.spelling import Names
from caseplan.model.states import copy, exclude, holds, include, solves
from caseplan.model.workspace import PROTECTED, UNLIMITED
from caseplan.numbers.state import Numbers
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from caseplan.model.routines import Routine

    # A fact, or -1 minus one that is forbidden; and its constant, if it is a test of numbers.
    Condition = tuple[int, int | None]

# What has come of a wish.
_UNTRIED = const(0)
_KEPT = const(1)
_REFUTED = const(2)
_GIVEN_UP = const(3)

_CONDITION = const(30)  # work


class Wishes(Part):
    """One problem's. It stands outside the cycle, and calls that."""

    negatives: int  # these three are the hard goal's
    goal: "array[int]"
    forbidden: "array[int]"
    bounds: "list[Any]"  # the tests that wishes set, with the hard goal's constants
    effort: int  # these two are the caller's, and are kept for the last run
    rival: int
    decided: int  # whether that run has begun
    expansions: int  # in the trials
    cycle: Cycle
    names: Names
    parts: Assembly
    bound_of: Kernel  # these three are of numbers.py, if a wish is about numbers
    set_bound: Kernel
    passes: Kernel
    given: "list[Any]"
    conditions: "list[list[Condition] | None]"  # None if no state of the pack meets the wish
    verdicts: "bytearray"


def read_wishes(a: Assembly, state: "Any", goal: "Any", want: "Any") -> "Callable[[Any, Any], Any]":
    """Read a problem that has wishes, and put them in charge of the cycle.

    Returns a function that tells a result of them. With no result, it is `_resume`.
    """
    if isinstance(want, (str, dict, set)):
        raise ValueError("want is a list of goals, the most important first")
    w, cycle, names = a.w, a.cycle, a.names
    state = state if isinstance(state, (str, dict, list)) else list(state)
    v = Wishes()
    v.w = w
    v.cycle = cycle
    v.names = names
    v.parts = a
    v.given = list(want)
    v.verdicts = bytearray(len(v.given))
    sides: list[bytes] = []
    v.conditions = [_read_wish(v, i, state, sides) for i in range(len(v.given))]
    read_problem(names, state, goal)
    v.negatives = w.negatives
    v.goal = w.goal[:]
    v.forbidden = w.forbidden[:]
    v.bounds = []
    if sides:
        n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
        tests = {fact for each in v.conditions for fact, bound in each or () if bound is not None}
        v.bounds = [(fact, _bound(v, fact)) for fact in tests]
        for fluent in range(n.fluents):
            for each in sides:
                n.sides[fluent] &= each[fluent]
    launch(v, w, _wish)
    cycle.calls[0] = v
    return lambda result, done: _tell(v, result) if result else _resume(v, done)


def _read_wish(
    v: Wishes, index: int, state: "Any", sides: "list[bytes]"
) -> "list[Condition] | None":
    # A list or a dict is one wish, for all of its items together.
    names = v.names
    w = names.w
    check_clock(names)
    wish = v.given[index]
    items = wish if isinstance(wish, (list, dict)) else [wish]
    facts = []
    for item in items:
        found = goal_facts(names, item, items)
        facts += found
        true = not isinstance(items, dict) or bool(items[item])
        if not found and true != (split(names, item)[0] == "not"):
            v.verdicts[index] = _REFUTED
    if v.verdicts[index]:
        return None
    first_test = w.sizes.positives + w.sizes.negations
    if max(facts + [-1]) < first_test:
        return [(fact, None) for fact in facts]
    from caseplan.numbers.state import bound_of, passes, set_bound

    v.bound_of = bound_of
    v.set_bound = set_bound
    v.passes = passes
    n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
    read_problem(names, state, items)
    sides.append(bytes(n.sides))
    return [(fact, _bound(v, fact) if fact >= first_test else None) for fact in facts]


def _wish(v: Wishes) -> "Routine":
    # After an interrupt it begins again, and the verdicts say how far it had come.
    w, c, verdicts = v.w, v.cycle, v.verdicts
    best = c.finder.solution
    while True:
        lift_bars(w, PROTECTED)
        if best.cost == NO_PLAN:
            # What remains of the last plan is a start, so that a robot does not change its mind.
            _aim(v, len(verdicts))
            copy(w.goal, best.goal, w.width)
            w.negatives = False
            best.untried = 0 if c.finder.hopeless else best.length
            while not (status := take_up(best)):
                yield
            _aim(v, 0)
            if status == FOUND and not (w.timed and cost(w, w.plan, 0, w.length) >= LATE):
                keep(best, True)
        if best.cost == NO_PLAN:
            yield _trial(v)
            if best.cost >= LATE:
                yield FOUND
                continue
            v.expansions += max(0, c.finder.expansions)
        index = streak = 0
        while index < len(verdicts):
            if verdicts[index]:
                index += 1
                continue
            yield
            end = min(index + max(1, streak >> 1), len(verdicts))
            _aim(v, end)
            if not _met(v):
                best.cost = ROUGH
                yield _trial(v)
                v.expansions += c.finder.search.expansions
            if _met(v):
                streak += end - index
                for each in range(index, end):
                    verdicts[each] = verdicts[each] or _KEPT
            else:
                streak = 0
                if end == index + 1:
                    verdicts[index] = _REFUTED if c.status == IMPOSSIBLE else _GIVEN_UP
            _keep_windfalls(v, w.state)
        _aim(v, 0)
        if not v.decided:
            best.cost = cost(w, best.steps, 0, best.length)  # so that no dearer one replaces it
            copy(best.goal, w.goal, w.width)
            c.effort = max(c.effort, v.effort)
            c.finder.rival = max(c.finder.rival, v.rival)
            c.stage = FINDING
            best.tentative = False
            v.decided = True
        yield c
        yield FOUND


def _trial(v: Wishes) -> Cycle:
    c = v.cycle
    v.effort = max(v.effort, c.effort)
    v.rival = max(v.rival, c.finder.rival)
    c.effort = c.finder.rival = 0
    c.finder.solution.tentative = True
    c.stage = FINDING
    return c


def _met(v: Wishes) -> bool:
    w, best = v.w, v.cycle.finder.solution
    lift_bars(w, PROTECTED)
    w.fuel -= 100 + 20 * best.length
    copy(w.state, w.initial, w.size)
    run(w, w.state, best.steps, 0, best.length)
    return bool(solves(w, w.state)) and not (
        w.timed and cost(w, best.steps, 0, best.length) >= LATE
    )


def _meets(v: Wishes, index: int, state: Words) -> bool:
    n: Numbers = v.w.model  # pyright: ignore[reportAssignmentType]
    conditions = v.conditions[index]
    for fact, bound in conditions or ():
        if bound is not None:  # the test may have another wish's constant
            test, other = fact - n.first_test, _bound(v, fact)
            try:
                v.set_bound(n, test, bound)
                if not v.passes(n, state, test):
                    return False
            finally:
                v.set_bound(n, test, other)
        else:
            bit = max(fact, -1 - fact)
            if holds(state, bit) == (fact < 0):
                return False
    return conditions is not None


def _keep_windfalls(v: Wishes, state: Words) -> None:
    # A wish that was given up, and that the plan meets all the same, is not lost again.
    late = LATE <= v.cycle.finder.solution.cost < ROUGH
    for index in range(0 if late else len(v.verdicts)):
        if v.verdicts[index] == _GIVEN_UP and _meets(v, index, state):
            v.verdicts[index] = _KEPT
            v.decided = False


def _outcome(v: Wishes) -> Words:
    # The state that the plan in hand ends in. A search that has been left waiting notices nothing.
    w, best = v.w, v.cycle.finder.solution
    state, fuel = words(w.size), w.fuel
    copy(state, w.initial, w.size)
    for step in range(best.length):
        action = best.steps[step]
        needs = w.needs[action]
        if needs == PROTECTED:
            w.needs[action] = 1
        run(w, state, best.steps, step, step + 1)
        w.needs[action] = needs
    w.fuel = fuel
    return state


def _resume(v: Wishes, done: int) -> bool:
    # Make sure that going on loses no wish, but to an earlier one. True if a trial is still
    # looking for its plan: it is left to do so, and the effort is for the last run.
    c = v.cycle
    searching = c.depth and not v.decided
    if done or c.finder.solution.cost != NO_PLAN:
        state = _outcome(v)
        searching = searching and not solves(v.w, state)
        _keep_windfalls(v, state)
        if not (searching or v.decided):
            abandon(c)
    if searching:
        v.effort = UNLIMITED
        v.rival = max(v.rival, c.finder.rival) or v.parts.strategy.rival or 1
    elif done:
        _aim(v, 0)
    return bool(searching)


def _aim(v: Wishes, end: int) -> None:
    # Make the goal the hard one, the wishes that have been kept, and the untried before `end`.
    w = v.w
    copy(w.goal, v.goal, w.width)
    copy(w.forbidden, v.forbidden, w.width)
    w.negatives = v.negatives
    for fact, bound in v.bounds:
        _set_bound(v, fact, bound)
    for index in range(len(v.verdicts)):
        w.fuel -= 10
        if v.verdicts[index] != _KEPT and (v.verdicts[index] or index >= end):
            continue
        for fact, bound in v.conditions[index] or ():
            w.fuel -= _CONDITION
            if fact < 0:
                fact = -1 - fact
                include(w.forbidden, fact)
                w.negatives = True
                continue
            if bound is not None and (not holds(w.goal, fact) or bound < _bound(v, fact)):
                _set_bound(v, fact, bound)
            include(w.goal, fact)
    if v.bounds and v.names.settle_numbers:
        v.names.settle_numbers()


def _bound(v: Wishes, fact: int) -> int:
    n: Numbers = v.w.model  # pyright: ignore[reportAssignmentType]
    return v.bound_of(n, fact - n.first_test)


def _set_bound(v: Wishes, fact: int, bound: int) -> None:
    n: Numbers = v.w.model  # pyright: ignore[reportAssignmentType]
    v.set_bound(n, fact - n.first_test, bound)
    exclude(v.w.initial, fact)  # until the numbers are settled


def _tell(v: Wishes, result: Result) -> None:
    result.expansions += v.expansions
    if result.status != "solved":
        return
    lost = [i for i in range(len(v.given)) if v.verdicts[i] != _KEPT]
    state = _outcome(v) if lost else v.w.state
    lost = [i for i in lost if not _meets(v, i, state)]
    # What would keep "unsolvable" from being a proof does the same to a refuted wish.
    refusal = Result()
    refusal.status = "unsolvable"
    for amend in v.parts.amendments if lost else ():
        amend(refusal)
    proved = refusal.status == "unsolvable"
    result.dropped = [v.given[i] for i in lost]
    result.given_up = [v.given[i] for i in lost if not (proved and v.verdicts[i] == _REFUTED)]
