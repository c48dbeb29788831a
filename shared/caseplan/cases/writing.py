"""Writing a plan down as a case, and changing its level of detail: what every kind shares."""

from caseplan.cases.layout import DEEPEST, GAP_BYTE, Cases, body_of, step_level, step_schema
from caseplan.compat import const, words
from caseplan.frame import Bytes, Words, kernel
from caseplan.memory.record import DETAIL, KEY_LENGTH, SIZE, levels_left, set_field, size_of
from caseplan.model.routines import Part
from caseplan.model.states import fill
from caseplan.model.workspace import arity

# What a stretch of steps has done with a fact; below these, 1 + the step that last added it.
_IN_WI = const(0x8000)
_DELETED = const(0x4000)


class Writer(Part):
    """Writes `w.plan[first:]`, a part of the way from `origin` to `aim`, into `draft`.

    It answers FOUND, or FULL if a record cannot hold the case.
    """

    first: int
    fact: int  # the one in `aim`, unless cases are whole plans
    whole: int
    lifted: int
    most_steps: int  # in a case
    longest: int  # bytes of a case before it is abstracted
    cases: Cases
    levels: Bytes  # of each step
    origin: Words
    aim: Words
    draft: "bytearray"


def load_writer(wr: Writer, cases: Cases, most_steps: int) -> None:
    wr.cases = cases
    wr.most_steps = most_steps
    wr.levels = bytearray(most_steps)
    wr.origin = words(cases.w.size)
    wr.aim = words(cases.w.width)


def seal(wr: Writer, body: int, size: int) -> None:
    """Fill in the draft's header, once its key ends at `body` and its steps at `size`."""
    draft, length = wr.draft, body - wr.cases.store.key_at
    set_field(draft, 0, SIZE, size)
    set_field(draft, 0, KEY_LENGTH, length)
    draft[body] = wr.w.length - wr.first
    draft[DETAIL] = 0
    for step in range(wr.first, wr.w.length):
        draft[DETAIL] = max(draft[DETAIL], wr.levels[step])


def abstract(wr: Writer, data: bytearray, record: int) -> int:
    """Put gaps in place of the deepest level of a record's steps. Return its new size."""
    deepest = levels_left(data, record)
    end = record + size_of(data, record)
    at = kept = body_of(wr.cases.store, data, record) + 1
    in_gap = False
    while at < end:
        gap = data[at] == GAP_BYTE
        size = 1 if gap else 1 + arity(wr.w.symbols, step_schema(data, at)) if wr.lifted else 2
        if not gap and step_level(data, at) < deepest:
            for i in range(size):
                data[kept + i] = data[at + i]
            kept += size
            in_gap = False
        elif not in_gap:
            data[kept] = GAP_BYTE
            kept += 1
            in_gap = True
        at += size
        wr.w.fuel -= 30
    return kept - record


@kernel
def find_levels(wr: Writer) -> None:
    """Level 0 are the main actions: each is the first to delete a fact of Wi, or the last to add a
    fact that the steps newly leave true. The stretches between them are plans with main actions of
    their own, which are level 1, and so on.
    """
    w = wr.w
    pre = w.pre
    add = w.add
    delete = w.delete
    levels = wr.levels
    marks = w.marks
    last = w.length
    for step in range(wr.first, last):
        levels[step] = DEEPEST
    for level in range(DEEPEST):
        start = wr.first
        while start < last:
            end = start
            while end != last and levels[end] == DEEPEST:
                end += 1
            if end != start:
                fill(marks, 0, w.facts)
                w.fuel -= (w.facts >> 2) + 20 * (end - start)
            for step in range(start, end):
                action = w.plan[step]
                if w.operators != w.actions and w.rules[action] != w.rules[action + 1]:
                    levels[step] = level
                for i in range(pre[action], pre[action + 1]):
                    marks[pre[i]] = marks[pre[i]] or _IN_WI
                for i in range(delete[action], delete[action + 1]):
                    mark = marks[delete[i]] & (_IN_WI | _DELETED)
                    if mark == _IN_WI:
                        levels[step] = level
                        mark |= _DELETED
                    marks[delete[i]] = mark
                for i in range(add[action], add[action + 1]):
                    marks[add[i]] = marks[add[i]] & (_IN_WI | _DELETED) | step + 1
            for step in range(start, end):
                action = w.plan[step]
                for i in range(add[action], add[action + 1]):
                    if marks[add[i]] == step + 1:
                        levels[step] = level
            start = end + 1
