"""Exploring the relaxed problem cheapest first, by the additive estimate."""

from array import array

from caseplan.frame import kernel
from caseplan.search.relaxed import FAR, GIVEN, NO_HOP, UNREACHED, WANTED, Relaxed


def by_cost(r: Relaxed) -> None:
    """Make this the way that `r` explores."""
    r.distance = array("i", range(r.w.facts + 1))
    r.explorer = _explore


@kernel
def _explore(r: Relaxed) -> int:
    # A distance's lowest bit marks a fact of the target, which counts only once it is settled.
    w = r.w
    hops = r.hops
    unmet = r.unmet
    distance = r.distance
    pre = w.pre
    add = w.add
    supporter = w.marks
    queue = w.queue
    head = r.head
    tail = r.tail
    fuel = w.fuel
    for i in range(0 if head else tail):
        distance[queue[i]] = 0
    while head < tail and r.left and fuel > 0:
        fact = queue[head]
        if supporter[fact] != GIVEN:
            least = distance[fact]
            for i in range(head + 1, tail):
                if distance[queue[i]] < least:
                    other = queue[i]
                    queue[i] = fact
                    fact = other
                    least = distance[fact]
            queue[head] = fact
            fuel -= tail - head
            r.left -= least & 1
        head += 1
        operator = r.firsts[fact] if r.has_firsts else 0
        fuel -= 2 * (r.users[fact + 1] - r.users[fact]) + 2
        for i in range(r.users[fact], r.users[fact + 1]):
            hop = hops[i]
            operator += hop
            if hop == NO_HOP:
                continue
            hop = unmet[operator] - 1 & 255
            unmet[operator] = hop
            if hop:
                continue
            # Even, and a little above the cost, so that no action is taken for nothing.
            total = 8 * w.costs[operator] + 2
            for j in range(pre[operator], pre[operator + 1]):
                total += distance[pre[j]] & (FAR - 1)
            total = total if total < FAR else FAR - 1
            fuel -= 20
            for j in range(add[operator], add[operator + 1]):
                fact = add[j]
                if fact >= r.first_test:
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
    r.head = head
    r.tail = tail
    r.work = r.work + w.fuel - fuel & 0xFFFFFFF
    w.fuel = fuel
    return head == tail or not r.left
