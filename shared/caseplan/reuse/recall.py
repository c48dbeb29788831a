"""Planning from a whole job: retrieve the nearest, and adapt its plan.

The plan is joined where the state is nearest to it, and search refills its gaps. If that fails, or
if it is a skeleton, it is repaired just as the last problem's plan is.
"""

from caseplan.cases.jobs import OUT_OF_REACH, WHOLLY, Jobs, compare, find_job, read_job
from caseplan.cases.layout import JOB_KEY, PROVED, SLACK, TAUGHT, WORKED
from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.memory.record import SAVING, USES, field, levels_dropped, size_of
from caseplan.model.events import RECALLED, notify
from caseplan.model.routines import EXHAUSTED, FOUND, Part, Way, launch
from caseplan.model.solution import LATE, NO_PLAN, Solution, keep
from caseplan.model.states import holds, solves
from caseplan.model.workspace import GAP, UNLIMITED, allow, work_left
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine
    from caseplan.reuse.joining import Joining

_FEW_JOBS = const(6)
_TO_SEARCH = const(60000)  # work
_TO_JOIN = const(50)  # states
_TO_JOIN_TAUGHT = const(2000)


class Recall(Part):
    """It keeps the plans that it makes, and answers FOUND if there was one."""

    own: int  # the record with the problem's signature, or -1
    record: int  # the one whose plan was cheapest, or -1
    signature: int  # of that
    cost: int  # of its plan
    differs: int  # in sixteenths
    unchanged: int  # whether that plan served with nothing added
    worked: int  # by the passes, since they last made it cheaper
    provable: int  # whether it is soon proved to be the cheapest
    slack: int  # at its end: see `slack_of`
    uses: int  # of it, up to 4
    unit: int  # a sixteenth of the default effort
    problem: int  # as in the solution; -1 if this one is no job to learn
    answered: int  # the same, in any case
    only_own: int
    jobs: Jobs
    solution: Solution
    search: Search
    elimination: Elimination
    joining: "Joining | None"  # None if jobs are skeletons
    repair: "Way | None"


def load_recall(jobs: Jobs, solution: Solution, search: Search, elimination: Elimination) -> Recall:
    r = Recall()
    r.jobs = jobs
    r.solution = solution
    r.search = search
    r.elimination = elimination
    r.record = r.problem = -1
    launch(r, jobs.w, _recall)
    return r


def _recall(r: Recall) -> "Routine":
    w, j, best = r.w, r.jobs, r.solution
    store = j.store
    while True:
        r.record, r.cost = -1, NO_PLAN
        r.problem = -1 if best.untried or best.tentative or w.barred & 2 else best.problem
        r.answered = best.problem
        nearest = r.own = find_job(j)
        least = _fit(r, nearest, False) if nearest >= 0 else OUT_OF_REACH
        record = store.jobs if least and not r.only_own else store.end
        compared = 0
        # If costs depend on numbers, any job in reach may be the cheapest, so each is adapted.
        while record < store.end or least < OUT_OF_REACH:
            if record < store.end and not (j.priced and least < OUT_OF_REACH):
                compared += 1
                if (differs := _fit(r, record, compared > _FEW_JOBS)) < least:
                    least, nearest = differs, record
                record = record + size_of(store.data, record) if least else store.end
                yield
                continue
            if least:
                _fit(r, nearest, False)
            status = EXHAUSTED
            length = 0
            taught = field(store.data, nearest, SAVING) == TAUGHT
            # Another's job may take about as much work as `Finder` will take off the effort.
            left, limit = work_left(w), 4 * r.unit + _TO_SEARCH * bool(r.joining)
            limit = UNLIMITED if nearest == r.own or taught else limit
            allow(w, limit)
            if _lay_out(r, nearest):
                if joining := r.joining:
                    joining.states = _TO_JOIN_TAUGHT if taught else _TO_JOIN
                    _serves(j, w.target)
                    status = yield joining
                if r.repair and not (status == FOUND and solves(w, w.state)):
                    _serves(j, w.target)
                    status = yield r.repair
                length = w.length
            left = max(left - limit + work_left(w), 0)
            allow(w, left)
            if status == FOUND and solves(w, w.state):
                as_it_was = not (least or r.search.expansions)
                slack = slack_of(j, w.state)
                if r.joining and not (as_it_was and w.size == w.width):
                    yield eliminate(r.elimination, w.initial, w.goal, w.negatives)
                if (price := keep(best, False)) < r.cost:
                    r.cost, r.slack = price, slack
                    r.unchanged = not r.search.expansions and w.length == length
                    _judge(r, nearest, least)
            least = OUT_OF_REACH
        if r.record >= 0:
            notify(w, RECALLED, r.record, 0)
        yield FOUND if r.record >= 0 else EXHAUSTED


def _fit(r: Recall, record: int, hurried: bool) -> int:
    # Compare a job under the names that suit it best, and leave those in force.
    j = r.jobs
    j.renamed = False
    # Renaming is dear. In a full store it is mostly for the jobs that have come again.
    rare = record != r.own and field(j.store.data, record, USES) < 2
    if not j.members or (rare and hurried):
        return compare(j, record)
    plain = OUT_OF_REACH
    for by_order in range(record == r.own, -1, -1):
        if not by_order and not (plain := compare(j, record)):
            return 0
        j.rename(j.model, record, by_order)
        j.renamed = True
        differs = compare(j, record)
        if not differs or (differs < plain and not by_order):
            return differs
        j.renamed = False
    return compare(j, record)


def _lay_out(r: Recall, record: int) -> bool:
    # Put a job's steps after the last plan's, and a gap after them. False if there is no room.
    best = r.solution
    while not (end := read_job(r.jobs, r.jobs.store.data, record, best.steps, best.length)):
        if not best.length or best.cost != NO_PLAN:
            return False
        best.length = 0
    best.first, best.end = best.length, end
    best.steps[end] = GAP
    return True


def _judge(r: Recall, record: int, differs: int) -> None:
    # Say how far the plan from a job is to be trusted.
    j = r.jobs
    data = j.store.data
    body = record + j.store.key_at + JOB_KEY
    r.record = record
    r.signature = data[body - 3] << 16 | data[body - 2] << 8 | data[body - 1]
    r.solution.seed = field(data, record, USES)
    r.uses = min(r.solution.seed, 4)
    r.worked = data[body + WORKED] * r.unit
    r.provable = data[body + WORKED] == PROVED
    if record != r.own or differs or r.w.barred & 2:
        differs += WHOLLY - j.reach + differs * bool(r.joining)
    if levels_dropped(data, record) or r.slack > data[body + SLACK] or not (differs or r.unchanged):
        differs = WHOLLY  # search has filled it in, or its numbers are not what they were
    doubted = differs and r.repair and r.repair.trusting and not r.repair.trusted
    delicate = j.priced or (r.w.timed and r.joining)  # a small change may call for another plan
    if doubted or r.cost >= LATE or (delicate and record != r.own):
        differs = WHOLLY
    r.differs = min(differs, WHOLLY)


@kernel
def slack_of(j: Jobs, state: Words) -> int:
    """How many comparisons of numbers hold. If more do than before, there may be a cheaper way."""
    w = j.w
    count = 0
    for fact in range(w.sizes.positives + w.sizes.negations, w.facts):
        count += holds(state, fact)
    return count if count < 255 else 255


@kernel
def _serves(j: Jobs, goals: Words) -> None:
    # The problem's goals that the job had too.
    for i in range(j.w.width):
        goals[i] = j.w.goal[i] & (j.wf[i] | j.wi[i])
