"""Learning cases for single goals: forget the one that lost to search, and retain what is new."""

from caseplan.cases.writing import Writer
from caseplan.compat import const
from caseplan.frame import Words
from caseplan.improve.action_elimination import Elimination
from caseplan.learn.episodes import (
    EPISODE,
    FACT,
    FIRST,
    KIND,
    LAST,
    MISS,
    WORTH,
    Episodes,
    hear,
    load_episodes,
)
from caseplan.learn.probes import Probes, add_probe, mark
from caseplan.learn.retention import CHEAPER, Retainer, load_retainer
from caseplan.memory.admission import forget
from caseplan.model.actions import cost, run
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.states import copy, include, move
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


_EXPANSIONS = const(100)  # to beat one case


class GoalLearner(Part):
    episodes: Episodes
    retainer: Retainer
    search: Search


def load_goal_learner(
    writer: Writer, probes: Probes, search: Search, elimination: Elimination
) -> GoalLearner:
    """It is observing from now on."""
    lr = GoalLearner()
    writer.draft = probes.keeper.draft
    episodes = lr.episodes = load_episodes(probes, writer.cases, search.relaxed)
    lr.retainer = load_retainer(writer, probes, elimination)
    lr.search = search
    launch(lr, search.w, _learn)
    search.w.observer = lambda event, a, b: hear(episodes, event, a, b)
    return lr


def _learn(lr: GoalLearner) -> "Routine":
    w, e = lr.w, lr.episodes
    retainer, keeper = lr.retainer, lr.retainer.keeper
    probes, writer = e.probes, retainer.writer
    while True:
        if not e.planned:
            yield FOUND
            continue
        e.planned = False
        keeper.changed = True  # a problem with no plan is not worth the flash

        # The offsets of records hold only until the store changes, so this comes first.
        for at in range(0, e.suspected if e.beaten and not e.avoiding else 0, EPISODE):
            dear = _set_rival(lr, at)
            if (yield lr.search) == FOUND and w.length and cost(w, w.plan, 0, w.length) < dear:
                forget(keeper, e.suspects[at + WORTH])
                retainer.source, retainer.saving = CHEAPER, lr.search.relaxed.work >> 4
                yield retainer
                break

        for at in range(0, e.noted, EPISODE):
            retainer.source, retainer.saving = e.notes[at + KIND], e.notes[at + WORTH]
            _take_up(lr, e.notes, at)
            if retainer.source > MISS:
                yield retainer
                continue
            add_probe(probes, writer.origin, writer.fact, retainer.source == MISS)
            while not mark(probes):
                yield

        yield FOUND


def _take_up(lr: GoalLearner, notes: Words, at: int) -> None:
    # Make an episode the plan, with the writer's origin and aim.
    w, e, writer = lr.w, lr.episodes, lr.retainer.writer
    first = notes[at + FIRST]
    copy(writer.origin, w.origin, w.size)
    run(w, writer.origin, e.trace, 0, first)
    w.length = notes[at + LAST] - first
    move(w.plan, 0, e.trace, first, w.length)
    w.fuel -= 300 + 20 * first
    copy(writer.aim, w.nothing, w.width)
    fact = writer.fact = notes[at + FACT]
    include(writer.aim, fact)


def _set_rival(lr: GoalLearner, at: int) -> int:
    # Set search to do what a reused case did, with no less of the goal left true. Returns its cost.
    w, writer, search = lr.w, lr.retainer.writer, lr.search
    _take_up(lr, lr.episodes.suspects, at)
    copy(w.state, writer.origin, w.size)
    run(w, w.state, w.plan, 0, w.length)
    for i in range(w.width):
        w.target[i] = w.state[i] & w.goal[i]
    dear = cost(w, w.plan, 0, w.length)
    copy(w.state, writer.origin, w.size)
    w.length = search.negatives = 0
    search.allowed = _EXPANSIONS
    return dear
