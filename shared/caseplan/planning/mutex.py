"""Proofs that a problem's goals never hold together."""

from caseplan.compat import micropython, ptr16
from caseplan.planning.task import copy, missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    # Viper knows an instance only as `object`.
    from caseplan.planning.task import Task as object


@micropython.viper
def contradictory(task: object) -> bool:
    """Whether the goals are provably at odds.

    A mutex group binds only if the initial state keeps it, and then two goals in it are a proof.
    If all groups bind, so is a set of goals, not all true yet, in which adding any one leaves
    another false: none of them can be added last.
    """
    table = ptr16(task.mutexes)
    initial = ptr16(task.initial)
    goal = ptr16(task.goal)
    task.fuel = int(task.fuel) - 3 * table[int(task.groups)]
    for word in range(int(task.width)):
        if goal[word] & ptr16(task.forbidden)[word]:
            return True
    again = 1
    for group in range(int(task.groups)):
        true = 0
        wanted = 0
        for i in range(table[group], table[group + 1]):
            word = table[i] >> 4
            true += initial[word] >> (table[i] & 15) & 1
            wanted += goal[word] >> (table[i] & 15) & 1
        if true > 1:
            again = 0
        elif wanted > 1:
            return True
    if not again:
        return False

    table = ptr16(task.after)
    knot = ptr16(task.before)
    copy(task.before, task.goal, task.width)
    while again:
        again = 0
        for word in range(int(task.width)):
            bits = knot[word]
            fact = word << 4
            while bits:
                if bits & 1:
                    i = table[2 * fact]
                    stop = table[2 * fact + 1]
                    while i < stop and not knot[table[i] >> 4] >> (table[i] & 15) & 1:
                        i += 1
                    if i >= stop:
                        knot[word] = knot[word] ^ 1 << (fact & 15)
                        again = 1
                bits >>= 1
                fact += 1
    return int(missing(task.before, task.initial, task.width)) > 0
