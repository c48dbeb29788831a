"""The levels of a case's steps, and dropping the deepest (section 4 of the planning paper)."""

from caseplan.cases.jobs import Jobs, read_job
from caseplan.cases.layout import DEEPEST, GAP_BYTE, body_of, job_atoms_end, step_level, step_schema
from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.memory.record import JOB, levels_left, size_of
from caseplan.model.states import fill
from caseplan.model.workspace import GAP, Workspace, arity

# What a stretch of steps has done with a fact; below these, 1 + the step that last added it.
_IN_WI = const(0x8000)
_DELETED = const(0x4000)


def abstract(j: Jobs, lifted: int, data: bytearray, record: int) -> int:
    """Put gaps in place of the deepest level of a record's steps. Return its new size."""
    if data[record + j.store.key_at] == JOB:
        return _remembrance(j, data, record)
    deepest = levels_left(data, record)
    end = record + size_of(data, record)
    at = kept = body_of(j.store, data, record) + 1
    in_gap = False
    while at < end:
        gap = data[at] == GAP_BYTE
        size = 1 if gap else 1 + arity(j.w.symbols, step_schema(data, at)) if lifted else 2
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
        j.w.fuel -= 30
    return kept - record


def _remembrance(j: Jobs, data: bytearray, record: int) -> int:
    # A job keeps only its main actions. The arena holds its steps, and then their levels.
    w = j.w
    j.renamed = False
    count = read_job(j, data, record, w.arena, 0)
    if not 0 < 2 * count <= w.arena_words:
        return size_of(data, record)
    find_levels(w, w.arena, 0, count, w.arena, count)
    at = job_atoms_end(data, body_of(j.store, data, record), j.wide) + j.members
    for step in range(count):
        if not w.arena[count + step]:
            data[at] = w.arena[step] >> 8
            data[at + j.long] = w.arena[step] & 255
            at += 1 + j.long
        elif not (step and w.arena[count + step - 1]):
            data[at] = GAP_BYTE
            at += 1
    return at - record


@kernel
def find_levels(
    w: Workspace, steps: Words, first: int, last: int, levels: Words, base: int
) -> None:
    """Write those of `steps[first:last]` from `levels[base + first]` on.

    Level 0 are the main actions: each is the first to delete a fact of Wi, or the last to add a
    fact that the steps newly leave true. The stretches between them are plans with main actions of
    their own, which are level 1, and so on.
    """
    pre = w.pre
    add = w.add
    delete = w.delete
    marks = w.marks
    for step in range(first, last):
        levels[base + step] = DEEPEST if steps[step] != GAP else DEEPEST + 1
    for level in range(DEEPEST):
        start = first
        while start < last:
            end = start
            while end != last and levels[base + end] == DEEPEST:
                end += 1
            if end != start:
                fill(marks, 0, w.facts)
                w.fuel -= (w.facts >> 2) + 20 * (end - start)
            for step in range(start, end):
                action = steps[step]
                if w.operators != w.actions and w.rules[action] != w.rules[action + 1]:
                    levels[base + step] = level
                for i in range(pre[action], pre[action + 1]):
                    marks[pre[i]] = marks[pre[i]] or _IN_WI
                for i in range(delete[action], delete[action + 1]):
                    mark = marks[delete[i]] & (_IN_WI | _DELETED)
                    if mark == _IN_WI:
                        levels[base + step] = level
                        mark |= _DELETED
                    marks[delete[i]] = mark
                for i in range(add[action], add[action + 1]):
                    marks[add[i]] = marks[add[i]] & (_IN_WI | _DELETED) | step + 1
            for step in range(start, end):
                action = steps[step]
                for i in range(add[action], add[action + 1]):
                    if marks[add[i]] == step + 1:
                        levels[base + step] = level
            start = end + 1
