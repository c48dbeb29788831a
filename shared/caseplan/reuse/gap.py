"""Refilling a gap, one fact at a time, from other cases."""

from caseplan.cases.layout import HARMFUL, NOTHING, Cases
from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.actions import extend
from caseplan.model.events import GUARDED, LOOKED_UP, SEARCHED, notify
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, launch
from caseplan.model.states import copy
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
from caseplan.search.best_first import Search, at_odds
from caseplan.search.relaxed import GIVEN, Relaxed, begin, explore, reached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

MOST_STONES = const(24)  # for one script


class Gap(Agenda):
    """Brings about `w.target`.

    If no case reaches a fact, it goes back along a relaxed plan for it to a fact that some case
    does reach: a stepping stone. So short cases serve deep piles and long routes.
    """

    stones: int  # how many more there may be
    inherited: Words  # the goals to leave alone
    cases: "Cases | None"  # None while only searching


def load_gap(search: Search, inherited: Words) -> Gap:
    g = Gap()
    load_agenda(g, search.w, search)
    g.inherited = inherited
    launch(g, search.w, _refill)
    return g


def _refill(g: Gap) -> "Routine":
    w, search = g.w, g.search
    r = search.relaxed
    while True:
        cases = g.cases
        order(g, w.target)
        status = FOUND
        first = crossing = -1  # where the stones began, and the fact that they lead to
        while status == FOUND:
            fact = next_fact(g, g.inherited)
            if first >= 0 and fact != crossing:
                notify(w, SEARCHED, first, crossing)
                first = -1
            if fact < 0:
                break
            tries = g.tries[fact]
            stone = fact if cases and tries <= PLAIN_TRIES else -1
            while cases and stone >= 0:
                while not (verdict := cases.retrieve(cases, stone, g.guard, False)):
                    yield
                if stone == fact or verdict != NOTHING:
                    notify(w, LOOKED_UP, cases.record, stone)
                if verdict >= HARMFUL:
                    break
                if stone == fact:
                    if not g.stones or (not search.screened and at_odds(search)):
                        stone = -1
                        break
                    aim_at(g, fact, False, 0)
                    copy(w.trial, w.state, w.size)
                    begin(r, w.target, False)
                    r.work = 0
                    while not explore(r):
                        yield
                    search.expansions += reached(w, fact)
                stone = _hardest_need(r, stone) if reached(w, stone) else -1

            if cases and stone >= 0:
                if stone != fact:
                    g.stones -= 1
                    g.tries[fact] -= 1
                    first, crossing = w.length if first < 0 else first, fact
                status = FOUND if extend(w, cases.script, 0, cases.length) >= 0 else FULL
            elif tries > MOST_TRIES:
                status = EXHAUSTED
            else:
                length = w.length
                together = tries > PLAIN_TRIES
                status = yield aim_at(
                    g, fact, together, GUARDED_EXPANSIONS if together else EXPANSIONS
                )
                if status == FOUND:
                    notify(w, GUARDED if together else SEARCHED, length, fact)
        yield status


@kernel
def _hardest_need(r: Relaxed, fact: int) -> int:
    # The last to be reached of what a fact's supporter needs, or -1 if all of it holds.
    w = r.w
    operator = w.marks[fact]
    at = r.tail - 1
    while w.marks[w.queue[at]] != GIVEN:
        for i in range(w.pre[operator], w.pre[operator + 1]):
            if w.pre[i] == w.queue[at]:
                return w.pre[i]
        at -= 1
    return -1
