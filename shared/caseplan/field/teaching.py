"""Storing a plan that was made elsewhere."""

from caseplan.field.replay import first_failure
from caseplan.improve.action_elimination import eliminate
from caseplan.learn.learner import Learner
from caseplan.model.routines import Part, advance, restart
from caseplan.model.solution import begin_problem, keep
from caseplan.model.workspace import UNLIMITED, allow
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def teach(a: Assembly, steps: "list[Any]", check: "Any", end: "Any", job: "Any") -> bool:
    """`Planner.teach`, given two of its methods, and the state, the goal and the events."""
    if not a.cycle.learner:
        raise ValueError("only a planner with learn=True can be taught")
    if failure := check(steps, *job):
        index, lack = failure
        what = "step %d, %r," % (index + 1, steps[index]) if steps[index:] else "the plan's end"
        raise ValueError("%s lacks: %s" % (what, lack))
    end()
    try:
        return _store(a, steps)
    finally:
        end()


def _store(a: Assembly, steps: "list[Any]") -> bool:
    w, best, c = a.w, a.solution, a.cycle
    learner: Learner = c.learner  # pyright: ignore[reportAssignmentType]
    jobs = learner.jobs
    recall = jobs.recall
    if len(steps) >= w.most_steps:
        return False
    best.length = best.untried = best.worked = 0
    first_failure(a, steps, False)
    w.length = len(steps)
    begin_problem(best)
    _call(a, eliminate(recall.elimination, w.initial, w.goal, w.negatives))
    price = keep(best, False)
    recall.only_own = a.search.screened = True
    a.search.expansions = 0
    try:
        _call(a, recall)
    finally:
        recall.only_own = False
    if recall.cost < price:
        return False
    jobs.taught = True
    _call(a, learner)
    return not steps or (jobs.problem == best.problem and jobs.stored == price)


def _call(a: Assembly, part: Part) -> None:
    c = a.cycle
    c.calls[0] = part
    restart(c)
    allow(a.w, UNLIMITED)
    while not advance(c, 100000):
        pass
