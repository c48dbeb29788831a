"""Learning from a finished problem, and saving what has been learned."""

from caseplan.cases.abstraction import abstract
from caseplan.cases.jobs import Jobs
from caseplan.cases.layout import Cases
from caseplan.learn.jobs import JobLearner, load_job_learner, note_job
from caseplan.learn.probes import Probes, load_probes, mark
from caseplan.memory.admission import Keeper, load_keeper
from caseplan.memory.editing import settle
from caseplan.memory.store import HAS_JOBS, OPTIONS
from caseplan.model.routines import FOUND, Part, launch
from caseplan.reuse.recall import Recall
from caseplan.saving import Saver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.model.routines import Routine
    from caseplan.pack import Pack


class Learner(Part):
    keeper: Keeper
    probes: Probes
    jobs: JobLearner
    goals: "Part | None"
    saver: "Saver"
    sections: "Any"  # all that learning changes in a pack


def load_learner(
    recall: Recall, cases: "Cases | None", lifted: int, longest: int, pack: "Pack"
) -> "tuple[Learner, Callable[[], bool]]":
    """The learner, and the function that saves. A case for a goal has up to `longest` bytes."""
    w, jobs = recall.w, recall.jobs
    store = jobs.store
    store.memo[OPTIONS] |= HAS_JOBS << 8
    lr = Learner()
    keeper = lr.keeper = load_keeper(store, _abstracter(jobs, lifted), longest)
    probes = lr.probes = load_probes(w, keeper, cases, pack)
    probes.lifted = lifted
    lr.jobs = load_job_learner(recall, probes)
    lr.sections = (
        (b"CASE", store.data),
        (b"LRND", b""),
        (b"MEMO", store.memo),
        (b"PROB", probes.sample),
    )
    lr.saver = Saver(pack)
    launch(lr, w, _learn)
    return lr, _saver(lr)


def _abstracter(jobs: Jobs, lifted: int) -> "Callable[[Any, int], Any]":
    # A closure would keep the function that made it from being unloaded.
    return lambda data, at: abstract(jobs, lifted, data, at)


def _saver(lr: Learner) -> "Callable[[], bool]":
    return lambda: _save(lr)


def make_whole(lr: Learner) -> None:
    """Finish any change to the store that was cut short."""
    fuel = lr.w.fuel
    settle(lr.keeper)
    lr.w.fuel = 0x3FFFFFFF
    mark(lr.probes)
    lr.w.fuel = fuel


def _save(lr: Learner) -> bool:
    if not lr.keeper.changed:
        return False
    make_whole(lr)
    lr.saver.save(lr.sections, b"CASE", lr.keeper.store.end)
    lr.keeper.changed = False
    return True


def _learn(lr: Learner) -> "Routine":
    while True:
        settle(lr.keeper)
        while not mark(lr.probes):
            yield
        # The offsets of records hold only until the store changes.
        note_job(lr.jobs)
        if lr.goals:
            yield lr.goals
        yield lr.jobs
        yield FOUND
