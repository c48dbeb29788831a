"""The main actions for one goal, from a case or else from search, with no routes among them."""

from caseplan.cases.layout import CLEAN, Cases
from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.actions import extend, run
from caseplan.model.events import GUARDED, LOOKED_UP, REUSED, notify
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, Part
from caseplan.model.states import copy, fill, holds, include, meets, move
from caseplan.model.workspace import GAP
from caseplan.routes.shortest_paths import bar_moves
from caseplan.routes.skeleton import Skeleton, fitting
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_EXPANSIONS = const(40)


class Subplanner(Part):
    """Extends the plan from `w.state` to `w.target`, which `choose` sets."""

    fact: int
    left: int  # goals that `w.state` lacks
    seed: int  # breaks ties between goals
    observed: int  # whether this is for the first plan
    charge: int  # what a case takes off the effort, so that it brings the end sooner
    searches: int  # whether to, if no case fits
    skeleton: Skeleton
    search: Search
    before: Words  # `w.state`, as it was given
    guard: Words  # the goals to leave alone
    urgent: Words  # the goals that came to a dead end when they were taken late
    cases: "Cases | None"


def find_subplan(e: Subplanner) -> "Routine":
    """The routine of a `Subplanner`."""
    w, search, cases = e.w, e.search, e.cases
    while True:
        first, event, status = w.length, GUARDED, EXHAUSTED
        copy(e.before, w.state, w.size)
        if cases:
            cases.busy = False
            while not (verdict := cases.retrieve(cases, e.fact, e.guard, False)):
                yield
            if e.observed:
                notify(w, LOOKED_UP, cases.record, e.fact)
            if verdict == CLEAN:
                event = REUSED
                status = FOUND if extend(w, cases.script, 0, cases.length) >= 0 else FULL
        if status == EXHAUSTED and e.searches and cases and not e.observed and _one_step(e):
            status = FOUND  # the pass often needs this, and no probe defends a case for it
        w.allowance -= e.charge * (status == FOUND and not e.observed)
        if status == EXHAUSTED and e.searches:
            bar_moves(e.skeleton.routes)
            search.allowed, search.negatives = _EXPANSIONS, False
            screened, search.screened = search.screened, True  # proofs are for the real task
            status = yield search
            search.screened = screened
            at = w.length - 1
            while status == FOUND and at > first and not _begin_at(e, first, at):
                at -= 1
                if w.fuel <= 0:
                    yield
        if status == FOUND and e.observed:
            notify(w, event, first, e.fact)
        yield status


@kernel
def _one_step(e: Subplanner) -> int:
    # Take an action that reaches the target at once, if there is one.
    w = e.w
    for k in range(w.makers[e.fact], w.makers[e.fact + 1]):
        w.fuel -= 10 + (w.size >> 2)
        copy(w.trial, w.state, w.size)
        if run(w, w.trial, w.makers, k, k + 1) > k and meets(w, w.trial, w.target, False):
            return extend(w, w.makers, k, k + 1) > k
    return False


@kernel
def _begin_at(e: Subplanner, first: int, at: int) -> int:
    # Greedy search may set off the wrong way. Drop the steps before `at`, if the rest will do.
    w = e.w
    steps = w.queue
    count = w.length - at
    if count > w.facts:
        return False
    copy(w.trial, e.before, w.size)
    for i in range(count):
        action = fitting(e.skeleton, w.plan[at + i], w.trial, 0)
        steps[i] = action if action >= 0 else GAP
        w.fuel -= 20
        if run(w, w.trial, steps, i, i + 1) == i:
            return False
    if not meets(w, w.trial, w.target, False):
        return False
    move(w.plan, first, steps, 0, count)
    copy(w.state, w.trial, w.size)
    w.length = first + count
    return True


@kernel
def choose(e: Subplanner) -> int:
    """Set `fact` to the goal to take next, and return `left`.

    A goal is late if it held at the start, or if reaching another would undo it. Those come last.
    Of the rest, the first is one that needs nothing more, then an urgent one, then the nearest.
    """
    w = e.w
    state = w.state
    late = e.guard
    copy(late, w.origin, w.width)
    e.left = 0
    for fact in range(w.facts):
        if holds(w.goal, fact) and not holds(state, fact):
            w.queue[e.left] = fact
            e.left += 1
            for i in range(w.after[2 * fact], w.after[2 * fact + 1]):
                other = w.after[i]
                include(late, other)
    w.fuel -= w.facts >> 1
    least = 0x3FFFFFFF
    e.fact = 0
    for i in range(e.left):
        fact = w.queue[i]
        score = _lacks(e, fact)
        if score > 1 and not holds(e.urgent, fact):
            score += 0x400
        score = (score | holds(late, fact) << 12) << 4 | fact * e.seed >> 8 & 15
        if score < least:
            least = score
            e.fact = fact
    fact = e.fact
    if holds(late, fact):
        fill(late, 0, w.width)
    for i in range(w.width):
        w.target[i] = late[i] = w.goal[i] & state[i] & ~late[i]
    include(w.target, fact)
    return e.left


@kernel
def _lacks(e: Subplanner, goal: int) -> int:
    # Twice the fewest facts that an operator for `goal` lacks, and 1 for each comparison.
    w = e.w
    least = 0x200
    for k in range(w.makers[goal], w.makers[goal + 1]):
        count = 0
        for i in range(w.pre[w.makers[k]], w.pre[w.makers[k] + 1]):
            fact = w.pre[i]
            if not holds(w.state, fact):
                count += 1 + (fact < w.sizes.positives + w.sizes.negations)
        least = count if count < least else least
        w.fuel -= 5
    return least
