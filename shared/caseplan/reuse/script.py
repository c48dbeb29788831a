"""Following a script with gaps: a case for a goal, a lone achiever, or a job."""

from caseplan.compat import const, words
from caseplan.frame import Words
from caseplan.model.actions import action_of, extend, regress
from caseplan.model.routines import EXHAUSTED, FOUND, FULL, RUNNING, Part, launch
from caseplan.model.states import copy, missing
from caseplan.model.workspace import GAP, Workspace
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

_EXPANSIONS = const(60)  # past that, searching afresh is likelier to pay


class Follower(Part):
    """Extends the plan by `script[at:end]`, which leads to `aim`.

    At a gap, or at a step that does not apply, `filler` brings about what the next steps need.
    """

    at: int
    end: int
    allowed: int  # expansions for one gap
    script: Words
    aim: Words
    kept: Words  # what is to hold at a gap that ends the script
    search: Search
    filler: Part


def load_follower(w: Workspace, script: Words, search: Search, filler: Part) -> Follower:
    f = Follower()
    f.allowed = _EXPANSIONS
    f.script = script
    f.aim = words(w.width)
    f.kept = words(w.width)
    f.search = search
    f.filler = filler
    launch(f, w, _follow)
    return f


def _follow(f: Follower) -> "Routine":
    w, script = f.w, f.script
    while True:
        at = f.at
        filled = -1  # the step before which the last gap was
        status = RUNNING
        while not status:
            at = extend(w, script, at, f.end)
            if at < 0 or at == f.end:
                status = FULL if at < 0 else FOUND
            elif at == filled:
                status = EXHAUSTED
            else:
                while at < f.end and script[at] == GAP:
                    at += 1
                filled = at
                _set_target(f, at)
                if missing(w.target, w.state, w.width):
                    f.search.allowed = f.allowed
                    f.search.negatives = False
                    status = yield f.filler
                    status = RUNNING if status == FOUND else status
        yield status


def _set_target(f: Follower, at: int) -> None:
    # Regress the aim to just before `script[at]`. What lies beyond a later gap, or beyond an
    # action with conditional effects, is left to be settled there.
    w, script = f.w, f.script
    rules = w.rules
    stop = at
    whole = True
    while whole and stop < f.end and script[stop] != GAP:
        step = script[stop]
        whole = not rules or (step < w.actions and rules[step] == rules[step + 1])
        stop += 1
    copy(w.target, f.aim if whole and stop == f.end else w.nothing, w.width)
    for i in range(w.width if whole and stop == f.end - 1 else 0):
        w.target[i] = f.kept[i]
    w.fuel -= 100 * (stop - at)
    while stop > at:
        stop -= 1
        step = script[stop]
        regress(w, w.target, step)
        script[stop] = action_of(w, step)  # an achiever may be given as its conditional effect
