"""Finding a needless step by trying the plan without each of sixteen, all at once.

Each fact has a bit for each trial, so a step is applied to all of them with a few ANDs and ORs.
That takes actions whose effects have no conditions and no numbers.
"""

from caseplan.compat import const
from caseplan.frame import kernel
from caseplan.improve.action_elimination import Elimination

_TRIALS = const(16)


@kernel
def find_at_once(t: Elimination) -> int:
    """The `find_needless` of an `Elimination`."""
    w = t.w
    pre = w.pre
    add = w.add
    delete = w.delete
    true = w.marks
    facts = w.facts
    bits = 0
    for i in range(facts):
        bits = bits >> 1 if i & 15 else w.state[i >> 4]
        true[i] = (bits & 1) * 0xFFFF
    count = w.length - t.at
    w.fuel -= facts + 15 * count
    count = count if count < _TRIALS else _TRIALS
    without = 1  # the trial that goes without this step
    for step in range(t.at, w.length):
        action = w.plan[step]
        bits = 0xFFFF ^ without
        without = without << 1 & 0xFFFF
        for i in range(pre[action], pre[action + 1]):
            bits &= true[pre[i]]
        for i in range(delete[action], delete[action + 1]):
            true[delete[i]] &= ~bits
        for i in range(add[action], add[action + 1]):
            true[add[i]] |= bits
    solved = (1 << count) - 1
    for word in range(w.width):
        forbidden = w.forbidden[word] if t.negatives else 0
        bits = t.aim[word] | forbidden
        i = word << 4
        while bits:
            if bits & 1:
                solved &= ~true[i] if forbidden >> (i & 15) & 1 else true[i]
            bits >>= 1
            i += 1
    t.needless = solved
    i = 0
    while i != count and not solved >> i & 1:
        i += 1
    return t.at + i
