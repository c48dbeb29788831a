"""Exploring the relaxed problem cheapest first, by the additive estimate."""

from caseplan.frame import kernel
from caseplan.model.costs import cost_of, plus
from caseplan.model.workspace import widen
from caseplan.search.relaxed import GIVEN, NO_HOP, UNREACHED, WANTED, Relaxed


def by_cost(r: Relaxed) -> None:
    """Make this the way that `r` explores."""
    widen(r.w, r.w.facts + 1)
    r.explorer = _explore


@kernel
def _explore(r: Relaxed) -> int:
    # A distance's lowest bit marks a fact of the target, which counts only once it is settled.
    w = r.w
    hops = r.hops
    unmet = r.unmet
    distance = w.integers  # of each fact
    pre = w.pre
    add = w.add
    first_test = r.first_test
    supporter = w.marks
    queue = w.queue
    head = r.head
    tail = r.tail
    fuel = w.fuel
    for i in range(0 if head else tail):
        distance[queue[i]] = 0
    while head < tail and r.left and fuel > 0:
        fact = queue[head]
        least = distance[fact]
        if supporter[fact] != GIVEN:
            # The nearest fact is next. None is nearer than the last one was.
            floor = distance[queue[head - 1]] | 1
            i = head
            while least > floor and (i := i + 1) != tail:
                if distance[queue[i]] < least:
                    other = queue[i]
                    queue[i] = fact
                    fact = other
                    least = distance[fact]
            queue[head] = fact
            fuel -= i - head
            r.left -= least & 1
        head += 1
        operator = r.firsts[fact] if r.has_firsts else 0
        i = r.users[fact]
        stop = r.users[fact + 1]
        fuel -= 2 * (stop - i) + 2
        while i != stop:
            hop = hops[i]
            operator += hop
            i += 1
            if hop == NO_HOP:
                continue
            hop = unmet[operator] - 1 & 255
            unmet[operator] = hop
            if hop:
                continue
            resume = i  # `i` serves all the loops, so that it is given a register
            # Even, and a little above the cost, so that no action is taken for nothing.
            total = (cost_of(w, operator) << w.finer | 1) + 1
            for i in range(pre[operator], pre[operator + 1]):
                least = distance[pre[i]] & -2
                total = plus(total, least)
            total &= -2
            fuel -= 20
            for i in range(add[operator], add[operator + 1]):
                fact = add[i]
                if fact >= first_test:
                    tail = r.reach_tests(w.model, r, operator, total, tail)
                    break
                if supporter[fact] >= WANTED:
                    distance[fact] = total | UNREACHED - supporter[fact]
                    supporter[fact] = operator
                    queue[tail] = fact
                    tail += 1
                elif total + 1 < distance[fact]:
                    distance[fact] = total | distance[fact] & 1
                    supporter[fact] = operator
            i = resume
    r.head = head
    r.tail = tail
    r.work = r.work + w.fuel - fuel & 0xFFFFFFF
    w.fuel = fuel
    return head == tail or not r.left
