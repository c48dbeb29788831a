"""Retaining a whole job with its improved plan, and noting the work that has gone into it."""

from caseplan.cases.jobs import WHOLLY, Jobs
from caseplan.cases.layout import (
    ATOMS,
    GOALS,
    JOB_KEY,
    NEEDS,
    PROVED,
    SETTLED,
    SLACK,
    TAUGHT,
    WORKED,
)
from caseplan.compat import const
from caseplan.frame import Bytes, Kernel, kernel
from caseplan.learn.probes import HELD, Probes, add_probe, mark, signature_at
from caseplan.memory.admission import (
    ADMITTED,
    OVERSIZE,
    admit,
    count_lookup,
    find_draft,
    offer,
    tally,
)
from caseplan.memory.record import (
    COVER,
    DETAIL,
    JOB,
    KEY_LENGTH,
    SAVING,
    SIZE,
    USES,
    field,
    levels_dropped,
    set_field,
)
from caseplan.model.actions import run
from caseplan.model.routines import EXHAUSTED, FOUND, Part, launch
from caseplan.model.solution import LATE
from caseplan.model.states import copy, fill, holds, include
from caseplan.model.workspace import UNLIMITED
from caseplan.reuse.recall import Recall, slack_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine
    from caseplan.routes.reachability import Reachability

_AGAIN = const(0x1248)  # the uses at which a job gets the default effort once more
_LESSON = const(2)  # uses, and probes, that teaching stands for


class JobLearner(Part):
    """Call `note_job` before it."""

    problem: int  # that was last noted
    due: int  # whether there is something to learn
    stored: int  # the cost of the plan that the store is known to give for it
    worked: int  # on the plan in hand, as a record counts it
    held: int  # whether that is the problem's own job, which served with nothing added
    taught: int
    recall: Recall
    probes: Probes
    draft: Bytes
    # These two are set if jobs are skeletons.
    reachability: "Reachability | None"
    take_main_actions: Kernel


def load_job_learner(recall: Recall, probes: Probes) -> JobLearner:
    lr = JobLearner()
    lr.problem = -1
    lr.recall = recall
    lr.probes = probes
    lr.draft = probes.keeper.draft
    launch(lr, recall.w, _learn)
    return lr


def note_job(lr: JobLearner) -> None:
    """Count the lookup, and the work since the last call. No record may have moved since then."""
    r, keeper = lr.recall, lr.probes.keeper
    best, data = r.solution, keeper.store.data
    lr.due = r.problem == best.problem and best.length > 0 and best.cost < LATE
    if not lr.due:
        return
    if lr.problem != best.problem:
        lr.problem, lr.stored = best.problem, r.cost
        lr.due, lr.worked = 2, 0
        lr.held = r.own >= 0 and r.record == r.own and r.unchanged
        count_lookup(keeper, r.record)
        if r.record >= 0:
            lr.worked = data[r.record + keeper.store.key_at + JOB_KEY + WORKED]
            uses = field(data, r.record, USES)
            if r.record != r.own or r.differs:
                lr.worked = min(lr.worked, 3 * (min(best.worked, 16 * r.unit) // r.unit), WHOLLY)
            elif uses & _AGAIN and not uses & uses - 1 and lr.worked < SETTLED:
                lr.worked = 0
    if best.cost < lr.stored:
        lr.worked = 0
    more = PROVED if best.worked == UNLIMITED else min(lr.worked + best.worked // r.unit, SETTLED)
    lr.worked = max(lr.worked, more)
    best.worked = 0


def _learn(lr: JobLearner) -> "Routine":
    w, r, probes, draft = lr.w, lr.recall, lr.probes, lr.draft
    j, best, keeper = r.jobs, r.solution, probes.keeper
    store = j.store
    while True:
        due, taught = lr.due, lr.taught
        lr.due = lr.taught = False
        if not due:
            yield EXHAUSTED
            continue
        for _ in range(_LESSON if taught else due - 1):
            add_probe(probes, w.initial, ~j.signature, False)
            while not mark(probes):
                yield
        met = _begin_draft(lr)
        own = find_draft(keeper)
        served, slack = best.cost >= lr.stored, r.slack
        if best.cost != r.cost:
            copy(w.state, w.initial, w.size)
            run(w, w.state, best.steps, 0, best.length)
            slack = slack_of(j, w.state)
            w.fuel -= 20 * best.length
        w.fuel -= 500
        keeper.changed = True
        if own >= 0 and not levels_dropped(store.data, own):
            # A plan that these numbers rule out may still be the better one for others.
            body = own + store.key_at + JOB_KEY
            if taught:
                set_field(store.data, own, SAVING, TAUGHT)
            if served and lr.held:
                store.data[body + WORKED] = lr.worked
                store.data[body + SLACK] = max(slack, store.data[body + SLACK])
            if served if lr.held else slack < store.data[body + SLACK] and not taught:
                yield FOUND
                continue
        elif served and r.unchanged and r.differs < WHOLLY and met < 2 and not taught:
            yield EXHAUSTED  # another job's plan has done, and this one may never come again
            continue

        w.length = best.length
        copy(w.plan, best.steps, w.length)
        at = _write_atoms(lr, j)
        if reachability := lr.reachability:
            yield reachability
            skeleton = reachability.skeleton
            lr.take_main_actions(skeleton, best.steps, best.length, -1)
            w.length = skeleton.length
            copy(w.plan, skeleton.steps, w.length)
        if not at or at + (w.length << j.long) > len(draft) or not w.length:
            tally(keeper, OVERSIZE)
            yield EXHAUSTED
            continue
        yield
        _write_steps(lr, at)
        draft[DETAIL] = not reachability  # a skeleton has only main actions as it is
        body = store.key_at + JOB_KEY
        draft[body + WORKED], draft[body + SLACK] = lr.worked, slack
        uses, saving = max(met, 1), TAUGHT if taught else min(r.unit, TAUGHT - 1)
        saving = max(saving, field(store.data, own, SAVING) if own >= 0 else 0)
        set_field(draft, 0, USES, uses)
        set_field(draft, 0, SAVING, saving)
        offer(keeper)
        keeper.forced = taught or own >= 0
        while not (outcome := admit(keeper)):
            w.fuel -= store.end
            yield
        keeper.forced = False
        w.fuel -= store.end
        if outcome == ADMITTED:
            lr.stored, lr.held = best.cost, True
        yield FOUND if outcome == ADMITTED else EXHAUSTED


@kernel
def _begin_draft(lr: JobLearner) -> int:
    # Write the key and the cover bits. Returns how many of those are set.
    draft = lr.draft
    probes = lr.probes
    signature = lr.recall.jobs.signature
    key = probes.store.key_at
    for i in range(key):
        draft[i] = 0
    draft[KEY_LENGTH] = JOB_KEY
    draft[key] = JOB
    for i in range(1, JOB_KEY):
        draft[key + i] = signature >> 24 - 8 * i & 255
    count = 0
    for probe in range(probes.sample[HELD]):
        if signature_at(probes, probe) == signature:
            draft[COVER + (probe >> 3)] = draft[COVER + (probe >> 3)] | 1 << (probe & 7)
            count += 1
    return count


@kernel
def _write_atoms(lr: JobLearner, j: Jobs) -> int:
    # Wi is what the plan needs to be true before it adds it.
    # Returns where the steps go, or 0 if too far on.
    w = j.w
    draft = lr.draft
    wf = j.wf
    wi = j.wi
    fill(wf, 0, w.width)
    fill(wi, 0, w.width)
    for step in range(w.length):
        action = w.plan[step]
        for i in range(w.pre[action], w.pre[action + 1]):
            fact = w.pre[i]
            if not holds(wf, fact):
                include(wi, fact)
        for i in range(w.add[action], w.add[action + 1]):
            fact = w.add[i]
            include(wf, fact)
    first_test = w.sizes.positives + w.sizes.negations
    body = j.store.key_at + JOB_KEY
    at = body + ATOMS
    for part in range(2):
        count = 0
        for fact in range(first_test if part else w.facts):
            reached = not holds(w.initial, fact) or (fact < first_test and holds(wf, fact))
            wanted = holds(w.goal, fact) and reached != part
            needed = part and fact < w.sizes.positives and holds(wi, fact) & holds(w.initial, fact)
            if wanted or needed:
                if count == 255 or at + j.members + 2 > 2 * j.store.max_case:
                    return 0
                draft[at] = fact >> 8
                draft[at + j.wide] = fact & 255
                at += 1 + j.wide
                count += 1
        draft[body + (NEEDS if part else GOALS)] = count
    for i in range(j.members):
        draft[at + i] = j.order[i]
    w.fuel -= 3 * w.facts + 15 * w.length
    return at + j.members


@kernel
def _write_steps(lr: JobLearner, at: int) -> None:
    w = lr.w
    draft = lr.draft
    long = lr.recall.jobs.long
    for step in range(w.length):
        draft[at] = w.plan[step] >> 8
        draft[at + long] = w.plan[step] & 255
        at += 1 + long
    draft[SIZE] = at & 255
    draft[SIZE + 1] = at >> 8
