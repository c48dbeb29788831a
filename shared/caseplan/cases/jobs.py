"""Cases for whole jobs: finding the one for a problem, and measuring how far off the others are.

A problem's *signature* is a hash of its facts and its goal. It leaves out the names of
interchangeable objects, and the numbers that only limit what can be done, such as a battery's.
"""

from caseplan.cases.layout import (
    ATOMS,
    GAP_BYTE,
    GOALS,
    JOB_KEY,
    TAUGHT,
    ground_step,
    job_atom,
    job_atoms_end,
    signature_of,
)
from caseplan.compat import const, words
from caseplan.frame import Bytes, Frame, Kernel, Words, kernel
from caseplan.memory.record import SAVING, field, size_of
from caseplan.memory.store import Store
from caseplan.model.states import fill, holds, include, missing
from caseplan.model.workspace import GAP, Workspace

# How much a job differs from the problem, in sixteenths.
WHOLLY = const(16)
OUT_OF_REACH = const(0x1000)
_ON_ROUTES = const(14)
WITH_GAPS = const(8)
_FEW = const(4)  # goals

# What a problem says of a fact.
TRUE = const(1)
WANTED = const(2)
_FORBIDDEN = const(4)


class Jobs(Frame):
    signature: int
    surroundings: int  # a hash of the map's edits, which is part of it
    events: int  # and of the problem's events
    priced: int  # whether costs depend on numbers. They are then part of it too
    reach: int  # the most by which one may differ. Being another's job makes up the rest
    count: int  # of the problem's facts in `w.queue`; `w.marks` has what it says of each
    wide: int  # whether an atom takes two bytes
    long: int  # and whether a step does
    members: int  # interchangeable objects
    renamed: int  # whether a job is being read with other names for them
    w: Workspace
    store: Store
    wf: Words  # of the job that was last compared
    wi: Words
    margin: Kernel  # `evaluate`, if the pack has numbers
    # From symmetry.py, if there are `members`.
    order: Bytes  # the problem's members, by class and then by colour
    model: Frame
    sign: Kernel
    rename: Kernel
    rename_fact: Kernel
    rename_action: Kernel


def load_jobs(w: Workspace, store: Store) -> Jobs:
    j = Jobs()
    j.w = w
    j.store = store
    j.reach = _ON_ROUTES
    j.wide = w.facts > 256
    j.long = w.actions > 255
    j.wf = words(w.width)
    j.wi = words(w.width)
    return j


@kernel
def stir(code: int, more: int) -> int:
    """A hash of two numbers, of 24 bits."""
    code = (code ^ more) & 0xFFFFFF
    code = (code & 0x3FFF) * 40503 + (code >> 14) * 300007 + 0x2545F
    return (code ^ code >> 13) & 0xFFFFFF


@kernel
def list_facts(j: Jobs) -> None:
    """Set `count`."""
    w = j.w
    first_test = w.sizes.positives + w.sizes.negations
    count = 0
    for word in range(w.width):
        fact = word << 4
        bits = w.initial[word] | w.goal[word] | w.forbidden[word]
        while bits:
            if bits & 1 and (fact < first_test or holds(w.goal, fact)):
                said = holds(w.initial, fact) | holds(w.goal, fact) * WANTED
                said |= holds(w.forbidden, fact) * _FORBIDDEN
                if fact >= first_test:
                    margin = j.margin(w.model, w.initial, fact - first_test)
                    said |= stir(0, margin) & 0xFFF8
                w.queue[count] = fact
                w.marks[count] = said
                count += 1
            bits >>= 1
            fact += 1
    j.count = count
    w.fuel -= 12 * count


@kernel
def find_job(j: Jobs) -> int:
    """Work the problem's signature out. Returns the record that has it, or -1."""
    w = j.w
    list_facts(j)
    code = j.sign(j.model) if j.members else 0
    for i in range(0 if j.members else j.count):
        code = code + stir(stir(1, w.queue[i]), w.marks[i]) & 0xFFFFFF
    for i in range(w.width, w.size if j.priced else 0):
        code = stir(code, w.initial[i])
    j.signature = stir(code, j.surroundings ^ j.events)
    store = j.store
    at = store.jobs
    while at < store.end:
        if signature_of(store, store.data, at) == j.signature:
            return at
        at += size_of(store.data, at)
    return -1


@kernel
def compare(j: Jobs, record: int) -> int:
    """Set `wf` and `wi` to a job's. Returns how much it differs in them."""
    w = j.w
    data = j.store.data
    body = record + j.store.key_at + JOB_KEY
    goals = data[body + GOALS]
    fill(j.wf, 0, w.width)
    fill(j.wi, 0, w.width)
    count = other = 0
    at = body + ATOMS
    while at < job_atoms_end(data, body, j.wide):
        fact = job_atom(data, at, j.wide)
        if j.renamed:
            fact = j.rename_fact(j.model, fact)
        if count < goals:
            include(j.wf, fact)
            other += fact >= w.sizes.positives + w.sizes.negations and holds(w.initial, fact)
        else:
            include(j.wi, fact)
        at += 1 + j.wide
        count += 1
    w.fuel -= 60 + 4 * count + 4 * w.width
    for i in range(w.width):
        w.trial[i] = j.wf[i] | w.initial[i]
    other += missing(j.wf, w.goal, w.width) + missing(w.goal, w.trial, w.width)
    false = missing(j.wi, w.initial, w.width)
    needs = count - goals
    differs = (WHOLLY * other + goals) // (goals + 1) + (2 * WHOLLY * false + needs) // (needs + 1)
    # A plan that was taught is worth joining from any start.
    if differs > j.reach and (other or field(data, record, SAVING) != TAUGHT):
        return OUT_OF_REACH
    few = other < 2 * goals and other <= _FEW + (goals >> 3)  # or repair takes longer than planning
    return differs if few or not other else OUT_OF_REACH


@kernel
def read_job(j: Jobs, data: Bytes, record: int, steps: Words, count: int) -> int:
    """Write a job's steps from `steps[count]` on. Returns their end, or 0 if there is no room."""
    body = record + j.store.key_at + JOB_KEY
    at = job_atoms_end(data, body, j.wide) + j.members
    end = record + size_of(data, record)
    j.w.fuel -= 3 * (end - at)
    while at < end:
        if count + 1 >= j.w.most_steps:
            return 0
        action = GAP
        if data[at] != GAP_BYTE:
            action = ground_step(data, at) if j.long else data[at]
            if j.renamed:
                action = j.rename_action(j.model, action)
            at += j.long
        steps[count] = action
        at += 1
        count += 1
    return count
