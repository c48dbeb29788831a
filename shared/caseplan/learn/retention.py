"""From a stretch of a plan to cases in the store: new ones, shorter ones, and refined ones."""

from caseplan.cases.layout import GOAL_STEPS, body_of
from caseplan.cases.writing import Writer
from caseplan.compat import const
from caseplan.improve.action_elimination import Elimination, eliminate
from caseplan.learn.probes import HELD, Probes, accepted
from caseplan.memory.admission import OVERSIZE, Keeper, admit, find_draft, offer, shrink, tally
from caseplan.memory.record import (
    COVER,
    SAVING,
    USES,
    field,
    levels_dropped,
    levels_left,
    set_field,
    toggle_cover,
)
from caseplan.model.actions import run
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.states import copy, missing, move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

# Where the steps came from.
SOLVED = const(2)
CAREFUL = const(3)  # solved with care for other goals, so no step of it is needless
REFILLED = const(4)  # an abstract case was reused
CHEAPER = const(5)  # they cost less than what the cases gave

_MISS = const(256)  # work, in sixteens; so the low byte of a per-goal saving is its search


class Retainer(Part):
    """Learns from `w.plan`, which leads from the writer's `origin` to its `aim`."""

    source: int
    saving: int  # the search work that the steps stand for, in sixteens
    writer: Writer
    keeper: Keeper
    probes: Probes
    elimination: Elimination


def load_retainer(writer: Writer, probes: Probes, elimination: Elimination) -> Retainer:
    r = Retainer()
    r.writer = writer
    r.keeper = probes.keeper
    r.probes = probes
    r.elimination = elimination
    launch(r, writer.w, _retain)
    return r


def _retain(r: Retainer) -> "Routine":
    w, writer = r.w, r.writer
    keeper, probes = r.keeper, r.probes
    draft, store = keeper.draft, keeper.store
    while True:
        # The case ends where its aim is first met.
        copy(w.state, writer.origin, w.size)
        end = 0
        while end < w.length and missing(writer.aim, w.state, w.width):
            run(w, w.state, w.plan, end, end + 1)
            end += 1
            w.fuel -= 40
            yield
        w.length = 0 if missing(writer.aim, w.state, w.width) else end
        if w.length > GOAL_STEPS:
            _cut_to_fit(r)
        if r.source == SOLVED:
            yield eliminate(r.elimination, writer.origin, writer.aim, False)

        # Each ending of a plan for one goal is a case too. The shortest comes first.
        writer.first = w.length
        while writer.first:
            writer.first = 0 if r.source == REFILLED else writer.first - 1
            if (yield writer) != FOUND:
                tally(keeper, OVERSIZE)
                continue
            saving = max(1, r.saving * (w.length - writer.first) // w.length)
            # Any miss costs further lookups, and one search says little about the next.
            saving = _MISS + min(saving, _MISS - 1)
            old = find_draft(keeper)
            if old >= 0:
                if not _refine(r, old):
                    continue
                saving = field(store.data, old, SAVING)
            set_field(draft, 0, USES, 1)
            set_field(draft, 0, SAVING, saving)
            for i in range(COVER, store.key_at):
                draft[i] = 0
            for probe in range(probes.sample[HELD] if old < 0 else 0):
                if accepted(probes, draft, 0, probe):
                    toggle_cover(draft, 0, probe)
                if w.fuel <= 0:
                    yield
            offer(keeper)
            while not admit(keeper):
                w.fuel -= store.end
                yield
            w.fuel -= store.end
        yield FOUND


def _cut_to_fit(r: Retainer) -> None:
    w, writer = r.w, r.writer
    first = w.length - GOAL_STEPS
    run(w, writer.origin, w.plan, 0, first)
    w.length = GOAL_STEPS
    move(w.plan, 0, w.plan, first, w.length)


def _refine(r: Retainer, old: int) -> bool:
    # Whether the draft should replace the case at `old`, which has the same Wi and Wf.
    keeper = r.keeper
    draft, data = keeper.draft, keeper.store.data
    dropped = levels_dropped(data, old)
    if r.source == REFILLED and dropped:
        # It comes back with one level more than the stored case has.
        while levels_left(draft, 0) and levels_dropped(draft, 0) < dropped - 1:
            shrink(keeper, draft, 0)
        return True
    if r.source == CHEAPER and not r.writer.first:
        return True
    # A shorter plan replaces a case. So does any plan if the case is abstract: that
    # is of no use inside a gap, and may never be refilled.
    body = body_of(keeper.store, draft, 0)
    return bool(dropped) or draft[body] < data[old + body]
