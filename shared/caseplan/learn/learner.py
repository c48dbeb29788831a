"""Learning from a finished problem: forget the case that lost to search, and retain what is new."""

from caseplan.cases.writing import Writer, abstract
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
from caseplan.learn.probes import add_probe, load_probes, mark
from caseplan.learn.retention import CHEAPER, SOLVED, Retainer, load_retainer
from caseplan.memory.admission import Keeper, forget, load_keeper
from caseplan.memory.editing import settle
from caseplan.model.actions import cost, run
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.solution import Solution
from caseplan.model.states import copy, include, move
from caseplan.saving import Saver
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.model.routines import Routine
    from caseplan.pack import Pack

_EXPANSIONS = const(100)  # to beat one case


class Learner(Part):
    episodes: Episodes
    retainer: Retainer
    keeper: Keeper
    search: Search
    solution: Solution
    saver: "Saver"
    sections: "Any"  # all that learning changes in a pack


def load_learner(
    search: Search, elimination: Elimination, solution: Solution, writer: Writer, pack: "Pack"
) -> "tuple[Learner, Callable[[], bool]]":
    """The learner, which is observing from now on, and the function that saves."""
    w, store = search.w, writer.cases.store
    lr = Learner()
    keeper = lr.keeper = load_keeper(
        store, lambda data, at: abstract(writer, data, at), writer.longest
    )
    writer.draft = keeper.draft
    probes = load_probes(writer, keeper, pack)
    episodes = lr.episodes = load_episodes(probes, search.relaxed)
    lr.retainer = load_retainer(writer, probes, elimination)
    lr.search = search
    lr.solution = solution
    lr.sections = (
        (b"CASE", store.data),
        (b"LRND", b""),
        (b"MEMO", store.memo),
        (b"PROB", probes.sample),
    )
    lr.saver = Saver(pack)
    launch(lr, w, _learn)
    w.observer = lambda event, a, b: hear(episodes, event, a, b)
    return lr, lambda: _save(lr)


def make_whole(lr: Learner) -> None:
    """Finish any change to the store that was cut short."""
    fuel = lr.w.fuel
    settle(lr.keeper)
    lr.w.fuel = 0x3FFFFFFF
    mark(lr.episodes.probes)
    lr.w.fuel = fuel


def _save(lr: Learner) -> bool:
    if not lr.keeper.changed:
        return False
    make_whole(lr)
    lr.saver.save(lr.sections, b"CASE", lr.keeper.store.end)
    lr.keeper.changed = False
    return True


def _learn(lr: Learner) -> "Routine":
    w, e = lr.w, lr.episodes
    retainer, keeper = lr.retainer, lr.keeper
    probes, writer, best = e.probes, retainer.writer, lr.solution
    while True:
        settle(keeper)
        while not mark(probes):
            yield
        if not e.planned:
            yield FOUND
            continue
        e.planned = False
        keeper.changed = True  # a problem with no plan is not worth the flash

        # The offsets of records hold only until the store changes, so this comes first.
        if e.beaten and not e.avoiding and e.recalled >= 0:
            forget(keeper, e.recalled)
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

        cheaper = e.beaten or e.improved
        if writer.whole and (e.expansions or cheaper) and not (w.negatives or e.avoiding):
            add_probe(probes, w.initial, 0, True)
            while not mark(probes):
                yield
            copy(writer.origin, w.initial, w.size)
            copy(writer.aim, w.goal, w.width)
            w.length = best.length
            copy(w.plan, best.steps, w.length)
            retainer.source, retainer.saving = CHEAPER if cheaper else SOLVED, min(e.saved, 0xFFFF)
            yield retainer
        yield FOUND


def _take_up(lr: Learner, notes: Words, at: int) -> None:
    # Make an episode the plan, with the writer's origin and aim.
    w, e, writer = lr.w, lr.episodes, lr.retainer.writer
    first = notes[at + FIRST]
    copy(writer.origin, w.origin, w.size)
    run(w, writer.origin, e.trace, 0, first)
    w.length = notes[at + LAST] - first
    move(w.plan, 0, e.trace, first, w.length)
    w.fuel -= 300 + 20 * first
    copy(writer.aim, e.aim if writer.whole else w.nothing, w.width)
    fact = writer.fact = notes[at + FACT]
    if not writer.whole:
        include(writer.aim, fact)


def _set_rival(lr: Learner, at: int) -> int:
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
