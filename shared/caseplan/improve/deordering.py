"""Moving each action to its earliest safe place. Alone it shortens nothing; merging.py then can.

It reasons from preconditions and effects, so it is not for conditional effects, numbers or
negative goals.
"""

from caseplan.frame import kernel
from caseplan.model.routines import FOUND, Part, launch
from caseplan.model.states import fill, holds
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine


class Deordering(Part):
    """The arena holds each step's time slot, the steps, each slot's size, and then the changes.

    Each fact has a list of its changes, newest first: [slot * 2 + value, next]. `w.queue` has the
    head of each list, and `w.marks` the last slot that needs or changes each fact.
    """

    at: int
    top: int


def load_deordering(w: Workspace) -> Deordering:
    h = Deordering()
    launch(h, w, _deorder)
    return h


def _deorder(h: Deordering) -> "Routine":
    w = h.w
    while True:
        h.at = 0
        h.top = 3 * w.length + 2
        if h.top < w.arena_words and not w.negatives:
            fill(w.arena, 0, h.top)
            fill(w.marks, 0, w.facts)
            fill(w.queue, 0, w.facts)
            while not _place_steps(h):
                yield
        yield FOUND


@kernel
def _place_steps(h: Deordering) -> int:
    w = h.w
    arena = w.arena
    touched = w.marks
    changes = w.queue
    length = w.length
    while h.at < length:
        if w.fuel <= 0:
            return False
        action = w.plan[h.at]
        slot = _earliest(w, action)
        for i in range(w.pre[action], w.pre[action + 1]):
            if touched[w.pre[i]] < slot:
                touched[w.pre[i]] = slot
        for value in range(2):
            effects = w.add if value else w.delete
            for i in range(effects[action], effects[action + 1]):
                fact = effects[i]
                touched[fact] = slot
                if not changes[fact] or arena[changes[fact]] >> 1 != slot:
                    if h.top + 2 > w.arena_words:
                        return True  # with the plan as it was
                    arena[h.top + 1] = changes[fact]
                    changes[fact] = h.top
                    h.top += 2
                arena[changes[fact]] = slot << 1 | value
        arena[h.at] = slot
        arena[length + h.at] = action
        arena[2 * length + slot + 1] += 1
        h.at += 1
    for i in range(2 * length, 3 * length):
        arena[i + 1] += arena[i]
    for step in range(length):
        i = 2 * length + arena[step]
        w.plan[arena[i]] = arena[length + step]
        arena[i] += 1
    return True


@kernel
def _earliest(w: Workspace, action: int) -> int:
    # The first slot at whose end the action applies, and after which nothing touches what it
    # changes. Leaving a place that actions share opens a new slot, so the stay there remains open
    # to later actions.
    pre = w.pre
    arena = w.arena
    touched = w.marks
    slot = 0
    work = 60
    for i in range(w.add[action], w.add[action + 1]):
        if touched[w.add[i]] > slot:
            slot = touched[w.add[i]]
    for i in range(w.delete[action], w.delete[action + 1]):
        earliest = touched[w.delete[i]] + (w.ranks[w.delete[i]] & 1)
        if earliest > slot:
            slot = earliest
    i = pre[action]
    while i < pre[action + 1]:
        fact = pre[i]
        i += 1
        change = w.queue[fact]
        earliest = slot
        while change and arena[change] >> 1 > slot:
            if arena[change] & 1:
                earliest = arena[change] >> 1
            change = arena[change + 1]
            work += 1
        if earliest > slot and not (arena[change] & 1 if change else holds(w.initial, fact)):
            slot = earliest
            i = pre[action]
    w.fuel -= work
    return slot
