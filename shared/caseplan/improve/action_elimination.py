"""What every plan gets: it visits no state twice, and no step of it can be dropped.

A step is dropped together with the later ones that then no longer apply.
"""

from caseplan.compat import words
from caseplan.frame import Kernel, Words, kernel
from caseplan.model.actions import run
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.states import copy, digest, move
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Elimination(Part):
    """Shortens `w.plan`, which leads from `origin` to `aim`. It overwrites `w.state`."""

    negatives: int  # whether the forbidden facts are part of the aim
    straight: int  # set by a caller whose plan is known to visit no state twice
    at: int  # `w.state` is the state before this step
    needless: int  # whether the step that `find_needless` named can be dropped
    origin: Words
    aim: Words
    find_needless: Kernel  # names a step from `at` on, before which none can be dropped


def load_elimination(w: Workspace) -> Elimination:
    """The caller sets `find_needless`, from needless_at_once.py or needless_in_turn.py."""
    t = Elimination()
    t.origin = words(w.size)
    t.aim = words(w.width)
    launch(t, w, _shorten)
    return t


def eliminate(t: Elimination, origin: Words, aim: Words, negatives: int) -> Elimination:
    """`t`, set for a plan from `origin` to `aim`."""
    copy(t.origin, origin, t.w.size)
    copy(t.aim, aim, t.w.width)
    t.negatives = negatives
    t.straight = False
    return t


def _shorten(t: Elimination) -> "Routine":
    w = t.w
    while True:
        length = -1
        while w.length != length:
            copy(w.state, t.origin, w.size)
            t.at = 0
            while not (t.straight or _cut_loops(t)):
                yield
            t.straight = False
            length = w.length
            copy(w.state, t.origin, w.size)
            t.at = 0
            while not _drop_steps(t):
                yield
        yield FOUND


@kernel
def _cut_loops(t: Elimination) -> int:
    # The arena holds a hash of the state before each step.
    w = t.w
    hashes = w.arena
    state = w.state
    while w.fuel > 0:
        at = t.at
        code = hashes[at] = digest(state, w.size)
        w.fuel -= 20 + (at >> 2)
        i = -1
        while True:
            i += 1
            if hashes[i] == code and (i == at or _same_state(t, i)):
                break
        if i != at:
            move(w.plan, i, w.plan, at, w.length - at)
            w.length -= at - i
        if i == w.length:
            return True
        t.at = i + 1
        run(w, state, w.plan, i, i + 1)
    return False


@kernel
def _same_state(t: Elimination, step: int) -> int:
    w = t.w
    copy(w.trial, t.origin, w.size)
    run(w, w.trial, w.plan, 0, step)
    w.fuel -= 10 * step
    for i in range(w.size):
        if w.trial[i] != w.state[i]:
            return False
    return True


@kernel
def _drop_steps(t: Elimination) -> int:
    w = t.w
    plan = w.plan
    while t.at < w.length:
        if w.fuel <= 0:
            return False
        kept = t.find_needless(t)
        run(w, w.state, plan, t.at, kept)
        t.at = kept
        if t.needless:
            copy(w.trial, w.state, w.size)
            for step in range(kept + 1, w.length):
                plan[kept] = plan[step]
                kept = run(w, w.trial, plan, kept, kept + 1)
                w.fuel -= 15
            w.length = kept
    return True
