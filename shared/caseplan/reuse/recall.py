"""Planning from whole plans, as the planning paper has it."""

from caseplan.cases.layout import NOTHING, Cases
from caseplan.model.events import CLOSED, LOOKED_UP, notify
from caseplan.model.routines import EXHAUSTED, FOUND, Way, launch
from caseplan.model.states import copy
from caseplan.reuse.script import Follower, load_follower
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Recall(Way):
    """Retrieves the nearest case, and searches the way to it, through its gaps and on from it."""

    cases: Cases
    follower: Follower


def load_recall(search: Search, cases: Cases) -> Recall:
    r = Recall()
    r.doubted = True
    r.cases = cases
    r.follower = load_follower(search.w, cases.script, search, search)
    launch(r, search.w, _recall)
    return r


def _recall(r: Recall) -> "Routine":
    w, cases, follower = r.w, r.cases, r.follower
    while True:
        cases.busy = False
        while not (verdict := cases.retrieve(cases, 0, w.nothing, True)):
            yield
        notify(w, LOOKED_UP, cases.record, 0)
        status = EXHAUSTED
        if verdict != NOTHING:
            follower.end = cases.length
            copy(follower.aim, w.goal, w.width)
            status = yield follower
            if status == FOUND and follower.first >= 0:
                notify(w, CLOSED, follower.first, 0)
        yield status
