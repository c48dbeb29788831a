"""Costs as the planner holds them: floating-point numbers of 30 bits, which compare as integers.

A cost below 2**25 is itself. A larger one has an exponent above its 24 bits of mantissa, as in
IEEE 754. So a penalty neither overflows a sum nor takes digits from the costs of other plans.
"""

from caseplan.compat import const
from caseplan.frame import inline, kernel
from caseplan.model.workspace import Workspace

MANTISSA = const(24)  # bits
ONE = const(1 << MANTISSA)  # in the exponent
INFINITE = const(0x3C000000)  # sums stop here
NEGATIVE = const(0x8000)  # in the high word of a rate: see prices.py


@inline
def cost_of(w: Workspace, operator: int) -> int:
    """What an operator costs, in a pack whose operators differ in that."""
    return w.costs[2 * operator] | w.costs[2 * operator + 1] << 16 if w.wide else w.costs[operator]


@inline
def plus(a: int, b: int) -> int:
    """The sum of two costs."""
    return a + b if a | b < ONE else combine(a, b, 1)


@inline
def a_little_more(cost: int, parts: int) -> int:
    """`cost`, and about one in `parts` of it."""
    return cost + min(cost, 2 * ONE) // parts


@kernel
def combine(a: int, b: int, sign: int) -> int:
    """The sum of two costs; or if `sign` is -1, the larger less the smaller."""
    larger = a if a > b else b
    smaller = a ^ b ^ larger
    exponent = (larger >> MANTISSA) - (larger >= ONE)
    other = (smaller >> MANTISSA) - (smaller >= ONE)
    if exponent - other > MANTISSA + 2:
        return larger
    # The mantissas get one more bit, to round by.
    smaller = smaller - (other << MANTISSA) << 1 >> exponent - other
    larger = (larger - (exponent << MANTISSA) << 1) + sign * smaller
    if larger >= 4 * ONE:
        larger >>= 1
        exponent += 1
    while exponent and larger < 2 * ONE:
        larger <<= 1
        exponent -= 1
    larger = (exponent << MANTISSA) + (larger + 1 >> 1)
    return larger if larger < INFINITE else INFINITE


@kernel
def add_times(w: Workspace, total: int, cost: int, count: int) -> int:
    """`total` plus `count` times `cost`."""
    while count:
        if count & 1:
            total = plus(total, cost)
        cost = plus(cost, cost)
        count >>= 1
    return total
