"""The FF heuristic: a plan for the problem without its deletes.

To evaluate `w.trial`: `begin`, then `explore` until it is true, then `extract`. Meanwhile `w.marks`
holds each fact's supporter, and `w.queue` the facts in the order reached.
"""

from caseplan.compat import const, words
from caseplan.frame import Bytes, Frame, Kernel, Words, inline, kernel
from caseplan.model.actions import action_of
from caseplan.model.states import exclude, holds, include
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# A fact's supporter is an operator or one of these.
GIVEN = const(0xFFFD)
WANTED = const(0xFFFE)  # in the target, and not reached yet
UNREACHED = const(0xFFFF)

MOST_HELPERS = const(255)
NO_HOP = const(255)


class Relaxed(Frame):
    head: int  # of the queue
    tail: int
    left: int  # facts of the target not reached yet
    negatives: int  # whether the forbidden facts must be deleted too
    helpers: int
    has_firsts: int
    first_test: int  # see numbers.py
    work: int  # done since it was last set to 0
    w: Workspace
    # Fact: the operators that need it; last, those that need none. `users` has the offsets of the
    # rows in `hops`. Each byte is added to the operator before, and NO_HOP names none.
    users: Words
    hops: Bytes
    firsts: Words  # in a very large pack, the operator that each row starts from, in place of 0
    unmet: Bytes  # each operator's preconditions that are not reached yet
    plan: Words  # last operator first
    helpful: Words  # the actions of the plan that apply at once
    wanted: Words
    stuck: Words  # the forbidden facts that no reached operator deletes
    explorer: Kernel
    # From resources.py, if the pack has numbers.
    reach_tests: Kernel
    again: Kernel


def load_relaxed(w: Workspace, pack: "Pack") -> Relaxed:
    """The caller sets `explorer`: one of breadth.py and cheapest.py."""
    r = Relaxed()
    r.w = w
    r.first_test = w.sizes.positives + w.sizes.negations
    r.users = pack.read_words(b"USER")
    r.hops = pack.read(b"HOPS")
    r.firsts = pack.read_words(b"FRST", True)
    r.has_firsts = len(r.firsts)
    r.unmet = bytearray(w.operators)
    r.plan = words(w.facts + 1)
    r.helpful = words(min(w.facts + 1, MOST_HELPERS))
    r.wanted = words(w.width)
    r.stuck = words(w.width)
    return r


@inline
def explore(r: Relaxed) -> int:
    """Reach more facts, until the fuel is spent. True when finished."""
    return r.explorer(r)


@inline
def reached(w: Workspace, fact: int) -> bool:
    """Whether the last exploration reached `fact`."""
    return w.marks[fact] < WANTED


@kernel
def begin(r: Relaxed, target: Words, negatives: int) -> None:
    """Start exploring towards `target`; to the very end if there are `negatives`."""
    w = r.w
    needs = w.needs
    unmet = r.unmet
    i = w.operators
    while i:
        i -= 1
        unmet[i] = needs[i]
    supporter = w.marks
    queue = w.queue
    queue[0] = w.facts  # stands for "true", which an operator without preconditions needs
    supporter[w.facts] = GIVEN
    tail = 1
    left = r.negatives = negatives
    for word in range(w.width):
        r.wanted[word] = sought = target[word]
        true = w.trial[word]
        end = i + 16 if i + 16 < w.facts else w.facts
        while i < end:
            if true & 1:
                supporter[i] = GIVEN
                queue[tail] = i
                tail += 1
            else:
                supporter[i] = UNREACHED - (sought & 1)
                left += sought & 1
            true >>= 1
            sought >>= 1
            i += 1
    r.head = 0
    r.tail = tail
    r.left = left


@kernel
def extract(r: Relaxed) -> int:
    """Collect the relaxed plan. Return its length, or -1 at a dead end."""
    w = r.w
    count = _deleters(r) if r.negatives else 0
    if count < 0 or r.left > r.negatives:
        return -1
    pre = w.pre
    supporter = w.marks
    queue = w.queue
    plan = r.plan
    wanted = r.wanted
    r.helpers = done = 0
    at = r.tail
    while True:
        # Walk the queue backwards, so that a fact is met after all that need it.
        while done == count:
            at -= 1
            fact = queue[at]
            operator = supporter[fact]
            if operator == GIVEN:
                w.fuel -= 2 * w.facts + w.operators
                return count
            if holds(wanted, fact) and not r.unmet[operator]:
                r.unmet[operator] = 1  # it is in the plan
                plan[count] = operator
                count += 1
        operator = plan[done]
        done += 1
        ready = r.helpers < MOST_HELPERS
        for i in range(pre[operator], pre[operator + 1]):
            fact = pre[i]
            if supporter[fact] != GIVEN:
                include(wanted, fact)
                ready = False
        if ready:
            r.helpful[r.helpers] = action_of(w, operator)
            r.helpers += 1


@kernel
def _deleters(r: Relaxed) -> int:
    # Begin the plan with an operator to delete each forbidden fact: if possible, one that applies.
    w = r.w
    pre = w.pre
    delete = w.delete
    stuck = r.stuck
    for i in range(w.width):
        stuck[i] = w.forbidden[i] & w.trial[i]
    count = 0
    for later in range(2):
        for operator in range(w.operators):
            for i in range(delete[operator], delete[operator + 1]):
                if holds(stuck, delete[i]) and not r.unmet[operator]:
                    for j in range(pre[operator], pre[operator + 1]):
                        if not later and w.marks[pre[j]] != GIVEN:
                            break
                    else:
                        exclude(stuck, delete[i])
                        r.plan[count] = operator
                        count += 1
    w.fuel -= 6 * w.operators
    for i in range(w.width):
        if stuck[i]:
            return -1
    return count
