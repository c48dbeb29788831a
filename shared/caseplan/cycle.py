"""The reasoning cycle: the last plan, a job, a new plan, improvement, and learning."""

from caseplan.compat import const
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.model.actions import lift_bars
from caseplan.model.events import BEATEN, IMPROVED, PLANNED, notify
from caseplan.model.routines import FOUND, IMPOSSIBLE, Part, Runner, Way, launch
from caseplan.model.solution import (
    INVALID,
    LATE,
    NO_PLAN,
    ROUGH,
    Solution,
    begin_problem,
    keep,
    take_up,
)
from caseplan.model.states import copy, missing, solves
from caseplan.model.workspace import PROTECTED, UNLIMITED, allow, spent, work_left
from caseplan.search.best_first import Search, aim_at_goal, from_the_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine
    from caseplan.reuse.recall import Recall

# Where the cycle begins when it is called, or called again after an interrupt.
FINDING = const(0)
IMPROVING = const(1)
DONE = const(2)

_FEW_EXPANSIONS = const(100)
_QUICK_PROOF = const(50000)  # work
_TO_BE_IN_TIME = const(3000000)  # for a plan that misses a window, at any effort


class Finder(Part):
    """Tries the ways to a plan in turn."""

    effort: int  # the work for the passes, less what a recalled job has made needless
    rival: int  # the work for beating a plan that is doubted
    doubts: int  # whether any way is
    hopeless: int  # whether a goal is a fact that no state of the pack holds
    lookahead: int  # whether searches begin by looking ahead
    expansions: int  # until the first plan
    solution: Solution
    search: Search
    elimination: Elimination
    ways: "list[Way]"
    passes: "list[Part]"  # that a first plan gets at any effort, before action elimination
    recall: "Recall | None"
    # Makes a plan from old steps, which served the goals in `w.target`: see `Solution.first`.
    repair: "Way | None"
    path: "str"


class Cycle(Runner):
    stage: int
    status: int  # what the finder answered, if it has
    effort: int  # work for the passes
    turn: int  # among them
    proved: int  # whether one has found that no plan is cheaper
    finder: Finder
    # A pass is given a plan in `w.plan`. It answers FOUND with a better one there, or IMPOSSIBLE if
    # none is cheaper, or else EXHAUSTED or FULL when it is out of ideas or of work.
    passes: "list[Part]"
    learner: "Part | None"


def launch_finder(f: Finder) -> None:
    launch(f, f.search.w, _find)


def think(c: Cycle) -> "Routine":
    """The routine of a `Cycle`."""
    w, f = c.w, c.finder
    best = f.solution
    while True:
        lift_bars(w, PROTECTED)
        f.search.spared = None
        if c.stage == IMPROVING and c.status == FOUND and best.cost == NO_PLAN:
            c.stage = FINDING  # an interrupt came while one plan was taking another's place
        if c.stage == FINDING:
            begin_problem(best)
            if c.learner:
                yield c.learner  # which finishes any change to the store that was cut short
            c.turn = best.seed = 0
            f.effort = c.effort
            c.status = yield f
            c.stage = IMPROVING

        in_vain = min(c.effort, f.effort)
        allow(w, max(in_vain, _TO_BE_IN_TIME * (best.cost >= LATE)))
        idle = c.proved = 0
        while idle < len(c.passes) and c.stage == IMPROVING and 0 < best.cost < ROUGH:
            if c.proved or spent(w):
                break
            before = best.cost
            w.length = best.length
            copy(w.plan, best.steps, w.length)
            status = yield c.passes[c.turn]
            c.proved = status == IMPOSSIBLE
            if status == FOUND:
                _keep(f, False)
            if best.cost < before:
                if best.cost < LATE <= before:
                    allow(w, min(c.effort, f.effort))
                notify(w, IMPROVED, before, 0)
                idle, in_vain = 0, max(work_left(w), 0)
                if c.learner and c.effort == UNLIMITED:  # that may never end
                    best.worked = UNLIMITED - work_left(w)
                    allow(w, UNLIMITED)
                    yield c.learner
            elif not spent(w):
                idle += 1
                c.turn = (c.turn + 1) % len(c.passes)
        c.stage = DONE

        if c.learner:
            best.worked = min(c.effort, in_vain, UNLIMITED - 1)
            if c.proved:
                best.worked = UNLIMITED - (min(c.effort, f.effort) - work_left(w) > _QUICK_PROOF)
            allow(w, UNLIMITED)
            yield c.learner
        yield FOUND


def _find(f: Finder) -> "Routine":
    w, search, best = f.w, f.search, f.solution
    while True:
        f.expansions = w.length = best.furthest = best.resumed = 0
        if not f.hopeless and solves(w, w.initial):
            _keep(f, False)
            yield FOUND
            continue
        # What remains of the last plan stands unless a cheaper one is found. So a robot that plans
        # again after every step gets nearer each time. At least half of the goals must be the same.
        related = best.length and not f.hopeless
        if related:
            new = missing(w.goal, best.goal, w.width)
            related = 2 * new <= missing(w.goal, w.nothing, w.width)
        best.untried = best.length if related else 0
        while not (status := take_up(best)):
            yield
        if status == FOUND:
            _keep(f, True)
            yield _eliminate(f)
            _keep(f, False)

        allow(w, UNLIMITED)
        recall, repair = f.recall, f.repair
        search.screened, search.expansions = True, 0  # it is for the ways to prove there is no plan
        recalled = recall and not f.hopeless and (yield recall) == FOUND
        if recall and recall.own < 0:  # another job's plan must not make this one much later
            f.effort -= min(UNLIMITED - work_left(w), f.effort >> 2)
        if recall and recalled:
            settled = False
            # A job gets effort for what differs, and all of it until the passes stop gaining.
            if recall.differs < 16 and recall.worked >= max(
                f.effort - 16 * recall.unit, min(f.effort, 16 * recall.unit) >> recall.uses
            ):
                f.effort = (f.effort >> 4) * (recall.differs or 16 * recall.provable)
                settled = not recall.differs
            f.expansions = search.expansions
            if settled or not (f.effort or f.rival or (recall.jobs.priced and recall.differs)):
                yield FOUND
                continue
        elif related and repair and (best.cost == NO_PLAN or repair.trusting) and best.length:
            best.first, best.end = best.resumed * (best.cost == NO_PLAN), best.length
            for i in range(w.width):
                w.target[i] = w.goal[i] & best.goal[i]
            allow(w, f.effort)
            if (yield repair) == FOUND:
                _keep(f, True)
                if not repair.finished:
                    yield _eliminate(f)
                _keep(f, False)
                if repair.trusted:
                    f.effort >>= 5
                    yield FOUND
                    continue

        allow(w, max(f.rival, f.effort) if recalled else UNLIMITED)
        search.screened = search.expansions = 0
        f.expansions = f.expansions if recalled else -1
        planned, doubted = False, -1  # the cost of such a plan
        if f.hopeless:  # search is only to find the other unreachable goals
            yield from_the_start(search, 0)
            search.expansions = 0
            yield IMPOSSIBLE
            continue
        way: Way
        for way in f.ways:
            from_the_start(search, UNLIMITED).lookahead = f.lookahead
            way.adapts = way.adapts and 1 + bool(recall and not f.effort)
            status = yield way
            if status == FOUND and w.negatives and not solves(w, w.state):
                # Cases and the agenda know nothing of a negative goal whose fact has no negation.
                status = yield aim_at_goal(search, _FEW_EXPANSIONS)
            if status == FOUND:
                if not planned:
                    planned = True
                    f.expansions = f.expansions if recalled else search.expansions
                    notify(w, PLANNED, search.expansions, 0)
                if not way.finished:
                    if best.cost == NO_PLAN:
                        _keep(f, True)  # so that a deadline during the passes finds a plan
                    for part in f.passes:
                        yield part
                    yield _eliminate(f)
                price = _keep(f, False)
                if price < doubted:
                    notify(w, BEATEN, 0, 0)
                if not (way.doubted and f.rival):
                    break
                doubted = price
                allow(w, f.rival)
            if status == IMPOSSIBLE or (spent(w) and best.cost != NO_PLAN):
                break
        if doubted >= 0:  # nor must a plan from cases that search then had to check
            f.effort -= min(max(f.rival - work_left(w), 0), f.effort >> 2)
        yield status


def _eliminate(f: Finder) -> Elimination:
    return eliminate(f.elimination, f.w.initial, f.w.goal, f.w.negatives)


def _keep(f: Finder, rough: bool) -> int:
    price = keep(f.solution, rough)
    if price == INVALID:
        from caseplan.pack import PackError

        raise PackError("%s is damaged: a plan made from its tables failed its replay" % f.path)
    return price
