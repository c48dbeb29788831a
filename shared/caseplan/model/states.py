"""Sets of facts, which are bits in an array of words. A state is such a set, then its numbers."""

from caseplan.frame import Words, inline, kernel
from caseplan.model.workspace import Workspace


@inline
def holds(state: Words, fact: int) -> int:
    """1 if `fact` is in `state`, else 0."""
    return state[fact >> 4] >> (fact & 15) & 1


@inline
def include(state: Words, fact: int) -> None:
    """Put `fact` into `state`."""
    state[fact >> 4] = state[fact >> 4] | 1 << (fact & 15)


@inline
def exclude(state: Words, fact: int) -> None:
    """Take `fact` out of `state`."""
    state[fact >> 4] = state[fact >> 4] & ~(1 << (fact & 15))


@kernel
def copy(target: Words, source: Words, count: int) -> None:
    """Copy `count` words."""
    while count:
        count -= 1
        target[count] = source[count]


@kernel
def move(target: Words, to: int, source: Words, at: int, count: int) -> None:
    """Copy `count` words from `source[at]` on to `target[to]` on, the lowest first."""
    for i in range(at, at + count):
        target[to] = source[i]
        to += 1


@kernel
def fill(target: Words, value: int, count: int) -> None:
    """Set `count` words."""
    while count:
        count -= 1
        target[count] = value


@kernel
def digest(state: Words, count: int) -> int:
    """A hash of `count` words, of 16 bits."""
    code = 0
    for i in range(count):
        code = (code + state[i] & 0xFFFF) * 8093 >> 3 & 0xFFFF
    return code


@kernel
def missing(wanted: Words, state: Words, width: int) -> int:
    """Count the facts of `wanted` that `state` lacks."""
    count = 0
    while width:
        width -= 1
        bits = wanted[width] & ~state[width]
        while bits:
            bits &= bits - 1
            count += 1
    return count


@kernel
def meets(w: Workspace, state: Words, wanted: Words, negatives: int) -> int:
    """Whether `state` has all of `wanted`, and with `negatives` no forbidden fact."""
    for i in range(w.width):
        if wanted[i] & ~state[i] or (negatives and w.forbidden[i] & state[i]):
            return False
    return True


@inline
def solves(w: Workspace, state: Words) -> int:
    """Whether `state` meets the problem's goal."""
    return meets(w, state, w.goal, w.negatives)
