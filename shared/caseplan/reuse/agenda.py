"""The order in which to pursue a set of facts, and searching for one of them."""

from caseplan.compat import const, words
from caseplan.frame import Bytes, Words, kernel
from caseplan.model.routines import Part
from caseplan.model.states import copy, holds, include
from caseplan.model.workspace import Workspace
from caseplan.search.best_first import Search

PLAIN_TRIES = const(2)  # after these, a fact is searched for together with those before it
MOST_TRIES = const(4)
EXPANSIONS = const(300)  # for one fact
GUARDED_EXPANSIONS = const(60)  # fewer: the facts before it may rule it out


class Agenda(Part):
    """A fact goes before those that are false whenever it has just been added.

    Among the facts that are free to go next, the one of lowest causal rank does.
    """

    count: int
    facts: Words
    tries: Bytes  # by fact; while ordering, the facts that precede it
    guard: Words  # what the fact being pursued should leave alone
    search: Search


def load_agenda(a: Agenda, w: Workspace, search: Search) -> None:
    a.facts = words(w.facts)
    a.tries = bytearray(w.facts)
    a.guard = words(w.width)
    a.search = search


def aim_at(a: Agenda, fact: int, together: bool, allowed: int) -> Search:
    """The search, set for `fact`, alone or `together` with the facts before it."""
    w, search = a.w, a.search
    copy(w.target, a.guard if together else w.nothing, w.width)
    include(w.target, fact)
    search.allowed = allowed
    search.negatives = False
    return search


@kernel
def order(a: Agenda, wanted: Words) -> None:
    """Put the facts of `wanted` in order, each with no tries yet."""
    w = a.w
    facts = a.facts
    waits = a.tries
    ranks = w.ranks
    after = w.after
    count = 0
    for word in range(w.width):
        bits = wanted[word]
        fact = word << 4
        while bits:
            if bits & 1:
                waits[fact] = 0
                at = count
                while at and ranks[facts[at - 1]] > ranks[fact] | 1:
                    facts[at] = facts[at - 1]
                    at -= 1
                facts[at] = fact
                count += 1
            bits >>= 1
            fact += 1
    # The first round counts what each fact waits for. The second takes one that waits for none.
    for turn in range(2 * count):
        done = turn - count
        if done < 0:
            fact = facts[turn]
        else:
            at = done
            while at != count and waits[facts[at]]:
                at += 1
            at = at if at != count else done  # a cycle
            fact = facts[at]
            while at != done:
                facts[at] = facts[at - 1]
                at -= 1
            facts[done] = fact
        change = 1 if done < 0 else 255
        for i in range(after[2 * fact], after[2 * fact + 1]):
            at = after[i]
            waits[at] = waits[at] + change & 255
    for at in range(count):
        waits[facts[at]] = 0
    a.count = count
    w.fuel -= count * (count + 40)


@kernel
def next_fact(a: Agenda, inherited: Words) -> int:
    """The first fact that `w.state` lacks, or -1. The guard is `inherited` and those before it."""
    w = a.w
    state = w.state
    guard = a.guard
    w.fuel -= 200
    for i in range(w.width):
        guard[i] = inherited[i] & state[i]
    for i in range(a.count):
        fact = a.facts[i]
        if not holds(state, fact):
            a.tries[fact] += 1
            return fact
        include(guard, fact)
    return -1
