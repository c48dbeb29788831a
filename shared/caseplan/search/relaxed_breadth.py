"""Exploring the relaxed problem breadth first, where all actions cost the same."""

from caseplan.frame import kernel
from caseplan.search.relaxed import NO_HOP, UNREACHED, WANTED, Relaxed


def by_breadth(r: Relaxed) -> None:
    """Make this the way that `r` explores."""
    r.explorer = explore_by_breadth


@kernel
def explore_by_breadth(r: Relaxed) -> int:
    """`explore`, as if every action cost the same."""
    w = r.w
    users = r.users
    hops = r.hops
    unmet = r.unmet
    add = w.add
    supporter = w.marks
    queue = w.queue
    head = r.head
    tail = r.tail
    left = r.left
    fuel = w.fuel
    while head < tail and left and fuel > 0:
        fact = queue[head]
        head += 1
        i = users[fact]
        stop = users[fact + 1]
        fuel -= 2 * (stop - i) + 2
        operator = r.firsts[fact] if r.has_firsts else 0
        while i != stop:
            hop = hops[i]
            operator += hop
            i += 1
            if hop == NO_HOP:
                continue
            hop = unmet[operator] - 1 & 255
            unmet[operator] = hop
            if not hop:
                resume = i  # `i` serves both loops, so that it is given a register
                for i in range(add[operator], add[operator + 1]):
                    fact = add[i]
                    if supporter[fact] >= WANTED:
                        left -= UNREACHED - supporter[fact]
                        supporter[fact] = operator
                        queue[tail] = fact
                        tail += 1
                i = resume
    r.head = head
    r.tail = tail
    r.left = left
    r.work = r.work + w.fuel - fuel & 0xFFFFFFF
    w.fuel = fuel
    return head == tail or not left
